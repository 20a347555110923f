"""`swamp worker connect`. It is imported only when it is used."""
