"""Training AI2TALE and its baselines from mail-level labels."""
