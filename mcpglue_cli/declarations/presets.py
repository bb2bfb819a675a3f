"""A preset: where one kind of file lives, and how its entries are spelt."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from mcpglue_cli.declarations.clients import ClientProfile
from mcpglue_cli.declarations.forms import FormCondition
from mcpglue_cli.declarations.personal_files import PersonalFile, Scope
from mcpglue_cli.diagnostics.codes import settings as codes
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.diagnostics.suggestions import choices
from mcpglue_cli.documents.tree import Format, Node

Keys = tuple[str, ...]


class UnsupportedKey(NamedTuple):
    """A key for authentication or isolation that mcpglue cannot honour."""

    path: Keys
    does: str
    # Values that ask for nothing special.
    unless: tuple[Any, ...] = ()
    # The key stands at the top of the file, and covers the file's stdio servers.
    whole_file: bool = False
    # Keys of one kind take the same value, so a migration turns one into the other.
    kind: str = ""


class Preset(NamedTuple):
    """What mcpglue reads, generously. What the real programs accept is in `clients`."""

    id: str
    builtin: bool
    files: tuple[str, ...]
    format: Format
    servers_paths: tuple[Keys, ...]
    # Lists of names, elsewhere in the file, that switch servers on and off.
    allowed_path: Keys | None
    excluded_path: Keys | None
    # Each canonical field's paths within an entry. The first is the one that is written.
    fields: Mapping[str, tuple[Keys, ...]]
    # The fields that may lie under each key of an entry, each with its position in `fields`.
    fields_under: Mapping[str, list[tuple[int, str]]]
    # From each spelling of `type` to a transport.
    types: Mapping[str, str]
    syntaxes: tuple[str, ...]
    unsupported: tuple[UnsupportedKey, ...]
    # The keys that their paths start with.
    unsupported_under: frozenset[str]
    # The programs that read this file. Entries are written for the first.
    clients: tuple[ClientProfile, ...]
    # The main client's user, local and system files, strongest first.
    personal: tuple[PersonalFile, ...]
    # Its other forms of entry: when one applies, and the preset as it then is.
    forms: "tuple[tuple[FormCondition, Preset], ...]"
    # The table that this was built from, with all that it inherits.
    table: Mapping[str, Any]

    # Each field with a default is the preset's key of the same name, taken as it is written.
    enabled: bool = True
    # Of `files`: those that no client reads after all, and others that get no new entry.
    dead_files: tuple[str, ...] = ()
    closed_files: tuple[str, ...] = ()
    # An empty list at `allowed_path` allows every server.
    empty_allows_all: bool = False
    # A timeout of 0 is no limit.
    zero_is_no_timeout: bool = False
    # Top-level tables from `SERVER_TOOL` patterns to false or "deny", the weakest first.
    tool_rules: tuple[str, ...] = ()
    # Sign-in keys that stored fingerprints leave out, and those that they hold as unsupported.
    unpinned_keys: tuple[str, ...] = ()
    pinned_verbatim: tuple[str, ...] = ()
    # Without a table, a top level that looks like entries is the table.
    bare_map: bool = False
    # The fields in which `\\$` is a literal dollar sign.
    escapes: tuple[str, ...] = ()
    # `${V:-d}` also takes its default when V is set and empty.
    default_when_empty: bool = False
    # The item of an include list that stands for every tool.
    every_tool: str = ""
    # The include lists in which `name(...)` stands for the tool `name`.
    signature_keys: tuple[str, ...] = ()
    # The key within `oauth` that, when false, turns sign-in off.
    oauth_switch: str = ""
    # The `source` of an `env_vars` item that means this machine.
    local_source: str = ""
    # The transports that an `http_url` beside the `type` turns into Streamable HTTP.
    http_url_overrules: tuple[str, ...] = ()
    # Keys that only describe an entry, and keys that approve its tools in one client.
    labels: tuple[str, ...] = ()
    approvals: tuple[str, ...] = ()
    # What marks a table of servers, and an entry, that stands in the wrong place.
    table_names: tuple[str, ...] = ()
    entry_keys: tuple[str, ...] = ()
    # In a personal file, the only wrong places that are looked at.
    foreign_tables: tuple[str, ...] = ()
    # Keys of an entry in which the client keeps sign-in state. They are never shown.
    sign_in_keys: tuple[str, ...] = ()
    # The client takes a URL without a `type` for legacy SSE.
    untyped_url_is_sse: bool = False
    # The main client's id, where it is not the preset's. Either is accepted.
    client_id: str = ""

    @property
    def client(self) -> ClientProfile:
        """The main client, for which entries are written."""
        return self.clients[0]

    @property
    def shown_id(self) -> str:
        """The id that people use, as "claude" for `root`. Text says this, and JSON says `id`."""
        return self.client_id or self.id

    @property
    def sandbox_keys(self) -> Mapping[str, str]:
        """The `switch` and the `table` that ask for a sandbox, and each right's path in that."""
        return dict(self.table.get("sandbox", {}))

    @property
    def merges_entries(self) -> bool:
        """Whether the main client merges the entries of one name in its files."""
        return bool(self.table.get("loading", {}).get("same_name") == "merges")

    def files_before(self, path: str) -> list[str]:
        """The files of which any, by existing, keeps the main client from reading this one."""
        rules = self.table.get("loading", {}).get("project", {}).values()
        lists = (rule.get("files", self.files) for rule in rules if rule.get("first_only"))
        return [each for files in lists if path in files for each in files[: files.index(path)]]

    @property
    def scopes(self) -> tuple[Scope, ...]:
        """Those in which the main client has a file."""
        project: list[Scope] = ["project"] if self.files else []
        return tuple(dict.fromkeys([*project, *(file.scope for file in self.personal)]))

    def honours(self, field: str) -> bool:
        """Whether the file has a key for this field, and the main client reads it."""
        return field in self.client.fields and field in self.fields

    def form_of(self, table: Keys, entry: Node | None) -> "Preset":
        """The preset as it applies to one entry of a table. None stands for a new entry."""
        for when, form in self.forms:
            if when.holds(table, entry):
                return form
        return self


def canonical_id(presets: Iterable[Preset], name: str) -> str:
    """The id of the preset that a client's id stands for. A preset of that very id comes first."""
    known = list(presets)
    if not name or any(preset.id == name for preset in known):
        return name
    return next((preset.id for preset in known if preset.client_id == name), name)


def find_preset(presets: tuple[Preset, ...], preset_id: str) -> Preset:
    """The preset with this id, or its client's. Raises a `Refusal` that suggests the nearest."""
    preset_id = canonical_id(presets, preset_id)
    for preset in presets:
        if preset.id == preset_id:
            return preset
    from mcpglue_cli.declarations.preset_loading import builtin_presets

    remedy = choices(preset_id, (each.shown_id for each in presets))
    if off := next((p for p in builtin_presets() if preset_id in (p.id, p.shown_id)), None):
        remedy = f"Your settings switch it off. Switch it on: mcpglue presets enable {off.shown_id}"
    raise Refusal(codes.PRESET_NOT_FOUND(f"there is no enabled preset '{preset_id}'", remedy))


def find_presets(presets: tuple[Preset, ...], ids: Iterable[str]) -> list[Preset]:
    """The preset for each id, as `find_preset` finds it, and each only once."""
    return list({each.id: each for each in (find_preset(presets, name) for name in ids)}.values())
