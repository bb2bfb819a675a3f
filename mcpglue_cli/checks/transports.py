"""Whether a client can tell, and will accept, how a server is reached."""

import re
from collections.abc import Iterator
from itertools import chain

from mcpglue_cli.checks.finding import (
    Finding,
    Fix,
    diagnostic_at,
    found_in,
    quoted,
    readers,
    rejection,
    with_consequence,
)
from mcpglue_cli.declarations.clients import ClientProfile
from mcpglue_cli.declarations.declaration import Declaration, Written
from mcpglue_cli.declarations.fields import unused_fields
from mcpglue_cli.declarations.hints import edit_command, free_name
from mcpglue_cli.declarations.templates import show
from mcpglue_cli.diagnostics.codes import checking as codes
from mcpglue_cli.diagnostics.codes import reading
from mcpglue_cli.diagnostics.model import Diagnostic
from mcpglue_cli.diagnostics.suggestions import choices

_CALLED = {"stdio": "stdio", "http": "Streamable HTTP", "sse": "SSE", "ws": "WebSocket"}


def check_transport(declaration: Declaration, client: ClientProfile) -> Iterator[Finding]:
    """Find a name, a `type` or a key of another transport that the client rejects."""
    if finding := _name(declaration, client):
        yield finding
    transport, written = declaration.entry.transport, declaration.fields.get("transport")
    if written:
        yield from [*_type(declaration, client, written)] or _other_readers(declaration, written)
    elif transport:
        yield from _untyped(declaration, client)
    else:
        yield from _without_transport(declaration, client)
        return
    if client.exclusive or client.prefers == "url":
        yield from _other_transports_keys(declaration, client)
    if client.needs_args and transport == "stdio" and "args" not in declaration.fields:
        message = f"some releases of {client.name} have no default for 'args'"
        yield found_in(declaration, None, codes.MISSING_ARGS, message, 'Add "args": [].')


def _name(declaration: Declaration, client: ClientProfile) -> Finding | None:
    name = declaration.name
    if name in client.reserved_names:
        message = f"the name '{name}' is reserved, so {rejection(declaration, client)}"
    elif declaration.entry.enabled and (stray := client.stray_character(name)):
        message = f"{client.name} lists this server but never starts it: its name has {stray!r}"
    else:
        return None
    remedy = f"Rename it: {edit_command(declaration, '--rename', free_name(name, ()))}"
    return found_in(declaration, None, codes.REJECTED_NAME, message, remedy)


def _without_transport(declaration: Declaration, client: ClientProfile) -> Iterator[Finding]:
    diagnostic = diagnostic_at(declaration, None) or diagnostic_at(
        declaration, declaration.node.span
    )
    if diagnostic and diagnostic.severity == "error":
        merged = client.stub_needs_base and declaration.node.members
        unless = ", unless the user's own config has one" if merged else ""
        yield with_consequence(diagnostic, rejection(declaration, client) + unless)
    elif client.stub_needs_base and declaration.valid and not declaration.has_base:
        yield found_in(
            declaration,
            None,
            codes.PARTIAL_ENTRY,
            f"the entry has no command or URL, so {rejection(declaration, client)} "
            "for anyone whose own config does not declare this server",
            "Repeat the server's command or URL here.",
        )


def _untyped(declaration: Declaration, client: ClientProfile) -> Iterator[Finding]:
    diagnostic, entry = diagnostic_at(declaration, None), declaration.entry
    if diagnostic and diagnostic.code == reading.AMBIGUOUS_TRANSPORT.name:
        yield _ambiguous(declaration, client, diagnostic)
        return
    if entry.transport not in client.needs_type or not client.types.get(entry.transport):
        return
    spelt = client.types[entry.transport][0]
    path = declaration.preset.fields.get("transport", (("type",),))[0]
    rival = _rival_transport(declaration, client)
    remedy = f'Add "{path[-1]}": "{spelt}"'
    remedy += f', or "{client.types[rival][0]}" if it speaks {_CALLED[rival]}.' if rival else "."
    message = f"the entry has no '{path[-1]}', so {rejection(declaration, client)}"
    finding = found_in(declaration, None, codes.MISSING_TYPE, message, remedy)
    if rival or len(path) > 1:
        yield finding
    else:
        typed = {path[0]: spelt, **declaration.node.data()}
        yield finding._replace(fix=Fix("set", declaration.path, typed))


