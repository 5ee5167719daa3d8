"""Training: encoders, methods, one loop, export."""
