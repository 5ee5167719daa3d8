"""Where a user's review queue, watch state and caches are kept."""

from platformdirs.unix import Unix

# The XDG places on every system: that is where stored queues and state files are.
FOLDERS = Unix("lurelens")
