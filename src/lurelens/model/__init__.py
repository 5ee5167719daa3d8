"""The model folder: load, check, tokenise, run."""
