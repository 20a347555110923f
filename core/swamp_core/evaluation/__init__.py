"""Giving templates their values, from a run's inputs and steps, and from stored data."""
