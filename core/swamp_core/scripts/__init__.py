"""Shell scripts: which shell runs one, and how the values of expressions enter it as data."""
