"""The dashboard: pages drawn on the server, from the same requests as the commands make."""
