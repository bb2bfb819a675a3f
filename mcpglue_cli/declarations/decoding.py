"""From an entry's node to its meaning, by the preset's field map."""

import math
import re
from collections.abc import Mapping
from typing import Literal, cast, get_args

from mcpglue_cli.declarations import values
from mcpglue_cli.declarations.clients import ClientProfile
from mcpglue_cli.declarations.declaration import Declaration, DeclarationFile, Written
from mcpglue_cli.declarations.entry import (
    COMMAND,
    CWD,
    ENV_FILE,
    URL,
    Entry,
    Part,
    ToolFilter,
    Transport,
    argument_part,
)
from mcpglue_cli.declarations.fields import (
    FIELDS,
    OAUTH_FIELDS,
    REMOTE_FIELDS,
    STDIO_FIELDS,
    TIMEOUT_FIELDS,
    dotted,
    unused_fields,
)
from mcpglue_cli.declarations.presets import Keys, UnsupportedKey
from mcpglue_cli.declarations.reader import EntryReader, kind_of
from mcpglue_cli.declarations.sandbox import SandboxRights, read_request
from mcpglue_cli.declarations.shapes import TEXT, Shape
from mcpglue_cli.declarations.templates import Ref, Template, joined
from mcpglue_cli.diagnostics.codes import reading as codes
from mcpglue_cli.diagnostics.masking import mask
from mcpglue_cli.diagnostics.suggestions import choices
from mcpglue_cli.documents.tree import KeyPath, Node

LONGEST_TIMEOUT_SECONDS = (2**31 - 1) / 1000
_OAUTH = Shape("an object", (dict, bool))
_PORT = Shape("a port from 1 to 65535", (int,), lambda value: 0 < value < 65536)
_DEFAULTS = Entry()
# Most entries have none of these.
_SETTINGS = frozenset(FIELDS) - {"transport", *STDIO_FIELDS, *REMOTE_FIELDS}
_OWN_CLIENT = "Use this server from its own client."


def decode(node: Node, file: DeclarationFile, path: Keys, *, switched_on: bool) -> Declaration:
    """Read one entry. `switched_on` is what the file's own lists of servers say of it."""
    reader = EntryReader(path, node, file)
    if isinstance(node.value, dict):
        entry = _entry(reader, switched_on)
    else:
        entry = Entry()
        reader.report(
            codes.INVALID_SERVER,
            f"the entry is {kind_of(node)}, not an object",
            "Make it an object with a command or a URL.",
            node.span,
        )
    extras = _extras(node, (), _used_paths(reader.fields, entry))
    return Declaration(
        path[-1],
        file,
        path,
        node,
        entry,
        reader.fields,
        reader.parts,
        tuple(extras),
        tuple(reader.diagnostics),
        reader.preset,
        sandbox=_sandbox(reader, entry.transport),
    )


def is_stub(node: Node, client: ClientProfile) -> bool:
    """Whether an entry only adjusts a server of the user's own config, or of an extension."""
    keys = client.stub_keys
    return bool(keys and node.members) and all(key in keys for key in node.members)


def _entry(reader: EntryReader, switched_on: bool) -> Entry:
    entry = (
        _DEFAULTS
        if switched_on and _SETTINGS.isdisjoint(reader.fields)
        else _settings(reader, switched_on)
    )
    transport = _transport(reader, entry.enabled)
    _unsupported(reader, transport)
    if transport == "stdio":
        entry = _stdio(reader, entry)
    elif transport:
        entry = _remote(reader, transport, entry)
    if transport:
        _report_unused(reader, transport)
    return entry._replace(unsupported=reader.unsupported) if reader.unsupported else entry


def _report_unused(reader: EntryReader, transport: str) -> None:
    for field in filter(unused_fields(transport).__contains__, reader.fields):
        path, node = reader.fields[field]
        if field not in OAUTH_FIELDS and node.value:
            message = f"'{dotted(path)}' has no effect on this {transport} server"
            reader.report(codes.UNUSED_FIELD, message, "Remove it.", node.key)


