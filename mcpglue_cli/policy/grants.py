"""What the user has granted, and the file outside every repository that holds it."""

import json
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

from mcpglue_cli.declarations import shapes
from mcpglue_cli.declarations.entry import ToolFilter
from mcpglue_cli.declarations.sandbox import PATH_RIGHTS, SandboxRights
from mcpglue_cli.declarations.shapes import ShapeError, check_table
from mcpglue_cli.diagnostics.codes import settings as codes
from mcpglue_cli.diagnostics.model import Diagnostic, Place, Refusal
from mcpglue_cli.storage.fence import read_regular, real_path
from mcpglue_cli.storage.homes import config_home, make_private
from mcpglue_cli.storage.versioned import NewerFormat, decode_versioned

# Only a file that holds a sandbox has version 2. An older release then grants nothing from it,
# where it would have run the server unconfined.
FORMAT_VERSION = 2
LARGEST_FILE = 64 * 1024 * 1024


class Allowance(NamedTuple):
    """Consent to one server at one fingerprint, and to some of its tools."""

    fingerprint: str
    # For each field, its masked text and a short digest, so that a change can be shown later.
    summary: Mapping[str, list[str]]
    tools: tuple[str, ...] = ()
    # Every tool is allowed for as long as the project's filter stays within this one.
    all_tools: ToolFilter | None = None


class SandboxGrant(NamedTuple):
    """What the user has decided of one server's sandbox. Its paths are resolved."""

    # None waives the sandbox that the repository asks for, while the server has `fingerprint`.
    rights: SandboxRights | None
    # The share of `rights` that the user named, and no request.
    added: SandboxRights = SandboxRights()
    fingerprint: str | None = None


class WorkspaceGrants(NamedTuple):
    """All that the user has granted in one workspace."""

    trusted: bool
    servers: Mapping[str, Allowance]
    # Apart from the allowances, since they hold for a server that is admitted in any other way.
    sandboxes: Mapping[str, SandboxGrant] = MappingProxyType({})


NOTHING = WorkspaceGrants(trusted=False, servers={})


class Grants(NamedTuple):
    """The file of grants, as it was read."""

    # By canonical path.
    workspaces: Mapping[str, WorkspaceGrants]
    # Why the file grants nothing.
    error: Diagnostic | None = None
    # The file with that error may have confined some server.
    mentions_sandbox: bool = False

    def of(self, root: Path) -> WorkspaceGrants:
        """A workspace's grants, which may be none."""
        return self.workspaces.get(str(root), NOTHING)


def grants_path() -> Path:
    """Where the grants are kept."""
    return config_home() / "grants.json"


def load_grants() -> Grants:
    """Read the grants. A file that cannot be used grants nothing, and gives an `error`."""
    path = grants_path()
    try:
        data = read_regular(path, str(path), LARGEST_FILE, "Move the file away and allow again.")
    except Refusal as refusal:
        return Grants({}, refusal.diagnostics[0])
    grants = _parsed(data)
    return grants._replace(mentions_sandbox=bool(grants.error and b'"sandboxes"' in (data or b"")))


def _parsed(data: bytes | None) -> Grants:
    try:
        return Grants({} if data is None else _decode(decode_versioned(data, FORMAT_VERSION)))
    except NewerFormat as newer:
        return _unusable(str(newer), "Upgrade mcpglue")
    except json.JSONDecodeError as error:
        return _unusable("is not JSON", "Repair it", error.lineno, error.colno)
    except (ValueError, ShapeError):
        return _unusable("is damaged", "Repair it")


def update_grants(root: Path, change: Callable[[WorkspaceGrants], WorkspaceGrants]) -> None:
    """Read, change and write under one lock, so that commands running at once lose nothing."""
    from mcpglue_cli.policy.activity import Activity, record
    from mcpglue_cli.storage.atomic import replace_file
    from mcpglue_cli.storage.locks import locked

    path = grants_path()
    make_private(path.parent)
    with locked(path), locked(real_path(path).parent):
        grants = load_grants()
        if grants.error:
            raise Refusal(grants.error)
        changed = change(grants.of(root))
        if changed == grants.of(root):
            return
        workspaces = {**grants.workspaces, str(root): changed}
        stored = {
            "version": 2 if any(each.sandboxes for each in workspaces.values()) else 1,
            "workspaces": {
                key: _encode(each) for key, each in workspaces.items() if each != NOTHING
            },
        }
        data = json.dumps(stored, indent=2).encode() + b"\n"
        # Written, it could not be read back, and every other grant would be lost with it.
        if len(data) > LARGEST_FILE:
            message = f"the grants would be larger than the limit of {LARGEST_FILE:,} bytes"
            raise Refusal(codes.NOT_GRANTABLE(message, "Allow fewer servers, or revoke some."))
        replace_file(real_path(path), data, mode=0o600)
    for server, tool, done in _differences(grants.of(root), changed):
        record(root, Activity("grant", server, tool, outcome="ok", detail=done))


