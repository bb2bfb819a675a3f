"""Processes, terminals and sockets on Linux and other POSIX systems."""
