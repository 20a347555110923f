"""`${{ }}` expressions: finding them, knowing what they read, and placing their values."""
