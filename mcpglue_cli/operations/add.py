"""Add the servers of a source to every client's file, in one transaction. Nothing is started."""

import asyncio
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from mcpglue_cli.adding.forms import read_command, read_stream, read_text
from mcpglue_cli.adding.naming import name_of
from mcpglue_cli.adding.offer import Offer, RegistryName, bad_source, with_variable
from mcpglue_cli.adding.variables import Needed, with_references
from mcpglue_cli.checks.portability import installed_notes
from mcpglue_cli.checks.rules import check_entry
from mcpglue_cli.checks.variables import defined_inputs
from mcpglue_cli.declarations.entry import Entry, Part, Transport
from mcpglue_cli.declarations.launches import launch_of, with_versions
from mcpglue_cli.declarations.manifest import is_installed, project_dependencies
from mcpglue_cli.declarations.sources import Scope
from mcpglue_cli.declarations.values import is_header_name, is_variable_name
from mcpglue_cli.declarations.workspace import Workspace
from mcpglue_cli.diagnostics.codes.checking import UNPINNED_PACKAGE
from mcpglue_cli.diagnostics.masking import mask, mask_tokens
from mcpglue_cli.diagnostics.model import Diagnostic, Place, Refusal
from mcpglue_cli.editing.addition import plan_addition
from mcpglue_cli.editing.anchoring import relative_parts
from mcpglue_cli.editing.assignments import BadField, typed
from mcpglue_cli.editing.parts import field_name, with_part
from mcpglue_cli.editing.plan import Plan
from mcpglue_cli.editing.targets import target_files
from mcpglue_cli.operations.edit import usual_place
from mcpglue_cli.operations.pin import PIN_LIMIT, names_own_index
from mcpglue_cli.operations.releases import current_version
from mcpglue_cli.operations.transaction import transaction
from mcpglue_cli.policy.settings import load_settings

_FILE_ENDINGS = (".json", ".jsonc", ".toml", ".txt", ".md")


class AddRequest(NamedTuple):
    """What to add, and where."""

    presets_file: Path | None
    name: str | None
    # What the user typed, or the words after `--`.
    source: str | Sequence[str]
    # Empty for the clients that the team file names, or else each that has a file.
    to: Sequence[str]
    env: Sequence[tuple[str, str]]
    headers: Sequence[tuple[str, str]]
    transport: Transport | None
    remote: bool
    pin: bool
    overwrite: bool
    dry_run: bool
    scope: Scope


class AddResult(NamedTuple):
    """What `add` did."""

    plan: Plan
    entries: Mapping[str, Entry]
    # By server.
    variables: Mapping[str, list[Needed]]
    # The files that were left out, the lookups that failed, and what `validate` will say.
    diagnostics: list[Diagnostic]
    # Whether a file that cannot be read, or that `--to` named, was left out.
    is_incomplete: bool


def add(directory: Path, request: AddRequest) -> AddResult:
    """Read the source, pin its packages and write it. A refusal changes nothing."""
    offers = _named(_offers(request), request.name)
    entries: dict[str, Entry] = {}
    variables: dict[str, list[Needed]] = {}
    notes: list[str] = []
    for offer in offers:
        offer = offer._replace(entry=_with_flags(offer.entry, request))
        entries[offer.name], variables[offer.name] = with_references(offer)
        notes += [f"{offer.name}: {note}" for note in offer.notes]
        if request.scope == "user" and (paths := relative_parts(entries[offer.name], directory)):
            notes.append(
                f"{offer.name}: '{field_name(paths[0])}' looks like a relative path, and a user's "
                "server starts wherever its client does; give the absolute one, with --overwrite"
            )
    # An index can be slow, so it is asked outside the lock, once nothing else stands in the way.
    with transaction(directory, request.presets_file, dry_run=True, scopes=[request.scope]) as work:
        workspace = work.workspace
    for name in () if request.overwrite else entries.keys() & workspace.servers.keys():
        entries[name] = _pinned_like(entries[name], workspace.servers[name].entry)
    _write(directory, request, entries, [], dry_run=True)
    failed: list[Diagnostic] = []
    for name, entry in entries.items() if request.pin else ():
        if name in workspace.servers and not request.overwrite:
            continue  # It is alike, and its new copies must agree with the old.
        entries[name] = _pinned(name, entry, workspace, failed)
        notes += [PIN_LIMIT] if entries[name] != entry else []
    plan, unread, unheld = _write(directory, request, entries, notes, dry_run=request.dry_run)
    left = [each if request.to else each._replace(severity="warning") for each in unheld]
    needless = installed_notes(plan.after)
    found = [
        each
        for each in _findings(plan, entries)
        if each.code != UNPINNED_PACKAGE.name or (request.pin and not failed)
        if each not in needless
    ]
    is_incomplete = bool(unread or (unheld and request.to))
    return AddResult(plan, entries, variables, [*unread, *left, *failed, *found], is_incomplete)


