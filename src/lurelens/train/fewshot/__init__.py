"""Classifiers from a handful of labelled mails. Importing this package does not import PyTorch."""

BEST_METHOD = "blend"
METHODS = (BEST_METHOD, "tfidf-minilm", "duallm", "head", "finetune", "warp", "distill")
