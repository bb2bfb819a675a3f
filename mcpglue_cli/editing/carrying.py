"""Carry an entry's meaning into another client's file, for `migrate` and `sync`."""

import shlex
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from mcpglue_cli.declarations import templates
from mcpglue_cli.declarations.agreement import (
    as_declarable,
    cannot_say,
    disagreements,
    takes_variables,
)
from mcpglue_cli.declarations.copies import counted, entry_in_force, filter_holders
from mcpglue_cli.declarations.declaration import Declaration, DeclarationFile
from mcpglue_cli.declarations.entry import TRANSPORT, Entry, Part
from mcpglue_cli.declarations.fields import dotted
from mcpglue_cli.declarations.rebasing import rebased
from mcpglue_cli.declarations.templates import Ref
from mcpglue_cli.diagnostics.codes import editing as codes
from mcpglue_cli.diagnostics.model import Diagnostic
from mcpglue_cli.editing.assignments import removal
from mcpglue_cli.editing.carrying_notes import behaviour_notes
from mcpglue_cli.editing.credentials import inline_credentials
from mcpglue_cli.editing.encoding import Encoded, Unwritable, encode
from mcpglue_cli.editing.parts import (
    ABSENT,
    CALL_TIMEOUT,
    LOCAL_PARTS,
    REMOTE_PARTS,
    STARTUP_TIMEOUT,
    field_name,
    in_removal_order,
    parts_of,
    value_of,
    with_part,
)
from mcpglue_cli.policy.forwarding import declaring
from mcpglue_cli.storage.platforms import access

# Unlike a tool filter these protect nothing, so a new copy may lack what an existing one lacks.
PREFERENCES = (CALL_TIMEOUT, STARTUP_TIMEOUT, Part("required"))


class Terms(NamedTuple):
    """What the user has agreed to."""

    drop: Sequence[str] = ()
    # From an input's id to the variable that takes its place.
    inputs: Mapping[str, str] = MappingProxyType({})
    with_secrets: bool = False
    # What to say when the way out would make the new copy differ from one that stays.
    if_connection_changes: str = ""
    # `sync` has no --input, and drops a field only from a copy that it adds.
    is_sync: bool = False


def in_force(
    chosen: Sequence[Declaration], copies: Sequence[Declaration], target: DeclarationFile
) -> tuple[list[Declaration], Entry]:
    """The copies that a new one draws on, `chosen` first, and their entry in the target's terms."""
    entry = rebased(entry_in_force(chosen, copies), chosen[0].file.source, target.source)
    if any(c.entry.transport == "sse" and not disagreements(chosen[0], c) for c in counted(copies)):
        entry = entry._replace(transport="sse")  # The chosen copy may only have a plain URL for it.
    return [*chosen, *filter_holders(chosen[0], copies)], entry


def dropped_parts(copies: Sequence[Declaration], terms: Terms) -> list[Part]:
    """The parts of these copies that `--drop` names."""
    found = (removal(name, copy) for name in terms.drop for copy in copies)
    return list(dict.fromkeys(part for each in found if each for part in each.parts))


def without(entry: Entry, parts: Sequence[Part]) -> Entry:
    """The entry less these parts. Without its transport, SSE becomes a plain URL."""
    for part in in_removal_order(parts):
        if part != TRANSPORT:
            entry = with_part(entry, part, ABSENT)
        elif entry.transport == "sse":
            entry = entry._replace(transport="http")  # A plain URL, for the client to try.
    return entry


def carry(
    sources: Sequence[Declaration],
    entry: Entry,
    target: DeclarationFile,
    terms: Terms,
    old: Declaration | None = None,
    parts: list[Part] | None = None,
) -> tuple[Encoded, list[Diagnostic]]:
    """Encode a new entry, or with `old` just these `parts` of it, and say what stands in the way.

    The first of `sources` is the one that is carried. The others add their tool filters
    and timeouts. `entry` is in the target's terms already; see `rebased`.
    """
    source, client = sources[0], target.preset.client
    if terms.inputs:
        entry = entry.mapped(lambda text: _with_inputs(text, terms))
    wanted = parts_of(entry) if parts is None else parts
    encoded = encode(as_declarable(entry, client), wanted, target.new_form, old)
    for part, *_ in encoded.unwritable:
        if note := _dispensable(part, entry, sources, target):
            lesser, refusals = carry(
                sources, with_part(entry, part, ABSENT), target, terms, old, parts
            )
            return lesser._replace(notes=[*lesser.notes, note]), refusals
    refusals = [
        _refusal(unwritable, _holder(unwritable.part, sources), target, terms, old)
        for unwritable in encoded.unwritable
    ]
    if not terms.with_secrets and target.real_path != source.file.real_path:
        refusals += [
            codes.DECLARATION_SECRET(
                f"'{field_name(part)}' holds a credential, which would be written to {target.path}",
                "Replace it with a variable such as ${TOKEN}, or pass --with-secrets.",
                source.place_of(part),
                server=source.name,
            )
            for part in inline_credentials(entry, wanted)
        ]
    if access.is_private(source.file.real_path):
        encoded = encoded._replace(private_source=True)
        is_open = target.document and not access.is_private(target.real_path)
        if is_open and inline_credentials(entry, wanted):
            encoded.notes.append(
                f"{target.path} gets a credential of '{source.name}', and unlike "
                f"{source.file.path} every user may read it; narrow that with chmod"
            )
    if encoded.entry.transport != entry.transport:
        encoded.notes.append(
            f"{client.name} finds SSE by itself, so '{source.name}' is a plain URL"
        )
    defaults_differ = source.preset.default_when_empty != target.preset.default_when_empty
    if defaults_differ and any(ref.default for ref in entry.references()):
        eager = source.preset if source.preset.default_when_empty else target.preset
        encoded.notes.append(
            f"only {eager.client.name} takes a default for a variable that is empty"
        )
    encoded.notes.extend(behaviour_notes(source, entry, target) if old is None else ())
    return encoded, refusals


