"""SHA-256 digests: of a file's bytes, of a declaration, and of a path that names a stored file."""

import os
from pathlib import Path


def sha256(data: bytes) -> str:
    """The digest, in hexadecimal."""
    import hashlib  # It loads OpenSSL, which a command that only reads seldom needs.

    return hashlib.sha256(data).hexdigest()


def path_key(path: Path) -> str:
    """A file name that stands for `path` in the user's directory."""
    return sha256(os.fsencode(os.path.normcase(os.path.realpath(path))))[:32]
