"""Performing the scheduler's effects. `attempt.Attempt` is the one execution loop."""
