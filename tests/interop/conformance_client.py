"""Do what a client scenario of the conformance suite expects of a user, with mcpglue's client."""

import asyncio
from contextlib import suppress
from pathlib import Path

from mcpglue_cli.declarations.spec import OAuthClient, ServerSpec
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.protocol.jsonrpc import RpcError
from mcpglue_cli.upstream.contract import CallFailed, ConnectionFailed, Hooks
from mcpglue_cli.upstream.http.oauth.login import LoginOptions, log_in
from tests.upstream.connections import connected
from tests.upstream.http.oauth.browser import visit

# The suite compares this client id with its own, and nobody fetches it.
DOCUMENT = "https://conformance-test.local/client-metadata.json"
LOGINS = 3
# These allow no `initialize`, so they are played as for a client that speaks 2026-07-28.
MODERN_ONLY = ("request-metadata", "http-standard-headers")


async def play(scenario, url, context):
    """Use the server, and log in whenever mcpglue says to. Returns what went wrong last."""
    client_id = DOCUMENT if scenario == "auth/basic-cimd" else context.get("client_id")
    oauth = OAuthClient(client_id, context.get("client_secret")) if client_id else None
    spec = ServerSpec("suite", "http", Path.cwd(), url=url, oauth=oauth)
    for logins_left in reversed(range(LOGINS + 1)):
        try:
            return await _use(spec, context, scenario in MODERN_ONLY)
        except (ConnectionFailed, CallFailed) as error:
            if error.diagnostic.code != "AUTH_REQUIRED" or not logins_left:
                return str(error)
            words = error.diagnostic.help.split()
        scopes = tuple(words[i + 1] for i, word in enumerate(words) if word == "--scope")
        try:
            await _log_in(spec, scopes)
        except Refusal as refusal:
            return refusal.diagnostics[0].message
    return None


async def _log_in(spec, scopes):
    visits = []

    def browse(page):
        visits.append(asyncio.create_task(asyncio.to_thread(visit, page.local_url)))

    try:
        await log_in(spec, LoginOptions(scopes, None, 20), browse)
    finally:
        await asyncio.gather(*visits, return_exceptions=True)


async def _use(spec, context, is_modern):
    async def capabilities():
        return {"elicitation": {}, "roots": {}, "sampling": {}}

    async def accept(method, params):
        fields = params.get("requestedSchema", {}).get("properties", {})
        defaults = {name: field["default"] for name, field in fields.items() if "default" in field}
        return {"action": "accept", "content": defaults or {"confirmed": True}}

    hooks = Hooks(capabilities, accept, discovers_first=lambda: is_modern)
    async with connected(spec, hooks) as connection:
        tools = await connection.list_all("tools/list", seconds=20)
        calls = [{"name": tool["name"], "arguments": _arguments(tool, tools)} for tool in tools]
        requests = [("tools/call", params) for params in context.get("toolCalls", calls)]
        with suppress(RpcError):
            for prompt in await connection.list_all("prompts/list", seconds=20):
                requests.append(("prompts/get", {"name": prompt["name"]}))
            for resource in await connection.list_all("resources/list", seconds=20):
                requests.append(("resources/read", {"uri": resource["uri"]}))
        for method, params in requests:
            with suppress(RpcError):
                await connection.request(method, params, seconds=20)


def _arguments(tool, tools):
    """Sample values. A tool that takes a schema wants to see the first tool's, as we got it."""
    fields = tool["inputSchema"].get("properties", {})
    if "schema" in fields:
        return {"schema": tools[0]["inputSchema"]}
    samples = {"number": 2, "integer": 2, "string": "text"}
    kinds = {name: field.get("type") for name, field in fields.items()}
    return {name: samples[kind] for name, kind in kinds.items() if kind in list(samples)}
