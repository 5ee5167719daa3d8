"""The phrase model: linear scores over hashed phrases."""
