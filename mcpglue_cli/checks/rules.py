"""Run every rule over a workspace, and merge what they find with the faults of reading it."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator

from mcpglue_cli.checks.credentials import check_credentials
from mcpglue_cli.checks.finding import Finding, readers, with_consequence
from mcpglue_cli.checks.keys import check_keys
from mcpglue_cli.checks.portability import check_portability
from mcpglue_cli.checks.syntax import check_syntax
from mcpglue_cli.checks.tables import check_tables
from mcpglue_cli.checks.transports import check_transport
from mcpglue_cli.checks.values import check_values
from mcpglue_cli.checks.variables import check_variables, defined_inputs
from mcpglue_cli.declarations.declaration import Declaration, DeclarationFile
from mcpglue_cli.declarations.fields import dotted
from mcpglue_cli.declarations.reader import MOST_FAULTS
from mcpglue_cli.declarations.workspace import Workspace
from mcpglue_cli.diagnostics.codes import reading
from mcpglue_cli.diagnostics.model import Diagnostic


def check_workspace(workspace: Workspace, *, check_env: bool = False) -> list[Finding]:
    declared: dict[tuple[str, str], list[Declaration]] = defaultdict(list)
    for server in workspace.servers.values():
        for copy in server.copies:
            declared[copy.preset.id, copy.file.path].append(copy)
    names = Counter(file.real_path for file in workspace.files)
    found: list[Finding] = []
    for file in workspace.files:
        own = list(_check_file(file, declared[file.preset.id, file.path], workspace.file_faults))
        # A repair for one reader of a linked file may break another. Of a key that is written
        # twice, there is no telling which to repair.
        is_delicate = names[file.real_path] > 1 or (file.document and file.document.duplicates)
        found += map(_with_syntax_fixes_only, own) if is_delicate else own
    replaced = {fault for finding in found for fault in finding.replaces}
    faults = [fault for fault in workspace.faults if fault not in replaced]
    if check_env:
        from mcpglue_cli.checks.machine import check_machine

        # That a misspelt reference has no value, or a command line is no program, is not news.
        wrong = {each.diagnostic.place for each in found if each.diagnostic.severity == "error"}
        faults += [fault for fault in check_machine(workspace) if fault.place not in wrong]
    # What mcpglue itself cannot connect is for `scan` to say: the client may well manage.
    kept = [Finding(fault) for fault in faults if not fault.code.startswith("UNSUPPORTED_")]
    # Two presets may name one file.
    return list({finding.diagnostic: finding for finding in (*kept, *found)}.values())


def _check_file(
    file: DeclarationFile, entries: list[Declaration], file_faults: Iterable[Diagnostic]
) -> Iterator[Finding]:
    if file.broken:
        own = (fault for fault in file_faults if fault.place and fault.place.path == file.path)
        yield from (finding for fault in own for finding in _cost_of(fault, file))
    if not file.document:
        return
    yield from check_syntax(file, file.document)
    yield from _first_few(check_tables(file, file.document))
    inputs = defined_inputs(file, file.preset.client)
    for entry in entries:
        yield from _first_few(check_entry(entry, inputs))


def check_entry(declaration: Declaration, inputs: Collection[str]) -> Iterator[Finding]:
    for client in readers(declaration.file)[:1]:
        yield from check_transport(declaration, client)
        yield from check_values(declaration, client)
        yield from check_keys(declaration, client)
        yield from check_variables(declaration, client, inputs)
    # These hold whoever reads the file.
    yield from check_credentials(declaration)
    yield from check_portability(declaration)


def _cost_of(fault: Diagnostic, file: DeclarationFile) -> Iterator[Finding]:
    """What a fault that kept mcpglue from a whole file costs the file's client."""
    for client in readers(file)[:1]:
        # Bad bytes and deep nesting are mcpglue's limits, which a client need not share.
        if fault.code == reading.INVALID_DECLARATION.name and file.parse_error == "syntax":
            yield with_consequence(fault, f"{client.name} {client.bad_file}")
        elif fault.code == reading.AMBIGUOUS_SERVER_TABLE.name and fault.related:
            table = dotted(file.preset.servers_paths[0])
            yield with_consequence(fault, f"{client.name} loads only the servers of '{table}'")


def _with_syntax_fixes_only(finding: Finding) -> Finding:
    is_syntax = finding.fix and finding.fix.action in ("bom", "trailing_commas")
    return finding if is_syntax else finding._replace(fix=None)


def _first_few(findings: Iterable[Finding]) -> Iterator[Finding]:
    """Every finding that has a fix is kept, so that one run of --fix settles them all."""
    counts: Counter[tuple[str, str]] = Counter()
    for finding in findings:
        kind = finding.diagnostic.code, finding.diagnostic.severity
        counts[kind] += not finding.fix
        if finding.fix or counts[kind] <= MOST_FAULTS:
            yield finding
