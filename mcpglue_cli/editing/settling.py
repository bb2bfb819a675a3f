"""Make one copy connect as another does, and say which copies can serve as the right one."""

from collections.abc import Sequence
from typing import NamedTuple

from mcpglue_cli.declarations import meaning
from mcpglue_cli.declarations.agreement import disagreements, in_own_words
from mcpglue_cli.declarations.copies import counted
from mcpglue_cli.declarations.declaration import Declaration
from mcpglue_cli.declarations.entry import TRANSPORT, Part
from mcpglue_cli.declarations.hints import edit_command, free_name
from mcpglue_cli.declarations.rebasing import rebased
from mcpglue_cli.declarations.servers import Server
from mcpglue_cli.declarations.workspace import Workspace
from mcpglue_cli.diagnostics.model import Diagnostic
from mcpglue_cli.editing.carrying import Terms, carry
from mcpglue_cli.editing.encoding import Encoded
from mcpglue_cli.editing.exclusions import missing_exclusions


class Settlement(NamedTuple):
    """A copy as it would be written, the parts to verify then, and what stands in the way."""

    encoded: Encoded
    parts: list[Part]
    refusals: list[Diagnostic]


def settlement(
    right: Declaration, wrong: Declaration, terms: Terms, excluded: Sequence[str] = ()
) -> Settlement | None:
    """How `wrong` comes to agree with `right`, without `excluded` tools. None if it agrees."""
    if not right.entry.enabled or not disagreements(wrong, right):
        return None
    source = wrong.file.source
    own = rebased(wrong.entry, source, source)
    entry = in_own_words(rebased(right.entry, right.file.source, source), own)
    (present,), wanted = meaning.connections_of(wrong), meaning.connection(entry, source)
    # A header is written under the name that the file already has for it.
    headers = (Part("headers", name) for c in (right, wrong) for name in c.entry.headers)
    spelt = {part.folded: part for part in headers}
    parts = [spelt.get(part, part) for part in meaning.differing_parts(wanted, present)]
    parts.sort(key=lambda part: part != TRANSPORT)
    entry, filters = missing_exclusions(wrong, entry, excluded)
    parts += filters
    encoded, refusals = carry([right], entry, wrong.file, terms, wrong, parts)
    return Settlement(encoded, [*parts, *wanted], refusals)


def workable_origins(server: Server) -> list[str]:
    """Up to two presets with which `sync --from` would settle a conflict, and not be refused."""
    copies = counted(server.copies)
    firsts = {copy.preset.id: copy for copy in reversed(copies)}
    offers: list[Declaration] = []
    for right in (firsts[each] for each in dict.fromkeys(copy.preset.id for copy in copies)):
        if len(offers) < 2 and all(disagreements(right, other) for other in offers):
            settled = (settlement(right, wrong, Terms()) for wrong in copies)
            offers += [] if any(each and each.refusals for each in settled) else [right]
    return [each.preset.shown_id for each in offers]


def conflict_of(server: Server, workspace: Workspace) -> Diagnostic | None:
    """The server's conflict, with only the remedies that would work."""
    if not server.conflict or workspace.is_personal:
        return server.conflict
    origins = workable_origins(server)
    if len(origins) == 2:
        remedy = f"Say which is right: mcpglue sync --from {origins[0]} (or --from {origins[1]})"
        return server.conflict.reworded(help=remedy)
    copies = counted(server.copies)
    other = next((each for each in copies if disagreements(server.source, each)), copies[-1])
    name = free_name(f"{server.name} {other.preset.shown_id}", workspace.servers)
    rename = edit_command(other, "--rename", name, only_this=True)
    remedy = "Make them agree by hand: no copy can be written into the others' files as it is."
    if origins:
        remedy = (
            f"Only one can be written into the others' files: mcpglue sync --from {origins[0]}."
        )
    return server.conflict.reworded(help=f"{remedy} To keep both, rename one: {rename}")
