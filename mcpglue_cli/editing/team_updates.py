"""Keep the team file in step with a plan that renames or removes servers."""

from collections.abc import Callable, Container, Iterator
from typing import Any

from mcpglue_cli.declarations.team import Team, TeamServer, parse_team
from mcpglue_cli.diagnostics.codes import editing as codes
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.documents.edit import Delete, EditError, Operation, Rename, Set, edit
from mcpglue_cli.editing.changes import ChangeSet, FileChange
from mcpglue_cli.editing.commit import check_writable
from mcpglue_cli.editing.plan import Plan
from mcpglue_cli.storage.fence import real_path


def with_team_updated(plan: Plan, declared_elsewhere: Callable[[], Container[str]]) -> Plan:
    """The plan, with the team file among its changes if it speaks of a name that moves or goes.

    A name stays in the file while another workspace that it covers declares it. A new name gets
    what the old one had, so it is refused while the file is broken.
    """
    team = plan.before.team
    if team.location is None or any(each.path == team.path for each in plan.changes.files):
        return plan
    before, after = (each.within("project").servers for each in (plan.before, plan.after))
    gone = [name for name in before if name not in after]
    new_names = {new: old for new, old in plan.new_names.items() if new in after and old in before}
    if team.error and new_names:
        raise Refusal(team.error)
    if team.error or team.document is None:
        return plan.with_notes(f"{team.path} is broken, so it may still name '{n}'" for n in gone)
    if gone := [name for name in gone if name in team.servers]:
        elsewhere = declared_elsewhere()
        gone = [name for name in gone if name not in elsewhere]
    tables = team.document.root.data().get("servers", {})
    if not (operations := list(_operations(team, tables, new_names, gone))):
        return plan
    try:
        document = edit(team.document, operations)
    except EditError as error:
        refusal = codes.DECLARATION_INVALID(error.reason, error.remedy, team.place("servers"))
        raise Refusal(refusal) from None
    change = FileChange(team.path, real_path(team.location), team.document, document)
    check_writable(ChangeSet((change,)))
    return plan._replace(
        changes=plan.changes._replace(files=(*plan.changes.files, change)),
        after=plan.after.with_team(parse_team(team, change.new_bytes)),
    )


def _operations(
    team: Team, tables: dict[str, Any], new_names: dict[str, str], gone: list[str]
) -> Iterator[Operation]:
    leaving = dict.fromkeys(gone)
    for new, old in new_names.items():
        if team.server(old) in (TeamServer(), team.server(new)) and (
            new in tables or old not in leaving
        ):
            continue
        if new in tables:
            message = f"the team file says one thing of '{old}' and another of '{new}'"
            remedy = "Make the two tables agree, or choose another name."
            raise Refusal(codes.DECLARATION_CONFLICT(message, remedy, team.place("servers", new)))
        if old in leaving:
            del leaving[old]
            yield Rename(("servers", old), new)
        else:
            yield Set(("servers", new), tables[old])
    yield from (Delete(("servers", name)) for name in leaving)
