"""Say what runs on no more than its name having been typed."""

from collections.abc import Iterable

from mcpglue_cli.cli.render.consent import consent_lines
from mcpglue_cli.cli.render.output import print_err
from mcpglue_cli.policy.snapshot import Snapshot


def report_consented(snapshot: Snapshot, names: Iterable[str]) -> None:
    for server in filter(None, map(snapshot.workspace.get, names)):
        if server.state == "ready" and snapshot.access(server) == "unauthorized":
            for line in consent_lines(snapshot, server):
                print_err(*line)
