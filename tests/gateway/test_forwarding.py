"""Old and new clients, on stdio and HTTP, with an old and a new server behind the gateway."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.gateway.peers import PREFIX, WAYS, Failure
from tests.gateway.projects import Project
from tests.servers.launch import text_of, wait_until

CAPABILITIES = {"elicitation": {}, "sampling": {}}


def mirror(method, params):
    return {"action": "accept", "content": params}


@pytest.fixture(scope="module", params=WAYS)
def served(request, tmp_path_factory):
    with Project(tmp_path_factory.mktemp("served")) as project:
        project.trust(
            old=project.server("old", "--instructions", "Old advice.", "--page-size", 3),
            new=project.server("new", "--instructions", "New advice.", "--era", "modern"),
        )
        yield project, project.serve(way=request.param, capabilities=CAPABILITIES, answer=mirror)


@pytest.fixture
def client(served):
    served[1].notifications.clear()
    return served[1]


@pytest.fixture(params=["old", "new"])
def server(request):
    return request.param


def test_instructions_and_every_page_of_tools_arrive(client, server):
    assert f"{server.title()} advice." in client.introduction["instructions"]
    assert {f"{server}__echo", f"{server}__announce"} <= set(client.tools())


def test_unknown_fields_and_content_pass_both_ways(client, server):
    sent = {"content": [{"type": "hologram", "x": None}], "future": 1.5, "_meta": {"k": "数"}}
    result = client.call(f"{server}__reply", {"result": sent})
    if client.modern:
        assert result.pop("resultType") == "complete"
        assert result["_meta"].pop(PREFIX + "serverInfo")["name"] == "mcpglue"
    assert result == sent
    params = json.loads(text_of(client.call(f"{server}__whoami", x=1, _meta={"k": 2})))["params"]
    assert (params["name"], params["x"], params["_meta"]["k"]) == ("whoami", 1, 2)
    assert (PREFIX + "protocolVersion" in params["_meta"]) == (server == "new")


def test_a_servers_error_passes_unchanged(client, server):
    error = {"code": -7, "message": "no", "data": {"why": 1}}
    with pytest.raises(Failure) as caught:
        client.call(f"{server}__error", {"error": error})
    assert caught.value.error == error


def test_progress_keeps_its_order_token_and_fields(client, server):
    client.call(f"{server}__progress", {"steps": 30}, _meta={"progressToken": "mine"})
    expected = [{"progressToken": "mine", "progress": step, "x": 1} for step in range(30)]
    assert client.heard("notifications/progress") == expected


@pytest.mark.parametrize("method", ["elicitation/create", "sampling/createMessage"])
def test_a_servers_question_reaches_the_client(client, server, method):
    answer = client.text(f"{server}__ask", {"method": method, "params": {"message": "Who?"}})
    assert json.loads(answer) == {"action": "accept", "content": {"message": "Who?"}}


def test_concurrent_questions_get_their_own_answers(client):
    def ask(number):
        question = {"method": "elicitation/create", "params": {"n": number}}
        return json.loads(client.text("new__ask", question))["content"]["n"]

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(ask, range(8))) == list(range(8))


def test_the_root_is_the_workspace(served, client, server):
    answer = json.loads(client.text(f"{server}__ask", {"method": "roots/list", "params": {}}))
    assert [root["uri"] for root in answer["roots"]] == [served[0].root.as_uri()]


def test_logs_below_the_clients_level_are_dropped(client, server):
    if not client.modern:
        client.request("logging/setLevel", {"level": "warning"})
    meta = {PREFIX + "logLevel": "warning"} if client.modern else {}
    for level in ("info", "error"):
        client.call(f"{server}__log", {"level": level, "text": "said"}, _meta=meta)
    expected = {"level": "error", "data": "said", "logger": server}
    assert client.heard("notifications/message") == [expected]


def test_cancellation_reaches_the_server(served, client, server):
    def received(method):
        return served[0].received(server, method=method)

    calls = len(received("tools/call"))
    id = client.send("tools/call", {"name": f"{server}__sleep", "arguments": {"seconds": 600}})
    (call,) = wait_until(lambda: received("tools/call")[calls:])
    client.cancel(id, reason="bored")
    (cancellation,) = wait_until(lambda: received("notifications/cancelled"))
    assert cancellation["params"]["requestId"] == call["id"]
    if not client.modern:
        assert cancellation["params"]["reason"] == "bored"


def test_prompts_and_their_completion(client, server):
    assert f"{server}__greet" in [p["name"] for p in client.request("prompts/list")["prompts"]]
    prompt = client.request("prompts/get", {"name": f"{server}__greet", "arguments": {"who": "x"}})
    assert prompt["messages"][0]["content"]["text"] == f"{server} greet {{'who': 'x'}}"
    reference = {"type": "ref/prompt", "name": f"{server}__greet"}
    completed = client.request("completion/complete", {"ref": reference})
    assert completed["completion"]["values"] == [server, "ref/prompt", "greet"]


def test_changes_are_announced(client, server):
    client.listen(f"note://{server}")
    client.text(f"{server}__add_tool", {"name": "fresh"})
    client.wait_for("notifications/tools/list_changed")
    assert f"{server}__fresh" in client.tools()
    for method, params in {
        "notifications/prompts/list_changed": {},
        "notifications/resources/updated": {"uri": f"note://{server}"},
    }.items():
        client.text(f"{server}__announce", {"method": method, "params": params})
        assert client.wait_for(method)[0].items() >= params.items()


@pytest.mark.parametrize(
    ("method", "params", "code"),
    [
        ("no/such", {}, -32601),
        ("tools/call", {"name": "old__ecko"}, -32602),
        ("tools/call", {"name": "echo"}, -32602),
        ("tools/call", {"name": "old__echo", "arguments": []}, -32602),
        ("tools/list", {"cursor": "made-up"}, -32602),
        ("prompts/get", {"name": "old__absent"}, -32602),
        ("completion/complete", {"ref": 7}, -32602),
    ],
)
def test_a_bad_request_gets_the_protocols_error(client, method, params, code):
    with pytest.raises(Failure) as caught:
        client.request(method, params)
    assert caught.value.error["code"] == code
