"""What every store of data shares."""
