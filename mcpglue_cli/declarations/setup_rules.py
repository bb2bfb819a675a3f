"""What a preset says of putting the gateway into its client: its `[setup]` table."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from mcpglue_cli.declarations import shapes
from mcpglue_cli.declarations.personal_files import Scope
from mcpglue_cli.declarations.presets import Preset
from mcpglue_cli.documents.tree import KeyPath


class SetupRules(NamedTuple):
    """A `[setup]` table. The defaults claim as little as they can."""

    # Where the entry goes. In the "local" scope, the file's `excluded_path` switches the direct
    # copies off. The "user" scope has no such switch, since it would hold in every project.
    scope: Scope = "user"
    # It is known to start a personal server in the directory that it was started in.
    starts_in_project: bool = False
    # How long it should wait for a call, where its default leaves no time to answer a question.
    call_seconds: float | None = None
    # The gateway's `--wait`, for a client that soon goes on without a server that has not answered.
    wait_seconds: float | None = None
    # Top-level keys that the gateway needs in the file, with the values for those that it lacks.
    # The file's `switches` must name them.
    settings: Mapping[str, object] = MappingProxyType({})
    # How the user switches the direct copies off. It may name `{gateway}`, and `{each}`, which is
    # `each` for every server's `{name}`.
    remains: str = "switch them off in its settings"
    each: str = ""


_SHAPES = {
    "scope": shapes.one_of(("local", "user")),
    "call_seconds": shapes.SECONDS,
    "wait_seconds": shapes.SECONDS,
    "settings": shapes.TABLE,
}


def setup_rules_of(preset: Preset, at: KeyPath = ()) -> SetupRules:
    """The rules for a preset's main client. Raises `ShapeError` for a bad table."""
    return shapes.record(SetupRules, preset.table.get("setup", {}), _SHAPES, (*at, "setup"))
