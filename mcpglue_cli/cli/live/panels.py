"""The screens that cover the dashboard: help, a question, and a server's tools."""

import time
from collections.abc import Iterable, Sequence

from rich.cells import cell_len

from mcpglue_cli.cli.live.dashboard import diagnostic_lines
from mcpglue_cli.cli.live.states import LOOKS, state_word
from mcpglue_cli.cli.render.cells import Line, fit, rule, window, wrap
from mcpglue_cli.cli.render.consent import consent_lines
from mcpglue_cli.cli.render.output import styled
from mcpglue_cli.cli.translation import _
from mcpglue_cli.declarations.servers import Server
from mcpglue_cli.policy.decisions import may_call
from mcpglue_cli.policy.snapshot import Snapshot
from mcpglue_cli.supervisor.supervised_server import SupervisedServer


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
        ("i", _("All about it: what it runs, its last error and its stderr")),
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
        lines += [*_declared(snapshot, server, width), ()]
    return [*lines, *wrap(_("Consent lasts for this session and this declaration."), width, "dim")]


def info_panel(snapshot: Snapshot, member: SupervisedServer, width: int) -> list[Line]:
    status, failure = member.status, member.last_failure
    title = rule(member.server.name, width, state_word(status.state))
    lines = [(), title, *_declared(snapshot, member.server, width)]
    if status.diagnostic:
        lines += [(), *diagnostic_lines(status.diagnostic, LOOKS[status.state][1], width)]
    elif failure and (error := failure.status.diagnostic):
        when = time.strftime("%H:%M:%S", time.localtime(failure.time))
        lines += [(), rule(_("Last error, at {time}").format(time=when), width, error.code)]
        lines += diagnostic_lines(error, "red", width)
    if member.stderr:
        lines += [(), rule(_("stderr of {server}").format(server=member.server.name), width)]
        lines += [line for text in member.stderr for line in wrap(text, width)]
    return lines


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
    snapshot: Snapshot, member: SupervisedServer, cursor: int, width: int, height: int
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
    shown = window(len(tools), cursor, height - 2)
    grants = [_grant(snapshot, server, tools[index]["name"]) for index in shown]
    word_width = max([7, *(cell_len(word) for _switch, word, _colour in grants)])
    for index, (switch, word, colour) in zip(shown, grants, strict=True):
        name, description = tools[index]["name"], str(tools[index].get("description") or "")
        summary = " ".join(description[: 10 * width].split())
        lines.append(
            (
                (" ❯ " if index == cursor else "   ", "bold cyan"),
                (f"{switch} ", colour),
                (fit(member.redact(name), name_width), "bold cyan" if index == cursor else ""),
                (f"  {fit(word, word_width)}  ", colour),
                (member.redact(summary), "dim"),
            )
        )
    return lines


def _declared(snapshot: Snapshot, server: Server, width: int) -> list[Line]:
    first, *rest = ("".join(styled(p)[0] for p in line) for line in consent_lines(snapshot, server))
    return [*wrap(first, width, "bold"), *(line for text in rest for line in wrap(text, width))]


def _grant(snapshot: Snapshot, server: Server, tool: str) -> tuple[str, str, str]:
    decision = may_call(snapshot, server, tool)
    if decision.reason == "excluded":
        return "   ", _("excluded by the project"), "dim"
    if decision.verdict == "allow":
        return "[x]", _("trusted") if decision.reason == "trusted" else _("allowed"), "green"
    return "[ ]", _("ask"), "yellow"
