"""Sentence selectors: AI2TALE and its baselines."""
