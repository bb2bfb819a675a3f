"""`mcpglue add`."""

import re
import sys
from typing import Any, Literal

import typer

from mcpglue_cli.cli.invocation import CommandTakingServer
from mcpglue_cli.cli.options import (
    DRY_RUN,
    SCOPE,
    Common,
    ScopeChoice,
    argument,
    option,
    pairs,
    switch,
    usage_errors,
)
from mcpglue_cli.cli.render import output
from mcpglue_cli.cli.render.addition import print_addition, print_search
from mcpglue_cli.operations.add import AddRequest, add
from mcpglue_cli.policy.settings import load_settings

_SHORTEST_SEARCH = 3
_TRANSPORT = typer.Option(None, "--transport", help="The protocol of a server with a URL.")


class AddCommand(CommandTakingServer):
    """Keeps the `--` among the words: `db -- ./server` is a command, and `db ./server` a file."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Double the first `--`, since the parser takes one away."""
        if "--" in args:
            args = [*args[: args.index("--")], "--", *args[args.index("--") :]]
        try:
            return super().parse_args(ctx, args)
        except typer.TyperException as error:
            if vars(error).get("possibilities", True) in (
                None,
                [],
            ):  # An option unlike any of ours.
                error.message += ". A server's own command goes after `--`."
            raise


PARSER = AddCommand


def run(
    common: Common,
    words: list[str] | None = argument(
        "[NAME] SOURCE | [NAME] -- COMMAND [ARG]...", "What to add, and under which name."
    ),
    search: str | None = option("--search", "WORD", "Search the MCP registry, and add nothing."),
    to: list[str] | None = option("--to", "ID", "Only this client's file. Repeatable."),
    env: list[str] | None = option("--env", "K=V", "Set a variable. Repeatable."),
    headers: list[str] | None = option("--header", "K=V", "Set a header. Repeatable."),
    transport: Literal["http", "sse"] | None = _TRANSPORT,
    remote: bool = switch("--remote", "Use a registry server's URL, not its package."),
    no_pin: bool = switch("--no-pin", "Do not pin the package's version."),
    overwrite: bool = switch("--overwrite", "Replace a server of that name."),
    scope: ScopeChoice = SCOPE,
    dry_run: bool = DRY_RUN,
) -> None:
    """Add a server to every client's file.

    \b
    Give the server's command after --, or give a SOURCE, which is one of:
      a URL, or an install link
      JSON or TOML from a README: in quotes, in a file, or on stdin (-)
      a client's own command in quotes, such as 'claude mcp add ...'
      a name in the MCP registry, or a server.json file

    Packages are pinned, and secrets become variables. Nothing is allowed or started.

    Example: mcpglue add time --dry-run -- uvx mcp-server-time
    """
    if search is not None:
        if words or to or env or headers or transport or remote or overwrite:
            raise typer.BadParameter("--search only lists names, and takes nothing to add")
        _search(common, search.strip())
        return
    name, source = _name_and_source(words or [])
    if source == "-" and sys.stdin.isatty():
        output.print_err("Paste the server, then press Enter and Ctrl-D.")
    # People copy a header as HTTP spells it.
    spelt = [re.sub(r"^([\w-]+): *", r"\1=", each) for each in headers or ()]
    request = AddRequest(
        common.presets,
        name,
        source,
        to or (),
        pairs("--env", env),
        pairs("--header", spelt),
        transport,
        remote,
        not no_pin,
        overwrite,
        dry_run,
        scope,
    )
    with usage_errors():
        addition = add(common.directory, request)
    print_addition(addition, common, written=not dry_run)
    raise typer.Exit(addition.is_incomplete)


def _name_and_source(words: list[str]) -> tuple[str | None, str | list[str]]:
    if "--" in words[:2] and words[words.index("--") + 1 :]:
        at = words.index("--")
        return words[0] if at else None, words[at + 1 :]
    if "--" not in words and len(words) in (1, 2):
        return words[0] if words[1:] else None, words[-1]
    raise typer.BadParameter("give [NAME] SOURCE, with SOURCE in quotes, or NAME -- COMMAND")


def _search(common: Common, word: str) -> None:
    from mcpglue_cli.adding.registry import search

    if len(word) < _SHORTEST_SEARCH:
        raise typer.BadParameter("it takes three characters or more", param_hint="--search")
    found, has_more = search(load_settings(common.presets).registry_url, word)
    print_search([each._asdict() for each in found], common, has_more=has_more)
