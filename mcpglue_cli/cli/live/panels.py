"""The screens that cover the dashboard: help, a question, and a server's tools."""

import time
from collections.abc import Iterable, Sequence

from mcpglue_cli.cli.live.dashboard import diagnostic_lines, is_changed, key_hint, server_tokens
from mcpglue_cli.cli.live.layout import paragraph, rule, window, wrapped
from mcpglue_cli.cli.live.states import LOOKS, state_word
from mcpglue_cli.cli.render.consent import consent_lines
from mcpglue_cli.cli.render.text import StyledLine, Tone, fit, width_of
from mcpglue_cli.declarations.servers import Server
from mcpglue_cli.diagnostics.masking import mask_tokens
from mcpglue_cli.diagnostics.translation import _
from mcpglue_cli.policy.decisions import may_call
from mcpglue_cli.policy.snapshot import Snapshot
from mcpglue_cli.protocol.tokens import estimated_tokens
from mcpglue_cli.supervisor.supervised_server import SupervisedServer


def key_bar(keys: Sequence[tuple[str, str]], width: int) -> StyledLine:
    """The bottom line. Where there is no room for all the keys, the last two stay."""
    shown = list(keys)
    while len(shown) > 2 and sum(width_of(key + text) + 3 for key, text in shown) > width:
        del shown[-3]
    hints: list[StyledLine] = [[(f" {k}", "strong"), (f" {text} ", "faint")] for k, text in shown]
    return [piece for hint in hints for piece in hint]


def help_lines(width: int) -> list[StyledLine]:
    """Every key of the main screen."""
    keys = (
        ("↑ ↓ j k", _("Select a server; also PgUp, PgDn, Home and End")),
        ("A", _("Allow it for good, after seeing what it runs and what changed")),
        ("c", _("Connect it; without a grant, see first what will run")),
        ("d", _("Disconnect it for the rest of this session")),
        ("r", _("Retry it now")),
        ("t Enter", _("Its tools, and which of them may be called")),
        ("i", _("All about it: what it runs, its last error and its stderr")),
        ("e", _("Edit it")),
        ("n", _("Add a server")),
        ("C", _("Connect all")),
        ("D", _("Disconnect all")),
        ("R", _("Reload the declarations, settings and grants")),
        ("a", _("Back to automatic: forget what was done by hand")),
        ("T", _("Trust this workspace, or withdraw that trust")),
        ("?", _("This help")),
        ("q", _("Quit, and stop every server")),
    )
    rows: list[StyledLine] = [((fit(key, 10), "selected"), text) for key, text in keys]
    return [(), rule(_("Keys"), width), *(line for row in rows for line in wrapped(row, width, 10))]


def consent_panel(snapshot: Snapshot, servers: Iterable[Server], width: int) -> list[StyledLine]:
    """What the servers will run. Nothing is cut short: a person must be able to read it all."""
    lines: list[StyledLine] = [(), rule(_("What will run"), width)]
    for server in servers:
        lines += [*_declared(snapshot, server, width), ()]
    return [
        *lines,
        *paragraph(_("Consent lasts for this session and this declaration."), width, "faint"),
    ]


def allow_panel(
    snapshot: Snapshot, server: Server, caveats: Iterable[str], width: int
) -> list[StyledLine]:
    """What a server will run, its sandbox, and how it differs from what was allowed before."""
    title = _("Allow {name} for good").format(name=server.shown_name)
    extent = _("The grant lasts until the declaration changes. It allows no tool.")
    return [
        *((), rule(title, width), *_declared(snapshot, server, width), ()),
        *(line for text in caveats for line in paragraph(mask_tokens(text), width, "warning")),
        *paragraph(extent, width, "faint"),
    ]


