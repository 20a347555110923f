"""CEL, and the names and functions that reach into the repository."""
