"""Whether a client takes a file or an entry, by the rules that `validate` predicts from."""

from mcpglue_cli.checks.syntax import check_syntax
from mcpglue_cli.checks.transports import check_transport
from mcpglue_cli.checks.values import check_values
from mcpglue_cli.client_view.stack import LOADS, Layer, Verdict
from mcpglue_cli.declarations.declaration import Declaration
from mcpglue_cli.declarations.decoding import decode
from mcpglue_cli.declarations.entry import Part
from mcpglue_cli.diagnostics.codes import checking, reading
from mcpglue_cli.diagnostics.codes.loading import MIXED_TRANSPORTS
from mcpglue_cli.diagnostics.codes.supervising import SERVER_DISABLED
from mcpglue_cli.diagnostics.model import Diagnostic
from mcpglue_cli.documents.tree import Node

_RIVALS = {"command": ("url", "http_url"), "url": ("command", "command_line")}
_SENT_FIELDS = ("command", "args", "env", "url", "http_url", "headers")


def file_verdict(layer: Layer) -> Verdict:
    """Whether the client can parse a file. "unknown" when it is only mcpglue that cannot."""
    file = layer.file
    refused = check_syntax(file, file.document) if file.document else ()
    if finding := next(iter(refused), None):
        return Verdict("no", finding.diagnostic)
    if not file.broken:
        return LOADS
    error = layer.diagnostics[0]
    if file.parse_error == "syntax" and file.source.kept is not None:
        # A parser's message may name a key, and this file's keys are not all ours to show.
        message = f"the file is not valid {'TOML' if file.preset.format == 'toml' else 'JSON'} here"
        cause = " For the cause, run: mcpglue validate --scope user" * (file.source.scope == "user")
        error = error.reworded(message=message, help=f"Correct the syntax at that place.{cause}")
    if file.parse_error == "syntax" or error.code == reading.INVALID_ROOT.name:
        client = file.preset.client
        message = f"{error.message}, so {client.name} {client.bad_file}"
        return Verdict("no", error.reworded(message=message))
    return Verdict("unknown", error)


def as_read(entry: Declaration) -> Declaration:
    """The entry less what the client passes over: the rival transport, and keys it lacks."""
    client, fields = entry.preset.client, entry.fields
    ignored = [field for field in ("enabled", "disabled", "cwd", "env_file") if field in fields]
    ignored = [field for field in ignored if field not in client.fields]
    is_untyped = "transport" not in fields
    if client.prefers and is_untyped and any(f in fields for f in _RIVALS[_other(client.prefers)]):
        ignored += [field for field in _RIVALS[client.prefers] if field in fields]
    is_local = "command" in fields and not any(field in fields for field in _RIVALS["command"])
    if client.lenient and is_local and not is_untyped:
        ignored.append("transport")
    if not ignored:
        return entry
    keys = {fields[field].path[0] for field in ignored}
    return _with_members(entry, {k: v for k, v in entry.node.members.items() if k not in keys})


def only_switch(entry: Declaration) -> Declaration | None:
    """All that some clients keep of an entry that they reject: its `enabled`, if it has one."""
    switch = entry.fields.get("enabled")
    if switch and isinstance(switch.node.value, bool) and entry.preset.client.bad_switched_entry:
        return _with_members(entry, {str(switch.path[0]): switch.node})
    return None


def rejection_of(entry: Declaration) -> Diagnostic | None:
    """Why the client does not take an entry, if it does not."""
    client = entry.preset.client
    if mixed := _mixed_transports(entry):
        return mixed
    sent = [entry.fields[field].node for field in _SENT_FIELDS if field in entry.fields]
    # A lenient client goes on with any bad value that it does not have to pass to the server.
    felt = {
        entry.file.place(node.span)
        for each in sent
        for _, node in each.walk()
        if node.value is not None
    }
    values = [
        each
        for each in check_values(entry, client)
        if not client.lenient or each.diagnostic.place in felt
    ]
    for finding in (*check_transport(entry, client), *values):
        if finding.diagnostic.severity == "error":
            return finding.diagnostic
    if entry.entry.command or entry.entry.url:
        return None
    if entry.entry.transport and entry.errors:
        return entry.errors[0]
    return checking.PARTIAL_ENTRY(
        f"the entry has no command or URL, and {client.name} finds none to complete it",
        "Add the command or the URL, or remove the entry.",
        entry.origin,
    )


def stops_client(entry: Declaration, rejection: Diagnostic) -> bool:
    """Whether a rejected entry costs the client its whole file."""
    return entry.preset.client.all_or_nothing and rejection.code != checking.REJECTED_NAME.name


def switched_off(entry: Declaration) -> Diagnostic | None:
    """The entry's own switch, if it is off."""
    if entry.entry.enabled:
        return None
    field = "disabled" if "disabled" in entry.fields else "enabled"
    written = entry.fields[field]
    place = entry.place_of(Part(field))
    # A switch that is merged in from a weaker file is easily forgotten.
    is_own = place.path == entry.origin.path
    return SERVER_DISABLED(
        f"{'its' if is_own else 'this other'} entry switches it off in {entry.preset.client.name}",
        f"To use it, make '{written.path[-1]}' {'false' if field == 'disabled' else 'true'} there.",
        place,
        severity="note" if is_own else "warning",
    )


def _other(field: str) -> str:
    return "url" if field == "command" else "command"


def _with_members(entry: Declaration, members: dict[str, Node]) -> Declaration:
    return decode(entry.node.holding(members), entry.file, entry.path, switched_on=True)


def _mixed_transports(entry: Declaration) -> Diagnostic | None:
    client = entry.preset.client
    if "url" not in client.exclusive or not {"command", "url"} <= entry.fields.keys():
        return None
    command, url = (entry.file.place(entry.fields[each].node.span) for each in ("command", "url"))
    if command.path == url.path:
        return None
    return MIXED_TRANSPORTS(
        f"{client.name} merges this URL with the command at {command._replace(column=None)}, "
        f"so it {client.bad_entry}",
        "Rename or remove one of the two entries.",
        url,
        related=(command,),
    )
