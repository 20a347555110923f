"""The PostgreSQL adapter. It is imported only when `SWAMP_DATASTORE` is set."""
