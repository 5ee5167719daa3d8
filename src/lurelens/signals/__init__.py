"""Findings about a message, and persuasion cues of a sentence."""
