"""What befalls one request costs only that request, and none is sent twice."""

import asyncio
import json
import time
from email.utils import formatdate

import pytest

from mcpglue_cli.protocol import jsonrpc
from mcpglue_cli.protocol.framing import parse
from mcpglue_cli.upstream.contract import CallFailed, ConnectionFailed, Hooks
from tests.servers.launch import eventually
from tests.upstream.connections import call, connected, fault_of, url_spec
from tests.upstream.http.wire import EVENTS, said, status, wire

pytestmark = pytest.mark.anyio
SECRET = "canary-0f-the-test"
SCOPE = {"WWW-Authenticate": 'Bearer error="insufficient_scope", scope="admin"'}


def streaming(template, text="hi"):
    def handle(request):
        answer = request.response(result=said(text))
        request.reply(200, template.replace(b"ANSWER", answer), EVENTS)
        return request.hold()

    return handle


@pytest.mark.parametrize(
    "template",
    [
        b"data: ANSWER\n\n",
        b"\xef\xbb\xbfdata: ANSWER\n\n",
        b"data:ANSWER\r\n\r\n",
        b"data: [\ndata: ANSWER]\n\n",
        b": hello\n\nid: 1\ndata:\n\nevent: ping\ndata: {}\n\ndata: junk\n\ndata: ANSWER\n\n",
    ],
)
async def test_every_legal_event_stream_is_read_even_with_half_a_character(template):
    async with wire() as server, connected(url_spec(server.url)) as connection:
        server.script["tools/call"] = [streaming(template, "cut \ud83d")]
        assert await call(connection, "echo", seconds=5) == "cut \ud83d"


async def test_a_body_may_start_with_a_bom():
    def handle(request):
        request.reply(200, b"\xef\xbb\xbf" + request.response(result=said("hi")))

    async with wire() as server, connected(url_spec(server.url)) as connection:
        server.script["tools/call"] = [handle]
        assert await call(connection, "echo") == "hi"


@pytest.mark.parametrize("method", ["tools/call", "prompts/list", "resources/subscribe"])
@pytest.mark.parametrize(("headers", "words"), [(SCOPE, "lacks: admin"), ({}, "403")])
async def test_a_forbidden_request_fails_alone(method, headers, words):
    async with wire() as server:
        spec = url_spec(server.url, headers={"Authorization": f"Bearer {SECRET}"})
        async with connected(spec) as connection:
            server.script[method] = [status(403, headers=headers)]
            with pytest.raises(CallFailed, match=words) as caught:
                await connection.request(method, {"uri": "note://a"})
            assert caught.value.diagnostic.code == "AUTH_REQUIRED"
            assert len(server.of(method)) == 1
            assert await call(connection, "echo") == "done"


async def test_a_list_that_lacks_a_scope_is_noted():
    async with wire() as server, connected(url_spec(server.url)) as connection:
        server.script["prompts/list"] = [status(403, headers=SCOPE)]
        with pytest.raises(CallFailed):
            await connection.list_all("prompts/list")
        assert "--scope admin" in connection.stderr_tail()[-1]


@pytest.mark.parametrize(
    ("body", "headers"),
    [
        (f"token expired: {SECRET}", {}),
        (
            json.dumps({"error": "invalid_token", "error_description": f"token expired: {SECRET}"}),
            {},
        ),
        (json.dumps({"error": {"message": f"token\nexpired: {SECRET}"}}), {}),
        ("<html>", {"WWW-Authenticate": f'Bearer error_description="token expired: {SECRET}"'}),
    ],
)
async def test_a_401_gives_the_servers_words_masked(body, headers):
    async with wire() as server:
        server.always["initialize"] = status(401, body.encode(), headers)
        failure = await fault_of(url_spec(server.url, headers={"X-Team": SECRET}))
    assert failure.diagnostic.message.endswith("HTTP 401 Unauthorized: token expired: ****")


