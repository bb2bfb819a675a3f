"""Where the revisions differ, each client hears a server in its own revision's terms."""

import json

import jsonschema
import pytest

from mcpglue_cli.gateway.frontend.eras import legacy_tool
from tests.gateway.peers import PREFIX, Failure
from tests.gateway.projects import Project
from tests.servers.launch import text_of, wait_until

NUMBERS = {"type": "array", "items": {"$ref": "#/$defs/n"}, "$defs": {"n": {"type": "number"}}}
FORM = {"method": "elicitation/create", "params": {"message": "Who?"}}
SAMPLE = {"method": "sampling/createMessage", "params": {"maxTokens": 1}}
PAGE = {"mode": "url", "message": "Sign in.", "url": "https://example.com/in"}


def echo_method(method, params):
    return {"action": "accept", "to": method}


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with Project(tmp_path_factory.mktemp("served")) as project:
        numbers = json.dumps([{"name": "reply", "outputSchema": NUMBERS}])
        project.trust(
            old=project.server("old"),
            new=project.server("new", "--era", "modern"),
            list=project.server(
                "list", "--era", "modern", "--tools", "echo", "--extra-tools", numbers
            ),
        )
        options = {"capabilities": {"elicitation": {"form": {}, "url": {}}, "sampling": {}}}
        yield [
            project.serve(way=f"stdio-{era}", answer=echo_method, **options)
            for era in ("legacy", "modern")
        ]


@pytest.fixture
def old(served):
    return served[0]


@pytest.fixture
def new(served):
    return served[1]


def error_of(client, *call):
    with pytest.raises(Failure) as caught:
        client.call(*call)
    return caught.value.error


def test_output_that_is_no_object_is_wrapped_for_an_old_client_only(old, new):
    for client, expected in ((old, {"result": [1, 2]}), (new, [1, 2])):
        tools = {tool["name"]: tool for tool in client.request("tools/list")["tools"]}
        schema = tools["list__reply"]["outputSchema"]
        result = client.call(
            "list__reply", {"result": {"content": [], "structuredContent": [1, 2]}}
        )
        assert result["structuredContent"] == expected
        assert schema["type"] == ("array" if client.modern else "object")
        jsonschema.validate(expected, schema)


@pytest.mark.parametrize(
    ("schema", "good", "bad"),
    [
        (NUMBERS, [1], ["x"]),
        ({"type": "array", "items": {"$ref": "#"}}, [[], [[]]], [{"result": []}]),
        ({"$id": "https://example.com/numbers", **NUMBERS}, [1], ["x"]),
        ({"anyOf": [{"const": {"$ref": "#"}}]}, {"$ref": "#"}, {"$ref": "#/properties/result"}),
        (
            {"properties": {"enum": {"$ref": "#/$defs/n"}}, "$defs": NUMBERS["$defs"]},
            {"enum": 1},
            {"enum": ""},
        ),
    ],
)
def test_a_wrapped_schema_means_the_same(schema, good, bad):
    wrapped = jsonschema.Draft202012Validator(legacy_tool({"outputSchema": schema})["outputSchema"])
    assert wrapped.is_valid({"result": good}) and not wrapped.is_valid({"result": bad})


def test_a_new_servers_questions_keep_their_keys_and_come_in_one_round(new):
    questions = {"who": FORM, "what": SAMPLE, "where": {"method": "roots/list"}}
    call = {"name": "new__ask_all", "arguments": {"questions": questions}}

    def answer(asked, *keys):
        assert asked["inputRequests"] == {"who": FORM, "what": SAMPLE}
        again = {"requestState": asked["requestState"], "inputResponses": {k: {} for k in keys}}
        return new.result(new.send("tools/call", {**call, **again}))

    asked_again = answer(new.result(new.send("tools/call", call)), "who")
    assert json.loads(text_of(answer(asked_again, "who", "what"))).keys() == questions.keys()


def test_an_old_client_gets_them_one_by_one(old):
    answers = json.loads(old.text("new__ask_all", {"questions": {"who": FORM, "what": SAMPLE}}))
    assert {key: answer["to"] for key, answer in answers.items()} == {
        "who": FORM["method"],
        "what": SAMPLE["method"],
    }


def test_a_page_to_visit_has_the_id_that_an_old_client_requires(old):
    old.text("new__ask", {"method": "elicitation/create", "params": PAGE})
    params = old.questions[-1]["params"]
    assert params.pop("elicitationId") and params == PAGE


def test_a_question_that_the_client_cannot_answer_names_the_capability(new):
    with_tools = {**SAMPLE, "params": {"tools": [{"name": "x"}]}}
    error = error_of(new, "new__ask", with_tools)
    assert (error["code"], [*error["data"]["requiredCapabilities"]]) == (-32021, ["sampling"])


def test_retired_error_codes_reach_only_an_old_client(old, new):
    error = {"code": -32042, "message": "Not yet.", "data": {"elicitations": [PAGE]}}
    assert error_of(old, "old__error", {"error": error}) == error
    translated = error_of(new, "old__error", {"error": error})
    assert translated["code"] == -32603 and PAGE["url"] in translated["message"]
    for client, code in ((old, -32002), (new, -32602)):
        with pytest.raises(Failure) as caught:
            client.request("resources/read", {"uri": "mcpglue://old/note://missing"})
        assert caught.value.error["code"] == code
        assert caught.value.error["data"] == {"uri": "mcpglue://old/note://missing"}


def test_an_old_server_cannot_make_a_new_client_call_again(new):
    result = {"content": [], "resultType": "input_required"}
    id = new.send("tools/call", {"name": "old__reply", "arguments": {"result": result}})
    assert new.result(id)["resultType"] == "complete"


def test_a_subscription_that_the_server_does_not_honour_is_not_acknowledged(new):
    new.listen("mcpglue://new/note://missing", "note://new")
    (acknowledged,) = new.heard("notifications/subscriptions/acknowledged")
    assert acknowledged["notifications"]["resourceSubscriptions"] == ["note://new"]


@pytest.mark.parametrize("way", ["stdio-modern", "http-modern"])
def test_closing_ends_subscriptions_gracefully_and_answers_open_calls(project, way):
    project.trust(a=project.server("a"))
    client = project.serve(way=way)
    client.listen()
    call = client.send("tools/call", {"name": "a__sleep", "arguments": {"seconds": 600}})
    wait_until(lambda: project.received("a", method="tools/call"))
    project.process.terminate()
    assert client.result(client.stream)["_meta"][PREFIX + "subscriptionId"] == client.stream
    with pytest.raises(Failure, match="gateway closed"):
        client.result(call)


@pytest.mark.parametrize("way", ["stdio-legacy", "http-legacy"])
def test_a_batch_of_2025_03_26_is_answered_as_one(project, way):
    def call(id, name):
        params = {"name": name, "arguments": {"text": id}}
        return {"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params}

    project.trust(a=project.server("a"))
    client = project.serve(way=way, revision="2025-03-26")
    notification = {"jsonrpc": "2.0", "method": "notifications/roots/list_changed"}
    client.write([notification])
    client.write([call("x", "a__echo"), notification, call("y", "a__absent"), call("z", "a__echo")])
    (batch,) = wait_until(lambda: client.batches)
    texts = {r["id"]: text_of(r["result"]) if "result" in r else None for r in batch}
    assert texts == {"x": "x", "y": None, "z": "z"}


def test_a_later_revision_has_no_batches(old):
    old.write([{"jsonrpc": "2.0", "id": "x", "method": "ping"}])
    with pytest.raises(Failure, match="single"):
        old.result(None)
