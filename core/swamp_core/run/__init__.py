"""The run record, and every way in which it may change."""
