"""Run every rule over a workspace, and merge what they find with the errors of reading it."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator

from mcpglue_cli.checks.copies import check_copies
from mcpglue_cli.checks.credentials import check_credentials
from mcpglue_cli.checks.finding import Finding, readers, texts_of, with_consequence
from mcpglue_cli.checks.intent import check_intent
from mcpglue_cli.checks.keys import check_keys
from mcpglue_cli.checks.launches import check_launch
from mcpglue_cli.checks.misplaced import misplaced_files
from mcpglue_cli.checks.nesting import check_form
from mcpglue_cli.checks.portability import check_portability, installed_notes
from mcpglue_cli.checks.syntax import check_syntax
from mcpglue_cli.checks.tables import check_tables
from mcpglue_cli.checks.transports import check_transport
from mcpglue_cli.checks.unread import check_unread
from mcpglue_cli.checks.values import check_values
from mcpglue_cli.checks.variables import check_variables, defined_inputs
from mcpglue_cli.declarations.declaration import Declaration, DeclarationFile
from mcpglue_cli.declarations.fields import dotted
from mcpglue_cli.declarations.launches import launch_of
from mcpglue_cli.declarations.reader import MOST_DIAGNOSTICS
from mcpglue_cli.declarations.sources import Source
from mcpglue_cli.declarations.workspace import Workspace
from mcpglue_cli.diagnostics.codes import checking, reading
from mcpglue_cli.diagnostics.model import Diagnostic


def check_workspace(workspace: Workspace, *, check_env: bool = False) -> list[Finding]:
    """All findings on a workspace, each once. `check_env` adds what this machine lacks."""
    declared: dict[Source, list[Declaration]] = defaultdict(list)
    for server in workspace.servers.values():
        for copy in server.copies:
            declared[copy.file.source].append(copy)
    names = Counter(str(file.real_path) for file in workspace.files)
    found: list[Finding] = []
    for file in workspace.files:
        own = list(_check_file(file, declared[file.source], workspace))
        # A repair for one reader of a linked file may break another. Of a key that is written
        # twice, there is no telling which to repair.
        is_delicate = names[str(file.real_path)] > 1 or (file.document and file.document.duplicates)
        found += map(_with_syntax_fixes_only, own) if is_delicate else own
    found += check_unread(workspace)
    found += check_copies(workspace)
    found += map(Finding, misplaced_files(workspace))
    if any(each.diagnostic.code == checking.UNPINNED_PACKAGE.name for each in found):
        needless = installed_notes(workspace)
        found = [each for each in found if each.diagnostic not in needless]
    replaced = {diagnostic for finding in found for diagnostic in finding.replaces}
    diagnostics = [
        diagnostic for diagnostic in workspace.repository_diagnostics if diagnostic not in replaced
    ]
    if check_env:
        from mcpglue_cli.checks.machine import check_machine

        # That a misspelt reference has no value, or a command line is no program, is not news.
        wrong = {each.diagnostic.place for each in found if each.diagnostic.severity == "error"}
        diagnostics += [
            diagnostic for diagnostic in check_machine(workspace) if diagnostic.place not in wrong
        ]
    # What mcpglue itself cannot connect is for `scan` to say: the client may well manage.
    kept = [Finding(each) for each in diagnostics if each.kind != "unsupported"]
    # Two presets may name one file.
    return list({finding.diagnostic: finding for finding in (*kept, *found)}.values())


def _check_file(
    file: DeclarationFile, entries: list[Declaration], workspace: Workspace
) -> Iterator[Finding]:
    if file.broken:
        own = workspace.diagnostics_of(file.path)
        yield from (finding for diagnostic in own for finding in _cost_of(diagnostic, file))
    if not file.document:
        return
    yield from check_syntax(file, file.document)
    yield from _first_few(check_tables(file, file.document))
    inputs = defined_inputs(file, file.preset.client)
    for entry in entries:
        yield from _first_few(check_entry(entry, inputs))


def check_entry(declaration: Declaration, inputs: Collection[str]) -> Iterator[Finding]:
    """Run the rules that judge one entry alone. `inputs` are the ids that its file defines."""
    texts = texts_of(declaration)
    for client in readers(declaration.file, declaration.preset)[:1]:
        yield from check_transport(declaration, client)
        yield from check_values(declaration, client)
        yield from check_keys(declaration, client)
        yield from check_variables(declaration, texts, client, inputs)
        yield from check_form(declaration, client)
    # These hold whoever reads the file.
    line = launch_of(declaration.entry)
    yield from check_launch(declaration, line)
    yield from check_intent(declaration, texts, line)
    found = (*check_credentials(declaration, texts), *check_portability(declaration, texts, line))
    yield from _for_one_person(found) if declaration.file.source.personal else found


def _for_one_person(findings: Iterable[Finding]) -> Iterator[Finding]:
    """A personal file is for one machine, and no team reads it."""
    for finding in findings:
        if finding.diagnostic.code == checking.INLINE_CREDENTIAL.name:
            yield finding._replace(diagnostic=finding.diagnostic._replace(severity="note"))
        elif finding.diagnostic.code not in (
            checking.MACHINE_PATH.name,
            checking.WINDOWS_ONLY.name,
        ):
            yield finding


def _cost_of(diagnostic: Diagnostic, file: DeclarationFile) -> Iterator[Finding]:
    """What an error that kept mcpglue from a whole file costs the file's client."""
    for client in readers(file)[:1]:
        # Bad bytes and deep nesting are mcpglue's limits, which a client need not share.
        if diagnostic.code == reading.INVALID_DECLARATION.name and file.parse_error == "syntax":
            yield with_consequence(diagnostic, f"{client.name} {client.bad_file}")
        elif diagnostic.code == reading.AMBIGUOUS_SERVER_TABLE.name and diagnostic.related:
            table = dotted(file.preset.servers_paths[0])
            yield with_consequence(diagnostic, f"{client.name} loads only the servers of '{table}'")


def _with_syntax_fixes_only(finding: Finding) -> Finding:
    is_syntax = finding.fix and finding.fix.action in ("bom", "trailing_commas")
    return finding if is_syntax else finding._replace(fix=None)


def _first_few(found: Iterable[Finding]) -> list[Finding]:
    """Every finding that has a fix is kept, so that one run of --fix settles them all."""
    kept = []
    counts: dict[tuple[str, str], int] = {}
    for finding in found:
        kind = finding.diagnostic.code, finding.diagnostic.severity
        counts[kind] = counts.get(kind, 0) + (not finding.fix)
        if finding.fix or counts[kind] <= MOST_DIAGNOSTICS:
            kept.append(finding)
    return kept
