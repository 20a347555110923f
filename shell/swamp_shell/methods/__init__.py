"""Model types: how one is written, found and called."""
