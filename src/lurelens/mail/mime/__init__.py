"""A message's headers and its tree of parts."""