async def test_a_redirect_to_itself_ends_at_once_and_shows_no_url():
    async with wire() as server, connected(url_spec(f"{server.url}?k={SECRET}")) as connection:
        server.always["tools/call"] = status(307, headers={"Location": f"/mcp?k={SECRET}"})
        with pytest.raises(CallFailed, match="too many times") as caught:
            await call(connection, "echo")
        assert len(server.of("tools/call")) == 1
        assert SECRET not in str(caught.value.diagnostic)


async def test_endless_redirects_end():
    async with wire() as server, connected(url_spec(server.url)) as connection:
        server.always["tools/call"] = lambda r: r.reply(307, headers={"Location": r.path + "x"})
        with pytest.raises(CallFailed, match="too many times"):
            await call(connection, "echo")
        assert len(server.of("tools/call")) == 6


@pytest.mark.parametrize("code", [429, 503])
@pytest.mark.parametrize("as_date", [False, True])
async def test_nothing_is_sent_until_retry_after_has_passed(code, as_date):
    wait = formatdate(time.time() + 120, usegmt=True) if as_date else "120"
    async with wire() as server, connected(url_spec(server.url)) as connection:
        server.script["tools/call"] = [status(code, headers={"Retry-After": wait})]
        with pytest.raises(CallFailed, match=str(code)):
            await call(connection, "echo")
        with pytest.raises(CallFailed, match=r"pause, which lasts 1\d\d s more"):
            await call(connection, "echo")
        assert await connection.probe(1)
        assert (len(server.of("tools/call")), server.of("ping")) == (1, [])


@pytest.mark.parametrize("wait", ["0.05", "-1", "nan", "soon"])
async def test_calls_go_on_after_a_short_or_senseless_retry_after(wait):
    async with wire() as server, connected(url_spec(server.url)) as connection:
        server.script["tools/call"] = [status(429, headers={"Retry-After": wait})]
        with pytest.raises(CallFailed):
            await call(connection, "echo")
        await asyncio.sleep(0.06)
        assert await call(connection, "echo") == "done"


@pytest.mark.parametrize("modern", [False, True])
@pytest.mark.parametrize("has_begun", [False, True])
async def test_a_call_that_times_out_closes_its_socket(modern, has_begun):
    def hang(request):
        if has_begun:
            request.reply(200, b"id: 1\ndata:\n\n", EVENTS)
        return request.hold()

    async with wire(modern) as server, connected(url_spec(server.url)) as connection:
        server.always["tools/call"] = hang
        calls = [asyncio.create_task(call(connection, "echo")) for _ in range(10)]
        await eventually(lambda: len(server.of("tools/call")) == 10)
        for each in calls:
            each.cancel()
        with pytest.raises(CallFailed, match="timed out"):
            await call(connection, "echo", seconds=0.2)
        await eventually(lambda: not server.open & {r.writer for r in server.of("tools/call")})
        await eventually(lambda: len(server.of("notifications/cancelled")) == (0 if modern else 11))
        assert not any("last-event-id" in request.headers for request in server.seen)


async def test_a_cut_stream_is_resumed_and_the_call_is_not_sent_again():
    def resume(request):
        answer = server.of("tools/call")[0].response(result=said("resumed"))
        request.reply(200, b"data: " + answer + b"\n\n", EVENTS)

    async with wire() as server, connected(url_spec(server.url)) as connection:
        await eventually(lambda: server.of("GET"))
        server.script["tools/call"] = [status(200, b"id: e7\nretry: 10\ndata:\n\n", EVENTS)]
        server.script["GET"] = [status(502), resume]
        assert await call(connection, "echo") == "resumed"
        assert server.of("GET")[-1].headers["last-event-id"] == "e7"
        assert len(server.of("tools/call")) == 1


