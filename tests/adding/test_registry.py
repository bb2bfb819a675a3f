import json

import pytest

from tests.adding.stand_in import published_files
from tests.repository import ROOT

NAME = "io.example.acme/mcp-server"
URL = "https://mcp.acme.example"
NPM = {"registryType": "npm", "identifier": "p", "version": "1.2.3"}
REQUIRED, SECRET = {"isRequired": True}, {"isSecret": True}


def server(name=NAME, version="1.0.0", **more):
    return {"name": name, "version": version, **(more or {"remotes": [{"url": URL}]})}


def written(repo):
    return json.loads(repo.read(ROOT))["mcpServers"]["acme"]


def named(name, **more):
    return {"type": "named", "name": name, **more}


def test_a_name_and_a_version(repo, registry):
    registry.publish(server(packages=[NPM], remotes=[{"url": URL}]), "deprecated")
    registry.publish(server(version="2.0.0+a", packages=[{**NPM, "version": "2.0.0"}]))
    repo.ok("add", f"vscode:mcp/by-name/{NAME}")
    assert written(repo)["args"] == ["-y", "p@2.0.0"]
    assert "deprecated" in repo.ok("add", f"{NAME}@1.0.0", "--remote", "--overwrite").err
    assert written(repo) == {"type": "http", "url": URL}
    assert registry.asked[0] == "/v0.1/servers/io.example.acme%2Fmcp-server/versions/latest"


@pytest.mark.parametrize(
    ("package", "args", "env"),
    [
        (
            {
                "runtimeHint": "sh",
                "runtimeArguments": [named("--own", value="1"), named("--prefer-online")],
                "packageArguments": [
                    named("--port", default="80"),
                    named("--mode", default="ro", **REQUIRED),
                    named("--safe", format="boolean", **REQUIRED),
                    {"type": "positional", "valueHint": "dir", **REQUIRED},
                ],
            },
            "-y --prefer-online p@1.2.3 --own 1 --mode ro --safe ${ACME_DIR}",
            None,
        ),
        (
            {
                "registryType": "pypi",
                "runtimeArguments": [named("--from", value="p[cli]"), {"value": "prog"}],
            },
            "--from p[cli]==1.2.3 prog",
            None,
        ),
        (
            {"registryType": "nuget", "packageArguments": [{"value": "a"}]},
            "--yes p@1.2.3 -- a",
            None,
        ),
        (
            {
                "registryType": "oci",
                "registry_base_url": "https://images.example",
                "runtime_arguments": [
                    *({"value": "run"}, named("-i"), named("-e"), {"value": "A"}),
                    named("-e", value="T={t}", variables={"t": {**REQUIRED, **SECRET}}),
                    named("-e", value="O={o}", variables={"o": SECRET}),
                ],
                "environment_variables": [{"name": n, "is_required": True} for n in "AB"],
            },
            "run -i --rm -e A -e T -e B images.example/p:1.2.3",
            {name: f"${{{name}}}" for name in "ABT"},
        ),
    ],
)
def test_a_package_becomes_a_command(repo, package, args, env):
    repo.ok("add", json.dumps(server(packages=[{**NPM, **package}])))
    assert (" ".join(written(repo)["args"]), written(repo).get("env")) == (args, env)


def test_a_file_cannot_ask_for_one_of_the_users_variables(repo):
    headers = [{"name": "A", "value": "${HOME}", **REQUIRED}, {"name": "B", "value": "$HOME"}]
    repo.ok("add", json.dumps(server(remotes=[{"url": URL + "/$USER", "headers": headers}])))
    assert written(repo)["url"] == URL + "/${ACME_USER}"
    assert written(repo)["headers"] == {"A": "${ACME_HOME}"}


@pytest.mark.parametrize(
    "package",
    [
        {"identifier": "--call=x"},
        {"registryType": "mcpb"},
        {"transport": {"type": "sse"}},
        {"registryType": "oci", "version": "${VERSION}"},
        {"runtimeArguments": [named("--package", value="other")]},
        {"packageArguments": [{"value": "${env:HOME}"}]},
        {"packageArguments": [{"value": "{a}{b}", "variables": {"a": {"value": "$"}}}]},
        {"environmentVariables": "A"},
    ],
)
def test_a_package_that_gives_no_entry(repo, package):
    result = repo.run("add", json.dumps(server(packages=[{**NPM, **package}])), "--json")
    assert (result.codes, repo.contents()) == (["INVALID_SOURCE"], {})


