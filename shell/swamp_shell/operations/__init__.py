"""One request type for each command. The CLI, the server and the library all perform these."""
