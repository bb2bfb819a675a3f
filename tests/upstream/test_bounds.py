"""What one server can make mcpglue hold is bounded in bytes."""

import asyncio

import pytest

from mcpglue_cli.protocol.budget import MIB
from mcpglue_cli.protocol.listing import read_pages
from mcpglue_cli.upstream.contract import Hooks
from mcpglue_cli.upstream.exchange import Exchange
from tests.servers.launch import eventually
from tests.upstream.connections import stdio_spec

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize(("size", "room"), [(MIB, 32), (1, 256)])
async def test_a_question_past_the_bound_fails_until_others_are_answered(size, room):
    sent, answered = [], asyncio.Event()

    async def answer(method, params):
        await answered.wait()
        return {}

    def ask(id):
        exchange.receive({"id": id, "method": "elicitation/create", "params": {"m": "x" * size}})

    exchange = Exchange(stdio_spec(), Hooks(on_request=answer), sent.append)
    for id in range(room + 1):
        ask(id)
    assert [(each["id"], "error" in each) for each in sent] == [(room, True)]
    answered.set()
    await eventually(lambda: len(sent) == room + 1)
    await asyncio.sleep(0)
    ask("later")
    await eventually(lambda: len(sent) == room + 2)
    assert "result" in sent[-1]


async def test_a_list_of_large_pages_stops_at_its_bound_and_says_so():
    notes, text = [], "x" * 8 * MIB

    async def fetch(params):
        name = params.get("cursor", "") + "p"
        return {"prompts": [{"name": name, "description": text}], "nextCursor": name}

    assert len(await read_pages("prompts/list", fetch, notes.append)) == 8
    assert notes == ["prompts/list has too many pages; stopped after 8"]
