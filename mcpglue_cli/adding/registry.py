"""Ask an MCP registry for a server, or search its names. Whatever it answers is untrusted."""

import json
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

import anyio
import httpx2

from mcpglue_cli.adding.offer import Offer, RegistryName, excerpt, registry_name
from mcpglue_cli.adding.server_inputs import Fields, fields
from mcpglue_cli.adding.server_json import read_server_json
from mcpglue_cli.diagnostics.codes.adding import REGISTRY_FAILED
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.upstream.http.network import Routes

# For one whole answer, so that a trickle ends too.
_SECONDS = 20.0
_LARGEST_ANSWER = 8 * 1024 * 1024
_PAGE_SIZE, _MOST_PAGES = 100, 5
_OFFICIAL = "io.modelcontextprotocol.registry/official"
_CHECK = "Check your network, and the address: mcpglue config get registry_url"


class RegistryServer(NamedTuple):
    """One server that a search found. Its texts are short and printable."""

    name: str
    version: str
    description: str
    status: str


def fetch(address: str, wanted: RegistryName, *, remote: bool) -> Offer:
    """The entry for one version of a server. Refuses one that has been deleted."""
    path = f"/{quote(wanted.name, safe='')}/versions/{quote(wanted.version, safe='')}"
    row = _get(address, path, "Find its name with: mcpglue add --search WORD")
    listed = _listed(row)
    if not listed or listed.name.lower() != wanted.name.lower():
        raise _failed("answered with something else than that server")
    if listed.status == "deleted":
        raise _failed("has deleted that server", "It may have been harmful. Choose another.")
    offer = read_server_json(row, remote=remote)
    is_deprecated = listed.status == "deprecated"
    return offer.noting("the registry marks it as deprecated") if is_deprecated else offer


def search(address: str, word: str) -> tuple[list[RegistryServer], bool]:
    """The latest version of each server whose name holds `word`, and whether there are more."""
    found: dict[str, RegistryServer] = {}
    query: dict[str, Any] = {"search": word, "version": "latest", "limit": _PAGE_SIZE}
    for _ in range(_MOST_PAGES):
        page = _get(address, f"?{urlencode(query, errors='replace')}", _CHECK)
        if "servers" not in page or not isinstance(rows := page["servers"] or [], list):
            raise _failed("answered with no list of servers")
        listed = filter(None, map(_listed, rows[:_PAGE_SIZE]))
        found |= {each.name: each for each in listed if each.status != "deleted"}
        cursor = fields(page.get("metadata")).get("nextCursor")
        if not cursor or not isinstance(cursor, str):
            return list(found.values()), len(rows) > _PAGE_SIZE
        query["cursor"] = cursor
    return list(found.values()), True


def _listed(row: object) -> RegistryServer | None:
    """Older registries give the server bare, with its status inside."""
    if not isinstance(row, dict):
        return None
    server = fields(row.get("server", row))
    name, meta = server.get("name"), row.get("_meta")
    if not isinstance(name, str) or not registry_name(name):
        return None
    official = fields(meta.get(_OFFICIAL) if isinstance(meta, dict) else None)
    version = server.get("version") or fields(server.get("versionDetail")).get("version")
    status = excerpt(official.get("status") or server.get("status"), 20) or "active"
    return RegistryServer(name, excerpt(version, 40), excerpt(server.get("description")), status)


def _get(address: str, rest: str, if_absent: str) -> Fields:
    try:
        status, body = anyio.run(_request, f"{address.rstrip('/')}/v0.1/servers{rest}")
    except TimeoutError:
        raise _failed(f"gave no answer in {_SECONDS:g} seconds") from None
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise _failed(f"cannot be reached: {excerpt(str(error)) or type(error).__name__}") from None
    if len(body) > _LARGEST_ANSWER:
        raise _failed(f"answered with more than {_LARGEST_ANSWER // 1024**2} MiB")
    try:
        answer = json.loads(body)
    except (ValueError, RecursionError):
        answer = None
    if status != 200:
        problem = fields(answer)
        said = excerpt(problem.get("detail") or problem.get("error") or problem.get("title"))
        remedy = if_absent if status == 404 else _CHECK
        raise _failed(f"answered {status}{': ' if said else ''}{said}", remedy)
    if not isinstance(answer, dict):
        raise _failed("did not answer with a JSON object")
    return answer


async def _request(url: str) -> tuple[int, bytes]:
    """No redirect is followed, and nothing is unpacked: a small archive may hold a huge answer."""
    body = bytearray()
    headers = {"Accept": "application/json", "Accept-Encoding": "identity"}
    with anyio.fail_after(_SECONDS):
        async with (
            httpx2.AsyncClient(transport=Routes(), timeout=None) as client,
            client.stream("GET", url, headers=headers) as response,
        ):
            async for chunk in response.aiter_raw():
                body += chunk
                if len(body) > _LARGEST_ANSWER:
                    break
    return response.status_code, bytes(body)


def _failed(what: str, remedy: str = _CHECK) -> Refusal:
    return Refusal(REGISTRY_FAILED(f"the registry {what}", remedy))
