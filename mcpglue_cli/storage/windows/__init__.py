"""The calls of `storage` on Windows."""