def left_behind(
    source: Declaration, terms: Terms, *, moving: bool
) -> tuple[list[str], list[Diagnostic]]:
    """Notes on the keys that mean nothing elsewhere, and refusals where a move would lose one."""
    dropped = [
        path for name in terms.drop if (each := removal(name, source)) for path in each.extras
    ]
    fate = "is lost with the move" if moving else f"stays in {source.file.path}"
    notes, refusals = [], []
    for path, node in source.extras:
        key = dotted(path)
        if path in dropped:
            continue
        if key in source.preset.approvals:
            notes.append(
                f"'{key}' of '{source.name}' is not carried: approval is given in each client"
            )
        elif key in source.preset.labels or not moving:
            notes.append(f"'{key}' of '{source.name}' {fate}")
        else:
            refusals.append(
                codes.DECLARATION_UNSUPPORTED(
                    f"moving would lose '{key}', which mcpglue cannot translate",
                    f"Agree to lose it with --drop {shlex.quote(key)}, or use --copy.",
                    source.file.place(node.key or node.span),
                    server=source.name,
                )
            )
    return notes, refusals


def _with_inputs(template: templates.Template, terms: Terms) -> templates.Template:
    return tuple(
        Ref("env", terms.inputs[part.name])
        if isinstance(part, Ref) and part.kind == "input" and part.name in terms.inputs
        else part
        for part in template
    )


def _holder(part: Part, sources: Sequence[Declaration]) -> Declaration:
    whole = Part("args") if part.field == "args" else part
    return next((each for each in sources if value_of(each.entry, whole) is not ABSENT), sources[0])


def _dispensable(
    part: Part, entry: Entry, sources: Sequence[Declaration], target: DeclarationFile
) -> str | None:
    """A note, if the target may go without this part although the user has not said so."""
    holder, client = _holder(part, sources), target.preset.client.name
    if part in PREFERENCES and any(value_of(each.entry, part) is ABSENT for each in sources):
        where = f"stays in {holder.file.path}; {client} cannot take it"
        return f"'{field_name(part)}' of '{holder.name}' {where}"
    echo = holder.shares_timeout and entry.startup_timeout == entry.call_timeout
    if part == STARTUP_TIMEOUT and echo:
        return f"{client} will apply the timeout to calls, and not to starting"
    return None


def _refusal(
    unwritable: Unwritable,
    source: Declaration,
    target: DeclarationFile,
    terms: Terms,
    old: Declaration | None,
) -> Diagnostic:
    part, reason, ref = unwritable
    name, client = field_name(part), target.preset.client
    drop = f"--drop {shlex.quote(name)}"
    value = value_of(source.entry, part) if part.field in ("env", "headers") else None
    changes_connection = part.field in ("transport", *LOCAL_PARTS, *REMOTE_PARTS)
    if part.field in ("transport", *REMOTE_PARTS) and list(client.types) == ["stdio"]:
        remedy = f"That file only starts programs. Add the URL in {client.name} itself."
    elif ref and ref.kind == "input" and takes_variables(client, part.field):
        remedy = _as_variable(ref, part, source, target, terms, replaces=old is not None)
        changes_connection = False
    elif old and terms.is_sync and part.field != "transport":
        remedy, changes_connection = "Make the copies agree by hand, or rename one.", False
    elif cannot_say(client, part, value):
        remedy, changes_connection = f"Leave it out with {drop}.", False
    elif part == TRANSPORT and source.entry.transport == "sse":
        remedy = f"Use the server's Streamable HTTP address. If this one is that too, pass {drop}."
    elif part.field in ("transport", "command", "url"):
        remedy = ""
    elif part.field == "args":
        remedy = (
            f"Change it first with `mcpglue edit --set {name}=...`, or leave it out with {drop}."
        )
    else:
        remedy = f"Leave it out with {drop}."
    if remedy and changes_connection:
        remedy = f"{remedy} {terms.if_connection_changes}".rstrip()
    is_renamed = ref and ref.kind == "env" and value == (ref,) and ref.name != part.key
    if is_renamed and part.field == "env" and "env_vars" in client.fields:
        command = declaring(source, part.key)
        remedy = f"Use one name on both sides: export {part.key}, and run `{command}`. Or: {remedy}"
    return codes.DECLARATION_UNSUPPORTED(
        f"cannot write '{name}' to {target.path}: {reason}",
        remedy or "Change it with `mcpglue edit` first, or leave this server where it is.",
        source.place_of(part),
        server=source.name,
    )


def _as_variable(
    ref: Ref,
    part: Part,
    source: Declaration,
    target: DeclarationFile,
    terms: Terms,
    *,
    replaces: bool,
) -> str:
    """How to have a variable stand for a prompt. Some clients pass one only under its own name."""
    variable = part.key if "env_vars" in target.preset.client.fields and part.field == "env" else ""
    option = ["--input", f"{ref.name}={variable or 'VARIABLE'}"]
    if not terms.is_sync:
        return f"Take it from the environment with {shlex.join(option)}."
    command = _copy_command(source, target, option, replaces=replaces)
    return f"Take it from the environment: {command}"


def _copy_command(
    source: Declaration, target: DeclarationFile, option: list[str], *, replaces: bool
) -> str:
    words = ["--server", source.name, "--from", source.preset.shown_id]
    words += ["--to", target.preset.shown_id, "--copy", *["--overwrite"] * replaces, *option]
    return f"mcpglue migrate {shlex.join(words)}"
