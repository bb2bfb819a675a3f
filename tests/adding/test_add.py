import base64
import io
import json
import socket
from urllib.parse import quote

import pytest

from tests.adding.properties import TOKEN
from tests.repository import CODEX, CURSOR, GEMINI, ROOT, VSCODE

URL = "https://mcp.acme.example/mcp"
LOCAL = {"type": "stdio", "command": "npx", "args": ["-y", "p@1.0.0"]}
REMOTE = {"type": "http", "url": URL}
JSON = '{"command": "npx", "args": ["-y", "p@1.0.0"]}'
SECRET = "hunter2hunter2"


def servers(repo, path=ROOT):
    return json.loads(repo.read(path))["mcpServers"]


def cursor_link(entry):
    config = base64.b64encode(json.dumps(entry).encode()).decode()
    return f"cursor://anysphere.cursor-deeplink/mcp/install?name=s&config={config}"


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["s", "--", "npx", "-y", "p@1.0.0"], LOCAL),
        (["s", "--", "./run", "--", "-h"], {**LOCAL, "command": "./run", "args": ["--", "-h"]}),
        (["s", "npx -y p@1.0.0"], LOCAL),
        (["s", URL], REMOTE),
        (["s", f"{URL}/sse"], {"type": "sse", "url": f"{URL}/sse"}),
        (["s", f"{URL}/sse", "--transport", "http"], {**REMOTE, "url": f"{URL}/sse"}),
        (["s", JSON], LOCAL),
        (["s", f"{JSON},"], LOCAL),
        ([f'"s": {JSON}, // more\n'], LOCAL),
        ([f'"mcpServers": {{"s": {JSON}}},'], LOCAL),
        ([f'```json\n{{"mcp": {{"inputs": [], "servers": {{"s": {JSON}}}}}}}\n```'], LOCAL),
        ([f'{{"context_servers": {{"s": {JSON}}}}}'], LOCAL),
        (['{"mcp": {"s": {"type": "local", "command": ["npx", "-y", "p@1.0.0"]}}}'], LOCAL),
        ([f'{{"mcpServers": {{"s": {{"httpUrl": "{URL}"}}}}}}'], REMOTE),
        ([f'{{"mcpServers": {{"s": {{"serverUrl": "{URL}", "timeout": 60}}}}}}'], REMOTE),
        (['# Codex\n[mcp_servers.s]\ncommand = "npx"\nargs = ["-y", "p@1.0.0"]'], LOCAL),
        (["s", f'url = "{URL}"'], REMOTE),
        (["$ claude mcp add --scope user s \\\r\n  -- npx -y p@1.0.0 # done"], LOCAL),
        (["claude mcp add s \\\r npx -y p@1.0.0\r"], LOCAL),
        (["claude mcp add s npx -y p@1.0.0 -s user"], LOCAL),
        (["claude mcp add -e A=1 B=2 s npx -y p@1.0.0"], {**LOCAL, "env": {"A": "1", "B": "2"}}),
        ([f"claude mcp add s {URL} -t http -H 'X-A: b'"], {**REMOTE, "headers": {"X-A": "b"}}),
        (["--", "claude", "mcp", "add", "s", "--", "npx", "-y", "p@1.0.0"], LOCAL),
        (
            ["""claude mcp add s npx "$(pwd)" ~/a '~/b' C:\\c"""],
            {**LOCAL, "args": [".", "${HOME}/a", "~/b", "C:\\c"]},
        ),
        ([f"claude mcp add-json s '{JSON}'"], LOCAL),
        (["codex mcp add s --env A=$B -- npx -y p@1.0.0"], {**LOCAL, "env": {"A": "${B}"}}),
        (
            [f"codex mcp add s --url {URL} --bearer-token-env-var T"],
            {**REMOTE, "headers": {"Authorization": "Bearer ${T}"}},
        ),
        (["gemini mcp add --trust --timeout 5000 s npx -y p@1.0.0"], {**LOCAL, "timeout": 5000}),
        ([f"""code --add-mcp '{{"name": "s", "url": "{URL}"}}'"""], REMOTE),
        (["vscode-insiders:mcp/install?" + quote(f'{{"name":"s","config":{JSON}}}')], LOCAL),
        ([cursor_link({"command": "npx -y p@1.0.0"})], LOCAL),
    ],
)
def test_each_form(repo, words, expected):
    repo.ok("add", *words)
    assert servers(repo) == {"s": expected}


def test_a_file_and_stdin(repo, monkeypatch):
    repo.ok("add", repo.write("a.txt", f'\ufeff"a":\r\n\t{JSON},\r\n"b": {JSON}\r\n'))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(JSON.encode())))
    repo.ok("add", "c", "-")
    assert servers(repo) == dict.fromkeys("abc", LOCAL)


