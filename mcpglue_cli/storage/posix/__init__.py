"""The calls of `storage` on Linux and other POSIX systems."""
