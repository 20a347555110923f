"""The `swamp` command."""