def _ambiguous(declaration: Declaration, client: ClientProfile, diagnostic: Diagnostic) -> Finding:
    finding = Finding(diagnostic)
    if "url" in client.exclusive or "stdio" in client.needs_type:
        finding = with_consequence(diagnostic, rejection(declaration, client))
    elif client.prefers:
        unused = "runs the command" if client.prefers == "url" else "contacts the URL"
        finding = with_consequence(diagnostic, f"{client.name} never {unused}")
    # Which of its fields go unused depends on the choice that is still to be made.
    moot = (each for each in declaration.diagnostics if each.code == reading.UNUSED_FIELD.name)
    return finding._replace(replaces=(diagnostic, *moot))


def _rival_transport(declaration: Declaration, client: ClientProfile) -> str | None:
    """Another transport that an entry with a URL and no type may well mean."""
    address = show(declaration.entry.url or ()).lower()
    if address.startswith(("ws:", "wss:")):
        return "ws" if client.types.get("ws") else None
    # Other tools say it with `transport`, `transportType` or `protocol`.
    says_sse = any(member.value == "sse" for member in declaration.node.members.values())
    is_sse = address and (
        says_sse or re.search(r"[/=]sse\b", address.partition("//")[2] or address)
    )
    return "sse" if is_sse and client.types.get("sse") else None


def _type(declaration: Declaration, client: ClientProfile, written: Written) -> Iterator[Finding]:
    spelt, span = written.node.value, written.node.span
    if not client.checks_type or spelt in (legal := [*chain(*client.types.values())]):
        return
    consequence = rejection(declaration, client)
    if diagnostic := diagnostic_at(declaration, span):
        if not client.lenient:
            helped = diagnostic.reworded(help=choices(str(spelt), legal))
            yield with_consequence(helped, consequence)._replace(replaces=(diagnostic,))
        return
    same = client.types.get(declaration.entry.transport or "")
    connects = client.lenient and bool(same)
    if client.lenient:
        outcome = "though it still connects" if same else "and tries Streamable HTTP instead"
        consequence = f"{client.name} reports the file as invalid, {outcome}"
    yield found_in(
        declaration,
        span,
        codes.REJECTED_TYPE,
        f"'{spelt}' is not one of {client.name}'s types, so {consequence}",
        f'Write "{same[0]}".' if same else f"{client.name} takes: {', '.join(legal)}.",
        "warning" if connects else "error",
    )


def _other_readers(declaration: Declaration, written: Written) -> Iterator[Finding]:
    transport = declaration.entry.transport or "stdio"
    clients = readers(declaration.file)
    lacking = [client.name for client in clients[1:] if transport not in client.types]
    if lacking:
        yield found_in(
            declaration,
            written.node.span,
            codes.REJECTED_TYPE,
            f"{' and '.join(lacking)} cannot use {_CALLED.get(transport, transport)} from this "
            f"file, though {clients[0].name} can",
            "Use Streamable HTTP if the server offers it.",
            "warning",
        )


def _other_transports_keys(declaration: Declaration, client: ClientProfile) -> Iterator[Finding]:
    is_local = declaration.entry.transport == "stdio"
    ambiguous = declaration.diagnostics and any(
        each.code == reading.AMBIGUOUS_TRANSPORT.name for each in declaration.diagnostics
    )
    if ambiguous or declaration.entry.transport is None:
        return
    fields, unused = declaration.fields, unused_fields(declaration.entry.transport)
    keys = {str(fields[field].path[0]): field for field in filter(fields.get, unused)}
    for key in dict.fromkeys([*keys, *(client.remote_keys if is_local else ())]):
        node = declaration.node.members.get(key)
        if node and key in client.exclusive:
            consequence = rejection(declaration, client)
        elif node and client.prefers == "url" and keys.get(key) in ("url", "http_url"):
            consequence = f"{client.name} connects to it and never runs the command"
        else:
            continue
        kind = "stdio" if is_local else "remote"
        message = f"{quoted((key,))} does not belong on a {kind} server, so {consequence}"
        finding = found_in(declaration, node.key, codes.REJECTED_KEY, message, "Remove it.")
        yield finding._replace(replaces=(diagnostic_at(declaration, node.key),))
