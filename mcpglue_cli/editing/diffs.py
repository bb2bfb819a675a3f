"""A change as a unified diff, with credentials masked."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from typing import Any

from mcpglue_cli.declarations.redaction import document_ranges
from mcpglue_cli.declarations.workspace import Workspace
from mcpglue_cli.diagnostics.masking import MASK, mask_ranges, merged
from mcpglue_cli.documents.tree import Document, Span
from mcpglue_cli.editing.changes import FileChange

_CONTEXT = 3
VALUE_TABLES = ("env", "headers")
# More to hide than what looks like a credential, by the text that it stands in.
HiddenSpans = Mapping[str, Sequence[Span]]


def value_spans(*workspaces: Workspace) -> HiddenSpans:
    """Where each value of each server's `env` and `headers` stands, within its quotes."""
    found: dict[str, list[Span]] = {}
    servers = (server for each in workspaces for server in each.servers.values())
    for copy in (copy for server in servers for copy in server.copies):
        tables = (copy.fields[name].node for name in VALUE_TABLES if name in copy.fields)
        for start, end in (node.span for table in tables for node in table.members.values()):
            text = copy.file.content.text if copy.file.content else ""
            quoted = text.startswith(("'", '"'), start)
            found.setdefault(text, []).append(Span(start + quoted, end - quoted))
    return found


def masked_diff(change: FileChange, hidden: HiddenSpans | None = None) -> Iterator[str]:
    """The real lines are compared and the masked ones shown, so a changed secret is a change."""
    old, new = _lines(change.before), _lines(None if change.is_deleted else change.after)
    show_old, show_new = (
        _masker(each, change, hidden or {}) for each in (change.before, change.after)
    )
    # The matcher can take quadratic time, so it is given only the part that differs.
    shared = min(len(old), len(new))
    head = next((index for index in range(shared) if old[index] != new[index]), shared)
    tail = next((i for i in range(shared - head) if old[-1 - i] != new[-1 - i]), shared - head)
    head, tail = max(head - _CONTEXT, 0), max(tail - _CONTEXT, 0)
    matcher = SequenceMatcher(None, old[head : len(old) - tail], new[head : len(new) - tail])
    a, b = ("", "") if change.personal else ("a/", "b/")
    yield f"--- {a}{change.path}" if change.before else "--- /dev/null"
    yield "+++ /dev/null" if change.is_deleted else f"+++ {b}{change.path}"
    for hunk in matcher.get_grouped_opcodes(_CONTEXT):
        if change.before and change.before.kept is not None:
            _trim(hunk, lambda line: show_old(head + line).strip(" \t,") == MASK)
        old_range = _range(head + hunk[0][1], head + hunk[-1][2])
        yield f"@@ -{old_range} +{_range(head + hunk[0][3], head + hunk[-1][4])} @@"
        for tag, old_start, old_end, new_start, new_end in hunk:
            sign = " " if tag == "equal" else "-"
            yield from (sign + show_old(head + line) for line in range(old_start, old_end))
            if tag != "equal":
                yield from ("+" + show_new(head + line) for line in range(new_start, new_end))


def _trim(hunk: list[Any], is_hidden: Callable[[int], bool]) -> None:
    """Take the lines of context that show nothing off both ends of a hunk."""
    for index, (tag, old_start, old_end, new_start, new_end) in ((0, hunk[0]), (-1, hunk[-1])):
        while (
            tag == "equal"
            and old_start < old_end
            and is_hidden(old_end - 1 if index else old_start)
        ):
            if index:
                old_end, new_end = old_end - 1, new_end - 1
            else:
                old_start, new_start = old_start + 1, new_start + 1
            hunk[index] = (tag, old_start, old_end, new_start, new_end)


def _lines(document: Document | None) -> list[str]:
    if document is None:
        return []
    text = "\ufeff" * document.source.bom + document.source.text
    return text.removesuffix("\n").split("\n") if text else []


def _range(start: int, end: int) -> str:
    return f"{start + (end > start)},{end - start}"


def _masker(
    document: Document | None, change: FileChange, more: HiddenSpans
) -> Callable[[int], str]:
    if document is None:
        return str
    text, starts = document.source.text, [*document.source.line_starts, len(document.source.text)]
    hidden = merged([*document_ranges(document, change.preset), *more.get(text, ())])

    def show(line: int) -> str:
        start = starts[line]
        content = text[start : starts[line + 1]].rstrip("\r\n")
        first = bisect_left(hidden, start + 1, key=lambda found: found[1])
        last = bisect_left(hidden, start + len(content), key=lambda found: found[0])
        return mask_ranges(content, ((max(a - start, 0), b - start) for a, b in hidden[first:last]))

    return show
