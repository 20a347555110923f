"""The versioned data that methods write: its names and tags, finding it, and when it expires."""
