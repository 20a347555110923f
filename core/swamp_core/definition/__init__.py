"""What a workflow or model file says."""
