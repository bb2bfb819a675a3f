"""What a session is for, and what its servers are offered when there is no client."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from mcpglue_cli.protocol import jsonrpc
from mcpglue_cli.protocol.jsonrpc import Json
from mcpglue_cli.supervisor.state import Launch
from mcpglue_cli.supervisor.status import SessionKind
from mcpglue_cli.supervisor.timing import Timing
from mcpglue_cli.upstream.contract import Hooks

# Offered to servers when the clients are not known, or must make no difference. What a client
# lacks is declined later.
ANY_CLIENT: Json = {
    "roots": {},
    "elicitation": {"form": {}, "url": {}},
    "sampling": {"tools": {}},
    "extensions": {jsonrpc.VIEWS_EXTENSION: {"mimeTypes": [jsonrpc.VIEW_MIME_TYPE]}},
}


class SessionOptions(NamedTuple):
    """All that differs between the commands' sessions. Servers are given by name or by id."""

    # With a kind, `status` and `control` can reach the session. A one-shot command needs none.
    kind: SessionKind | None = None
    # Start just these, and take their naming as consent. `control` can add the others.
    by_hand: tuple[str, ...] = ()
    # No other server is part of the session. This grants nothing.
    only: tuple[str, ...] = ()
    # Where the session itself serves HTTP, so that a declaration of that URL is left out.
    port: int | None = None
    # Called with the server's name for each new connection. By default, `roots_only`.
    hooks: Callable[[str], Hooks] | None = None
    timing: Timing = Timing()
    # Given a server's name and its launch, the launch to use. It cannot make a server eligible.
    relaunch: Callable[[str, Launch], Launch] | None = None
    # Start a server when it is used, and stop it when it is idle.
    lazy: bool = False
    # Whether what the servers list goes into the store.
    remembers: bool = True


def one_attempt(only: tuple[str, ...], *, consent: bool = False) -> SessionOptions:
    """The options of a one-shot command: a server that fails is not tried again."""
    return SessionOptions(by_hand=only if consent else (), only=only, timing=Timing(backoff=()))


def no_client(_server: str) -> Hooks:
    """Hooks that offer a server nothing, for `connect`, which calls no tool."""
    return Hooks()


def roots_only(root: Path) -> Hooks:
    """Hooks that give a server the workspace as its root, as the gateway does."""

    async def capabilities() -> Json:
        return {"roots": {}}

    async def answer(method: str, _: Json) -> Json:
        if method != jsonrpc.ROOTS:
            raise jsonrpc.method_not_found(method)
        return jsonrpc.roots_result(root)

    return Hooks(capabilities, answer)


def as_for_any_client(hooks: Hooks) -> Hooks:
    """The one handshake of `lock` and of every session under a lock.

    A server may list other tools for other capabilities, or in another revision.
    """

    async def capabilities() -> Json:
        return ANY_CLIENT

    async def answer(method: str, params: Json) -> Json:
        try:
            if hooks.on_request is None:
                raise jsonrpc.method_not_found(method)
            return await hooks.on_request(method, params)
        except jsonrpc.RpcError as error:
            if method != jsonrpc.ELICIT or error.code != jsonrpc.METHOD_NOT_FOUND:
                raise
            return {"action": "decline"}  # It was told that it may ask.

    return hooks._replace(capabilities=capabilities, on_request=answer, discovers_first=None)
