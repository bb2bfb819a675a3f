"""Move an allowance along with an edit, for `edit --connect`.

Only what the user typed may enter a grant. An edit can also bring in what the repository wrote:
the variables of an envFile, a dormant key of the other transport, or another copy that now wins.
"""

from mcpglue_cli.declarations.entry import Part
from mcpglue_cli.declarations.meaning import differing_parts
from mcpglue_cli.declarations.servers import Server
from mcpglue_cli.editing.parts import comparable
from mcpglue_cli.editing.plan import Plan
from mcpglue_cli.policy.grants import load_grants


def to_regrant(plan: Plan, name: str) -> Server | None:
    """The server after the edit, if it was allowed as it stood and differs only as was typed."""
    old, new = plan.before.get(name), plan.after.get(name)
    if not (old and new and new.fingerprint) or new.held_back or plan.before.is_personal:
        return None
    allowance = load_grants().of(plan.before.root).servers.get(old.name)
    if not allowance or not allowance.fingerprint == old.fingerprint != new.fingerprint:
        return None
    source = old.source.file.source
    if new.source.file.source != source:
        return None
    own = (each for each in plan.expectations if each.file.source == source)
    typed = {comparable(part) for each in own for part in each.parts}
    added_or_changed = (p for p in differing_parts(old.pinned, new.pinned) if p in new.pinned)
    return new if all(_is_typed(part, typed) for part in added_or_changed) else None


def _is_typed(part: Part, typed: set[Part]) -> bool:
    is_from_env_file = part.field == "env_file" and part.key
    return not is_from_env_file and part in typed
