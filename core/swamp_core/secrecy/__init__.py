"""Which values are secret, and how they are kept out of what is stored and shown."""
