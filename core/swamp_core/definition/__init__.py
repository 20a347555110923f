"""What a workflow file says, and whether it can run."""
