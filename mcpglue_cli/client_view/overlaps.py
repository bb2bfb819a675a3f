"""Entries that get in each other's way: one that hides the project's, and one server twice."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from mcpglue_cli.client_view.view import ClientView, ViewedServer
from mcpglue_cli.declarations import meaning
from mcpglue_cli.declarations.gateways import directory_served
from mcpglue_cli.declarations.hints import edit_command
from mcpglue_cli.declarations.launches import line_of
from mcpglue_cli.diagnostics.codes import loading as codes
from mcpglue_cli.diagnostics.model import Diagnostic


def shadowing(view: ClientView, server: ViewedServer) -> Iterator[Diagnostic]:
    """Say why a project's entry is not the one in force, when a different one is."""
    winner, client = server.winner.written, view.stack.client_name
    here = winner.origin._replace(column=None)
    for other in server.others:
        entry = other.entry.written
        is_stronger = view.stack.layers.index(other.entry.layer) < view.stack.layers.index(
            server.winner.layer
        )
        if other.effect == "merged" or not (other.entry.layer.folder or is_stronger):
            continue
        first, second = meaning.connections_of(server.effective, entry)
        if first == second:
            continue
        if other.reason and (is_stronger or not server.winner.layer.folder):
            message = f"{other.reason.message}; it uses the entry at {here}"
            reason = other.reason.reworded(message=message)
            yield reason._replace(place=reason.place or entry.origin)
        elif not other.reason and not server.winner.layer.folder:
            scope = winner.file.source.scope
            remove = edit_command(winner, "--remove")
            yield codes.SHADOWED_SERVER(
                f"{client} uses this {scope} entry, and not the project's at "
                f"{entry.origin._replace(column=None)}",
                "Ask the administrator, or give the project's another name."
                if scope == "system"
                else f"If it is out of date, remove it: {remove}",
                winner.origin,
                related=(entry.origin,),
            )


def loaded_twice(view: ClientView, gateways: Mapping[str, ViewedServer]) -> Iterator[Diagnostic]:
    """Find the servers that the client reaches under two names, or also through a gateway.

    `gateways` has, under each server's name, the gateway that the client has for it.
    """
    client = view.stack.client_name
    loading = [each for each in view.servers.values() if each.loads != "no"]
    seen: dict[str, ViewedServer] = {}
    for server in loading:
        entry = server.effective
        first = seen.setdefault(
            meaning.fingerprint(meaning.connection(entry.entry, entry.file.source)), server
        )
        gateway = gateways.get(server.name)
        if first is not server:
            message = f"{client} also loads the same server as '{first.name}'"
            remedy = "Remove one of the two entries, or give them one name."
            other = first
        elif gateway and gateway is not server:
            message = f"{client} loads it directly, and again through the gateway '{gateway.name}'"
            setup = view.stack.preset.shown_id
            remedy = f"Switch the direct entry off in that client: see `mcpglue setup {setup}`."
            other = gateway
        else:
            continue
        related = (other.effective.origin,)
        yield codes.LOADED_TWICE(message, remedy, entry.origin, server=server.name, related=related)


def gateway_directory(server: ViewedServer) -> Path | None:
    """The workspace that an entry serves when its client starts it, if it is a gateway."""
    return directory_served(line_of(server.effective.entry), server.effective.file.source.base)
