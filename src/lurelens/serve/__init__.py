"""The HTTP service: the scan API, and the review page with its store."""
