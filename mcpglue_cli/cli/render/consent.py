"""What a person is shown before a server may start: what will run, and what it receives."""

import sys
from collections.abc import Iterable, Iterator

from mcpglue_cli.cli.render.output import print_out, write_wrapped
from mcpglue_cli.cli.render.sandbox import sandbox_lines
from mcpglue_cli.cli.render.text import StyledLine
from mcpglue_cli.declarations.servers import Server
from mcpglue_cli.declarations.summary import masked, target
from mcpglue_cli.diagnostics.masking import MASK, mask_tokens
from mcpglue_cli.diagnostics.translation import _
from mcpglue_cli.policy.allowances import changes
from mcpglue_cli.policy.snapshot import Snapshot


def consent_lines(snapshot: Snapshot, server: Server) -> list[StyledLine]:
    """Describe what a server runs and receives. Nothing is expanded, and credentials are masked."""
    places = ", ".join(str(copy.origin._replace(column=None)) for copy in server.copies)
    state: StyledLine = [] if server.state == "ready" else ["  ", (server.state, "warning")]
    lines: list[StyledLine] = [[(server.shown_name, "strong"), "  ", (places, "faint"), *state]]
    lines += [
        ["  ", (f"{name}: ", "faint"), mask_tokens(text)] for name, text in _facts(snapshot, server)
    ]
    lines += [["  ", *line] for line in sandbox_lines(snapshot, server)]
    if changed := change_lines(snapshot, server):
        lines.append(["  ", (_("changed since it was allowed:"), "warning")])
        lines += [["    ", *line] for line in changed]
    return lines


def print_consent(snapshot: Snapshot, server: Server) -> None:
    """Print what a server runs and receives, with a blank line after it."""
    for line in consent_lines(snapshot, server):
        write_wrapped(sys.stdout, line, 6)
    print_out()


def report_consented(snapshot: Snapshot, names: Iterable[str]) -> None:
    """Show what each ungranted server runs, when typing its name was the only consent."""
    for server in filter(None, map(snapshot.workspace.get, names)):
        if server.state == "ready" and snapshot.access(server) == "unauthorized":
            for line in consent_lines(snapshot, server):
                write_wrapped(sys.stderr, line, 6)


def change_lines(snapshot: Snapshot, server: Server) -> list[StyledLine]:
    """Each field that is not as it was allowed, then and now."""
    allowance = snapshot.allowance(server)
    if not allowance or server.fingerprint in (None, allowance.fingerprint):
        return []
    lines: list[StyledLine] = []
    for field, before, after in changes(allowance, server):
        if before == after:
            lines.append([(mask_tokens(field), "warning"), "  ", _("a hidden value differs")])
            continue
        lines.append([(mask_tokens(field), "warning")])
        lines += [] if before is None else [[(f"  - {before}", "error")]]
        lines += [] if after is None else [[(f"  + {after}", "good")]]
    return lines


def caveats(before: Snapshot, server: Server, *, all_tools: bool = False) -> list[str]:
    """What a person should know when they allow a server."""
    from mcpglue_cli.operations.allow import loses_tools, sandbox_caveats

    name, notes = server.shown_name, []
    if loses_tools(before, server) and not all_tools:
        notes.append(_("{name} has changed, so its earlier tools have lapsed").format(name=name))
    if reason := server.obstacle and server.obstacle.message:
        notes.append(_("{name} cannot start yet: {reason}").format(name=name, reason=reason))
    return [*notes, *sandbox_caveats(before, server)]


def _facts(snapshot: Snapshot, server: Server) -> Iterator[tuple[str, str]]:
    entry, fields = server.entry, masked(server.entry)
    if entry.transport == "stdio":
        yield _("runs"), target(entry)
    elif entry.transport:
        yield _("connects to"), f"{target(entry)} ({entry.transport})"
    # Masking goes by looks, so it can cover code as well as a credential.
    if MASK in target(entry):
        yield MASK, _("looks like a credential; read it in the file if in doubt")
    if "cwd" in fields:
        yield _("in"), fields["cwd"]
    for name, value in fields.get("env", {}).items():
        yield (_("withheld"), name) if value is None else (_("variable"), f"{name}={value}")
    if "env_file" in fields:
        env_file = server.resolution.env_file
        names = ", ".join(env_file.values if env_file else ()) or "-"
        yield "envFile", f"{fields['env_file']} ({names})"
    for name, value in fields.get("headers", {}).items():
        yield _("header"), f"{name}: {value}"
    for name, value in fields.get("oauth", {}).items():
        yield "OAuth", f"{name}={value}"
    taken = entry.references()
    variables = [ref.name for ref in taken if ref.kind == "env"]
    if entry.transport == "stdio":
        variables += snapshot.settings.pass_env
    if variables:
        yield _("gets your variables"), ", ".join(dict.fromkeys(variables))
    if inputs := dict.fromkeys(ref.name for ref in taken if ref.kind == "input"):
        yield _("gets your inputs"), ", ".join(inputs)