@pytest.mark.parametrize(
    ("source", "name"),
    [
        (URL, "acme"),
        ("uvx mcp-server-time", "time"),
        ("npx -y @playwright/mcp", "playwright"),
        ('{"command": "node", "args": ["weather/dist/index.js"]}', "weather"),
        ('{"command": "python", "args": ["-m", "mcp_server_time"]}', "time"),
        (f'"My Server": {JSON}', "My-Server"),
    ],
)
def test_a_name_is_found(repo, source, name):
    assert repo.ok("add", source, "--no-pin", "--json").json["servers"] == [name]


def test_every_file_gets_it_pinned_in_its_own_spelling(five, index):
    index.wheels("clock", "1.0", "2.0")
    result = five.ok("add", "--env", f"API_KEY={SECRET}", "--", "uvx", "clock")
    assert five.read(CODEX) == (
        '# ours\nmodel = "m"\n\n[mcp_servers.clock]\n'
        'command = "uvx"\nargs = ["clock@2.0"]\nenv_vars = ["API_KEY"]\n'
    )
    assert '"${env:API_KEY}"' in five.read(VSCODE)
    assert (len(five.server("clock").copies), five.server("clock").differences) == (5, ())
    assert "  API_KEY: the secret that you gave" in result.out
    five.ok("validate", "--strict")
    assert five.ok("scan", "--json").json["servers"][0]["access"] == "unauthorized"


def test_a_failed_lookup_still_writes_and_says_so(repo, index):
    result = repo.ok("add", "--json", "--", "uvx", "absent")
    assert result.codes == ["VERSION_LOOKUP_FAILED"]
    assert "added unpinned" in result.json["diagnostics"][0]["message"]
    index.asked.clear()
    assert repo.ok("add", "b", "--no-pin", "--json", "--", "uvx", "absent").codes == []
    assert (index.asked, servers(repo)["b"]["args"]) == ([], ["absent"])


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ({"env": {"TOKEN": SECRET}}, {"env": {"TOKEN": "${TOKEN}"}}),
        ({"env": {"TOKEN": "<YOUR TOKEN>"}}, {"env": {"TOKEN": "${TOKEN}"}}),
        ({"env": {"TOKEN": ""}}, {"env": {"TOKEN": "${TOKEN}"}}),
        ({"env": {"TOKEN": "$MINE"}}, {"env": {"TOKEN": "${MINE}"}}),
        ({"env": {"TOKEN": f"${{T:-{SECRET}}}"}}, {"env": {"TOKEN": "${T}"}}),
        ({"env": {"A": f"${{{TOKEN}}}"}}, {"env": {"A": "${A}"}}),
        ({"env": {"A": "${input:a}"}}, {"env": {"A": "${A}"}}),
        ({"env": {"DB": f"postgres://u:{SECRET}@h/d"}}, {"env": {"DB": "${DB}"}}),
        ({"env": {"AUTH": "none", "CREDENTIALS": "./key.json", "MAX_TOKENS": "9"}}, None),
        ({"env": {"AUTH": "ApiKey ${K}"}}, {"env": {"AUTH": "ApiKey ${K}"}}),
        ({"args": ["--api-key", SECRET]}, {"args": ["--api-key", "${S_API_KEY}"]}),
        ({"args": [f"--token={SECRET}", TOKEN]}, {"args": ["--token=${S_TOKEN}", "${S_TOKEN_2}"]}),
        ({"args": ["YOUR_API_KEY"]}, {"args": ["${S_TOKEN}"]}),
        ({"args": [f"pg://u:{SECRET}@h/d"]}, {"args": ["pg://u:${S_PASSWORD}@h/d"]}),
        (
            {"command": "docker", "args": ["run", "-i", "-e", f"TOKEN={SECRET}", "i:1"]},
            {"args": ["run", "-i", "-e", "TOKEN", "i:1"], "env": {"TOKEN": "${TOKEN}"}},
        ),
        ({"url": f"{URL}?api_key={SECRET}&a=b"}, {"url": f"{URL}?api_key=${{S_API_KEY}}&a=b"}),
        ({"url": f"{URL}?key=<your key>"}, {"url": f"{URL}?key=${{S_KEY}}"}),
        (
            {"url": URL, "headers": {"Authorization": f"Bearer {SECRET}", "X-Region": "eu-1"}},
            {"headers": {"Authorization": "Bearer ${S_TOKEN}", "X-Region": "eu-1"}},
        ),
    ],
)
def test_a_secret_becomes_a_variable(five, entry, expected):
    source = json.dumps(entry if "url" in entry else {"command": "x", **entry})
    shown = five.ok("add", "s", source, "--dry-run").text
    result = five.ok("add", "s", source, "--json")
    assert servers(five)["s"].items() >= (expected or entry).items()
    assert bool(result.json["variables"]) == bool(expected)
    for secret in (SECRET, TOKEN):
        assert secret not in shown + result.text + str(five.contents())


