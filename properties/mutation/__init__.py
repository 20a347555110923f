"""The parts of `mutation_check.py`."""
