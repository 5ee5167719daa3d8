"""Labelled mail: one type, one vocabulary of labels, and lure labels."""
