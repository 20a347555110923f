"""Vaults: finding them, and the one type that is built in. Loaded when a secret is needed."""