async def test_a_resumed_stream_that_stays_silent_is_resumed_again_and_repeats_nothing():
    log = b'id: e8\ndata: {"jsonrpc":"2.0","method":"notifications/message","params":{}}\n\n'
    heard = []

    def stored(request):
        answer = server.of("tools/call")[-1].response(result=said("stored"))
        request.reply(200, log + b"id: e9\ndata: " + answer + b"\n\n", EVENTS)

    hooks = Hooks(on_notification=lambda method, params: heard.append(method))
    async with wire() as server, connected(url_spec(server.url), hooks) as connection:
        await eventually(lambda: server.of("GET"))
        cut = status(200, b"id: e7\nretry: 10\ndata:\n\n", EVENTS)
        server.script["tools/call"] = [streaming(log + b"data: ANSWER\n\n"), cut]
        server.script["GET"] = [server.behave, *[status(409)] * 4, stored]
        assert await call(connection, "echo") == "hi"
        assert await call(connection, "echo", seconds=20) == "stored"
        assert (len(server.of("tools/call")), heard.count("notifications/message")) == (2, 1)


@pytest.mark.parametrize("modern", [False, True])
@pytest.mark.parametrize("streamed", [False, True])
async def test_numbers_that_a_float_would_change_pass_both_ways(modern, streamed):
    numbers = b"[1e400,1e-400,12345678901234567.89,9007199254740993]"

    def handle(request):
        answer = request.response(result={"n": "N"}).replace(b'"N"', numbers)
        request.reply(200, *((b"data: " + answer + b"\n\n", EVENTS) if streamed else (answer,)))

    sent = parse(f'{{"jsonrpc":"2.0","id":1,"method":"m","params":{{"n":{numbers.decode()}}}}}')
    async with wire(modern) as server, connected(url_spec(server.url)) as connection:
        server.script["tools/call"] = [handle]
        params = {"name": "echo", "arguments": sent["params"]}
        assert numbers in jsonrpc.encode(await connection.request("tools/call", params))
        assert numbers in server.of("tools/call")[0].body


@pytest.mark.parametrize("cut", [lambda request: None, status(200, b"data: {", EVENTS)])
async def test_a_cut_that_cannot_be_resumed_fails_one_call(cut):
    async with wire() as server, connected(url_spec(server.url)) as connection:
        server.script["tools/call"] = [cut]
        with pytest.raises(CallFailed, match="broke off"):
            await call(connection, "echo")
        assert len(server.of("tools/call")) == 1
        assert await call(connection, "echo") == "done"


async def test_what_waits_for_a_server_that_has_stopped_reading_is_bounded():
    text = "x" * (1 << 20)
    async with wire() as server, connected(url_spec(server.url)) as connection:
        await connection.request("ping")
        server.reads.clear()
        calls = [asyncio.create_task(call(connection, "echo", {"text": text})) for _ in range(40)]
        await eventually(lambda: sum(each.done() for each in calls) >= 8)
        server.reads.set()
        outcomes = await asyncio.gather(*calls, return_exceptions=True)
        assert outcomes[:32] == ["done"] * 32
        assert all("32 MiB" in str(outcome) for outcome in outcomes[32:])
        assert len(server.of("tools/call")) == 32
        assert await call(connection, "echo", {"text": text}) == "done"


async def test_a_legacy_endpoint_on_another_origin_gets_nothing():
    async with wire() as server, wire() as other:
        event = f"event: endpoint\ndata: {other.url}\n\n".encode()
        server.script["GET"] = [status(200, event, EVENTS)]
        failure = await fault_of(url_spec(server.url, "sse"))
    assert "another origin" in failure.diagnostic.message
    assert not other.seen


async def test_a_ping_finds_a_forgotten_session_before_a_call_does():
    async with wire() as server, connected(url_spec(server.url)) as connection:
        server.script["ping"] = [status(404)]
        assert await connection.probe(5) is False
        with pytest.raises(ConnectionFailed, match="forgotten"):
            await call(connection, "echo")
        assert not server.of("tools/call")
