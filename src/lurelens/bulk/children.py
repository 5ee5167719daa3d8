"""How child processes start."""

import multiprocessing
import sys

# Forked children start at once, and share what is loaded. From Python 3.14 that is no longer the default.
CHILDREN = multiprocessing.get_context("fork") if sys.platform == "linux" else multiprocessing.get_context("spawn")
