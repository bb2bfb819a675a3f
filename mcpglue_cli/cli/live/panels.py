"""The screens that cover the dashboard: help, a question, and a server's tools."""

from collections.abc import Iterable, Sequence

from rich.cells import cell_len

from mcpglue_cli.cli.consent import consent_lines
from mcpglue_cli.cli.live.text import Line, fit, rule, window, wrap
from mcpglue_cli.cli.output import styled
from mcpglue_cli.cli.translation import _
from mcpglue_cli.declarations.servers import Server
from mcpglue_cli.policy.decisions import may_call
from mcpglue_cli.policy.snapshot import Snapshot
from mcpglue_cli.supervisor.member import Member


def key_bar(keys: Sequence[tuple[str, str]], width: int) -> Line:
    """Where there is no room for all, the last two stay."""
    shown = list(keys)
    while len(shown) > 2 and sum(cell_len(key + text) + 3 for key, text in shown) > width:
        del shown[-3]
    return tuple(
        span for key, text in shown for span in ((f" {key}", "bold"), (f" {text} ", "dim"))
    )


def help_lines(width: int) -> list[Line]:
    keys = (
        ("↑ ↓ j k", _("Select a server; also PgUp, PgDn, Home and End")),
        ("c", _("Connect it; without a grant, see first what will run")),
        ("d", _("Disconnect it for the rest of this session")),
        ("r", _("Retry it now")),
        ("t Enter", _("Its tools, and which of them may be called")),
        ("C", _("Connect all")),
        ("D", _("Disconnect all")),
        ("R", _("Reload the declarations, settings and grants")),
        ("a", _("Back to automatic: forget what was done by hand")),
        ("T", _("Trust this workspace")),
        ("?", _("This help")),
        ("q", _("Quit, and stop every server")),
    )
    rows: list[Line] = [((f" {fit(key, 10)}", "bold cyan"), (text, "")) for key, text in keys]
    return [(), rule(_("Keys"), width), *rows]


def consent_panel(snapshot: Snapshot, servers: Iterable[Server], width: int) -> list[Line]:
    """Nothing is cut short: what a person consents to must all be there to read."""
    lines: list[Line] = [(), rule(_("What will run"), width)]
    for server in servers:
        texts = ["".join(styled(p)[0] for p in line) for line in consent_lines(snapshot, server)]
        lines += wrap(texts[0], width, "bold")
        lines += [line for text in texts[1:] for line in wrap(text, width)]
        lines.append(())
    return [*lines, *wrap(_("Consent lasts for this session and this declaration."), width, "dim")]


def trust_panel(snapshot: Snapshot, width: int) -> list[Line]:
    warning = _(
        "Every server declared here will start, and every tool may be called, without a question. "
        "That includes whatever a later pull or checkout brings."
    )
    advice = _("To grant only what is declared now, run: mcpglue allow --all")
    lines = [(), rule(_("Trust this workspace"), width), *wrap(str(snapshot.root), width, "bold")]
    lines += [(), *wrap(warning, width, "yellow"), *wrap(advice, width, "dim")]
    enabled = [server for server in snapshot.workspace.servers.values() if server.entry.enabled]
    return [*lines, *consent_panel(snapshot, enabled, width)[:-2]]


def tools_panel(
    snapshot: Snapshot, member: Member, cursor: int, width: int, height: int
) -> list[Line]:
    tools, server = member.tools, member.server
    position = f"{cursor + 1}/{len(tools)}" if tools else ""
    lines: list[Line] = [
        (),
        rule(_("Tools of {server}").format(server=server.name), width, position),
    ]
    if not tools:
        return [*lines, *wrap(_("No tools are known. They are listed once it connects."), width)]
    name_width = min(max(cell_len(tool["name"]) for tool in tools), width // 2)
    for index in window(len(tools), cursor, height - 2):
        name, description = tools[index]["name"], str(tools[index].get("description") or "")
        switch, word, colour = _grant(snapshot, server, name)
        summary = " ".join(description[: 10 * width].split())
        lines.append(
            (
                (" ❯ " if index == cursor else "   ", "bold cyan"),
                (f"{switch} ", colour),
                (fit(member.redact(name), name_width + 2), "bold cyan" if index == cursor else ""),
                (word + " " * max(9 - cell_len(word), 2), colour),
                (member.redact(summary), "dim"),
            )
        )
    return lines


def _grant(snapshot: Snapshot, server: Server, tool: str) -> tuple[str, str, str]:
    decision = may_call(snapshot, server, tool)
    if decision.reason == "excluded":
        return "   ", _("excluded by the project"), "dim"
    if decision.verdict == "allow":
        return "[x]", _("trusted") if decision.reason == "trusted" else _("allowed"), "green"
    return "[ ]", _("ask"), "yellow"
