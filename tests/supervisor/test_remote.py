"""A session's remote servers: busy, cut off, redeployed, rate-limited or on legacy SSE."""

import asyncio
import json
import time

import pytest

from mcpglue_cli.upstream import channel, connection
from tests.servers.launch import eventually, listening
from tests.supervisor.test_driver import NEVER_DUE, QUICK, call, reaches, session, story
from tests.upstream.http.wire import EVENTS, said, status, tool, wire

pytestmark = pytest.mark.anyio
EAGER = QUICK._replace(
    probe_every=((600, 0.02),), probe_timeout=0.05, probe_again=0.02, probe_silent_again=0.02
)
eras = pytest.mark.parametrize(
    ("modern", "stream"), [(False, "GET"), (True, "subscriptions/listen")]
)


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(autouse=True)
def hurried(project, monkeypatch):
    project.trust_all()
    monkeypatch.setattr(channel, "FIRST_PAUSE_SECONDS", 0.01)
    monkeypatch.setattr(connection, "FRESH_SECONDS", 0)


def declare(project, server, **fields):
    project.declare(web={"type": "http", "url": server.url, **fields})


async def offers(supervisor, name):
    await eventually(lambda: name in supervisor.member("web").tools_by_name)


async def test_a_tool_that_blocks_its_server_costs_neither_the_session_nor_other_calls(project):
    async def block(request):
        server.reads.clear()
        await server.reads.wait()
        request.answer(said("at last"))

    async with wire() as server:
        declare(project, server)
        server.script["tools/call"] = [block]
        async with session(project, EAGER._replace(patience=0.2)) as supervisor:
            first = asyncio.create_task(call(supervisor, "web", "echo"))
            await eventually(lambda: server.of("tools/call"))
            await reaches(supervisor, "web", "unverified")
            second = asyncio.create_task(call(supervisor, "web", "echo"))
            await asyncio.sleep(0.5)
            server.reads.set()
            assert await asyncio.gather(first, second) == ["at last", "done"]
            await reaches(supervisor, "web", "connected")
    assert len(server.of("initialize")) == 1


async def test_a_server_that_stays_silent_with_no_call_in_flight_is_given_up(project):
    async with wire() as server:
        declare(project, server)
        server.always["ping"] = lambda request: request.hold()
        async with session(project, EAGER._replace(patience=0.2, backoff=(600,))) as supervisor:
            await reaches(supervisor, "web", "reconnecting")
            assert story(supervisor, "web")[-2:] == [
                ("unverified", "PROBE_FAILED"),
                ("reconnecting", "PROBE_FAILED"),
            ]
    assert len(server.of("ping")) == 1


@eras
@pytest.mark.parametrize("code", [409, 429, 502])
async def test_a_stream_that_is_cut_says_so_reopens_and_lists_again(project, modern, stream, code):
    async with wire(modern) as server:
        declare(project, server)
        async with session(project) as supervisor:
            await reaches(supervisor, "web", "connected")
            for name in ("first", "second", "third")[: 3 if code == 409 else 1]:
                await eventually(lambda: server.open & {r.writer for r in server.of(stream)})
                server.always[stream] = status(code)
                server.of(stream)[-1].writer.close()
                deaf = await reaches(supervisor, "web", "unverified")
                assert deaf.diagnostic.code == "STREAM_INTERRUPTED"
                assert await call(supervisor, "web", "echo") == "done"
                assert supervisor.member("web").status.state == "unverified"
                server.listing["tools"].append(tool(name))
                del server.always[stream]
                await reaches(supervisor, "web", "connected")
                await offers(supervisor, name)
            server.listing["tools"].append(tool("announced"))
            server.of(stream)[-1].notify("notifications/tools/list_changed")
            await offers(supervisor, "announced")
    assert len(server.of("initialize")) <= 1


async def test_a_server_that_wants_to_be_polled_is_neither_deaf_nor_listed_again(project):
    async with wire() as server:
        declare(project, server)
        server.always["GET"] = status(200, b"id: e1\nretry: 100\ndata:\n\n", EVENTS)
        async with session(project) as supervisor:
            await eventually(lambda: len(server.of("GET")) > 3)
            assert story(supervisor, "web")[-2:] == [("connecting", None), ("connected", None)]
    assert server.of("GET")[1].headers["last-event-id"] == "e1"
    assert len(server.of("tools/list")) == 1


