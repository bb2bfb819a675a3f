"""Whether copies are one server, though each client has its own way of saying so.

This is looser than `meaning`, and has no part in a fingerprint: that covers the one copy that runs.
"""

import re
from collections.abc import Iterable
from itertools import combinations
from typing import Any

from mcpglue_cli.declarations.clients import ClientProfile
from mcpglue_cli.declarations.declaration import Declaration
from mcpglue_cli.declarations.entry import TRANSPORT, Entry, Part
from mcpglue_cli.declarations.fields import NAMING_FIELDS
from mcpglue_cli.declarations.meaning import connections_of, differing_parts
from mcpglue_cli.declarations.templates import Ref, Template, refs

_VALUES = ("args", "env", "url", "headers", "oauth")
_DRIVE_PATH = r"(?:\./)?((?:[\w-]+=)?)([A-Za-z]):[\\/](.*)"


def disagreements(*copies: Declaration) -> list[Part]:
    """The parts in which copies really differ.

    A prompt agrees with a variable, and `D:/a` with `D:\\a`. If nothing else differs, a copy may
    lack a value that the others take from a variable, when its client has no variables. A
    plain URL agrees with SSE where that is the only way to declare it.
    """
    if len({*map(id, copies)}) < 2:
        return []
    connections = connections_of(*copies)
    unlike, gaps = [], []
    for part in differing_parts(*connections):
        values, lacking = [], []
        for copy, connection in zip(copies, connections, strict=True):
            if part not in connection:
                lacking.append(copy)
            elif connection[part] not in values:
                values.append(connection[part])
        is_alike = all(_alike(part, *pair) for pair in combinations(values, 2))
        if part == TRANSPORT and set(values) == {"http", "sse"}:
            is_alike = all(
                c.entry.transport == "sse" or _finds_sse(c.preset.client) for c in copies
            )
        if lacking or not is_alike:
            unlike.append(part)
        if is_alike and all(cannot_say(c.preset.client, part, values[0]) for c in lacking):
            gaps.append(part)
    return [] if set(unlike) <= set(gaps) else unlike


def _finds_sse(client: ClientProfile) -> bool:
    """Whether a client has no word for SSE, and falls back to it by itself."""
    return client.sse_fallback == "always" and "sse" not in client.types


def as_declarable(entry: Entry, client: ClientProfile) -> Entry:
    """The entry with a plain URL in place of SSE, for a client that finds SSE by itself."""
    is_plain = entry.transport == "sse" and _finds_sse(client)
    return entry._replace(transport="http") if is_plain else entry


def takes_variables(client: ClientProfile, field: str) -> bool:
    """Whether a client has any way to take a value of this field from a variable."""
    # The last takes any name, and not only a bearer token's.
    naming = NAMING_FIELDS.get(field, ("",))[-1]
    return bool(client.syntaxes_in(field)) or naming in client.fields


def cannot_say(client: ClientProfile, part: Part, value: Any) -> bool:
    """Whether a header or a variable comes from outside the file, which this client cannot do."""
    if part.field not in NAMING_FIELDS or not isinstance(value, tuple):
        return False
    is_outside = any(ref.kind in ("env", "input") for ref in refs(value))
    return is_outside and not takes_variables(client, part.field)


def fullest_first(copies: Iterable[Declaration]) -> list[Declaration]:
    """Copies that agree, with the one to run or to copy first: it says most, and asks least."""

    def rank(copy: Declaration) -> tuple[bool, int, int]:
        entry = copy.entry
        prompts = sum(ref.kind == "input" for ref in entry.references())
        return entry.transport != "sse", -len(entry.env) - len(entry.headers), prompts

    return sorted(copies, key=rank)


def in_own_words(entry: Entry, own: Entry) -> Entry:
    """`entry`, with each value as `own` has it wherever the two agree, so that a prompt stays."""

    def kept(field: str, text: Any, old: Any) -> Any:
        return old if text and old and _alike(Part(field), text, old) else text

    # An argument is known by the one before it, since others may have come or gone.
    after: dict[Template | None, list[Template]] = {}
    for before, arg in zip((None, *own.args), own.args, strict=False):
        after.setdefault(before, []).append(arg)
    args = tuple(
        arg if arg in olds else next((o for o in olds if _same_text("args", arg, o)), arg)
        for before, arg in zip((None, *entry.args), entry.args, strict=False)
        for olds in [after.get(before, [])[:50]]
    )
    headers = {name.lower(): text for name, text in own.headers.items()}
    return entry._replace(
        command=kept("command", entry.command, own.command),
        args=own.args if _alike(Part("args"), entry.args, own.args) else args,
        cwd=kept("cwd", entry.cwd, own.cwd),
        env_file=kept("env_file", entry.env_file, own.env_file),
        url=kept("url", entry.url, own.url),
        env={k: kept("env", text, own.env.get(k)) for k, text in entry.env.items()},
        headers={k: kept("headers", v, headers.get(k.lower())) for k, v in entry.headers.items()},
        oauth={k: kept("oauth", text, own.oauth.get(k)) for k, text in entry.oauth.items()},
    )


def _alike(part: Part, first: Any, second: Any) -> bool:
    if not isinstance(first, tuple) or not isinstance(second, tuple):
        return bool(first == second)
    if part.field != "args":
        return _same_text(part.field, first, second)
    pairs = zip(first, second, strict=False)
    return len(first) == len(second) and all(_same_text("args", *pair) for pair in pairs)


def _same_text(field: str, first: Template, second: Template) -> bool:
    if first == second:
        return True
    first, second = _one_path(first), _one_path(second)
    return len(first) == len(second) and all(
        one == other or (field in _VALUES and _is_prompt_and_variable(one, other))
        for one, other in zip(first, second, strict=True)
    )


def _is_prompt_and_variable(*pieces: str | Ref) -> bool:
    return {piece.kind for piece in pieces if isinstance(piece, Ref)} == {"input", "env"}


def _one_path(text: Template) -> Template:
    start = text[0] if text and isinstance(text[0], str) else ""
    if ":" not in start or not (match := re.fullmatch(_DRIVE_PATH, start)):
        return text
    pieces = (f"{match[1]}{match[2].upper()}:/{match[3]}", *text[1:])
    return tuple(each.replace("\\", "/") if isinstance(each, str) else each for each in pieces)
