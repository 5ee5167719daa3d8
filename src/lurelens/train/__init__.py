"""Training a model folder from labelled mail. Importing this package does not import PyTorch."""

from lurelens.train.run import train

__all__ = ["train"]