def _used_paths(fields: Mapping[str, Written], entry: Entry) -> set[KeyPath]:
    """The keys that add to the entry's meaning."""
    other = unused_fields(entry.transport) if entry.transport else ()
    used = {written.path for field, written in fields.items() if field not in other}
    for key in entry.unsupported:
        used.add(tuple(key.split(".")))
    return used


def _settings(reader: EntryReader, switched_on: bool) -> Entry:
    """All but how it connects."""
    enabled = reader.flag("enabled", codes.INVALID_ENABLED_FLAG, default=True)
    disabled = reader.flag("disabled", codes.INVALID_ENABLED_FLAG, default=False)
    return Entry(
        enabled=switched_on and enabled and not disabled,
        required=reader.flag("required", codes.INVALID_REQUIRED, default=False),
        call_timeout=_timeout(reader, "call_timeout"),
        startup_timeout=_timeout(reader, "startup_timeout"),
        tools=_tool_filter(reader),
    )


def _extras(node: Node, at: KeyPath, used: set[KeyPath]) -> list[Written]:
    extras = []
    for key, member in node.members.items():
        if (path := (*at, key)) not in used:
            is_holder = any(other[: len(path)] == path for other in used)
            extras += _extras(member, path, used) if is_holder else [Written(path, member)]
    return extras


def _transport(reader: EntryReader, enabled: bool) -> Transport | None:
    fields, types = reader.fields, reader.preset.types
    has_command = "command" in fields or "command_line" in fields
    has_url = "url" in fields or "http_url" in fields
    if written := fields.get("transport"):
        spelt = written.node.value
        if reader.expect(codes.INVALID_TRANSPORT, written, TEXT):
            if spelt in types:
                overruled = (
                    "http_url" in fields and types[spelt] in reader.preset.http_url_overrules
                )
                return "http" if overruled else cast("Transport", types[spelt])
            remedy = choices(spelt, get_args(Transport))
            message = f"'{mask(spelt)}' is not a transport"
            reader.report(codes.INVALID_TRANSPORT, message, remedy, written.node.span)
    elif has_command and has_url:
        message = "the entry has both a command and a URL"
        reader.report(codes.AMBIGUOUS_TRANSPORT, message, "Remove the one that is not meant.")
    elif enabled and is_stub(reader.node, reader.preset.client):
        message = "the entry only adjusts a server that is declared outside the repository"
        reader.report(codes.UNSUPPORTED_TRANSPORT, message, _OWN_CLIENT)
    elif not has_command and not has_url and enabled:
        # A disabled stub is how a project switches off a server of the user's own config.
        message = "the entry has neither a command nor a URL"
        reader.report(codes.INVALID_TRANSPORT, message, "Add the one that the server needs.")
    remote: Transport = "sse" if reader.preset.untyped_url_is_sse else "http"
    return "stdio" if has_command else remote if has_url else None


def _sandbox(reader: EntryReader, transport: str | None) -> SandboxRights | None:
    if transport != "stdio" or "sandbox" not in reader.preset.table:
        return None
    document = reader.file.document
    return read_request(reader.node, document.root if document else None, reader.file.source)


def _is_honoured(reader: EntryReader, transport: str | None, rule: UnsupportedKey) -> bool:
    """Whether a key asks for a sandbox that can be given, or only rules other servers' ones."""
    keys = reader.preset.sandbox_keys
    if dotted(rule.path) not in (keys.get("switch"), keys.get("table")):
        return False
    return rule.whole_file or _sandbox(reader, transport) is not None


def _unsupported(reader: EntryReader, transport: str | None) -> None:
    members, fields = reader.node.members, reader.fields.values()
    document = reader.file.document if transport == "stdio" else None
    keys = reader.preset.unsupported_under
    if keys.isdisjoint(members) and (not document or keys.isdisjoint(document.root.members)):
        return
    for rule in reader.preset.unsupported:
        if rule.whole_file:
            node = document.root.find(rule.path) if document else None
        elif rule.path[0] in members and all(rule.path != each.path for each in fields):
            node = reader.node.find(rule.path)
        else:
            continue
        if not node or node.data() in rule.unless:
            continue
        if _is_honoured(reader, transport, rule):
            # It stays a part: fingerprints hold it, and no migration may leave it behind.
            reader.keep_verbatim(Written(rule.path, node))
        else:
            _cannot_honour(reader, Written(rule.path, node), rule.does)


