"""Keys that a client passes over: another client's, misspelt, or at the wrong level."""

from collections.abc import Iterator
from functools import cache

from mcpglue_cli.checks.finding import Finding, diagnostic_at, facts_of, found_in, quoted, readers
from mcpglue_cli.checks.nesting import buried_keys
from mcpglue_cli.checks.tables import is_entry
from mcpglue_cli.declarations.clients import ClientProfile
from mcpglue_cli.declarations.declaration import Declaration, Written
from mcpglue_cli.declarations.fields import OAUTH_FIELDS, dotted, unused_fields
from mcpglue_cli.declarations.preset_loading import builtin_presets
from mcpglue_cli.declarations.reader import MOST_DIAGNOSTICS
from mcpglue_cli.declarations.shipped import shipped
from mcpglue_cli.diagnostics.codes import checking as codes
from mcpglue_cli.diagnostics.model import Severity
from mcpglue_cli.diagnostics.suggestions import nearest
from mcpglue_cli.documents.tree import KeyPath, Node

_HERE = (".", "./", "${workspaceFolder}")


def check_keys(declaration: Declaration, client: ClientProfile) -> Iterator[Finding]:
    """Find the keys of an entry that the client does not read, and say what follows."""
    if declaration.entry.transport is None and not declaration.entry.enabled:
        return
    unknown = 0
    for written in _passed_over(declaration, client):
        # A value that cannot be read has been reported, and so has a key of the other transport.
        diagnostics = (
            diagnostic_at(declaration, span) for span in (written.node.key, written.node.span)
        )
        if any(diagnostic and diagnostic.severity != "note" for diagnostic in diagnostics):
            continue
        if field := _meaning(declaration, written):
            yield from _ignored(declaration, client, written, field)
        elif client.lenient or not _is_label(declaration, written):
            unknown += 1
            if unknown <= MOST_DIAGNOSTICS:
                yield from _unknown(declaration, client, written)


def _own_keys(declaration: Declaration, client: ClientProfile) -> dict[str, str]:
    """From each dotted key that the client reads to its canonical field, if it has one."""
    paths = declaration.preset.fields
    return {
        **dict.fromkeys(client.keys_for(declaration.entry.transport), ""),
        **{".".join(paths[field][0]): field for field in client.fields if field in paths},
    }


def _passed_over(declaration: Declaration, client: ClientProfile) -> list[Written]:
    fields, paths, honoured = declaration.fields, declaration.preset.fields, client.fields
    found: dict[KeyPath, Node] = {(key,): node for key, node in declaration.node.members.items()}
    for field in fields:
        if field in honoured:
            found.pop(paths[field][0], None)
    # Within `oauth` each client has settings of its own, so only the common ones are judged.
    if "oauth" in honoured:
        found.update(filter(None, map(fields.get, OAUTH_FIELDS)))
    # Most entries have no key left, and need no list of all that the client knows.
    if not found:
        return []
    known = {*_own_keys(declaration, client), *client.exclusive}
    return [Written(path, node) for path, node in found.items() if dotted(path) not in known]


@cache
def _keys_elsewhere() -> dict[str, str]:
    """The field that each key stands for in some built-in preset. The earliest preset wins."""
    return {
        path[0]: field
        for preset in reversed(builtin_presets())
        for field, paths in reversed(list(preset.fields.items()))
        for path in paths
        if len(path) == 1
    }


def _meaning(declaration: Declaration, written: Written) -> str | None:
    """The canonical field that the author had in mind, or "approval" or "protection"."""
    key, preset = dotted(written.path), declaration.preset
    for field, found in declaration.fields.items():
        if found.path == written.path:
            return field
    if key in (*shipped("dialects")["standard"]["approvals"], *preset.approvals):
        return "approval"
    if any(rule.path == written.path for rule in preset.unsupported):
        return "protection"
    holds_objects = any(item.members for item in written.node.items)
    return None if holds_objects else _keys_elsewhere().get(key)


def _is_label(declaration: Declaration, written: Written) -> bool:
    key = str(written.path[0])
    return key in declaration.preset.labels or key.startswith(("_", "//", "$", "#", "x-"))