def set_trust(root: Path, *, trusted: bool) -> None:
    """Trust a workspace, or withdraw that. Its allowances stay."""
    update_grants(root, lambda grants: grants._replace(trusted=trusted))


def _differences(
    before: WorkspaceGrants, after: WorkspaceGrants
) -> Iterator[tuple[str | None, str | None, str]]:
    """For the log: the server and the tool, where there is one, and what became of its grant."""
    if before.trusted != after.trusted:
        yield None, None, "trusted" if after.trusted else "no longer trusted"
    yield from ((name, None, "revoked") for name in before.servers if name not in after.servers)
    for name, new in after.servers.items():
        old, bare = before.servers.get(name), new._replace(tools=(), all_tools=None)
        if old is None or old._replace(tools=(), all_tools=None) != bare:
            yield name, None, "allowed"
        old = old or bare
        yield from ((name, tool, "allowed") for tool in new.tools if tool not in old.tools)
        yield from ((name, tool, "revoked") for tool in old.tools if tool not in new.tools)
        if old.all_tools != new.all_tools:
            yield name, None, "all tools revoked" if new.all_tools is None else "all tools allowed"
    for name in {**before.sandboxes, **after.sandboxes}:
        if (sandbox := after.sandboxes.get(name)) != before.sandboxes.get(name):
            yield name, None, "sandbox set" if sandbox and sandbox.rights else "sandbox lifted"


def _unusable(state: str, remedy: str, *position: int) -> Grants:
    diagnostic = codes.INVALID_GRANTS(
        f"the grants file {state}, so it allows nothing and will not be overwritten",
        f"{remedy}, or move the file away and allow again.",
        Place(str(grants_path()), *position),
    )
    return Grants({}, diagnostic)


def _encode(grants: WorkspaceGrants) -> dict[str, Any]:
    servers = {
        name: {**each._asdict(), "all_tools": each.all_tools and each.all_tools._asdict()}
        for name, each in grants.servers.items()
    }
    sandboxes = {
        name: {
            "rights": each.rights and each.rights._asdict(),
            "added": each.added._asdict(),
            "fingerprint": each.fingerprint,
        }
        for name, each in grants.sandboxes.items()
    }
    table = {"trusted": grants.trusted, "servers": servers}
    return table | ({"sandboxes": sandboxes} if sandboxes else {})


_PAIR = shapes.Shape("two strings", (list,), lambda value: len(value) == 2, shapes.TEXT)


def _checked(table: Any, **wanted: shapes.Shape) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise ValueError("not a table")
    check_table(table, wanted, (), needs=wanted)
    return table


def _decode(stored: Any) -> dict[str, WorkspaceGrants]:
    _checked(stored, version=shapes.one_of([1, 2]), workspaces=shapes.TABLE)
    workspaces = {}
    for root, table in stored["workspaces"].items():
        is_confining = stored["version"] > 1 and isinstance(table, dict) and "sandboxes" in table
        more = {"sandboxes": shapes.TABLE} if is_confining else {}
        _checked(table, trusted=shapes.FLAG, servers=shapes.TABLE, **more)
        sandboxes = {name: _sandbox(each) for name, each in table.get("sandboxes", {}).items()}
        servers = {name: _allowance(each) for name, each in table["servers"].items()}
        workspaces[root] = WorkspaceGrants(table["trusted"], servers, sandboxes)
    return workspaces


def _sandbox(table: Any) -> SandboxGrant:
    _checked(
        table,
        rights=shapes.either(shapes.TABLE, shapes.NULL),
        added=shapes.TABLE,
        fingerprint=shapes.either(shapes.TEXT, shapes.NULL),
    )
    rights = None if table["rights"] is None else _rights(table["rights"])
    return SandboxGrant(rights, _rights(table["added"]), table["fingerprint"])


def _rights(table: Any) -> SandboxRights:
    _checked(table, **dict.fromkeys(SandboxRights._fields, shapes.TEXTS))
    rights = SandboxRights(**shapes.frozen(table))
    if not all(Path(path).is_absolute() for name in PATH_RIGHTS for path in table[name]):
        raise ValueError("a relative path")
    if rights.problem:
        raise ValueError(rights.problem)
    return rights


def _allowance(table: Any) -> Allowance:
    _checked(
        table,
        fingerprint=shapes.TEXT,
        summary=shapes.table_of(_PAIR),
        tools=shapes.TEXTS,
        all_tools=shapes.either(shapes.TABLE, shapes.NULL),
    )
    allowance = Allowance(table["fingerprint"], table["summary"], tuple(table["tools"]))
    if (lists := table["all_tools"]) is None:
        return allowance
    _checked(lists, include=shapes.either(shapes.TEXTS, shapes.NULL), exclude=shapes.TEXTS)
    include = None if lists["include"] is None else tuple(lists["include"])
    return allowance._replace(all_tools=ToolFilter(include, tuple(lists["exclude"])))