def _cannot_honour(reader: EntryReader, written: Written, does: str) -> None:
    key = dotted(written.path)
    reader.keep_verbatim(written)
    reader.report(
        codes.UNSUPPORTED_AUTH_OR_POLICY,
        f"'{key}' {does}; mcpglue cannot honour that, and will not start this server",
        _OWN_CLIENT,
        written.node.key or written.node.span,
    )


def _timeout(reader: EntryReader, which: str) -> float | None:
    seconds = None
    for field, unit in reversed(TIMEOUT_FIELDS[which].items()):
        if not (written := reader.fields.get(field)):
            continue
        number = written.node.value
        if type(number) is int and number == 0 and reader.preset.zero_is_no_timeout:
            continue
        if type(number) in (int, float) and 0 < number <= LONGEST_TIMEOUT_SECONDS / unit:
            seconds = round(number * unit, 9)
            reader.parts[Part(which)] = written
        else:
            reader.report(
                codes.INVALID_TIMEOUT,
                f"'{dotted(written.path)}' is not a usable timeout",
                f"Make it a number of {'seconds' if unit == 1 else 'milliseconds'} above 0, "
                "without quotes, and under 24 days.",
                written.node.span,
            )
    return seconds


def _tool_filter(reader: EntryReader) -> ToolFilter:
    include = reader.names("include_tools", codes.INVALID_TOOL_FILTER)
    preset = reader.preset
    if include and dotted(reader.fields["include_tools"].path) in preset.signature_keys:
        include = tuple(item.partition("(")[0] for item in include)
    if include and preset.every_tool and preset.every_tool in include:
        include = None
    return ToolFilter(include, reader.names("exclude_tools", codes.INVALID_TOOL_FILTER) or ())


def _stdio(reader: EntryReader, entry: Entry) -> Entry:
    fields = reader.fields
    if "command_line" in fields:
        line = reader.items("command_line", codes.INVALID_COMMAND)
        command, args = (line[0], line[1:]) if line else (None, [])
        missing = line == []
    else:
        command, args = fields.get("command"), reader.items("args", codes.INVALID_ARGS) or []
        missing = command is None
    if missing:
        reader.report(codes.INVALID_COMMAND, "this stdio server has no command", "Add one.")
    return entry._replace(
        transport="stdio",
        command=reader.text(COMMAND, command),
        args=tuple(
            [reader.text(argument_part(index), arg) or () for index, arg in enumerate(args)]
        ),
        cwd=reader.text(CWD, fields.get("cwd")),
        env={**_forwarded(reader), **_env(reader)},
        env_file=reader.text(ENV_FILE, fields.get("env_file")),
    )


def _forwarded(reader: EntryReader) -> dict[str, Template]:
    env: dict[str, Template] = {}
    for item in reader.items("env_vars", codes.INVALID_ENV_VARS) or ():
        name = item.node.members.get("name", item.node).value
        source = item.node.members.get("source")
        if not _is_bare_name(name):
            message = f"'{dotted(item.path)}' is not a variable's name"
            reader.report(codes.INVALID_ENV_VARS, message, "Write the name alone.", item.node.span)
        elif source and source.value != reader.preset.local_source:
            _cannot_honour(reader, item, "reads a variable on a remote machine")
        else:
            env[name] = (Ref("env", name),)
            reader.parts[Part("env", name)] = item
    return env


def _env(reader: EntryReader) -> dict[str, Template | None]:
    env: dict[str, Template | None] = {}
    for name, written in reader.members("env", codes.INVALID_ENV):
        value = written.node.value
        if not values.is_variable_name(name):
            message = "a variable's name is empty, or holds '=' or a NUL character"
            reader.report(codes.INVALID_ENV, message, "Rename it.", written.node.key)
        elif value is None or type(value) is int or (type(value) is float and math.isfinite(value)):
            env[name] = None if value is None else (_number_text(reader, written.node),)
            reader.parts[Part("env", name)] = written
        elif (template := reader.text(Part("env", name), written)) is not None:
            env[name] = template
    return env


