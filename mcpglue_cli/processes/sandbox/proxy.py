"""The only way out of a sandbox: an HTTP proxy that admits the named hosts.

It listens on a socket that was opened inside, so nothing else on the machine can reach it.
"""

import asyncio
import base64
import ipaddress
import os
import re
import socket
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from typing import cast
from urllib.parse import SplitResult, unquote, urlsplit

from mcpglue_cli.processes.sandbox.confinement import Confinement
from mcpglue_cli.processes.sandbox.hosts import HostPattern, parse_host

# Beyond these, connections wait their turn: each costs the session two descriptors.
MOST_CONNECTIONS = 128
_SECONDS = 30
_REQUEST = re.compile(r"([A-Z]+) (?:http://([^/?\s]+)(\S*)|(\S+)) (HTTP/1\.[01])")
_HOP_HEADERS = re.compile(r"(?:host|connection|keep-alive|proxy-[\w-]+)\s*:", re.IGNORECASE)
_Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]


class _Blocked(Exception):
    """The sandbox may not reach this host."""


async def serve_proxy(
    listener: socket.socket, confinement: Confinement, on_blocked: Callable[[str], None]
) -> None:
    """Serve `CONNECT` and plain HTTP until cancelled."""
    loop, room = asyncio.get_running_loop(), asyncio.Semaphore(MOST_CONNECTIONS)
    listener.setblocking(False)
    async with asyncio.TaskGroup() as tasks:
        while await room.acquire():
            try:
                client, _ = await loop.sock_accept(listener)
            except OSError:  # Out of descriptors, for now.
                await asyncio.sleep(0.1)
                room.release()
            else:
                task = tasks.create_task(_serve(client, confinement, on_blocked))
                task.add_done_callback(lambda _: room.release())


async def _serve(
    client: socket.socket, confinement: Confinement, on_blocked: Callable[[str], None]
) -> None:
    faults = (OSError, EOFError, ValueError, asyncio.LimitOverrunError)
    with ExitStack() as opened, suppress(*faults):
        reader, writer = await asyncio.open_connection(sock=client)
        opened.enter_context(closing(writer))
        head = await asyncio.wait_for(reader.readuntil(b"\r\n\r\n"), _SECONDS)
        line, *headers = head.decode("latin-1").split("\r\n")[:-2]
        if not (request := _REQUEST.fullmatch(line)) or not (target := _target(request)):
            return _answer(writer, "400 Bad Request", "This proxy takes CONNECT and http:// URLs.")
        try:
            async with asyncio.timeout(_SECONDS):
                far, via = await _open(target, not request[2], confinement, opened)
        except _Blocked:
            on_blocked(str(target))
            return _answer(writer, "403 Forbidden", f"mcpglue's sandbox blocks {target}.")
        except faults:
            return _answer(writer, "502 Bad Gateway", f"{target} cannot be reached.")
        if request[2]:
            path = f"http://{request[2]}" * bool(via) + "/" + request[3].removeprefix("/")
            kept = [each for each in headers if not _HOP_HEADERS.match(each)]
            # One request a connection, since the next may be meant for another host.
            kept += [f"Host: {request[2]}", "Connection: close", *_login(via)]
            far[1].write(_head(f"{request[1]} {path} {request[5]}", kept))
        else:
            writer.write(_head("HTTP/1.1 200 Connection established", []))
        sending = asyncio.create_task(_copy(reader, far[1]))
        opened.callback(sending.cancel)
        await _copy(far[0], writer)
    return None


def _target(request: re.Match[str]) -> HostPattern | None:
    target = parse_host(request[2] or request[4])
    if not target or target.is_wildcard or (request[1] == "CONNECT") == bool(request[2]):
        return None
    return target._replace(port=target.port or (80 if request[2] else 443))


