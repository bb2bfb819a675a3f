"""Values whose type the client rejects, and what that costs."""

from collections.abc import Iterator

from mcpglue_cli.checks.finding import (
    Finding,
    diagnostic_at,
    found_in,
    quoted,
    rejection,
    with_consequence,
)
from mcpglue_cli.declarations.clients import ClientProfile
from mcpglue_cli.declarations.declaration import Declaration, Written
from mcpglue_cli.declarations.fields import REMOTE_FIELDS, STDIO_FIELDS, split_path
from mcpglue_cli.declarations.reader import kind_of
from mcpglue_cli.diagnostics.codes import checking as codes
from mcpglue_cli.diagnostics.model import Severity
from mcpglue_cli.documents.tree import KeyPath

Shape = str | list[str]

# Each shape's types, its name in a message, and the shape of what it holds.
_SHAPES: dict[str, tuple[tuple[type, ...], str, str]] = {
    "string": ((str,), "a string", ""),
    "boolean": ((bool,), "true or false", ""),
    "number": ((int, float), "a number", ""),
    "integer": ((int,), "a whole number", ""),
    "count": ((int,), "a whole number above 0", ""),
    "duration": ((int, float), "a number of 0 or more", ""),
    "object": ((dict,), "an object", ""),
    "list": ((list,), "a list", ""),
    "strings": ((list,), "a list of strings", "string"),
    "objects": ((list,), "a list of objects", "object"),
    "string map": ((dict,), "an object of strings", "string"),
}
_LEAST = {"count": 1, "duration": 0}
_FIELD_SHAPES = {
    **dict.fromkeys(("command", "cwd", "url", "http_url", "bearer_token_env"), "string"),
    **dict.fromkeys(("command_line", "args", "include_tools", "exclude_tools"), "strings"),
    **dict.fromkeys(("env", "headers", "env_headers"), "string map"),
    **dict.fromkeys(("required", "enabled", "disabled"), "boolean"),
    **dict.fromkeys(("timeout_ms", "timeout_seconds", "startup_timeout_seconds"), "number"),
    **dict.fromkeys(("oauth_client_id", "oauth_client_secret"), "string"),
    "oauth_callback_port": "number",
    "env_vars": "list",
}


def check_values(declaration: Declaration, client: ClientProfile) -> Iterator[Finding]:
    if "values" in client.unverified:
        return
    yield from _timeout_range(declaration, client)
    env = declaration.fields.get("env")
    maps = [each.path for field in ("env", "headers") if (each := declaration.fields.get(field))]
    for path, shape in _shapes(declaration, client).items():
        if not (node := declaration.node.find(path)) or shape == "any":
            continue
        if shape == "never":
            message = f"{quoted(path)} is not allowed, so {rejection(declaration, client)}"
            remedy = "Remove it, and take any secret that it holds from a variable."
            yield found_in(declaration, node.key, codes.REJECTED_KEY, message, remedy)
            continue
        in_env = env is not None and path == env.path
        for written, wanted in _misfits(Written(path, node), shape):
            if not (in_env and written.path != path and _takes_in_env(client, written)):
                yield _misfit(declaration, client, written, wanted, is_sent=path in maps)


def _timeout_range(declaration: Declaration, client: ClientProfile) -> Iterator[Finding]:
    written, most = declaration.fields.get("timeout_seconds"), client.longest_timeout
    if written and most and type(written.node.value) in (int, float):
        if 1 <= written.node.value <= most:
            return
        finding = found_in(
            declaration,
            written.node.span,
            codes.REJECTED_VALUE,
            f"{quoted(written.path)} is not from 1 to {most}, so {rejection(declaration, client)}",
            "Give it in seconds, and not in milliseconds.",
        )
        yield finding._replace(replaces=(diagnostic_at(declaration, written.node.span),))


def _shapes(declaration: Declaration, client: ClientProfile) -> dict[KeyPath, Shape]:
    is_local = declaration.entry.transport == "stdio"
    unused = REMOTE_FIELDS if is_local else STDIO_FIELDS
    shapes: dict[KeyPath, Shape] = {
        written.path: _FIELD_SHAPES[field]
        for field, written in declaration.fields.items()
        if field in _FIELD_SHAPES and field in client.fields and field not in unused
    }
    for key, shape in {**client.keys, **({} if is_local else client.remote_keys)}.items():
        if key.partition(".")[0] in declaration.node.members:
            shapes[split_path(key)] = shape
    return shapes


def _takes_in_env(client: ClientProfile, written: Written) -> bool:
    value = written.node.value
    return client.env_null if value is None else client.env_numbers and type(value) in (int, float)


def _misfits(written: Written, shape: Shape) -> Iterator[tuple[Written, str]]:
    """Each value that is not as it should be, with what it should be."""
    node = written.node
    if isinstance(shape, list):
        if node.value not in shape:
            yield written, f"one of {', '.join(shape)}"
        return
    types, called, inner = _SHAPES[shape]
    if type(node.value) not in types or (shape in _LEAST and node.value < _LEAST[shape]):
        yield written, called
    elif inner:
        for step, child in node.members.items() or enumerate(node.items):
            yield from _misfits(Written((*written.path, step), child), inner)


def _misfit(
    declaration: Declaration, client: ClientProfile, written: Written, wanted: str, *, is_sent: bool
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
    quotable = wanted == "a string" and type(value) in (int, float, bool)
    remedy = "Put it in quotes." if quotable else f"Make it {wanted}, or remove it."
    if wanted == "an object" and isinstance(written.path[-1], int):
        remedy = f"Remove {quoted(written.path[:-1])}: {client.name} does not take a list of names."
    what = "" if wanted.startswith(("one of", "a whole")) else f" {kind_of(written.node)},"
    message = f"{quoted(written.path)} is{what} not {wanted}, so {consequence}"
    severity: Severity = "warning" if client.lenient and not is_sent else "error"
    return found_in(declaration, span, codes.REJECTED_VALUE, message, remedy, severity)