def _number_text(reader: EntryReader, node: Node) -> str:
    """The digits as they were typed, so that version 3.10 does not become 3.1."""
    typed = reader.file.content.text[node.span.start : node.span.end] if reader.file.content else ""
    return typed if re.fullmatch(r"[-+]?\d[\w.+-]*", typed) else str(node.value)


def _is_bare_name(name: object) -> bool:
    return isinstance(name, str) and bool(re.fullmatch(r"[A-Za-z_][\w.()-]*", name, re.ASCII))


def _remote(reader: EntryReader, transport: Transport | Literal["ws"], entry: Entry) -> Entry:
    if transport == "ws":
        message = "mcpglue does not speak WebSocket, and will not connect this server"
        reader.report(codes.UNSUPPORTED_TRANSPORT, message, _OWN_CLIENT)
    url = reader.fields.get("http_url") or reader.fields.get("url")
    if url is None:
        reader.report(codes.INVALID_URL, f"this {transport} server has no URL", "Add one.")
    return entry._replace(
        transport=transport,
        url=reader.text(URL, url),
        headers=_headers(reader),
        oauth=_oauth(reader),
    )


def _headers(reader: EntryReader) -> dict[str, Template]:
    found = [
        (name, written, reader.text(Part("headers", name), written))
        for name, written in reader.members("headers", codes.INVALID_HEADERS)
    ]
    found += [
        (name, written, _header_variable(reader, written, ""))
        for name, written in reader.members("env_headers", codes.INVALID_ENV_HEADERS)
    ]
    if bearer := reader.fields.get("bearer_token_env"):
        found.append(("Authorization", bearer, _header_variable(reader, bearer, "Bearer ")))
    headers: dict[str, Template] = {}
    seen: set[str] = set()
    for name, written, template in found:
        if not values.is_header_name(name):
            message = "a header's name is empty, or holds a space, a colon or another separator"
            reader.report(codes.INVALID_HEADERS, message, "Rename it.", written.node.key)
        elif name.lower() in seen:
            code = codes.CONFLICTING_AUTH_HEADERS if written is bearer else codes.INVALID_HEADERS
            reader.report(code, f"the header '{name}' is set twice", "Keep one.", written.node.key)
        elif template is not None:
            headers[name] = template
            reader.parts[Part("headers", name)] = written
        seen.add(name.lower())
    return headers


def _header_variable(reader: EntryReader, written: Written, prefix: str) -> Template | None:
    name = written.node.value
    # People paste the token itself here, and a variable's name is shown unmasked.
    if _is_bare_name(name) and mask(name) == name:
        return joined((prefix, Ref("env", name)))
    reader.report(
        codes.INVALID_ENV_HEADERS,
        f"'{dotted(written.path)}' is not a variable's name",
        "Write the name alone, without '$' and without its value.",
        written.node.span,
    )
    return None


def _oauth(reader: EntryReader) -> dict[str, Template]:
    table, switch = (
        reader.field("oauth", codes.INVALID_OAUTH, _OAUTH),
        reader.preset.oauth_switch,
    )
    settings = table.node.members if table else {}
    if switch in settings and settings[switch].value is False:
        return {}
    oauth: dict[str, Template] = {}
    for field in OAUTH_FIELDS:
        key = field.removeprefix("oauth_")
        if (written := reader.fields.get(field)) and (text := _oauth_text(reader, key, written)):
            oauth[key] = text
            reader.parts[Part("oauth", key)] = written
    known = {written.path for written in reader.fields.values()}
    for key, node in settings.items():
        if table and key != switch and (*table.path, key) not in known:
            setting = Written((*table.path, key), node)
            _cannot_honour(reader, setting, "changes how the user signs in")
    return oauth


def _oauth_text(reader: EntryReader, key: str, written: Written) -> Template | None:
    value = written.node.data()
    if key == "callback_port":
        return (str(value),) if reader.expect(codes.INVALID_OAUTH, written, _PORT) else None
    if key == "scopes" and isinstance(value, list) and all(isinstance(v, str) for v in value):
        written = Written(written.path, written.node.holding(" ".join(value)))
    return reader.text(Part("oauth", key), written)
