"""Give each npm and PyPI package an exact version, in every copy of its server."""

import asyncio
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from mcpglue_cli.checks.portability import unpinned
from mcpglue_cli.declarations.declaration import Declaration
from mcpglue_cli.declarations.entry import Entry
from mcpglue_cli.declarations.launchers import known
from mcpglue_cli.declarations.launches import launch_of, with_versions
from mcpglue_cli.declarations.manifest import is_installed, project_dependencies
from mcpglue_cli.declarations.packages import PackageSpec, release_numbers
from mcpglue_cli.declarations.rebasing import rebased
from mcpglue_cli.declarations.servers import Server
from mcpglue_cli.declarations.workspace import Workspace, load_workspace
from mcpglue_cli.diagnostics.codes.pinning import NOT_PINNED
from mcpglue_cli.diagnostics.masking import mask, mask_tokens
from mcpglue_cli.diagnostics.model import Diagnostic, Refusal, Severity
from mcpglue_cli.editing.encoding import encode
from mcpglue_cli.editing.plan import Plan, Planner
from mcpglue_cli.operations.discovery import workspaces_below
from mcpglue_cli.operations.releases import current_version
from mcpglue_cli.operations.transaction import transaction
from mcpglue_cli.policy.settings import load_settings
from mcpglue_cli.storage.fence import workspace_root

# By `_Wanted.question`: a version, or why there is none.
_Answers = Mapping[tuple[str, str, str], str | Diagnostic]
_LOOKUPS_AT_ONCE = 4
PIN_LIMIT = "a pin fixes the package, but not its dependencies"


class PinRequest(NamedTuple):
    """Which servers to pin, and whether to write."""

    presets_file: Path | None
    # Empty for every server that is enabled.
    servers: Sequence[str] = ()
    upgrade: bool = False
    check: bool = False
    dry_run: bool = False
    recursive: bool = False


class Pin(NamedTuple):
    """A version that is written for one server's package. `before` is empty if it had none."""

    server: str
    registry: str
    package: str
    before: str
    after: str


class Pinning(NamedTuple):
    """What `pin` did in one workspace, and what it left."""

    plan: Plan
    pins: list[Pin]
    diagnostics: list[Diagnostic]


class _Wanted(NamedTuple):
    """A package of one copy that is to get a version."""

    copy: Declaration
    package: PackageSpec

    @property
    def question(self) -> tuple[str, str, str]:
        """Equal for all that get the same answer, so that copies still agree afterwards."""
        package = self.package
        is_latest = package.is_exact or package.version == "latest"
        return package.registry, package.name, "" if is_latest else package.version


def pin(directory: Path, request: PinRequest) -> list[Pinning]:
    """Look the versions up, and write them. A package that is not found leaves the rest to go on.

    There is one result for each workspace, and all are planned before any is written. With
    `check`, nothing is looked up, and each package that floats is reported.
    """
    top, options = workspace_root(directory), load_settings(request.presets_file).read_options()
    roots = workspaces_below(top, options) if request.recursive else [top]
    workspaces = [load_workspace(root, options) for root in roots]
    every = {name: server for each in workspaces for name, server in each.servers.items()}
    for name in set(request.servers) - every.keys():
        load_workspace(top, options)._replace(servers=every).find(name)
    surveys = [(each, *_survey(each, request)) for each in workspaces]
    if request.check:
        return [
            Pinning(Planner(workspace).finish(), [], [*(unpinned(*w) for w in wanted), *left])
            for workspace, wanted, left in surveys
        ]
    asked = {
        each.question: each.package
        for workspace, wanted, _ in surveys
        for each in wanted
        if not _sibling_pin(each, workspace, upgrade=request.upgrade)
    }
    # An index can be slow, so it is asked before any workspace is locked.
    answers = dict(zip(asked, asyncio.run(_ask(top, asked.values())), strict=True))
    planned = [_pin(root, request._replace(dry_run=True), answers) for root in roots]
    return planned if request.dry_run else [_pin(root, request, answers) for root in roots]


def _pin(root: Path, request: PinRequest, answers: _Answers) -> Pinning:
    with transaction(root, request.presets_file, dry_run=request.dry_run) as work:
        wanted, left = _survey(work.workspace, request)
        planner, pins = Planner(work.workspace, work.history.made_tables), []
        for _, group in groupby(wanted, key=lambda each: id(each.copy)):
            own, versions = list(group), {}
            for each in own:
                answer = _outcome(each, answers, work.workspace, upgrade=request.upgrade)
                if isinstance(answer, Diagnostic):
                    left.append(answer)
                elif answer != each.package.version:
                    versions[each.package] = answer
            pins += _write(planner, own[0].copy, versions)
        plan = planner.finish().with_notes([PIN_LIMIT] if pins else [])
        return Pinning(work.save(plan), list(dict.fromkeys(pins)), left)


