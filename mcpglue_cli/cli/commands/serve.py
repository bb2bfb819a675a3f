"""`mcpglue serve`."""

import sys
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from mcpglue_cli.cli.options import HERE, Directory, PresetsFile, option, switch
from mcpglue_cli.cli.render.background_writer import BackgroundWriter
from mcpglue_cli.cli.render.hints import hint
from mcpglue_cli.cli.render.output import print_err
from mcpglue_cli.cli.render.state_lines import text_lines
from mcpglue_cli.declarations.gateways import FOLLOW_WORKTREE, ONLY_INSIDE, as_seen_from
from mcpglue_cli.diagnostics.masking import mask_tokens, printable
from mcpglue_cli.diagnostics.model import Diagnostic
from mcpglue_cli.policy.snapshot import load_snapshot
from mcpglue_cli.storage.fence import real_path

if TYPE_CHECKING:
    from mcpglue_cli.supervisor.driver import Supervisor


def run(
    port: int | None = typer.Option(
        None,
        "--http",
        metavar="PORT",
        min=0,
        max=65535,
        help="Serve Streamable HTTP on 127.0.0.1, with a bearer token, in place of stdio.",
    ),
    servers: list[str] | None = option(
        "--server", "NAME", "Serve only this one. It must be allowed."
    ),
    no_prefix: bool = switch("--no-prefix", "Keep the names of the one --server."),
    plugins: bool = switch("--plugins", "Let the model write tools, which run in a sandbox."),
    lazy: bool = switch("--lazy", "Start a server when it is used, and stop it when it is idle."),
    wait: float | None = typer.Option(
        None,
        "--wait",
        metavar="SECONDS",
        min=0,
        max=600,
        help="With --lazy, how long the first list waits for a server that has never run here.",
    ),
    search: bool = switch("--search", "List three tools that find and call the others."),
    follow_worktree: bool = switch(FOLLOW_WORKTREE, "In a worktree of -C, serve that one."),
    only_inside: bool = switch(ONLY_INSIDE, "The same, and outside -C serve nothing."),
    directory: Directory = HERE,
    presets: PresetsFile = None,
) -> None:
    """Serve the allowed servers to any MCP client, as one server.

    Each tool call passes the project's filters, and then needs a grant or the user's yes.
    `mcpglue setup CLIENT` has a client run it.

    Example: mcpglue serve --http 8123
    """
    if wait is not None and not lazy:
        raise typer.BadParameter("--wait needs --lazy")
    if only_inside and port is not None:
        raise typer.BadParameter(f"{ONLY_INSIDE} is for a client on stdio, so leave out --http")
    if follow_worktree or only_inside:
        seen = as_seen_from(real_path(directory), Path.cwd(), only_inside=only_inside)
        if seen is None:
            from mcpglue_cli.cli.crash import report_bug
            from mcpglue_cli.gateway.idle import serve_nothing

            print_err(f"Started outside {directory}, so nothing is served.")
            serve_nothing(report_bug)
            return
        directory = seen
    from mcpglue_cli.gateway.session import GatewaySession, Http, Options, Stdio
    from mcpglue_cli.plugins.loading import load_plugin_host
    from mcpglue_cli.processes.platforms import streams

    only = tuple(dict.fromkeys(servers or ()))
    if no_prefix and len(only) != 1:
        raise typer.BadParameter("--no-prefix needs exactly one --server")
    extension = load_plugin_host() if plugins else None
    snapshot = load_snapshot(directory, presets)
    for name in only:
        snapshot.workspace.find(name)
    if not snapshot.workspace.servers and not plugins:
        scan = hint("scan")
        print_err(f"{snapshot.root} declares no server. Name the project with -C, or see: {scan}")
    with ExitStack() as stack:
        front: Stdio | Http
        if port is None:
            if sys.stdin.isatty():
                print_err("Waiting for an MCP client on standard input. Ctrl-C ends this.")
            front = Stdio(*stack.enter_context(streams.protocol_descriptors()))
        else:
            from mcpglue_cli.gateway.frontend.http_access import listen, load_token

            listener = stack.enter_context(listen(port))
            token, kept_in = load_token()
            front = Http(listener, listener.getsockname()[1], token)
            url = f"http://127.0.0.1:{front.port}/mcp"
            print_err(f"Serving at {url} with the bearer token in {kept_in}")
        log = _StderrLog()
        stack.callback(log.writer.close, 1)
        options = Options(
            front, only, not no_prefix, extension, lazy=lazy, search=search, wait=wait
        )
        GatewaySession(snapshot, options, log).run()


class _StderrLog:
    """Some clients never read their server's stderr, and that must not stall the gateway."""

    def __init__(self) -> None:
        self.writer = BackgroundWriter(sys.stderr, "mcpglue: {} lines not shown\n".format)

    def follow(self, supervisor: "Supervisor") -> None:
        # The server's stderr was shown as it came.
        supervisor.subscribe(
            lambda change: self.writer.write(text_lines(change._replace(stderr=()).as_json()))
        )
        supervisor.subscribe_to_diagnostics(self._note)

    def server_line(self, server: str, line: str) -> None:
        self.writer.write(f"[{printable(mask_tokens(server))}] {line}\n")

    def _note(self, diagnostic: Diagnostic) -> None:
        place = f"{diagnostic.place}: " if diagnostic.place else ""
        text = f"{diagnostic.severity}: {place}{diagnostic.message} [{diagnostic.code}]"
        self.writer.write(printable(f"{text} {diagnostic.help}") + "\n")

    def bug(self, error: Exception) -> None:
        from mcpglue_cli.cli.crash import report_bug

        report_bug(error)