def test_search_follows_the_pages_and_shows_text_as_text(repo, registry):
    for number in range(5):
        registry.publish({**server(f"a.b/tool{number}"), "description": "\x1b[2J[red]x\n" * 99})
    registry.publish(server("a.b/tool-gone"), "deleted")
    registry.publish(server("a.b/tool; rm x"))
    found = repo.ok("add", "--search", "tool", "--json").json
    assert [each["name"] for each in found["servers"]] == [f"a.b/tool{n}" for n in range(5)]
    assert (found["more"], len(registry.asked)) == (False, 4)
    shown = repo.ok("add", "--search", "tool").out
    assert "\x1b" not in shown and "[red]" in shown and len(shown.splitlines()) == 6
    assert repo.run("add", "--search", "to").code == 2


def test_pages_without_end(repo, registry):
    registry.answer = 200, {"servers": [server()], "metadata": {"next_cursor": "again"}}
    found = repo.ok("add", "--search", "acme", "--json").json
    assert (len(found["servers"]), found["more"]) == (1, True)


@pytest.mark.parametrize("words", [[NAME], ["--search", "acme"]])
@pytest.mark.parametrize(
    ("answer", "said"),
    [
        ((422, {"title": "Bad", "status": 422, "detail": "too short"}), "422: too short"),
        ((500, {"error": "it\x1b broke"}), "500: it\\x1b broke"),
        ((302, b""), "302"),
        ((0, b""), "cannot be reached"),
        ((200, b"<html>"), "JSON object"),
        ((200, b"[" * 100_000), "JSON object"),
        ((200, b" " * 9_000_000), "8 MiB"),
        ((200, {"server": server("a.b/other")}), "answered with"),
    ],
    ids=range(8),
)
def test_a_bad_answer(repo, registry, words, answer, said):
    registry.answer = answer
    [error] = repo.run("add", *words, "--json").json["diagnostics"]
    assert (error["code"], len(registry.asked), repo.contents()) == ("REGISTRY_FAILED", 1, {})
    assert said in error["message"]


def test_absent_deleted_and_slow(repo, registry, monkeypatch):
    assert "--search" in repo.run("add", NAME).err
    registry.publish(server(), "deleted")
    assert "has deleted" in repo.run("add", NAME).err
    registry.trickles = True
    monkeypatch.setattr("mcpglue_cli.adding.registry._SECONDS", 0.2)
    assert "no answer in 0.2 seconds" in repo.run("add", NAME).err
    assert repo.contents() == {}


@pytest.mark.parametrize("flags", [[], ["--remote"]])
def test_each_published_file_gives_a_valid_entry_or_a_refusal(five, registry, flags, sweep):
    added = 0
    for number, file in enumerate(sweep.of(published_files())):
        data = json.loads(file.read_bytes())
        registry.publish(data)
        before, common = five.contents(), ["--no-pin", "--json", *flags]
        local = five.run("add", f"s{number}", file, "--dry-run", *common)
        result = five.run("add", f"s{number}", data["name"], *common)
        assert (result.code, result.codes) == (local.code, local.codes), file.name
        if result.code:
            assert (result.codes, five.contents()) == (["INVALID_SOURCE"], before), file.name
        else:
            assert five.server(f"s{number}").state != "invalid", file.name
            added += 1
        assert not (result.code and data.get("remotes")), file.name
    assert added
    five.ok("validate")


@pytest.mark.parametrize("url", ["https://h.example:{env:EMPTY}/?k={env:MINE}", "%MINE%"])
def test_no_clients_spelling_lets_a_server_json_name_a_variable(repo, url):
    repo.write("server.json", {"name": "a.b/c", "remotes": [{"url": url}]})
    result = repo.run("add", "server.json", "--to", "claude")
    assert (result.code, list(repo.contents())) == (1, ["server.json"])
    assert "a variable of yours" in " ".join(result.err.split())