def info_panel(snapshot: Snapshot, member: SupervisedServer, width: int) -> list[StyledLine]:
    """All about one server: what it runs, its last error and its stderr."""
    status, failure = member.status, member.last_failure
    title = rule(member.server.shown_name, width, state_word(status.state))
    lines = [(), title, *_declared(snapshot, member.server, width)]
    if is_changed(member):  # The difference is shown above.
        lines += [(), *paragraph(key_hint(member), width, "faint")]
    elif status.diagnostic:
        lines += [(), *diagnostic_lines(status.diagnostic, LOOKS[status.state][1], width)]
    elif failure and (error := failure.status.diagnostic):
        when = time.strftime("%H:%M:%S", time.localtime(failure.time))
        lines += [(), rule(_("Last error, at {time}").format(time=when), width, error.code)]
        lines += diagnostic_lines(error, "error", width)
    for notice in member.offering.notices:
        lines += [(), *diagnostic_lines(notice, "warning", width)]
    if member.stderr:
        lines += [(), rule(_("stderr of {server}").format(server=member.server.shown_name), width)]
        lines += [line for text in member.stderr for line in paragraph(text, width)]
    return lines


def trust_panel(snapshot: Snapshot, width: int) -> list[StyledLine]:
    """What trusting the workspace means, and what it will start now."""
    warning = _(
        "Every server declared here will start, and every tool may be called, without a question. "
        "That includes whatever a later pull or checkout brings."
    )
    advice = _("To allow only what is declared now, run: mcpglue allow --all")
    lines = [
        (),
        rule(_("Trust this workspace"), width),
        *paragraph(str(snapshot.root), width, "strong"),
    ]
    lines += [(), *paragraph(warning, width, "warning"), *paragraph(advice, width, "faint")]
    enabled = [server for server in snapshot.workspace.servers.values() if server.entry.enabled]
    return [*lines, *consent_panel(snapshot, enabled, width)[:-2]]


def distrust_panel(snapshot: Snapshot, width: int) -> list[StyledLine]:
    """What withdrawing trust means."""
    effect = _(
        "Servers that were not allowed one by one will stop, in every session here. "
        "Allowed servers and tools stay allowed."
    )
    lines = [(), rule(_("Withdraw trust"), width), *paragraph(str(snapshot.root), width, "strong")]
    return [*lines, (), *paragraph(effect, width)]


def tools_panel(
    snapshot: Snapshot, member: SupervisedServer, cursor: int, width: int, height: int
) -> list[StyledLine]:
    """A server's tools around the cursor, each with its grant and its cost."""
    tools, server = member.tools, member.server
    cost = _("~{count} tokens").format(count=f"{server_tokens(member):,}")
    position = f"{cost}  {cursor + 1}/{len(tools)}" if tools else ""
    lines: list[StyledLine] = [
        (),
        rule(_("Tools of {server}").format(server=server.shown_name), width, position),
    ]
    if not tools:
        return [
            *lines,
            *paragraph(_("No tools are known. They are listed once it connects."), width),
        ]
    name_width = min(max(width_of(tool["name"]) for tool in tools), width // 2)
    shown = window(len(tools), cursor, height - 2)
    grants = [_grant(snapshot, member, tools[index]["name"]) for index in shown]
    word_width = max([7, *(width_of(word) for _switch, word, _colour in grants)])
    for index, (switch, word, tone) in zip(shown, grants, strict=True):
        name, description = tools[index]["name"], str(tools[index].get("description") or "")
        summary = " ".join(description[: 10 * width].split())
        lines.append(
            (
                (" ❯ " if index == cursor else "   ", "selected"),
                (f"{switch} ", tone),
                (fit(member.redact(name), name_width), "selected" if index == cursor else "plain"),
                (f"  {fit(word, word_width)}  ", tone),
                (fit(f"~{estimated_tokens([tools[index]]):,}", 7, right=True) + "  ", "plain"),
                (member.redact(summary), "faint"),
            )
        )
    return lines


def _declared(snapshot: Snapshot, server: Server, width: int) -> list[StyledLine]:
    return [each for line in consent_lines(snapshot, server) for each in wrapped(line, width, 2)]


def _grant(snapshot: Snapshot, member: SupervisedServer, tool: str) -> tuple[str, str, Tone]:
    decision = may_call(snapshot, member.server, tool)
    if decision.reason == "excluded":
        return "   ", _("excluded by the project"), "faint"
    if ("tool", tool) in member.offering.withheld:
        return "   ", _("withheld by the lock"), "error"
    if decision.verdict == "allow":
        return "[x]", _("trusted") if decision.reason == "trusted" else _("allowed"), "good"
    return "[ ]", _("ask"), "warning"
