"""What holds over every transport and in both eras."""

import asyncio
import json

import pytest

from mcpglue_cli.protocol.jsonrpc import RpcError
from mcpglue_cli.upstream.contract import Caller, CallFailed, ConnectionFailed, Hooks
from tests.servers.launch import eventually, recorded
from tests.upstream.connections import call, connected_by, fault_of, stdio_spec

pytestmark = pytest.mark.anyio
WAYS = ["stdio-legacy", "stdio-modern", "http-legacy", "http-modern", "sse-legacy"]
every_way = pytest.mark.parametrize("way", WAYS)
QUESTION = {"method": "elicitation/create", "params": {"message": "Name?"}}


@every_way
async def test_results_and_errors_pass_unchanged(way):
    result = {"content": [{"type": "hologram", "x": None}], "future": 1.5, "_meta": {"a": "数"}}
    error = {"code": -1, "message": "no", "data": [1]}
    async with connected_by(way, "--instructions", "Be brief.") as connection:
        assert connection.handshake.revision == ("2026-07-28" if "modern" in way else "2025-11-25")
        assert connection.handshake.instructions == "Be brief."
        assert await connection.request("ping") == {}
        params = {"name": "reply", "arguments": {"result": result}}
        assert await connection.request("tools/call", params) == result
        with pytest.raises(RpcError) as caught:
            await call(connection, "error", {"error": error})
        assert vars(caught.value) == error


@pytest.mark.sweep(0.4)
@every_way
async def test_a_20_mb_reply_and_the_small_one_after_it_arrive(way):
    async with connected_by(way) as connection:
        assert len(await call(connection, "big", {"size": 20_000_000})) == 20_000_000
        assert await call(connection, "echo", {"text": "small"}) == "small"


@every_way
async def test_progress_arrives_in_order_under_the_callers_token(way):
    heard = []
    caller = Caller(on_notification=lambda _, params: heard.append(params))
    params = {"name": "progress", "arguments": {"steps": 20}, "_meta": {"progressToken": "mine"}}
    async with connected_by(way) as connection:
        await connection.request("tools/call", params, caller=caller)
    assert heard == [{"progressToken": "mine", "progress": step, "x": 1} for step in range(20)]


@every_way
async def test_a_timeout_fails_one_call_and_the_connection_holds(way, record):
    async with connected_by(way, "--record", record) as connection:
        with pytest.raises(CallFailed) as caught:
            await call(connection, "sleep", {"seconds": 600}, seconds=0.2)
        assert caught.value.diagnostic.code == "CALL_TIMEOUT"
        assert await call(connection, "echo", {"text": "still here"}) == "still here"
        if way != "http-modern":  # There, closing the response is the cancellation.
            await eventually(lambda: recorded(record, method="notifications/cancelled"))


@every_way
async def test_waiting_for_a_person_does_not_count(way):
    async def slow_person(method, params):
        await asyncio.sleep(1.3)
        return {"action": "accept", "asked": [method, params]}

    async with connected_by(way) as connection:
        answer = await call(connection, "ask", QUESTION, seconds=1, caller=Caller(1, slow_person))
    assert json.loads(answer) == {"action": "accept", "asked": list(QUESTION.values())}


@every_way
async def test_changes_are_heard(way, record):
    heard = []
    hooks = Hooks(on_notification=lambda *message: heard.append(message))
    update = {"method": "notifications/resources/updated", "params": {"uri": "note://shared"}}
    async with connected_by(way, "--record", record, hooks=hooks) as connection:
        if way == "http-legacy":
            await eventually(lambda: recorded(record, event="stream"))
        await connection.request("resources/subscribe", update["params"])
        await call(connection, "add_tool", {"name": "new"})
        await call(connection, "announce", update)
        await eventually(lambda: len(heard) == 2)
    assert sorted(heard) == [tuple(update.values()), ("notifications/tools/list_changed", {})]


@every_way
async def test_a_death_mid_call_fails_the_call_which_is_not_sent_again(way, record):
    async with connected_by(way, "--record", record) as connection:
        with pytest.raises(ConnectionFailed) as caught:
            await call(connection, "crash")
        assert not caught.value.permanent
        assert (await connection.lost()).diagnostic == caught.value.diagnostic
        with pytest.raises(ConnectionFailed):
            await call(connection, "echo")
    assert len(recorded(record, method="tools/call")) == 1


