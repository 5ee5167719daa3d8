"""What a body shows: its visible text, sentences and links."""
