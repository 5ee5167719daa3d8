"""Few-shot classifiers: DualLM, its baselines and the linear recipes."""