async def _open(
    target: HostPattern, tunnel: bool, confinement: Confinement, opened: ExitStack
) -> tuple[_Streams, SplitResult | None]:
    """Connect to the host, or to the user's own proxy, which is then returned too."""
    named = [each for each in confinement.hosts if each.covers(*target)]
    if not named or any(each.covers(*target) for each in confinement.denied_hosts):
        raise _Blocked
    if proxy := _users_proxy(target, tunnel):
        streams = await asyncio.open_connection(proxy.hostname, proxy.port or 80)
        opened.enter_context(closing(streams[1]))
        if tunnel:
            headers = [f"Host: {target}", *_login(proxy)]
            streams[1].write(_head(f"CONNECT {target} HTTP/1.1", headers))
            if not re.match(rb"HTTP/1\.. 2", await streams[0].readuntil(b"\r\n\r\n")):
                raise ConnectionRefusedError
        return streams, proxy
    # The name is resolved once, so the address that is judged is the one that is used.
    found = await asyncio.get_running_loop().getaddrinfo(*target, type=socket.SOCK_STREAM)
    addresses = [cast(str, each[4][0]) for each in found]
    if not (admitted := [each for each in addresses if admits(confinement, target, each)]):
        raise _Blocked
    streams = await _first_to_answer(admitted, target.port)
    opened.enter_context(closing(streams[1]))
    return streams, None


def admits(confinement: Confinement, target: HostPattern, address: str) -> bool:
    """Whether an allowed name may lead to this address. Whoever owns a name chooses that.

    This machine and its link must be named as such, and a wildcard reaches only the internet.
    """
    number = ipaddress.ip_address(address)
    number = getattr(number, "ipv4_mapped", None) or number
    if any(each.covers(str(number), target.port) for each in confinement.denied_hosts):
        return False
    exact = [each for each in confinement.hosts if not each.is_wildcard]
    if any(each.covers(str(number), target.port) for each in exact):
        return True
    is_named = any(each.covers(*target) for each in exact)
    if number.is_loopback or number.is_link_local or number.is_unspecified:
        return is_named and target.name == "localhost" and number.is_loopback
    return is_named or number.is_global


async def _first_to_answer(addresses: list[str], port: int | None) -> _Streams:
    for address in addresses[:-1]:
        with suppress(OSError):
            return await asyncio.wait_for(asyncio.open_connection(address, port), 3)
    return await asyncio.open_connection(addresses[-1], port)


def _users_proxy(target: HostPattern, tunnel: bool) -> SplitResult | None:
    """The proxy that mcpglue's own environment names for a host. It gets only names with a dot."""
    variable = "https_proxy" if tunnel else "http_proxy"
    text = os.environ.get(variable) or os.environ.get(variable.upper())
    if not text or not re.search(r"\.[a-z][\w-]*$", target.name):
        return None
    from mcpglue_cli.processes.no_proxy import is_exempt  # urllib would delay each start.

    proxy = urlsplit(text if "://" in text else f"http://{text}")
    if is_exempt(target.name, str(target)) or target.name.endswith(".localhost"):
        return None
    if proxy.scheme != "http":
        raise ValueError("not a plain HTTP proxy")
    return proxy


def _login(proxy: SplitResult | None) -> list[str]:
    if not (proxy and proxy.username):
        return []
    pair = unquote(f"{proxy.username}:{proxy.password or ''}").encode()
    return [f"Proxy-Authorization: Basic {base64.b64encode(pair).decode()}"]


def _head(line: str, headers: list[str]) -> bytes:
    return "\r\n".join([line, *headers, "", ""]).encode("latin-1")


def _answer(writer: asyncio.StreamWriter, status: str, text: str) -> None:
    headers = ["Content-Type: text/plain", f"Content-Length: {len(text)}", "Connection: close"]
    writer.write(_head(f"HTTP/1.1 {status}", headers) + text.encode())


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    try:
        while data := await reader.read(65536):
            writer.write(data)
            await writer.drain()
        writer.write_eof()
    except OSError:
        writer.close()
