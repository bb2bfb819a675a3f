"""Process trees on Linux and other POSIX systems."""
