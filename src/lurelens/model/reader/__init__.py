"""The second reader: a small multilingual encoder, for mail that the phrases cannot settle or explain."""
