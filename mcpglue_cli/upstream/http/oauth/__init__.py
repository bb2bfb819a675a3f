"""Logging in to a remote server, and keeping its tokens."""
