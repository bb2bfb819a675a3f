"""`mcpglue call`."""

import sys
from functools import partial
from typing import Any

import typer

from mcpglue_cli.cli.options import Common, argument, switch
from mcpglue_cli.cli.render import output
from mcpglue_cli.cli.render.diagnostics import print_refusal, report_server_stderr
from mcpglue_cli.cli.render.spinner import spinner
from mcpglue_cli.operations.granted import granted_server
from mcpglue_cli.policy.snapshot import load_snapshot


def run(
    common: Common,
    name: str = argument("SERVER", "An allowed server.", default=...),
    tool: str = argument("TOOL", "As `mcpglue tools` names it.", default=...),
    words: list[str] | None = argument("[KEY=VALUE]...", "Typed by the tool's schema."),
    given: str = typer.Option(
        "{}",
        "--args",
        metavar="JSON",
        help="Arguments as an object, or - to read one from stdin.",
        show_default=False,
    ),
    unmasked: bool = switch("--unmasked", "Leave the server's own secrets in the result."),
) -> None:
    """Call one tool of an allowed server, and print its result.

    Typing the command is consent for that tool, but the project's filters still hold. Write an
    object as JSON, and an array as JSON or by repeating its key. Exits 1 on a tool error.

    Example: mcpglue call github search_issues query=crash limit=5
    """
    from mcpglue_cli.cli.render.tool_results import print_result
    from mcpglue_cli.operations.one_shot import run_once
    from mcpglue_cli.operations.tools.call import Call, make_call, refuse_if_excluded
    from mcpglue_cli.supervisor.secrets import Secrets
    from mcpglue_cli.supervisor.tool_calls import ServerDown

    pairs, base = _pairs(words or []), _object(given)
    snapshot = load_snapshot(common.directory, common.presets)
    server = granted_server(snapshot, name, output.warn)
    refuse_if_excluded(snapshot, server, tool)
    call = Call(server.name, tool, pairs, base)
    try:
        with spinner() as show:
            member, result = run_once(snapshot, (server.name,), partial(make_call, call), show)
    except ServerDown as down:
        print_refusal(down, as_json=common.as_json)
        report_server_stderr(down.stderr)
        raise typer.Exit(1) from None
    shown = result if unmasked else Secrets(member).in_data(result)
    if common.as_json:
        output.print_json({"server": server.shown_name, "tool": tool, "result": shown})
    else:
        print_result(shown)
    if shown != result:
        output.print_err("Values that this server was given are masked. --unmasked shows them.")
    if result.get("isError"):
        output.print_err(("error", "error"), f": the tool '{tool}' reported a failure")
        raise typer.Exit(1)


def _pairs(words: list[str]) -> list[tuple[str, str]]:
    split = [word.partition("=") for word in words]
    for number, (key, equals, _) in enumerate(split, 1):
        if not (key and equals):
            raise typer.BadParameter(f"argument {number} of the tool is not KEY=VALUE")
    return [(key, value) for key, _, value in split]


def _object(text: str) -> dict[str, Any]:
    from mcpglue_cli.operations.tools.arguments import strict_json

    try:
        value = strict_json(sys.stdin.buffer.read().decode("utf-8-sig") if text == "-" else text)
    except ValueError as error:
        raise typer.BadParameter(f"it is not JSON: {error}", param_hint="--args") from None
    if not isinstance(value, dict):
        raise typer.BadParameter("it must be a JSON object", param_hint="--args")
    return value
