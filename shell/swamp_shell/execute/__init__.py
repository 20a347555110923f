"""Performing the scheduler's effects. `loop.Loop` is the one execution loop."""
