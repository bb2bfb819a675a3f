"""Say what `edit --connect` may connect, and when an allowance moves along with the edit.

Only what the user typed may enter a grant. An edit can also bring in what the repository wrote:
the variables of an envFile, a dormant key of the other transport, or another copy that now wins.
"""

from pathlib import Path

from mcpglue_cli.declarations.entry import Part
from mcpglue_cli.declarations.meaning import differing_parts
from mcpglue_cli.declarations.servers import Server
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.editing.parts import comparable
from mcpglue_cli.editing.plan import Plan
from mcpglue_cli.policy.decisions import start_refusal
from mcpglue_cli.policy.grants import load_grants
from mcpglue_cli.policy.settings import load_settings
from mcpglue_cli.policy.snapshot import Snapshot


def to_regrant(plan: Plan, name: str) -> Server | None:
    """The server after the edit, if it was allowed as it stood and differs only as was typed."""
    old, new = plan.before.get(name), plan.after.get(name)
    if not (old and new and new.fingerprint) or new.held_back or plan.before.is_personal:
        return None
    allowance = load_grants().of(plan.before.root).servers.get(old.name)
    if not allowance or not allowance.fingerprint == old.fingerprint != new.fingerprint:
        return None
    return new if _differs_as_typed(plan, old, new) else None


def check_renamed(plan: Plan, presets_file: Path | None) -> None:
    """Refuse to connect under a new name what would count as changed under the old one.

    A new name has no allowance, so `connect` alone would take naming it for consent.
    """
    snapshot = Snapshot(plan.after, load_settings(presets_file), load_grants(), presets_file)
    for new_name, old_name in plan.new_names.items():
        old, new = plan.before.get(old_name), plan.after.get(new_name)
        if not (old and new) or snapshot.access(new) != "unauthorized":
            continue
        allowance = snapshot.allowance(old)
        if allowance is None or allowance.fingerprint == new.fingerprint:
            continue
        if allowance.fingerprint != old.fingerprint or not _differs_as_typed(plan, old, new):
            raise Refusal(start_refusal(snapshot, new, allowance))


def _differs_as_typed(plan: Plan, old: Server, new: Server) -> bool:
    source = old.source.file.source
    if new.source.file.source != source or new.fingerprint is None:
        return False
    own = (each for each in plan.expectations if each.file.source == source)
    typed = {comparable(part) for each in own for part in each.parts}
    added_or_changed = (p for p in differing_parts(old.pinned, new.pinned) if p in new.pinned)
    return all(_is_typed(part, typed) for part in added_or_changed)


def _is_typed(part: Part, typed: set[Part]) -> bool:
    is_from_env_file = part.field == "env_file" and part.key
    return not is_from_env_file and part in typed
