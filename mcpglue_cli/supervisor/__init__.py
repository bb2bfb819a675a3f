"""Keep the servers connected: their state machine, and its driver."""
