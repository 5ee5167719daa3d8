"""One file per method. Each has a class `Method`, built from the encoder's width and the options."""
