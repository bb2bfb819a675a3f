"""Keep a variable's value for one workspace, or forget it. A name is in one store at a time."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from mcpglue_cli.declarations.hints import env_command
from mcpglue_cli.declarations.values import text_problem
from mcpglue_cli.diagnostics.codes.variables import KEYRING_UNAVAILABLE, VALUE_NOT_STORED
from mcpglue_cli.diagnostics.model import Place, Refusal
from mcpglue_cli.editing.settings import set_variable_command
from mcpglue_cli.policy.settings import load_settings
from mcpglue_cli.policy.stored_values import (
    LARGEST_VALUE,
    keyring_service,
    read_records,
    value_from,
    values_path,
    write_records,
)
from mcpglue_cli.storage.fence import real_path
from mcpglue_cli.storage.git import git_root
from mcpglue_cli.storage.locks import locked
from mcpglue_cli.storage.system_keyring import (
    KeyringFailed,
    delete_secret,
    require_keyring,
    write_secret,
)


class StoreChange(NamedTuple):
    """Whether the name had a value before, and what could not be cleared away."""

    existed: bool
    warning: str | None = None


def store_in_keyring(root: Path, name: str, ask: Callable[[], bytes]) -> StoreChange:
    """Keep the value that `ask` gives. Without a keyring, it refuses before it asks."""
    read_records(root)
    try:
        require_keyring()
        value = _checked(ask())
        with locked(values_path(root)):
            write_secret(keyring_service(root), name, value)
            return _replace(root, name, record={"store": "keyring"})
    except KeyringFailed as error:
        raise Refusal(
            KEYRING_UNAVAILABLE(
                f"nothing was stored, since the system keyring cannot be used: {error}",
                "Name a password manager with --command CMD, or keep it in plain text, in a file "
                f"that only you can read: {env_command(root, 'set', name, '--file')}",
            )
        ) from None


def store_in_file(root: Path, name: str, ask: Callable[[], bytes]) -> StoreChange:
    """Keep the value that `ask` gives in plain text, in a file outside the repository."""
    path, checkout = values_path(root), git_root(root)
    # A home directory holds the user's own files, unless it is a checkout too.
    is_home = not checkout and real_path(Path.home()).is_relative_to(root)
    if not is_home and real_path(path).is_relative_to(checkout or root):
        message = "the value would be in plain text inside the repository"
        remedy = "Set MCPGLUE_HOME to a directory outside it, or use --command."
        raise Refusal(VALUE_NOT_STORED(message, remedy, Place(str(path))))
    read_records(root)
    return _replace(root, name, record={"store": "file", "value": _checked(ask())})


def store_command(root: Path, name: str, line: str) -> StoreChange:
    """Keep a command line that prints the value. It is not run now."""
    from mcpglue_cli.supervisor.value_reader import names_own_program

    if not line.strip() or text_problem("command", f"{root}{line}", whole=False):
        message = "the command is empty, or it or the workspace's path is not UTF-8"
        raise Refusal(VALUE_NOT_STORED(message, "Give a command line that prints the value."))
    if names_own_program(line, root):
        message = "the command names a program that the repository could supply"
        remedy = "Name a program on your PATH, or give an absolute path outside the repository."
        raise Refusal(VALUE_NOT_STORED(message, remedy))
    return _replace(root, name, line=line)


def forget(root: Path, name: str) -> StoreChange:
    """Remove a value from whichever store has it."""
    return _replace(root, name)


def _checked(data: bytes) -> str:
    try:
        return value_from(data)
    except ValueError as error:
        remedy = "Type it at the prompt, or pipe it to standard input."
        if len(data) > LARGEST_VALUE:
            remedy = "Keep it in a file of its own, and store that file's path."
        raise Refusal(VALUE_NOT_STORED(f"the value {error}", remedy)) from None


def _replace(
    root: Path, name: str, *, record: dict[str, str] | None = None, line: str | None = None
) -> StoreChange:
    """A command outranks a record. So in this order, a failure leaves one value or the other."""
    with locked(values_path(root)):
        records = dict(read_records(root))
        had_command = name in load_settings().variable_commands.get(str(root), {})
        old = records.pop(name, None)
        if line:
            set_variable_command(root, name, line)
        if record:
            records[name] = {**record, "revision": os.urandom(8).hex()}
        if record or old:
            write_records(root, records)
        if had_command and not line:
            set_variable_command(root, name, None)
        has_left = old and old["store"] == "keyring" != (record or {}).get("store")
        return StoreChange(had_command or bool(old), _delete(root, name) if has_left else None)


def _delete(root: Path, name: str) -> str | None:
    try:
        delete_secret(keyring_service(root), name)
    except KeyringFailed as error:
        return (
            f"the old value is no longer used, but is still in the system keyring: {error}. "
            f"Delete {name} of '{keyring_service(root)}' there."
        )
    return None
