"""Values whose type the client rejects, and what that costs."""

from collections.abc import Iterator
from functools import cache
from types import NoneType

from mcpglue_cli.checks.finding import (
    Finding,
    diagnostic_at,
    facts_of,
    found_in,
    quoted,
    rejection,
    with_consequence,
)
from mcpglue_cli.declarations.clients import ClientProfile
from mcpglue_cli.declarations.declaration import Declaration, Written
from mcpglue_cli.declarations.fields import split_path, unused_fields
from mcpglue_cli.declarations.reader import kind_of, quotes_would_do
from mcpglue_cli.declarations.shapes import NAMED, NUMBER, OBJECT, TEXT, Shape, one_of
from mcpglue_cli.diagnostics.codes import checking as codes
from mcpglue_cli.diagnostics.model import Severity
from mcpglue_cli.documents.tree import KeyPath, Node


def check_values(declaration: Declaration, client: ClientProfile) -> Iterator[Finding]:
    """Find the values that the client rejects, by the shapes in its preset."""
    if "values" in client.unverified:
        return
    if client.longest_timeout:
        yield from _timeout_range(declaration, client, client.longest_timeout)
    if client.twin_timeouts:
        yield from _twin_timeouts(declaration, client)
    env = declaration.fields.get("env")
    for path, (node, shape) in _shapes(declaration, client).items():
        if shape == "any":
            continue
        if shape == "never":
            message = f"{quoted(path)} is not allowed, so {rejection(declaration, client)}"
            remedy = "Remove it, and take any secret that it holds from a variable."
            yield found_in(declaration, node.key, codes.REJECTED_KEY, message, remedy)
            continue
        whole = NAMED[shape] if isinstance(shape, str) else one_of(shape, quote="")
        if env and path == env.path and whole.item is TEXT:
            whole = _env_shape(whole, client.env_numbers, client.env_null)
        if whole.item is None and whole.admits(node.value):
            continue
        for at, wanted in whole.misfits(node.data()):
            written = Written((*path, *at), node.find(at) or node)
            maps = filter(None, map(declaration.fields.get, ("env", "headers")))
            is_sent = any(each.path == path for each in maps)
            yield _misfit(declaration, client, written, wanted, is_sent=is_sent)


@cache
def _env_shape(whole: Shape, numbers: bool, null: bool) -> Shape:
    taken = NUMBER.types * numbers + (NoneType,) * null
    return whole._replace(item=TEXT._replace(types=(str, *taken)))


def _timeout_range(declaration: Declaration, client: ClientProfile, most: int) -> Iterator[Finding]:
    written = declaration.fields.get("timeout_seconds")
    if not (written and NUMBER.admits(written.node.value)):
        return
    if not 1 <= written.node.value <= most:
        finding = found_in(
            declaration,
            written.node.span,
            codes.REJECTED_VALUE,
            f"{quoted(written.path)} is not from 1 to {most}, so {rejection(declaration, client)}",
            "Give it in seconds, and not in milliseconds.",
        )
        yield finding._replace(replaces=(diagnostic_at(declaration, written.node.span),))


def _twin_timeouts(declaration: Declaration, client: ClientProfile) -> Iterator[Finding]:
    start, call = (declaration.preset.fields[f][0] for f in ("startup_timeout_ms", "timeout_ms"))
    table = declaration.node.find(call[:-1])
    given = table.data() if table and table.members else None
    if table and given and given != dict.fromkeys((start[-1], call[-1]), given.get(call[-1])):
        yield found_in(
            declaration,
            table.key,
            codes.IGNORED_KEY,
            f"{client.name} ignores {quoted(call[:-1])} in this form, so its default timeout holds",
            f"Give '{start[-1]}' and '{call[-1]}' the same value, and nothing else.",
            "warning",
        )


def _shapes(
    declaration: Declaration, client: ClientProfile
) -> dict[KeyPath, tuple[Node, str | list[str]]]:
    """Each value that the client reads, with the shape that it wants there."""
    transport, read = declaration.entry.transport, client.fields
    unused = () if declaration.has_base else unused_fields(transport)
    shapes = {}
    for field, (path, node) in declaration.fields.items():
        is_absent = node.value is None and field in client.nullable
        if field in read and field not in unused and not is_absent:
            shapes[path] = node, facts_of(field).get("shape", "any")
    members = declaration.node.members
    for key, shape in client.keys_for(transport).items():
        may_be_there = key in members or ("." in key and key.partition(".")[0] in members)
        if may_be_there and (found := declaration.node.find(path := split_path(key))):
            shapes[path] = found, shape
    return shapes


def _misfit(
    declaration: Declaration,
    client: ClientProfile,
    written: Written,
    wanted: Shape,
    *,
    is_sent: bool,
) -> Finding:
    """A lenient client goes on with the value, and fails only on a variable or a header."""
    value, span = written.node.value, written.node.span
    consequence = rejection(declaration, client)
    if client.lenient and not is_sent:
        consequence = f"{client.name} reports the file as invalid"
    elif client.lenient and value is None:
        consequence = f"{client.name} reports the file as invalid, and does not unset it"
    diagnostic = diagnostic_at(declaration, span)
    if diagnostic and diagnostic.severity == "error":
        return with_consequence(diagnostic, consequence)
    quotable = quotes_would_do(written.node, wanted)
    remedy = "Put it in quotes." if quotable else f"Make it {wanted.described}, or remove it."
    if wanted is OBJECT and isinstance(written.path[-1], int):
        remedy = f"Remove {quoted(written.path[:-1])}: {client.name} does not take a list of names."
    what = "" if type(value) in wanted.types else f" {kind_of(written.node)},"
    message = f"{quoted(written.path)} is{what} not {wanted.described}, so {consequence}"
    severity: Severity = "warning" if client.lenient and not is_sent else "error"
    return found_in(declaration, span, codes.REJECTED_VALUE, message, remedy, severity)
