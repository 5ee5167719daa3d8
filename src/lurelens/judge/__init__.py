"""From text scores and findings to a verdict."""
