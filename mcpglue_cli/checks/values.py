"""Values whose type the client rejects, and what that costs."""

from collections.abc import Iterator

from mcpglue_cli.checks.finding import (
    Finding,
    fault_at,
    found_in,
    quoted,
    rejection,
    with_consequence,
)
from mcpglue_cli.declarations.clients import Client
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
    "object": ((dict,), "an object", ""),
    "list": ((list,), "a list", ""),
    "strings": ((list,), "a list of strings", "string"),
    "objects": ((list,), "a list of objects", "object"),
    "string map": ((dict,), "an object of strings", "string"),
}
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


def check_values(declaration: Declaration, client: Client) -> Iterator[Finding]:
    if "values" in client.unverified:
        return
    env = declaration.fields.get("env")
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
                yield from _report(declaration, client, written, wanted, in_env=in_env)


def _shapes(declaration: Declaration, client: Client) -> dict[KeyPath, Shape]:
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


def _takes_in_env(client: Client, written: Written) -> bool:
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
    if type(node.value) not in types:
        yield written, called
    elif inner:
        for step, child in node.members.items() or enumerate(node.items):
            yield from _misfits(Written((*written.path, step), child), inner)


def _report(
    declaration: Declaration, client: Client, written: Written, wanted: str, *, in_env: bool
) -> Iterator[Finding]:
    value, span = written.node.value, written.node.span
    only_warns = client.lenient and not (in_env and value is not None)
    consequence = rejection(declaration, client)
    if only_warns:
        consequence = f"{client.name} reports the file as invalid"
    fault = fault_at(declaration, span)
    if fault and fault.severity == "error":
        yield with_consequence(fault, consequence)
        return
    quotable = wanted == "a string" and type(value) in (int, float, bool)
    remedy = "Put it in quotes." if quotable else f"Make it {wanted}, or remove it."
    if wanted == "an object" and isinstance(written.path[-1], int):
        remedy = f"Remove {quoted(written.path[:-1])}: {client.name} does not take a list of names."
    what = "" if wanted.startswith(("one of", "a whole")) else f" {kind_of(written.node)},"
    message = f"{quoted(written.path)} is{what} not {wanted}, so {consequence}"
    severity: Severity = "warning" if only_warns and not in_env else "error"
    yield found_in(declaration, span, codes.REJECTED_VALUE, message, remedy, severity)
