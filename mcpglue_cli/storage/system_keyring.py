"""The operating system's own keyring, through the `keyring` library. Every call may block.

The library's own choice of a backend is not used. It reads configuration files and loads any
installed plugin, so it may end at a plain-text file, or at code that a repository supplies.
"""

import importlib
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from keyring.backend import KeyringBackend

_CHOICE_VARIABLE = "PYTHON_KEYRING_BACKEND"
_BACKEND = {
    "darwin": "keyring.backends.macOS.Keyring",
    "win32": "keyring.backends.Windows.WinVaultKeyring",
}.get(sys.platform, "keyring.backends.SecretService.Keyring")


class KeyringFailed(Exception):
    """There is no keyring, or it refused. The text says why, and holds no value."""


def require_keyring() -> None:
    """Raise `KeyringFailed` unless there is one. Nothing is unlocked."""
    with _backend():
        pass


def read_secret(service: str, name: str) -> str | None:
    """The value, or None if the keyring has no such item."""
    with _backend() as backend:
        return backend.get_password(service, name)


def write_secret(service: str, name: str, value: str) -> None:
    """Add an item, or replace it."""
    with _backend() as backend:
        backend.set_password(service, name, value)


def delete_secret(service: str, name: str) -> None:
    """Delete an item, if it is there."""
    with _backend() as backend:
        if backend.get_password(service, name) is not None:
            backend.delete_password(service, name)


@contextmanager
def _backend() -> Iterator["KeyringBackend"]:
    # A repository can set the variable in a client's `env`, so it can only switch the keyring off.
    if (os.environ.get(_CHOICE_VARIABLE) or _BACKEND) != _BACKEND:
        raise KeyringFailed(f"${_CHOICE_VARIABLE} names a backend other than the system's")
    module, _, name = _BACKEND.rpartition(".")
    try:
        backend = getattr(importlib.import_module(module), name)
        _ = backend.priority  # It raises, with the reason, where there is no such keyring.
    except Exception as error:
        raise KeyringFailed(f"none was found ({error})") from None
    from keyring.errors import KeyringLocked

    try:
        yield backend()
    except KeyringLocked:
        raise KeyringFailed("it is locked") from None
    except Exception as error:  # Each platform has its own, and their text might quote a value.
        raise KeyringFailed(f"it refused the request ({type(error).__name__})") from None
