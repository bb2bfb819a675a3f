"""Which variables have a stored value in a workspace, and where. No keyring is opened here.

Each workspace has one file, which lists the values in the keyring and holds those of `--file`.
The commands of `--command` are in the user's settings.
"""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mcpglue_cli.declarations import shapes
from mcpglue_cli.declarations.shapes import ShapeError, check_table
from mcpglue_cli.declarations.spec import StoredValue
from mcpglue_cli.diagnostics.codes.variables import INVALID_VALUE_STORE
from mcpglue_cli.diagnostics.model import Place, Refusal
from mcpglue_cli.storage.atomic import remove_file, replace_file
from mcpglue_cli.storage.digests import path_key
from mcpglue_cli.storage.fence import read_regular
from mcpglue_cli.storage.homes import config_home, make_private
from mcpglue_cli.storage.versioned import NewerFormat, decode_versioned

FORMAT_VERSION = 1
LARGEST_VALUE = 64 * 1024
LARGEST_FILE = 16 * 1024 * 1024

# By name: `store`, `revision` and, for the store "file", `value`.
Records = Mapping[str, Mapping[str, str]]
# By workspace and name, a command line that prints the value.
Commands = Mapping[str, Mapping[str, str]]

_FILE = {
    "version": shapes.one_of([FORMAT_VERSION]),
    "workspace": shapes.TEXT,
    "variables": shapes.table_of(shapes.TABLE),
}
_RECORD = {"store": shapes.one_of(("keyring", "file")), "revision": shapes.TEXT}
_AWAY = "move the file away and set the values again."


def values_path(root: Path) -> Path:
    """The file of a workspace's values, named by a hash of its canonical path."""
    return config_home() / "variables" / f"{path_key(root)}.json"


def keyring_service(root: Path) -> str:
    """The name under which the keyring holds a workspace's values."""
    return f"mcpglue:{os.fsencode(root).decode(errors='backslashreplace')}"


def stored_values(commands: Commands, root: Path) -> dict[str, StoredValue]:
    """Where each of a workspace's values is kept. Raises `Refusal` if its file is unusable."""
    found = {
        name: StoredValue(name, root, "file" if "value" in each else "keyring", each["revision"])
        for name, each in read_records(root).items()
    }
    lines = commands.get(str(root), {})
    return found | {name: StoredValue(name, root, "command", line) for name, line in lines.items()}


def read_records(root: Path) -> Records:
    """What a workspace's file holds. Raises `Refusal` if it is damaged or newer."""
    path = values_path(root)
    if (data := read_regular(path, str(path), LARGEST_FILE, _AWAY.capitalize())) is None:
        return {}
    try:
        return _decoded(decode_versioned(data, FORMAT_VERSION))
    except NewerFormat as newer:
        raise _unusable(path, str(newer), "Upgrade mcpglue") from None
    except (ValueError, ShapeError):
        raise _unusable(path, "is damaged", "Repair it") from None


def write_records(root: Path, records: Records) -> None:
    """Replace a workspace's file. The caller has read it under the lock that it still holds."""
    path = values_path(root)
    if not records:
        remove_file(path)
        return
    content = {"version": FORMAT_VERSION, "workspace": str(root), "variables": records}
    data = json.dumps(content, indent=2).encode() + b"\n"
    if len(data) > LARGEST_FILE:
        message = f"the stored values would be larger than the limit of {LARGEST_FILE:,} bytes"
        raise Refusal(INVALID_VALUE_STORE(message, "Unset some.", Place(str(path))))
    make_private(config_home())
    make_private(path.parent)
    replace_file(path, data, mode=0o600)


def value_from(data: bytes) -> str:
    """The value in what was piped or printed, less its last line ending. Raises `ValueError`."""
    if len(data) > LARGEST_VALUE:
        raise ValueError(f"is longer than {LARGEST_VALUE:,} bytes")
    try:
        value = data.decode("utf-8-sig").rstrip("\r\n")
    except UnicodeDecodeError:
        raise ValueError("is not UTF-8") from None
    if not value or "\0" in value:
        raise ValueError("holds a NUL character" if value else "is empty")
    return value


def _decoded(content: dict[str, Any]) -> Records:
    check_table(content, _FILE, (), needs=_FILE)
    records: Records = content["variables"]
    for record in records.values():
        wanted = _RECORD | ({"value": shapes.TEXT} if record.get("store") == "file" else {})
        check_table(record, wanted, (), needs=wanted)
    return records


def _unusable(path: Path, state: str, remedy: str) -> Refusal:
    message = f"this workspace's file of stored values {state}, and will not be overwritten"
    return Refusal(INVALID_VALUE_STORE(message, f"{remedy}, or {_AWAY}", Place(str(path))))
