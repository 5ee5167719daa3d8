"""Sources, bytes and the Message that a recipient would see."""
