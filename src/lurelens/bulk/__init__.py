"""Scanning much mail: units of work, processes or a cluster to run them, and output that can be resumed."""
