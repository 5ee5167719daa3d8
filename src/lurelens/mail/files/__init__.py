"""What is attached: telling its format, and reading it without running it."""