@pytest.mark.parametrize(("given", "kept"), [(SECRET, SECRET), ("${input:a}", "${env:S_A}")])
def test_a_client_id_becomes_a_variable_only_if_it_is_asked_for(repo, given, kept):
    repo.ok("add", "s", json.dumps({"url": URL, "oauth": {"clientId": given}}), "--to", "vscode")
    written = json.loads((repo.root / ".vscode/mcp.json").read_text())
    assert written["servers"]["s"]["oauth"] == {"clientId": kept}


def test_a_line_is_never_evaluated(repo):
    repo.ok("add", "claude mcp add s -e A=$(touch 'a)') -e B=`touch b` -- touch c")
    assert servers(repo)["s"]["env"] == {"A": "${A}", "B": "${B}"}
    assert list(repo.contents()) == [ROOT]


def test_a_container_is_given_the_variable(repo):
    repo.ok("add", "s", "--env", "A=1", "--", "docker", "run", "-i", "i:1", "-v")
    assert servers(repo)["s"]["args"] == ["run", "-i", "-e", "A", "i:1", "-v"]


def test_a_variable_that_is_set_already_is_pointed_out(repo, monkeypatch):
    monkeypatch.setenv("ACME_TOKEN", SECRET)
    result = repo.ok("add", URL, "--header", "Authorization: Bearer YOUR_TOKEN")
    assert "ACME_TOKEN" in result.out and "set already" in result.out
    assert SECRET not in result.text


def test_a_client_that_cannot_hold_it_is_named(five):
    before = five.contents()
    assert five.run("add", "s", f"{URL}/sse", "--to", "codex").code == 1
    assert five.contents() == before
    result = five.ok("add", "s", f"{URL}/sse", "--json").json
    assert [each["path"] for each in result["files"]] == [ROOT, VSCODE, CURSOR, GEMINI]
    assert "not added for Codex" in result["diagnostics"][0]["message"]
    assert five.run("add", "t", f"{URL}/sse", "--to", "codex", "--to", "claude").code == 1
    assert "t" in servers(five)


def test_a_broken_file_is_left_and_fails_the_command(five):
    five.write(CURSOR, "{")
    assert five.run("add", "s", URL).code == 1
    assert (five.read(CURSOR), servers(five)) == ("{", {"s": REMOTE})


def test_a_name_that_is_taken(five):
    five.ok("add", "s", JSON)
    five.ok("allow", "s")
    before = five.contents()
    assert five.run("add", "s", URL, "--json").codes == ["DECLARATION_EXISTS"]
    alone = five.run("add", "s", URL, "--overwrite", "--to", "codex", "--json")
    assert (alone.codes, five.contents()) == (["DECLARATION_CONFLICT"], before)
    assert "needs `mcpglue allow --server s` again" in five.ok("add", "s", URL, "--overwrite").err
    assert servers(five) == {"s": REMOTE}


def test_what_is_left_out_is_said(repo):
    source = json.dumps({"command": "x", "autoApprove": ["a"], "colour": "red"})
    notes = repo.ok("add", "s", source, "--json").json["notes"]
    assert [note.split("'")[1] for note in notes] == ["autoApprove", "colour"]