def _asks_nothing(declaration: Declaration, written: Written, field: str) -> bool:
    value = written.node.data()
    if field == "transport":
        return declaration.preset.types.get(str(value)) == declaration.entry.transport
    if field == "include_tools":
        return any(value == [each.every_tool] for each in builtin_presets() if each.every_tool)
    if field == "enabled":
        return value is not False
    is_unused = field in unused_fields(declaration.entry.transport)
    return not value or (field == "cwd" and value in _HERE) or (is_unused and field != "http_url")


def _ignored(
    declaration: Declaration, client: ClientProfile, written: Written, field: str
) -> Iterator[Finding]:
    key = quoted(written.path)
    honouring = _other_reader(declaration, written, field)
    is_idle = _asks_nothing(declaration, written, field)
    if is_idle and honouring and written.node.value is not False:
        return
    if is_idle and field == "approval" and not client.lenient:
        return
    is_sure = "keys" not in client.unverified
    message = f"{client.name} ignores {key}" if is_sure else f"{client.name} documents no {key}"
    severity: Severity = "error" if facts_of(field).get("grave") and is_sure else "warning"
    if is_idle:
        severity = "warning" if client.lenient else "note"
        message += ", and reports the file as invalid" if client.lenient else ""
    elif consequence := facts_of(field).get("ignored"):
        message += f", so {consequence}" if is_sure else f"; if it ignores that, {consequence}"
    message += f" ({honouring} reads it)" if honouring else ""
    remedy = "Remove it." if is_idle else _remedy(declaration, client, field)
    yield found_in(declaration, written.node.key, codes.IGNORED_KEY, message, remedy, severity)


def _other_reader(declaration: Declaration, written: Written, field: str = "") -> str | None:
    key = dotted(written.path)
    paths = declaration.preset.fields.get(field, ())
    for other in readers(declaration.file)[1:]:
        # A field's last path is the one that the preset reads on another client's behalf.
        if key in other.keys or (field in other.fields and paths[-1:] == (written.path,)):
            return other.name
    return None


def _remedy(declaration: Declaration, client: ClientProfile, field: str) -> str:
    paths = declaration.preset.fields
    kin = [field, *facts_of(field).get("kin", ())]
    if instead := next((each for each in kin if each in client.fields and each in paths), None):
        key = dotted(paths[instead][0])
        return f"Did you mean '{key}'?" if instead == field else f"Say it with '{key}'."
    if field == "approval":
        own = [key for key in declaration.preset.approvals if key in client.keys]
        return f"{client.name} approves tools with '{own[0]}'." if own else "Remove it."
    if field in ("enabled", "disabled"):
        return f"Remove the server{', or ' + client.switch_off if client.switch_off else ''}."
    unheard_of = f"Remove it: {client.name} has no such setting in this file."
    return str(facts_of(field).get("remedy", unheard_of))


def _unknown(
    declaration: Declaration, client: ClientProfile, written: Written
) -> Iterator[Finding]:
    key, node = str(written.path[0]), written.node
    if _other_reader(declaration, written):
        return
    own = _own_keys(declaration, client)
    does = "reports the file as invalid" if client.lenient else "ignores it"
    message = f"{client.name} does not know the key {quoted(written.path)}, and {does}"
    if "keys" in client.unverified:
        message = f"{client.name} documents no key {quoted(written.path)}, so it may do nothing"
    holder = {field: name for name, field in own.items()}.get(
        "env" if declaration.entry.transport == "stdio" else "headers"
    )
    nested = {name.rpartition(".")[2]: name for name in own if "." in name}
    absent = [name for name in own if "." not in name and name not in declaration.node.members]
    fix = None
    if buried := buried_keys(declaration, written, own):
        remedy, fix = buried
    elif is_entry(node, declaration.preset):
        remedy = "If this is a server, move it out of this entry and put it beside it."
    elif key == client.inputs_path:
        remedy = "Move it to the top level of the file."
    elif key in nested:
        remedy = f"Did you mean '{nested[key]}'?"
    elif near := nearest(key, absent):
        remedy = f"Did you mean '{near}'?"
    elif holder and (key.isupper() or key.lower().startswith(("authorization", "x-"))):
        remedy = f"Move it into '{holder}'."
    elif declaration.preset.format == "toml":
        remedy = "Remove it, or move it above the first [table] if it is a setting of the client."
    else:
        remedy = "Remove it."
    yield found_in(declaration, node.key, codes.UNKNOWN_KEY, message, remedy)._replace(fix=fix)
