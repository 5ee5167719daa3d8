"""Cutting down and fine-tuning the second reader."""
