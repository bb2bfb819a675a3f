"""A server's sandbox as text: its rights, and which of them lead out of the workspace."""

from collections.abc import Iterator
from pathlib import Path

from mcpglue_cli.cli.render.text import StyledLine
from mcpglue_cli.declarations.sandbox import HOST_RIGHTS, SandboxRights
from mcpglue_cli.declarations.servers import Server
from mcpglue_cli.diagnostics.masking import mask_tokens
from mcpglue_cli.diagnostics.translation import _
from mcpglue_cli.policy.sandboxes import rights_in_force, ungranted_rights
from mcpglue_cli.policy.snapshot import Snapshot


def sandbox_lines(snapshot: Snapshot, server: Server) -> list[StyledLine]:
    """The rights in force, and those that are only asked for. Nothing if no sandbox is in play."""
    label: StyledLine = [(_("sandbox") + ": ", "faint")]
    if (rights := rights_in_force(snapshot, server)) is None:
        waived = _("none, although the repository asks for one")
        return [[*label, (waived, "warning")]] if server.sandbox else []
    base = _("reads the workspace") if rights.hosts else _("reads the workspace; no network")
    lines: list[StyledLine] = [[*label, base], *_right_lines(rights, snapshot.root)]
    if any(asked := ungranted_rights(snapshot, server)):
        lines.append([(_("asked for, and not allowed yet:"), "warning")])
        lines += _right_lines(asked, snapshot.root)
    return lines


def _right_lines(rights: SandboxRights, root: Path) -> Iterator[StyledLine]:
    labels = (
        *(_("may read"), _("may write"), _("may reach")),
        *(_("may not read"), _("may not write"), _("may not reach")),
    )
    for name, label, items in zip(rights._fields, labels, rights, strict=True):
        for item in items:
            is_inside = name not in HOST_RIGHTS and Path(item).is_relative_to(root)
            shown = mask_tokens(str(Path(item).relative_to(root)) if is_inside else item)
            line: StyledLine = ["  ", (f"{label}: ", "faint")]
            if name in ("read", "write") and not is_inside:
                yield [*line, shown, "  ", (_("outside the workspace"), "warning")]
            else:
                yield [*line, _("the whole workspace") if shown == "." else shown]
