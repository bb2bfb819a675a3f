"""Read the install links of VS Code and Cursor, and the web addresses that redirect to them."""

import base64
import re
from typing import Any
from urllib.parse import unquote

from mcpglue_cli.adding.offer import Offer, RegistryName, bad_source, registry_name
from mcpglue_cli.adding.snippets import parse_snippet, read_data

_LABEL = "the link's JSON"
_WHOLE = "Copy the whole link again, and put it in single quotes."
_WEB = r"https://(?:insiders\.)?vscode\.dev/redirect"
_APP = r"vscode(?:-insiders)?:/{0,2}mcp"
_CURSOR = (
    r"cursor://anysphere\.cursor-deeplink/mcp/install"
    r"|https://(?:www\.)?cursor\.com(?:/[\w-]{2,5})?/install-mcp"
)


def read_link(link: str) -> list[Offer] | RegistryName | None:
    """What an install link installs. None for any other text. Nothing is fetched."""
    address, _, query = link.partition("?")
    if re.fullmatch(f"{_WEB}/?", address):
        address, _, query = unquote(_parameters(query).get("url", "")).partition("?")
        if not re.match(_APP, address):
            raise bad_source("the link does not lead to an MCP server", _WHOLE)
    if named := re.fullmatch(f"{_APP}/by-name/(.*)", address):
        if found := registry_name(unquote(named[1])):
            return found
        raise bad_source("the link does not end in a name of the registry", _WHOLE)
    given = {key: unquote(value) for key, value in _parameters(query).items()}
    if re.fullmatch(f"{_APP}/install", address):
        data = _object(unquote(query))
        nested = data.pop("config") if isinstance(data.get("config"), dict) else {}
        return read_data({**data, **nested}, _LABEL)
    if re.fullmatch(f"{_WEB}/mcp/install", address):
        inputs = parse_snippet(given.get("inputs") or "[]", "jsonc", _LABEL).root.data()
        data = {"inputs": inputs, **_object(given.get("config", ""))}
    elif re.fullmatch(_CURSOR, address):
        data = _object(_from_base64(given.get("config", "")))
    elif re.match(f"{_APP}|cursor://", address):
        raise bad_source("the link does not install an MCP server", _WHOLE)
    else:
        return None
    offers = read_data(data, _LABEL)
    name = given.get("name", "").replace("+", " ")
    return [offers[0]._replace(name=name)] if name and len(offers) == 1 else offers


def _parameters(query: str) -> dict[str, str]:
    """Not `parse_qs`, which would take the `+` of base64 for a space."""
    pairs = (each.partition("=") for each in query.replace("&amp;", "&").split("&"))
    return {key: value for key, _, value in pairs}


def _from_base64(text: str) -> str:
    try:
        return base64.b64decode(text.rstrip("=") + "==", altchars=b"-_").decode()
    except ValueError:
        raise bad_source("the link's `config` is not base64 text", _WHOLE) from None


def _object(text: str) -> dict[str, Any]:
    data = parse_snippet(text, "jsonc", _LABEL).root.data() if text.strip() else None
    if not isinstance(data, dict):
        raise bad_source("the link holds no entry", _WHOLE)
    return data
