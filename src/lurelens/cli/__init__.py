"""Thin commands that import lazily."""
