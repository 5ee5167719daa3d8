"""`lurelens adapt`: correcting a phrase model with a few of the user's own mails. It needs no PyTorch."""