def test_a_personal_scope(repo, user_home):
    repo.ok("add", "s", URL, "--scope", "user", "--to", "cursor")
    assert servers(repo, user_home / CURSOR) == {"s": {"url": URL}}
    assert repo.contents() == {}


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ([f"not JSON {SECRET}"], "no form"),
        ([f'{{"command": {SECRET}}}'], "not JSON"),
        ([f'[mcp_servers.s]\ncommand = "{SECRET}'], "not TOML"),
        ([" "], "empty"),
        (["absent.json"], "cannot be read"),
        (["."], "cannot be read"),
        (["n", f'{{"a": {JSON}, "b": {JSON}}}'], "2 servers"),
        ([f'{{"a": {JSON}, "a": {JSON}}}'], "twice"),
        ([f'{{"a b": {JSON}, "a-b": {JSON}}}'], "one name"),
        ([f'{{"mcpServers": {{"a": {JSON}, "b": {{"command": 1}}}}}}'], "command"),
        (['{"mcpServers": {}}'], "no server"),
        (['{"a":' * 5000], "nested"),
        (["[" * 200_000], "nested"),
        ([f'{{"command": "{"x" * 300_000}"}}'], "larger than"),
        ([json.dumps({"command": "x", "args": ["a"] * 600})], "more than 500"),
        (["claude mcp add s -- x; rm y"], "shell"),
        (["claude mcp add s -- x\nclaude mcp add t -- y"], "more than one"),
        (["claude mcp add s 'x"], "not closed"),
        (["claude mcp add --new s x"], "--new"),
        (["claude mcp add s"], "lacks"),
        (["cursor://anysphere.cursor-deeplink/mcp/install?config=%ff"], "base64"),
        (["s", f"https://u:{SECRET}@h.example"], "password"),
        ([f"{URL}/server.json"], "not fetched"),
        (["http://127.0.0.1:1/mcp"], "no usable name"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_changes_nothing(five, registry, words, said):
    before = five.contents()
    result = five.run("add", *words)
    assert (result.code, five.contents(), registry.asked) == (1, before, [])
    assert said in result.err and SECRET not in result.text


@pytest.mark.parametrize(
    "words",
    [[], ["s", "--"], ["s", "npx", "p"], [URL, "--env", "A=1"], [JSON, "--header", "A=1"]],
)
def test_wrong_usage(repo, words):
    assert (repo.run("add", *words).code, repo.contents()) == (2, {})


def test_an_empty_directory_suggests_it(repo):
    assert "mcpglue add" in repo.ok("scan").err
    assert "mcpglue add" in repo.run("connect", "--once").err


@pytest.mark.parametrize(
    "words",
    [
        ["s", URL, "--header", "Authorization: Bearer YOUR_TOKEN"],
        ["s", "--env", "API_KEY=YOUR_KEY", "--", "node", "./s.js"],
        ["s", "--", "npx", "-y", "p@1.0.0"],
        ["s", f"{URL}/sse"],
    ],
)
def test_adding_the_same_server_again_changes_nothing(five, words):
    five.ok("add", *words)
    before = five.contents()
    assert "Nothing to change." in five.ok("add", *words).out
    assert five.contents() == before


def test_a_second_add_keeps_the_pin_and_fills_in_missing_copies(five):
    five.ok("add", "s", "--to", "claude", "--", "npx", "-y", "p@1.0.0")
    five.ok("add", "s", "--", "npx", "-y", "p")
    assert servers(five, CURSOR)["s"]["args"] == ["-y", "p@1.0.0"]


@pytest.mark.parametrize("more", [{"args": ["x"]}, {"excludeTools": ["drop"]}, {"timeout": 5000}])
def test_a_server_that_asks_for_more_is_not_the_same(repo, more):
    repo.declare(GEMINI, s={"command": "s"})
    pasted = json.dumps({"command": "s", **more})
    assert repo.run("add", "s", pasted, "--json").codes == ["DECLARATION_EXISTS"]


def test_offline_the_server_is_added_unpinned(repo, user_home, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{closed.getsockname()[1]}/simple"
        for name in ("PIP_INDEX_URL", "UV_DEFAULT_INDEX"):
            monkeypatch.setenv(name, address)
        for name in ("PIP_RETRIES", "UV_HTTP_RETRIES"):
            monkeypatch.setenv(name, "0")
        result = repo.ok("add", "s", "--json", "--", "uvx", "p")
    assert (result.codes, servers(repo)["s"]["args"]) == (["VERSION_LOOKUP_FAILED"], ["p"])


def test_a_changed_name_and_a_users_relative_path_are_mentioned(repo):
    assert "not named 'my api'" in repo.ok("add", f'claude mcp add -t http "my api" {URL}').err
    added = repo.ok("add", "s", "--scope", "user", "--", "node", "./s.js")
    assert "'args.0' looks like a relative path" in added.err


def test_a_client_that_finds_sse_itself_gets_a_plain_url_and_no_conflict(five):
    five.ok("add", "s", f"{URL}/sse")
    assert servers(five, CURSOR) == {"s": {"url": f"{URL}/sse"}}
    assert (five.server("s").state, five.server("s").entry.transport) == ("ready", "sse")
    five.write(CODEX, f'[mcp_servers.s]\nurl = "{URL}/sse"\n')
    assert five.server("s").state == "conflict"


def test_a_command_without_its_dashes_is_told_so(repo):
    result = repo.run("add", "s", "npx", "-y", "p")
    assert (result.code, "goes after `--`" in result.err) == (2, True)
