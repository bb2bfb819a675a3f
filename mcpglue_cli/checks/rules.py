"""Run every rule over a workspace, and merge what they find with the faults of reading it."""

from collections import Counter
from collections.abc import Iterable, Iterator

from mcpglue_cli.checks.credentials import check_credentials
from mcpglue_cli.checks.finding import Finding, readers, with_consequence
from mcpglue_cli.checks.keys import check_keys
from mcpglue_cli.checks.portability import check_portability
from mcpglue_cli.checks.syntax import check_syntax
from mcpglue_cli.checks.tables import check_tables
from mcpglue_cli.checks.transports import check_transport
from mcpglue_cli.checks.values import check_values
from mcpglue_cli.checks.variables import check_variables
from mcpglue_cli.declarations.declaration import Declaration, DeclarationFile
from mcpglue_cli.declarations.reader import MOST_FAULTS
from mcpglue_cli.declarations.workspace import Workspace
from mcpglue_cli.diagnostics.codes import reading
from mcpglue_cli.diagnostics.model import Diagnostic

# These say what one real client will do. The others hold whoever reads the file.
_CLIENT_RULES = (check_transport, check_values, check_keys, check_variables)
_GENERAL_RULES = (check_credentials, check_portability)


def check_workspace(workspace: Workspace, *, check_env: bool = False) -> list[Finding]:
    copies = (copy for server in workspace.servers.values() for copy in server.copies)
    found = [
        *(finding for file in workspace.files for finding in check_file(file)),
        *(finding for copy in copies for finding in _first_few(check_entry(copy))),
        *_unparsed(workspace),
    ]
    replaced = {finding.replaces for finding in found}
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


def check_file(file: DeclarationFile) -> Iterator[Finding]:
    if file.document:
        yield from check_syntax(file, file.document)
        yield from _first_few(check_tables(file, file.document))


def check_entry(declaration: Declaration) -> Iterator[Finding]:
    for client in readers(declaration.file)[:1]:
        for client_rule in _CLIENT_RULES:
            yield from client_rule(declaration, client)
    for rule in _GENERAL_RULES:
        yield from rule(declaration)


def _unparsed(workspace: Workspace) -> Iterator[Finding]:
    """A syntax error, with what it costs the file's client."""
    unparsed = {file.path: file for file in workspace.files if file.source and not file.document}
    for fault in workspace.file_faults:
        file = unparsed.get(fault.place.path) if fault.place else None
        # Bad bytes and deep nesting are mcpglue's limits, which a client need not share.
        is_syntax = "UTF-8" not in fault.message and "nested" not in fault.message
        if file and is_syntax and fault.code == reading.INVALID_DECLARATION.name:
            for client in readers(file)[:1]:
                yield with_consequence(fault, f"{client.name} {client.bad_file}")


def _first_few(findings: Iterable[Finding]) -> Iterator[Finding]:
    counts: Counter[tuple[str, str]] = Counter()
    for finding in findings:
        diagnostic: Diagnostic = finding.diagnostic
        counts[diagnostic.code, diagnostic.severity] += 1
        if counts[diagnostic.code, diagnostic.severity] <= MOST_FAULTS:
            yield finding
