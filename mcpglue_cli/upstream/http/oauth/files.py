"""The file of a login: one for each server URL, readable by the user alone."""

import hashlib
import json
from pathlib import Path

from mcpglue_cli.declarations.spec import ServerSpec
from mcpglue_cli.diagnostics.codes.shell import LOGIN_UNREADABLE
from mcpglue_cli.diagnostics.model import Place, Refusal
from mcpglue_cli.storage.atomic import replace_file
from mcpglue_cli.storage.fence import read_regular
from mcpglue_cli.storage.homes import config_home, make_private
from mcpglue_cli.storage.versioned import NewerFormat, decode_versioned

VERSION = 1
_LARGEST_FILE = 1024 * 1024


def logins_directory() -> Path:
    """Where logins are stored."""
    return config_home() / "logins"


def login_path(spec: ServerSpec) -> Path:
    """The file of this server's login, named by a hash of its URL."""
    digest = hashlib.sha256(spec.url.encode(errors="surrogatepass")).hexdigest()
    return logins_directory() / f"{digest}.json"


def read_login(spec: ServerSpec) -> str | None:
    """The SDK's record, which has a version of its own. Raises `Refusal`."""
    path = login_path(spec)
    if (data := read_regular(path, str(path), _LARGEST_FILE, "Delete it.")) is None:
        return None
    message = "this stored login is damaged"
    remedy = "Delete it with `mcpglue logout`, and log in again."
    try:
        if isinstance(record := decode_versioned(data, VERSION).get("record"), str):
            return record
    except NewerFormat:
        message, remedy = "a newer mcpglue stored this login", "Update mcpglue."
    except ValueError:
        pass
    raise Refusal(LOGIN_UNREADABLE(message, remedy, Place(str(path)), server=spec.name))


def write_login(spec: ServerSpec, record: str) -> None:
    """The caller holds the file's lock."""
    make_private(config_home())
    make_private(logins_directory())
    data = json.dumps({"version": VERSION, "record": record}) + "\n"
    replace_file(login_path(spec), data.encode(), 0o600)


def delete_all_logins() -> int:
    """Delete every stored login, and return how many there were."""
    paths = list(logins_directory().glob("*.json"))
    for path in paths:
        path.unlink(missing_ok=True)
    return len(paths)
