"""On POSIX: a socket that only this user can open."""

import socket
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from anyio.abc import ByteStream, SocketListener

from mcpglue_cli.processes.posix.control import address_of

_Handler = Callable[[ByteStream], Awaitable[None]]


@contextmanager
def listen(path: Path) -> Iterator[Callable[[_Handler], Coroutine[Any, Any, None]]]:
    """Give a function that hands each connection to a handler, until it is cancelled."""
    with socket.socket(socket.AF_UNIX) as listener:
        with address_of(path) as address:
            listener.bind(address)
        path.chmod(0o600)
        listener.listen()
        yield partial(_serve, listener)


async def _serve(listener: socket.socket, handle: _Handler) -> None:
    await (await SocketListener.from_socket(listener)).serve(handle)
