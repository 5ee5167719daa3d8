"""Outlook's formats, each turned into an ordinary MIME message."""
