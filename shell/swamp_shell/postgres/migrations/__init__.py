"""The schema's versions. `N.sql` takes it from N - 1 to N, and is never edited once released."""

VERSION = 1