def _write(
    directory: Path,
    request: AddRequest,
    entries: Mapping[str, Entry],
    notes: list[str],
    *,
    dry_run: bool,
) -> tuple[Plan, list[Diagnostic], list[Diagnostic]]:
    scopes = [request.scope]
    with transaction(directory, request.presets_file, dry_run=dry_run, scopes=scopes) as work:
        targets, unread = target_files(work.workspace, work.presets(request.to))
        if not targets and not unread:
            targets, unread = target_files(work.workspace, [usual_place(work)])
        if not targets:
            raise Refusal(*unread)
        plan, unheld = plan_addition(
            work.workspace, entries, targets, work.history.made_tables, overwrite=request.overwrite
        )
        return work.save(plan.with_notes(dict.fromkeys(notes))), unread, unheld


def _offers(request: AddRequest) -> list[Offer]:
    if not isinstance(request.source, str):
        return read_command(request.source)
    found = read_text(*_text(request.source), remote=request.remote)
    if not isinstance(found, RegistryName):
        return found
    from mcpglue_cli.adding.registry import fetch

    return [fetch(load_settings(request.presets_file).registry_url, found, remote=request.remote)]


def _text(source: str) -> tuple[str, str]:
    """The text that a source stands for, and what to call it."""
    if source == "-":
        return read_stream(sys.stdin.buffer, "<stdin>"), "<stdin>"
    is_path = source.endswith(_FILE_ENDINGS) and ":" not in source[2:] and " " not in source
    if not is_path and not os.path.exists(source):  # noqa: PTH110 (a long paste is no error here)
        return source, "<argument>"
    try:
        with Path(source).open("rb") as file:
            return read_stream(file, mask(source)), mask(source)
    except OSError as error:
        remedy = "Check its path. A command goes after `--`."
        message = f"the file cannot be read: {error.strerror}"
        raise bad_source(message, remedy, Place(mask(source))) from None


def _named(offers: list[Offer], name: str | None) -> list[Offer]:
    if name is not None and (not name.strip() or mask_tokens(name) != name or "://" in name):
        raise BadField("NAME is empty, or is no name; it comes before the source")
    if name is not None and len(offers) > 1:
        message = f"the source declares {len(offers)} servers, and NAME can name only one"
        raise bad_source(message, "Leave NAME out to add them all, or paste only one.")
    named = [offer._replace(name=name) if name else _with_own_name(offer) for offer in offers]
    if len({offer.name for offer in named}) < len(named):
        raise bad_source("two of its servers have one name", "Paste them one at a time.")
    return named


def _with_own_name(offer: Offer) -> Offer:
    name = name_of(offer)
    if offer.name and offer.name != name:
        note = f"it is not named '{mask(offer.name)[:100]}', which some clients would refuse"
        offer = offer.noting(note)
    return offer._replace(name=name)


def _with_flags(entry: Entry, request: AddRequest) -> Entry:
    is_local = entry.transport == "stdio"
    if is_local and (request.headers or request.transport or request.remote):
        raise BadField("--header, --transport and --remote are for a server that has a URL")
    if request.env and not is_local:
        raise BadField("--env has no effect on a server that has a URL; use --header")
    for name, value in request.env:
        if not is_variable_name(name):
            raise BadField("--env is given a name that no variable can have")
        entry = with_variable(entry, name, typed(value))
    for name, value in request.headers:
        if not is_header_name(name):
            raise BadField("--header takes the form NAME=VALUE")
        entry = with_part(entry, Part("headers", name), typed(value))
    return entry._replace(transport=request.transport or entry.transport)


def _pinned(name: str, entry: Entry, workspace: Workspace, failed: list[Diagnostic]) -> Entry:
    """The entry with the versions that `pin` would write. A failed lookup goes into `failed`."""
    versions = {}
    for package in () if names_own_index(entry) else launch_of(entry).packages:
        is_fetched = package.floats and package.registry != "oci"
        if is_fetched and not is_installed(package, project_dependencies(workspace)):
            try:
                versions[package] = asyncio.run(current_version(package, workspace.root))
            except Refusal as refusal:
                cause = refusal.diagnostics[0]
                message = f"'{name}' is added unpinned: {cause.message}"
                remedy = "Check the package's name and your network, then run `mcpglue pin`."
                warning = cause.reworded(message=message, help=remedy, server=name)
                failed.append(warning._replace(severity="warning"))
    return with_versions(entry, versions)


def _pinned_like(entry: Entry, existing: Entry) -> Entry:
    """The entry with the versions of the server that is there, so that a second `add` is alike."""
    pins = {each.name: each.version for each in launch_of(existing).packages if each.is_exact}
    bare = (each for each in launch_of(entry).packages if each.floats and each.registry != "oci")
    wanted = (each for each in bare if each.version in ("", None, "latest"))
    return with_versions(entry, {each: pins[each.name] for each in wanted if each.name in pins})


def _findings(plan: Plan, entries: Mapping[str, Entry]) -> Iterator[Diagnostic]:
    """What `validate` will say of the new entries, such as a path that is yet to be filled in."""
    written = {change.path for change in plan.changes.files}
    for copy in (copy for name in entries for copy in plan.after.servers[name].copies):
        if copy.file.path in written:
            yield from (each._replace(severity="warning") for each in copy.errors)
            inputs = defined_inputs(copy.file, copy.preset.client)
            yield from (finding.diagnostic for finding in check_entry(copy, inputs))