def names_own_index(entry: Entry) -> bool:
    """Whether an option or a variable of the entry decides where or how its packages are found."""
    pattern = known()["index_variables"]
    return any(stage.given("index") for stage in launch_of(entry).stages) or any(
        re.fullmatch(pattern, name.upper()) for name in entry.env
    )


def _survey(workspace: Workspace, request: PinRequest) -> tuple[list[_Wanted], list[Diagnostic]]:
    """The packages to pin, and why each of the others that float is left."""
    enabled = (s for s in workspace.servers.values() if any(c.entry.enabled for c in s.copies))
    chosen = filter(None, map(workspace.get, request.servers)) if request.servers else enabled
    servers = {each.name: each for each in chosen}
    wanted: list[_Wanted] = []
    # What cannot be read may hold anything.
    left = [each for path in workspace.unread_paths for each in workspace.diagnostics_of(path)]
    installed = cache(lambda: project_dependencies(workspace))
    for each in (each for server in servers.values() for each in _packages(server)):
        copy, package = each
        if not (package.floats or (request.upgrade and package.is_exact)):
            continue
        if package.registry == "oci":
            left += [unpinned(*each)] if package.floats else []
        elif not copy.valid:
            left += copy.errors
        elif names_own_index(copy.entry):
            why = "the entry chooses its own index or constraints, which mcpglue does not follow"
            left.append(_left(each, why, "Write the version by hand."))
        elif is_installed(package, installed()):
            why = "package.json installs it, and so decides its version"
            left.append(_left(each, why, "Nothing needs to be done.", "note"))
        else:
            wanted.append(each)
    return wanted, list(dict.fromkeys(left))


def _packages(server: Server) -> Iterator[_Wanted]:
    for copy in server.copies:
        yield from (_Wanted(copy, package) for package in launch_of(copy.entry).packages)


def _sibling_pin(wanted: _Wanted, workspace: Workspace, *, upgrade: bool) -> str | None:
    """The version that the server's other copies have, if this one asks for none in particular."""
    others = _packages(workspace.servers[wanted.copy.name])
    pins = {
        o.package.version for o in others if o.package.is_exact and o.question == wanted.question
    }
    return pins.pop() if len(pins) == 1 and not upgrade else None


async def _ask(root: Path, packages: Iterable[PackageSpec]) -> list[str | Diagnostic]:
    room = asyncio.Semaphore(_LOOKUPS_AT_ONCE)

    async def ask(package: PackageSpec) -> str | Diagnostic:
        try:
            async with room:
                return await current_version(package, root)
        except Refusal as refusal:
            return refusal.diagnostics[0]

    async with asyncio.TaskGroup() as lookups:
        tasks = [lookups.create_task(ask(each)) for each in packages]
    return [task.result() for task in tasks]


def _outcome(
    wanted: _Wanted, answers: _Answers, workspace: Workspace, *, upgrade: bool
) -> str | Diagnostic:
    """The version to write, or why there is none."""
    copy, package = wanted
    answer = _sibling_pin(wanted, workspace, upgrade=upgrade) or answers.get(wanted.question)
    if answer is None:
        return _left(wanted, "the file changed during the lookup", "Run it again.", "error")
    if isinstance(answer, Diagnostic):
        place = copy.place_of(package.word.part)
        return answer.reworded(server=copy.name)._replace(place=place)
    if package.is_exact and release_numbers(answer) < release_numbers(package.version):
        why = f"its pin is newer than the latest release, {answer}"
        return _left(wanted, why, "To go back, write that version by hand.", "note")
    return answer


def _write(planner: Planner, copy: Declaration, versions: dict[PackageSpec, str]) -> list[Pin]:
    if not versions:
        return []
    source = copy.file.source
    entry = rebased(with_versions(copy.entry, versions), source, source)
    parts = list(dict.fromkeys(each.word.part for each in versions))
    encoded = encode(entry, parts, copy.preset, copy)
    if encoded.unwritable:
        why = f"its argument cannot be written back: {encoded.unwritable[0].reason}"
        remedy = "Mend what `mcpglue validate` reports there, or write the version by hand."
        raise Refusal(_left(_Wanted(copy, next(iter(versions))), why, remedy, "error"))
    planner.write(copy.file, copy.name, encoded, parts, copy)
    return [
        Pin(mask_tokens(copy.name), each.registry, mask(each.name), mask(each.version), version)
        for each, version in versions.items()
    ]


def _left(wanted: _Wanted, why: str, remedy: str, severity: Severity | None = None) -> Diagnostic:
    copy, package = wanted
    place = copy.place_of(package.word.part)
    message = f"{mask(package.name)[:100]} is left as it is: {why}"
    return NOT_PINNED(message, remedy, place, server=copy.name, severity=severity)