@pytest.mark.parametrize(("way", "asked"), [("stdio-legacy", False), ("http-legacy", True)])
async def test_a_question_never_goes_to_a_client_that_may_not_have_caused_it(way, asked, record):
    def client(name):
        async def answer(method, params):
            return {"from": name}

        return Caller(name, answer)

    async with connected_by(way, "--record", record) as connection:
        other = asyncio.create_task(call(connection, "sleep", {"seconds": 600}, caller=client("b")))
        await eventually(lambda: recorded(record, method="tools/call"))
        answer = json.loads(await call(connection, "ask", QUESTION, caller=client("a")))
        other.cancel()
    assert answer == {"from": "a"} if asked else answer["error"]["code"] == -32601


@pytest.mark.parametrize("paging", [("--page-size", 1), ("--page-size", 2, "--loop-cursor")])
async def test_every_page_is_read_once(paging):
    async with connected_by("stdio-legacy", "--tools", "echo,big,fail", *paging) as connection:
        tools = await connection.list_all("tools/list")
    assert [tool["name"] for tool in tools] == ["echo", "big", "fail"]


async def test_a_malformed_tool_hides_no_other():
    odd = [
        7,
        {},
        {"name": "a", "inputSchema": "x"},
        {"name": "b", "inputSchema": {"type": "array"}},
    ]
    odd += [{"name": "bare", "inputSchema": {}, "description": None, "future": None}]
    options = ("--tools", "echo", "--extra-tools", json.dumps(odd))
    async with connected_by("stdio-legacy", *options) as connection:
        tools = await connection.list_all("tools/list")
        assert len(connection.stderr_tail()) == 4
    assert tools[1:] == [{"name": "bare", "inputSchema": {"type": "object"}, "future": None}]


async def test_a_malformed_field_costs_only_itself():
    schema = {"type": "object", "properties": {"any": True, "none": False}, "required": None}
    odd = [
        {"name": "a", "annotations": {"readOnlyHint": "yes"}, "icons": [{}], "size": "large"},
        {"name": "b", "annotations": {"title": None, "x": None}, "inputSchema": schema},
        {"name": "c", "inputSchema": {"required": [1]}},
    ]
    async with connected_by(
        "stdio-legacy", "--tools", "echo", "--extra-tools", json.dumps(odd)
    ) as connection:
        _, a, b = await connection.list_all("tools/list")
        assert len(connection.stderr_tail()) == 3
    assert a == {"name": "a", "size": "large", "inputSchema": {"type": "object"}}
    assert b["annotations"] == {"x": None}
    assert b["inputSchema"] == {"type": "object", "properties": {"any": {}, "none": {"not": {}}}}


@pytest.mark.parametrize(("way", "count"), [("http-modern", 1), ("stdio-modern", 2)])
async def test_a_tool_with_an_invalid_header_is_left_out_where_headers_are_sent(way, count):
    schema = {"properties": {"a": {"type": "string", "x-mcp-header": "no spaces"}}}
    extra = json.dumps([{"name": "odd", "inputSchema": schema}])
    async with connected_by(way, "--tools", "echo", "--extra-tools", extra) as connection:
        assert len(await connection.list_all("tools/list")) == count


@pytest.mark.parametrize(
    "text",
    [
        '{"jsonrpc": "2.0", "id": "ID", "result": {"content": [{"text": "hi"}]}}',
        '[{"jsonrpc": "2.0", "id": ID, "result": {"content": [{"text": "hi"}]}}]',
    ],
)
async def test_an_answer_in_a_batch_or_with_its_id_as_a_string_arrives(text):
    async with connected_by("stdio-legacy") as connection:
        assert await call(connection, "send_raw", {"text": text}) == "hi"


@pytest.mark.parametrize(
    "rest",
    ["", ', "result": {"resultType": "task"}', ', "result": {"resultType": "input_required"}'],
)
async def test_an_unusable_answer_fails_the_call_which_is_not_sent_again(rest, record):
    async with connected_by("stdio-modern", "--record", record) as connection:
        with pytest.raises(CallFailed) as caught:
            await call(connection, "send_raw", {"text": f'{{"jsonrpc": "2.0", "id": ID{rest}}}'})
    assert caught.value.diagnostic.code == "INVALID_REPLY"
    assert len(recorded(record, method="tools/call")) == 1


async def test_an_unknown_revision_is_permanent():
    failure = await fault_of(stdio_spec("--revision", "1999-01-01"))
    assert (failure.diagnostic.code, failure.permanent) == ("UNSUPPORTED_PROTOCOL", True)


@pytest.mark.parametrize("way", ["stdio-modern", "http-modern"])
async def test_a_server_that_answers_initialize_with_the_modern_revision_is_discovered(way):
    async with connected_by(way, "--revision", "2026-07-28") as connection:
        assert connection.handshake.revision == "2026-07-28"
        assert await call(connection, "echo", {"text": "hi"}) == "hi"
