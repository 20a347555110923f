"""swamp's WebSocket protocol: the server, and the client behind `--server`."""
