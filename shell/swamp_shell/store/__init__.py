"""The repository on disk, in swamp's layout."""
