"""Processes, consoles and pipes on Windows."""
