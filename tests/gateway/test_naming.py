"""Whatever two servers call their tools, resources and views, both stay reachable."""

import json
import re

import pytest

from mcpglue_cli.gateway.uris import Uris
from tests.gateway.peers import Failure
from tests.servers.launch import wait_until
from tests.servers.tools import VIEW


def read(client, uri):
    (contents,) = client.request("resources/read", {"uri": uri})["contents"]
    assert contents["uri"] == uri
    return contents["text"]


def extra(*tools):
    return "--tools", "reply", "--extra-tools", json.dumps(tools)


def test_long_and_unsafe_names_are_shortened_and_stay_apart(project):
    names = ["a.b", "a_b", "数据", "x" * 70, "x" * 71]
    project.trust(**{"my db": project.server("db", *extra(*({"name": n} for n in names), 7))})
    client = project.serve()
    listed = client.tools()[1:]
    assert all(re.fullmatch(r"my_db_[0-9a-f]{12}__[\w-]{1,30}", name, re.A) for name in listed)
    assert [json.loads(client.text(name))["params"]["name"] for name in listed] == names


def test_shared_uris_and_templates_reach_both_servers(project):
    project.trust(a=project.server("a"), b=project.server("b"))
    client = project.serve()
    assert read(client, "note://b") == "b note://b"  # Before anything was listed.
    uris = [resource["uri"] for resource in client.request("resources/list")["resources"]]
    assert {"note://shared", "note://a", "note://b"} <= set(uris)
    expected = [f"{s} {uri}" for s in "ab" for uri in ("note://shared", f"note://{s}", VIEW)]
    assert [read(client, uri) for uri in uris] == expected
    templates = client.request("resources/templates/list")["resourceTemplates"]
    for server, template in zip("ab", (t["uriTemplate"] for t in templates), strict=True):
        assert read(client, template.format(id=7)) == f"{server} row://table/7"
        reference = {"type": "ref/resource", "uri": template}
        values = client.request("completion/complete", {"ref": reference})["completion"]["values"]
        assert values == [server, "ref/resource", "row://table/{id}"]
    for uri in ("note://shared", "row://table/7", "unlisted://x"):
        link = {"content": [{"type": "resource_link", "uri": uri}]}
        linked = client.call("b__reply", {"result": link})["content"][0]["uri"]
        assert read(client, linked) == f"b {uri}"
    with pytest.raises(Failure, match="not found"):
        read(client, "nobody://has-this")


def test_a_uri_does_not_pass_to_another_server_when_its_own_is_removed(project):
    project.trust(a=project.server("a"), b=project.server("b"))
    client = project.serve()
    assert read(client, "note://shared") == "a note://shared"
    project.declare(b=project.server("b"))
    client.wait_for("notifications/resources/list_changed")
    with pytest.raises(Failure):
        read(client, "note://shared")


def test_a_subscription_outlasts_a_restart_and_ends_when_asked(project):
    project.trust(a=project.server("a"), b=project.server("b"))
    client, alias = project.serve(), "mcpglue://b/note://shared"
    client.listen(alias)
    client.refusal("b__crash")
    wait_until(lambda: len(project.received("b", method="resources/subscribe")) == 2)
    update = {"method": "notifications/resources/updated", "params": {"uri": "note://shared"}}
    client.text("b__announce", update)
    assert client.wait_for(update["method"]) == [{"uri": alias}]
    client.request("resources/unsubscribe", {"uri": alias})
    wait_until(lambda: project.received("b", method="resources/unsubscribe"))


def test_views_keep_working(project):
    meta = {"ui": {"resourceUri": VIEW, "visibility": ["app"]}, "ui/resourceUri": VIEW}
    show = {"name": "show", "_meta": meta, "execution": {"taskSupport": "optional"}}
    project.trust(
        a=project.server("a", *extra(show)), b=project.server("b", *extra(show, {"name": "more"}))
    )
    views = {"extensions": {"io.modelcontextprotocol/ui": {"mimeTypes": ["text/html"]}}}
    client = project.serve(capabilities=views)
    tools = {tool["name"]: tool for tool in client.request("tools/list")["tools"]}
    for server in "ab":
        tool = tools[f"{server}__show"]
        uri = tool["_meta"]["ui"]["resourceUri"]
        assert uri.startswith("ui://") and "execution" not in tool
        assert tool["_meta"] == {"ui": {**meta["ui"], "resourceUri": uri}, "ui/resourceUri": uri}
        assert read(client, uri) == f"{server} {VIEW}"
    # A view knows its server's tools by their own names.
    about = json.loads(client.text("more"))
    assert (about["server"], about["capabilities"]) == ("b", {"roots": {}, **views})
    with pytest.raises(Failure, match="a__show, b__show"):
        client.call("show")


def test_without_a_prefix_nothing_is_renamed(project):
    project.trust(a=project.server("a", *extra({"name": "a.b"})), b=project.server("b"))
    client = project.serve("--server", "a", "--no-prefix")
    assert client.tools() == ["reply", "a.b"]
    assert read(client, VIEW) == f"a {VIEW}"
    assert client.request("prompts/get", {"name": "greet"})["messages"]
    assert not project.received("b")


def test_a_nested_gateways_alias_is_not_mistaken_for_ours():
    uris = Uris(renaming=True)
    for uri in ("mcpglue://b/note://x", "ui://mcpglue.b/x"):
        assert uris.resolve(uris.public("a", uri)) == ("a", uri)
