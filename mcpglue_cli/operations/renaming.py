"""What follows a server to a new name, besides the team file, and what does not."""

from collections.abc import Iterator

from mcpglue_cli.editing.plan import Plan
from mcpglue_cli.policy.grants import SandboxGrant, WorkspaceGrants, load_grants, update_grants
from mcpglue_cli.policy.lock import lock_in_force
from mcpglue_cli.review.settings import restrictions_of


def with_restrictions_kept(plan: Plan, *, store: bool) -> Plan:
    """Give each new name the user's sandbox of the old one, and note what does not follow it.

    It allows no server. Call it before the commit, or a session in a trusted workspace could start
    the new name unconfined. Without `store`, there are only the notes. Raises `Refusal`.
    """
    before, after = (each.within("project").servers for each in (plan.before, plan.after))
    names = {new: old for new, old in plan.new_names.items() if new in after and old in before}
    carried = _sandboxes_to_carry(load_grants().of(plan.before.root), names)

    def change(grants: WorkspaceGrants) -> WorkspaceGrants:
        return grants._replace(sandboxes={**grants.sandboxes, **_sandboxes_to_carry(grants, names)})

    if carried and store:
        update_grants(plan.before.root, change)
    kept = (f"'{new}' gets the sandbox that you gave '{names[new]}'" for new in carried)
    escaped = (
        f"'{key}' in {path} restricts '{old}', and does not hold for '{new}'"
        for new, old in names.items()
        for path, key in restrictions_of(plan.before, old)
    )
    return plan.with_notes((*kept, *escaped, *_unlocked(plan, names)))


def _sandboxes_to_carry(grants: WorkspaceGrants, names: dict[str, str]) -> dict[str, SandboxGrant]:
    confined = {name: each for name, each in grants.sandboxes.items() if each.rights}
    return {
        new: confined[old] for new, old in names.items() if old in confined and new not in confined
    }


def _unlocked(plan: Plan, names: dict[str, str]) -> Iterator[str]:
    lock = lock_in_force(plan.before.root)
    for new, old in names.items():
        if lock and old in lock.servers and new not in lock.servers:
            command = "mcpglue lock --personal" if lock.personal else "mcpglue lock"
            yield f"'{new}' is not in the lock, so its tools are withheld until `{command}`"