async def test_a_listen_that_fails_once_is_made_again(project):
    def fail(request):
        request.reply(500, request.response(error={"code": -32603, "message": "Not now"}))

    async with wire(modern=True) as server:
        declare(project, server)
        server.script["subscriptions/listen"] = [fail]
        async with session(project) as supervisor:
            await reaches(supervisor, "web", "connected")
            await eventually(lambda: len(server.of("subscriptions/listen")) == 2)
            server.listing["tools"].append(tool("new"))
            server.of("subscriptions/listen")[-1].notify("notifications/tools/list_changed")
            await offers(supervisor, "new")


@pytest.mark.parametrize(
    ("streams", "lifetime", "is_stale"),
    [
        (False, {}, True),
        (False, {"ttlMs": 600_000}, False),
        (True, {}, False),
        (True, {"ttlMs": 1}, True),
    ],
)
async def test_a_list_is_trusted_for_its_lifetime_or_while_changes_are_heard(
    project, streams, lifetime, is_stale
):
    async with wire() as server:
        declare(project, server)
        server.listing |= lifetime
        if not streams:
            server.always["GET"] = status(405)
        async with session(project) as supervisor:
            await reaches(supervisor, "web", "connected")
            await eventually(lambda: server.of("GET"))
            await call(supervisor, "web", "echo")
            server.listing["tools"].append(tool("deployed"))
            supervisor.member("web").connection.mark_tools_stale()
            await (offers(supervisor, "deployed") if is_stale else asyncio.sleep(0.2))
            assert len(server.of("tools/list")) == 1 + is_stale
            assert (supervisor.member("web").status.state, len(server.of("GET"))) == (
                "connected",
                1,
            )


async def test_a_listing_that_fails_is_made_again(project):
    async with wire() as server:
        declare(project, server)
        async with session(project) as supervisor:
            await reaches(supervisor, "web", "connected")
            await eventually(lambda: server.of("GET"))
            server.script["tools/list"] = [status(503)]
            server.listing["tools"].append(tool("new"))
            server.of("GET")[-1].notify("notifications/tools/list_changed")
            await offers(supervisor, "new")


async def test_a_retry_waits_as_long_as_the_server_asks(project):
    async with wire() as server:
        declare(project, server)
        server.always["initialize"] = status(429, headers={"Retry-After": "120"})
        async with session(project) as supervisor:
            waiting = await reaches(supervisor, "web", "reconnecting")
            assert 100 < waiting.retry_in(time.monotonic()) <= 120
    assert len(server.seen) == 1


async def test_a_401_names_the_variable_that_feeds_the_header(project, monkeypatch):
    monkeypatch.setenv("WEB_TOKEN", "canary-0f-the-test")
    async with wire() as server:
        declare(project, server, headers={"Authorization": "Bearer ${WEB_TOKEN}"})
        server.always["initialize"] = status(401, b"token expired")
        async with session(project) as supervisor:
            diagnostic = (await reaches(supervisor, "web", "failed")).diagnostic
    assert diagnostic.message.endswith("token expired")
    assert diagnostic.help.endswith("Authorization header, which comes from WEB_TOKEN.")


@pytest.mark.parametrize(
    ("file", "table", "fields", "state"),
    [
        (".cursor/mcp.json", "mcpServers", {}, "connected"),
        ("opencode.json", "mcp", {"type": "remote"}, "connected"),
        (".vscode/mcp.json", "servers", {"type": "http"}, "connected"),
        (".gemini/settings.json", "mcpServers", {}, "connected"),
        (".gemini/settings.json", "mcpServers", {"type": "http"}, "reconnecting"),
        (".mcp.json", "mcpServers", {"type": "http"}, "reconnecting"),
    ],
)
async def test_legacy_sse_is_tried_where_the_files_client_would(
    project, file, table, fields, state
):
    with listening() as server:
        project.write(file, json.dumps({table: {"web": {"url": server.url("/sse"), **fields}}}))
        async with session(project, NEVER_DUE) as supervisor:
            await supervisor.settled()
            assert supervisor.member("web").status.state == state
            if state == "connected":
                assert await call(supervisor, "web", "echo", text="hi") == "hi"
