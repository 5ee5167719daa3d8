"""Measures from reports and labels."""
