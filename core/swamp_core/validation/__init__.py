"""Whether a workflow, and all that it names, can run."""
