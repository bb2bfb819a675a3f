"""Connections to servers: their state machine, its driver and the transports."""
