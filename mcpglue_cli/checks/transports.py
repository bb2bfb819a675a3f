"""Whether a client can tell, and will accept, how a server is reached."""

from collections.abc import Iterator

from mcpglue_cli.checks.finding import (
    Finding,
    Fix,
    fault_at,
    found_in,
    quoted,
    readers,
    rejection,
    with_consequence,
)
from mcpglue_cli.declarations.clients import Client
from mcpglue_cli.declarations.declaration import Declaration, Written
from mcpglue_cli.declarations.fields import REMOTE_FIELDS, STDIO_FIELDS
from mcpglue_cli.declarations.templates import show
from mcpglue_cli.diagnostics.codes import checking as codes
from mcpglue_cli.diagnostics.codes import reading
from mcpglue_cli.diagnostics.suggestions import choices

_CALLED = {"stdio": "stdio", "http": "Streamable HTTP", "sse": "SSE", "ws": "WebSocket"}


def check_transport(declaration: Declaration, client: Client) -> Iterator[Finding]:
    if declaration.name in client.reserved_names:
        message = f"the name '{declaration.name}' is reserved, so {rejection(declaration, client)}"
        yield found_in(declaration, None, codes.RESERVED_NAME, message, "Rename the server.")
    if declaration.entry.transport is None and "transport" not in declaration.fields:
        yield from _without_transport(declaration, client)
        return
    written = declaration.fields.get("transport")
    about_type = list(
        _type(declaration, client, written) if written else _untyped(declaration, client)
    )
    yield from about_type or _other_readers(declaration, written)
    yield from _other_transports_keys(declaration, client)
    has_args = "args" in declaration.fields or declaration.entry.transport != "stdio"
    if client.needs_args and not has_args:
        message = f"{client.name} has no default for 'args', and may not load this server"
        yield found_in(declaration, None, codes.MISSING_ARGS, message, 'Add "args": [].')


def _without_transport(declaration: Declaration, client: Client) -> Iterator[Finding]:
    fault = fault_at(declaration, None) or fault_at(declaration, declaration.node.span)
    if fault and fault.severity == "error":
        merged = client.stub_needs_base and declaration.node.members
        unless = ", unless the user's own config has one" if merged else ""
        yield with_consequence(fault, rejection(declaration, client) + unless)
    elif client.stub_needs_base and declaration.valid:
        yield found_in(
            declaration,
            None,
            codes.PARTIAL_ENTRY,
            f"the entry has no command or URL, so {rejection(declaration, client)} "
            "for anyone whose own config does not declare this server",
            "Repeat the server's command or URL here.",
        )


def _untyped(declaration: Declaration, client: Client) -> Iterator[Finding]:
    fault, entry = fault_at(declaration, None), declaration.entry
    if fault and fault.code == reading.AMBIGUOUS_TRANSPORT.name:
        if "url" in client.exclusive or "stdio" in client.needs_type:
            yield with_consequence(fault, rejection(declaration, client))
        elif client.prefers_url:
            yield with_consequence(fault, f"{client.name} never runs the command")
        return
    if entry.transport not in client.needs_type or not client.types.get(entry.transport):
        return
    spelt = client.types[entry.transport][0]
    path = declaration.preset.fields.get("transport", (("type",),))[0]
    address = show(entry.url or ()).partition("?")[0].rstrip("/")
    may_be_sse = address.endswith("/sse") and client.types.get("sse")
    remedy = f'Add "{path[-1]}": "{spelt}"' + (', or "sse" for legacy SSE.' if may_be_sse else ".")
    message = f"the entry has no '{path[-1]}', so {rejection(declaration, client)}"
    finding = found_in(declaration, None, codes.MISSING_TYPE, message, remedy)
    if may_be_sse or len(path) > 1:
        yield finding
    else:
        typed = {path[0]: spelt, **declaration.node.data()}
        yield finding._replace(fix=Fix("set", declaration.path, typed))


def _type(declaration: Declaration, client: Client, written: Written) -> Iterator[Finding]:
    spelt, span = written.node.value, written.node.span
    legal = [each for spellings in client.types.values() for each in spellings]
    if not client.checks_type or spelt in legal:
        return
    consequence = rejection(declaration, client)
    if fault := fault_at(declaration, span):
        if not client.lenient:
            helped = fault._replace(help=choices(str(spelt), legal))
            yield with_consequence(helped, consequence)._replace(replaces=fault)
        return
    same = client.types.get(declaration.entry.transport or "")
    connects = client.lenient and bool(same)
    if connects:
        consequence = f"{client.name} reports the file as invalid, though it still connects"
    yield found_in(
        declaration,
        span,
        codes.REJECTED_TYPE,
        f"'{spelt}' is not one of {client.name}'s types, so {consequence}",
        f'Write "{same[0]}".' if same else f"{client.name} takes: {', '.join(legal)}.",
        "warning" if connects else "error",
    )


def _other_readers(declaration: Declaration, written: Written | None) -> Iterator[Finding]:
    transport = declaration.entry.transport or "stdio"
    clients = readers(declaration.file)
    lacking = [client.name for client in clients[1:] if transport not in client.types]
    if written and lacking:
        yield found_in(
            declaration,
            written.node.span,
            codes.REJECTED_TYPE,
            f"{' and '.join(lacking)} cannot use {_CALLED.get(transport, transport)} from this "
            f"file, though {clients[0].name} can",
            "Use Streamable HTTP if the server offers it.",
            "warning",
        )


def _other_transports_keys(declaration: Declaration, client: Client) -> Iterator[Finding]:
    is_local = declaration.entry.transport == "stdio"
    ambiguous = any(each.code == reading.AMBIGUOUS_TRANSPORT.name for each in declaration.faults)
    if ambiguous or declaration.entry.transport is None:
        return
    fields = declaration.fields
    keys = {
        str(fields[field].path[0]): field
        for field in (REMOTE_FIELDS if is_local else STDIO_FIELDS)
        if field in fields
    }
    for key in dict.fromkeys([*keys, *(client.remote_keys if is_local else ())]):
        node = declaration.node.members.get(key)
        if node and key in client.exclusive:
            consequence = rejection(declaration, client)
        elif node and client.prefers_url and keys.get(key) in ("url", "http_url"):
            consequence = f"{client.name} connects to it and never runs the command"
        else:
            continue
        kind = "stdio" if is_local else "remote"
        message = f"{quoted((key,))} does not belong on a {kind} server, and {consequence}"
        finding = found_in(declaration, node.key, codes.REJECTED_KEY, message, "Remove it.")
        yield finding._replace(replaces=fault_at(declaration, node.key))
