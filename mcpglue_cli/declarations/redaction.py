"""Find the credentials in a file's own text, so that excerpts and diffs can be shown."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence

from mcpglue_cli.declarations.presets import Preset
from mcpglue_cli.diagnostics.masking import Range, flag_before, secret_ranges, token_ranges
from mcpglue_cli.documents.partial import kept_root, private_spans
from mcpglue_cli.documents.tree import NESTED, Document, Node, Span

_TOKEN = re.compile(
    r"""(?P<quoted>"(?:[^"\\\n]|\\.)*+"?|'[^'\n]*+'?)|[{}\[\],=\n]|:(?=[\s"'{\[]|$)"""
    r"""|(?P<bare>(?:[^\s"'{}\[\],=:]|:(?![\s"'{\[]|$))++)"""
)
_KEY_END = re.compile(r"[ \t]*(?::|=(?!=|\s*$))")
_HEADING = re.compile(r"\[+[\w.\"' -]+\]+\s*")
_HEADER_KEYS = ("headers", "http_headers")
_HARMLESS_KEYS = ("command", "type", "cwd", "envFile")
_HARMLESS_WORDS = ("-", "true", "false", "null", "//", "#", "/*", "*/")


def document_ranges(
    document: Document, preset: Preset | None = None, shown: Sequence[Span] = ()
) -> list[Range]:
    """Every stretch of a parsed file that may be a credential, in or out of a server's entry.

    Of a personal file, that is also all that lies outside the server tables and their switches.
    Given the lines that are `shown`, in order, it may leave out what touches none of them.
    """
    text, root = document.source.text, kept_root(document)
    private = private_spans(document)
    if preset and preset.sign_in_keys:
        private += [n.span for path, n in root.walk() if path and path[-1] in preset.sign_in_keys]
    if document.duplicates:  # The tree lacks the values that were overwritten.
        lines = re.finditer(r"[^\n]+", text)
        guessed = (found for line in lines for found in line_ranges(text, Span(*line.span())))
        return sorted([*guessed, *private])
    # What a YAML alias hides may stand on any line.
    is_shown = _on_lines(shown) if shown and document.format != "yaml" else None
    # Without comments, JSON has nothing between its values, and each holds all that is below it.
    is_plain = document.format.startswith("json") and not (document.comments or private)
    values = _values(root, preset, is_shown if is_plain else None)
    scalars: list[Node] = []
    found: list[Range] = []
    for node, name, header in values:
        if type(node.value) not in NESTED:
            scalars.append(node)
            if not is_shown or is_shown(node):
                found += _scalar_ranges(text, node, name, header=header)
    keys = [node.key for node, _, _ in values if node.key]
    if document.format == "yaml":
        found += _anchored_ranges(text, scalars, set(found))
    for start, end in keys if token_ranges(" ".join([text[a:b] for a, b in keys])) else ():
        found += _shifted(token_ranges(text[start:end]), start)
    if not is_plain:
        found += _comment_ranges(text, [*(node.span for node in scalars), *private, *keys])
    return sorted([*found, *private])


def _values(
    root: Node, preset: Preset | None, is_wanted: Callable[[Node], bool] | None
) -> list[tuple[Node, str, bool]]:
    """Each value, the name that it goes under, and whether it is a header's."""
    header_keys = {path[-1] for path in preset.fields.get("headers", ())} if preset else set()
    values = [(root, "", False)]
    for node, name, header in values:  # The list grows.
        if type(held := node.value) is dict:
            for key, member in held.items():
                if not is_wanted or is_wanted(member):
                    label = _label(node, name) if key in ("value", "default") else key
                    is_header = header or key in header_keys or key.lower() in _HEADER_KEYS
                    values.append((member, label, is_header))
        elif type(held) is list:
            items, inherited = [item.value for item in held], name if name != "args" else ""
            for index, item in enumerate(held):
                if not is_wanted or is_wanted(item):
                    values.append((item, flag_before(items, index) or inherited, header))
    return values


def _on_lines(lines: Sequence[Span]) -> Callable[[Node], bool]:
    """Tells whether a node, from its key to its end, touches one of these lines."""
    starts, ends = zip(*lines, strict=True)

    def touches(node: Node) -> bool:
        index = bisect_left(ends, (node.key or node.span).start)
        return index < len(ends) and starts[index] <= node.span.end

    return touches


def _scalar_ranges(text: str, node: Node, name: str, *, header: bool) -> list[Range]:
    if node.value is None or isinstance(node.value, bool):
        return []
    if not (ranges := secret_ranges(value := str(node.value), name, header=header)):
        return []
    start, end = _unquoted(text, node.span)
    return _shifted(ranges, start) if text[start:end] == value else [(start, end)]


def _anchored_ranges(text: str, scalars: list[Node], hidden: set[Range]) -> list[Range]:
    """A YAML alias under a secret name has its text at the anchor, under any name."""
    aliased = {n.value for n in scalars if text.startswith("*", n.span.start) and n.span in hidden}
    return [_unquoted(text, node.span) for node in scalars if node.value in aliased]


def _comment_ranges(text: str, tokens: list[Span]) -> Iterator[Range]:
    """People comment out their old token."""
    position = 0
    for start, end in [*sorted(tokens), (len(text), len(text))]:
        between = text[position:start]
        if "#" in between or "/" in between:
            yield from _shifted(secret_ranges(between), position)
        position = max(position, end)


def line_ranges(text: str, line: Span) -> list[Range]:
    """In text that does not parse, any value may be a credential: only keys stay visible."""
    if _HEADING.fullmatch(text, *line) and text[line.start + 1] not in "\"'":
        return _shifted(token_ranges(text[line.start : line.end]), line.start)
    found = []
    key = previous = ""
    in_value = False
    for match in _TOKEN.finditer(text, *line):
        token = match[0]
        if not match.lastgroup:
            in_value, key = token in ":=", previous.strip("\"'")
            continue
        is_key = not in_value and len(token) < 60 and _KEY_END.match(text, match.end(), line.end)
        harmless = (in_value and key in _HARMLESS_KEYS) or token in _HARMLESS_WORDS
        if (is_key or harmless) and not secret_ranges(token):
            previous, key = token, ""
        else:
            found.append(_unquoted(text, Span(*match.span())))
        # A bare value runs on to the end of its line, and a quoted one ends with its quote.
        in_value = in_value and match.lastgroup == "bare"
    return [(start, end) for start, end in found if start < end]


def _shifted(ranges: list[Range], offset: int) -> list[Range]:
    return [(start + offset, end + offset) for start, end in ranges]


def _unquoted(text: str, span: Span) -> Range:
    start, end = span
    quote = text[start : start + 1]
    if quote not in ('"', "'"):
        return start, end
    return start + 1, end - 1 if end - start > 1 and text[end - 1] == quote else end


def _label(holder: Node, name: str) -> str:
    """What names the value in `{"name": "TOKEN", "value": ...}`, or in one of VS Code's inputs."""
    if "password" in holder.members:
        return "password"
    named = holder.members.get("name") or holder.members.get("id") or holder.members.get("key")
    return named.value if named and isinstance(named.value, str) else name or "value"
