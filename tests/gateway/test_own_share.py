"""Each client gets what is its own, and only tools that it can call."""

import json

import pytest

from tests.gateway.peers import Failure, HttpPeer
from tests.servers.tools import VIEW

VIEWS = {"extensions": {"io.modelcontextprotocol/ui": {"mimeTypes": ["text/html"]}}}
COMPLETE = "notifications/elicitation/complete"


def listing(project, name, *tools):
    return project.server(name, "--tools", "echo", "--extra-tools", json.dumps(tools))


def for_views(name):
    return {"name": name, "_meta": {"ui": {"visibility": ["app"]}}}


@pytest.mark.parametrize("by", ["question", "error"])
def test_only_the_client_that_was_sent_to_a_page_hears_that_it_is_done(project, by):
    project.trust(db=project.server("db"))
    port = project.start_http()
    options = {"capabilities": {"elicitation": {"url": {}}}, "answer": lambda *_: {}}
    asked, other = (HttpPeer(port, **options).introduce() for _ in range(2))
    page = {"mode": "url", "url": "https://example.com", "message": "Go", "elicitationId": "e1"}
    if by == "question":
        asked.call("db__ask", {"method": "elicitation/create", "params": page})
    else:
        error = {"code": -32042, "message": "Go", "data": {"elicitations": [page]}}
        with pytest.raises(Failure):
            asked.call("db__error", {"error": error})
    other.text("db__announce", {"method": COMPLETE, "params": {"elicitationId": "e1"}})
    other.text("db__announce", {"method": "notifications/last", "params": {}})
    assert asked.wait_for(COMPLETE) == [{"elicitationId": "e1"}]
    other.wait_for("notifications/last")
    assert not other.heard(COMPLETE)


def test_a_tool_for_views_is_only_for_a_client_with_views(project):
    project.trust(a=listing(project, "a", for_views("refresh")))
    port = project.start_http()
    host, plain = HttpPeer(port, capabilities=VIEWS).introduce(), HttpPeer(port).introduce()
    assert (host.tools(), plain.tools()) == (["a__echo", "a__refresh"], ["a__echo"])
    assert host.text("a__refresh")
    for name in ("a__refresh", "refresh"):
        with pytest.raises(Failure, match="only its server's views"):
            plain.call(name)


def test_one_servers_view_cannot_call_anothers_tool_for_views(project):
    project.trust(a=listing(project, "a", for_views("x")), b=listing(project, "b", for_views("y")))
    host = project.serve(capabilities=VIEWS)
    host.tools()
    host.request("resources/read", {"uri": VIEW.replace("ui://", "ui://mcpglue.a/")})
    assert host.text("x")
    for name in ("y", "b__y"):
        with pytest.raises(Failure, match="only its server's views"):
            host.call(name)
    assert not project.received("b", method="tools/call")


def test_a_page_on_this_machine_passes_its_preflight_but_still_needs_the_token(project):
    project.trust(db=project.server("db"))
    peer, origin = HttpPeer(project.start_http()), "http://localhost:6274"
    asking = {"access_control_request_method": "POST", "authorization": None}
    asking["access_control_request_headers"] = "authorization, mcp-param-region"
    response = peer.open("OPTIONS", origin=origin, **asking).getresponse()
    assert (response.status, response.getheader("access-control-allow-origin")) == (200, origin)
    assert response.getheader("access-control-allow-headers") == "authorization, mcp-param-region"
    assert peer.status("OPTIONS", origin="https://example.com", **asking) == 403
    response = peer.open("POST", "{}", origin=origin, **asking).getresponse()
    assert (response.status, response.getheader("access-control-allow-origin")) == (401, origin)


def test_sampling_with_tools_is_offered_and_reaches_only_a_client_that_has_it(project):
    project.trust(db=project.server("db"))
    port, answer = project.start_http(), lambda *_: {"model": "m"}
    able = HttpPeer(port, capabilities={"sampling": {"tools": {}}}, answer=answer).introduce()
    unable = HttpPeer(port, capabilities={"sampling": {}}, answer=answer).introduce()
    assert json.loads(able.text("db__whoami"))["capabilities"]["sampling"] == {"tools": {}}
    question = {"method": "sampling/createMessage", "params": {"tools": [{"name": "t"}]}}
    assert json.loads(able.text("db__ask", question)) == {"model": "m"}
    assert "error" in json.loads(unable.text("db__ask", question)) and not unable.questions


def test_a_tool_that_runs_only_as_a_task_is_left_out_and_says_why(project):
    project.trust(a=listing(project, "a", {"name": "t", "execution": {"taskSupport": "required"}}))
    client = project.serve()
    assert client.tools() == ["a__echo"]
    with pytest.raises(Failure, match="runs only as a task"):
        client.call("a__t")
    project.process.stdin.close()
    project.process.wait()
    assert project.stderr.read_text().count("left out 't': it runs only as a task") == 1


def test_the_gateways_own_refusals_are_logged(project):
    secret, task = (
        "a-secret-of-some-length",
        {"name": "t", "execution": {"taskSupport": "required"}},
    )
    project.environment["KEY"] = secret
    project.trust(a=listing(project, "a", task, for_views("v")) | {"env": {"API_KEY": "${KEY}"}})
    client = project.serve()
    client.tools()
    for tool in ("a__t", "a__v", "a__lost", f"b__{secret}"):
        with pytest.raises(Failure):
            client.call(tool)
    assert project.refusals(4) == [
        ("a", "t", "TOOL_NEEDS_TASKS"),
        ("a", "v", "TOOL_FOR_VIEWS"),
        ("a", "lost", "TOOL_NOT_FOUND"),
        (None, "b__****", "TOOL_NOT_FOUND"),
    ]
