"""One connection to one server: its transport, its handshake and its requests."""
