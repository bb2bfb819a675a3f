"""What an entry launches, and text that was meant as something else."""

import json
import random

import pytest

from tests.checks.workspaces import (
    URL,
    declare,
    findings,
    follow,
    local,
    put,
    remote,
    runs,
    verdicts,
)
from tests.declarations.launch_properties import STARTS, WORDS
from tests.repository import CURSOR, GEMINI, ROOT

T = {"T": "${T}"}
BRIDGE = "npx mcp-remote@1.0.0"
SSE = "https://mcp.example.com/sse"


@pytest.mark.parametrize(
    ("line", "fields", "found", "fixed"),
    [
        ("docker run --rm img:1", {}, "error NO_STDIO", "docker run -i --rm img:1"),
        ("docker run -it img:1 -t x", {}, "error NO_STDIO", "docker run -i img:1 -t x"),
        ("docker run -i --tty img:1", {}, "error NO_STDIO", "docker run -i img:1"),
        ("docker exec box serve", {}, "error NO_STDIO", "docker exec -i box serve"),
        ("podman run -ti img:1", {}, "warning NO_STDIO", "podman run -i img:1"),
        ("docker run -di img:1", {}, "error NO_STDIO", None),
        ("docker run -p 80:80 img:1", {}, "error NO_STDIO", None),
        ("uvx a@1 --transport sse", {}, "warning NO_STDIO", None),
        ("docker run -i img:1", {"env": T}, "warning ENV_NOT_PASSED", "docker run -i -e T img:1"),
        ("docker run -i img:1 -e API_KEY", {}, "warning MISPLACED_ARGUMENT", None),
        ("docker run i --rm img:1", {}, "warning MISPLACED_ARGUMENT", None),
        ("npx '-y a@1.0.0'", {}, "warning MISPLACED_ARGUMENT", "npx -y a@1.0.0"),
        ("docker 'run -i img:1'", {}, "warning MISPLACED_ARGUMENT", "docker run -i img:1"),
        (
            "docker run -i '-e A=1' a:1",
            {},
            "warning MISPLACED_ARGUMENT",
            "docker run -i -e A=1 a:1",
        ),
        ("docker run -i '-e A=b c' a:1", {}, "warning MISPLACED_ARGUMENT", None),
        ("docker run -i -e DEMO_TOKEN img:1", {}, "note ENV_NOT_DECLARED", None),
        (f"{BRIDGE} http://10.0.0.2/sse", {}, "error LAUNCH_FAILS", None),
        (f"{BRIDGE} {SSE} --header 'A: Bearer ${{T}}'", {}, "warning BRIDGE_HEADER", None),
        (f"{BRIDGE} {SSE} --header A=1", {}, "warning BRIDGE_HEADER", None),
        (f"{BRIDGE} {URL}", {}, "note BRIDGE_NOT_NEEDED", None),
        ("docker run -i -v '$(pwd):/w' img:1", {}, "warning SHELL_SYNTAX", None),
        ("docker run -i -v ~/a:/a img:1", {}, "warning SHELL_SYNTAX", None),
        ("""docker run -i -e 'A="b,c"' img:1""", {}, "warning SHELL_SYNTAX", None),
        ("""node '"/some path/a.js"'""", {}, "warning SHELL_SYNTAX", None),
        ('''npx -y a@1.0.0 "'./my files'"''', {}, "warning SHELL_SYNTAX", None),
        ("uv --directory ~/a run b", {}, "warning SHELL_SYNTAX", None),
        ("node ~/server.js", {}, "warning SHELL_SYNTAX", None),
        ("node server.js 2>/dev/null", {}, "warning SHELL_SYNTAX", None),
        ("server", {"env": {"TOKEN": "$(gh auth token)"}}, "warning SHELL_SYNTAX", None),
        (r"node '.\dist\index.js'", {}, "warning WINDOWS_ONLY", None),
        ("node /c/Users/sam/a.js", {}, "warning MACHINE_PATH", None),
    ],
)
def test_a_launch_that_fails(repo, line, fields, found, fixed):
    declare(repo, "root", runs(line, **fields))
    assert verdicts(repo) == [found]
    repo.run("validate", "--fix")
    assert json.loads(repo.read(ROOT))["mcpServers"]["a"] == runs(fixed or line, **fields)
    assert verdicts(repo) == ([] if fixed else [found])


@pytest.mark.parametrize(
    ("line", "env"),
    [
        ("docker run -i --rm --name a -e T img:1 -t stdio", T),
        ("docker run --interactive --env=T -e U=${V} img:1", {**T, "V": "1"}),
        ("docker run -i --env-file .env img:1", T),
        ("docker run -i img:1", {"DOCKER_HOST": "ssh://box", "PATH": "/bin"}),
        ("podman run -i -e 'T*' img:1", T),
        ("docker run -i -e LEVEL img:1 proxy -e API_KEY x", {}),
        ("docker run --unheard-of x img:1", T),
        ("docker compose run a", T),
        ("""node a.js '"text"' '"/a" "/b"'""", {}),
        ("""sh -c '"/some path/run"'""", {}),
        ("docker mcp gateway run", T),
        ("wrapper docker run img:1 '-e A' '$(pwd)' '&&'", T),
        ("sh -c 'cd ~/a && docker run -i -v $(pwd):/w img:1 2>/dev/null'", T),
        ("npx a@1.0.0 ~/Desktop '--name a b' '^a\\.b$' 'a\\d+'", {}),
        ("uvx --from 'a @ git+https://git.example/a' a", {}),
        ("uv run 'my server.py' --transport stdio", {}),
        (f"uvx mcp-proxy@1 --transport streamablehttp {URL}", {}),
        (f"{BRIDGE} http://10.0.0.2/sse --allow-http", {}),
        (f"{BRIDGE} {URL} --static-oauth-client-info @a.json", {}),
        ("server know-your-user '<b>a</b>' 'Sam <sam@example.com>' a/path/to/b", {}),
        ("server", {"PROMPT": "Say your name", "FORMAT": "at {{TIME}}", "P": "changeme"}),
        ("server", {"A": "pa${SS", "JSON": '{"a":{"b":"${B}"}}', "SQL": "`a` > 1"}),
    ],
)
def test_what_works_or_is_unknown_draws_nothing(repo, line, env):
    declare(repo, "root", runs(line, env=env))
    assert findings(repo) == []


def test_several_repairs_of_one_list_keep_its_comments_and_spellings(repo):
    text = """{"servers": {"a": {"command": "docker", "env": {"A": "1", "B": "${B}"}, "args": [
  "run", // here
  "-t",
  "${env:IMAGE}" // there
]}}}"""
    put(repo, "vscode", text)
    repo.ok("validate", "--fix", "--strict")
    after = repo.read(".vscode/mcp.json")
    assert '"run", // here' in after
    assert '"${env:IMAGE}" // there' in after
    args = repo.run("scan", "--json").json["servers"][0]["args"]
    assert args == ["run", "-i", "-e", "A", "-e", "B", "${IMAGE}"]


def test_a_command_list_is_repaired_too_and_a_disabled_server_only_warns(repo):
    entry = {"type": "local", "command": ["docker", "run", "img:1"], "enabled": False}
    declare(repo, "opencode", entry)
    assert verdicts(repo) == ["warning NO_STDIO"]
    repo.ok("validate", "--fix", "--strict")


def test_the_switch_that_git_bash_mangled(repo):
    declare(repo, "root", runs("cmd C:/ npx a@1.0.0"))
    assert "error LAUNCH_FAILS" in verdicts(repo)
    repo.ok("validate", "--fix")
    assert '"/c"' in repo.read(ROOT)


def test_a_path_whose_backslash_became_a_tab(repo):
    declare(repo, "root", local("C:\tools\\a.js"))
    assert verdicts(repo) == ["warning GARBLED_PATH"]


def test_an_env_file_stops_at_the_launcher(repo):
    declare(repo, "vscode", runs("docker run -i img:1", envFile="${workspaceFolder}/.env"))
    assert verdicts(repo) == ["warning ENV_NOT_PASSED"]


def test_a_variable_that_a_container_only_inherits(repo):
    declare(repo, "root", runs("docker run -i --rm -e DEMO_TOKEN img:1"))
    for target in ("codex", "gemini", "vscode"):
        result = repo.ok("migrate", "--server", "a", "--to", target, "--copy")
        assert ("keeps DEMO_TOKEN" in result.err) == (target != "vscode")
    found = findings(repo)
    assert [each["severity"] for each in found] == ["note", "note", "warning", "warning"]
    follow(repo, found[-1]["help"])
    assert findings(repo) == []


def test_connect_says_what_it_keeps_from_a_container(repo, monkeypatch):
    repo.write("docker", "#!/bin/sh\n").chmod(0o755)
    declare(repo, "root", runs("./docker run -i -e DEMO_TOKEN img:1"))
    monkeypatch.setenv("DEMO_TOKEN", "hidden-value")
    said = repo.run("connect", "--once", "--server", "a").err
    assert "DEMO_TOKEN looks secret" in said
    follow(repo, next(line for line in said.splitlines() if "looks secret" in line))
    assert repo.server("a").spec.env == {"DEMO_TOKEN": "hidden-value"}


def test_the_bridge_gives_way_to_a_remote_entry(repo):
    for preset in ("root", "codex", "zed"):
        declare(repo, preset, runs(f"{BRIDGE} {URL}"), "my.wiki")
    follow(repo, findings(repo)[0]["help"])
    assert (findings(repo), repo.server("my.wiki").spec.url) == ([], URL)


def test_a_header_variable_is_left_to_the_bridge(repo, monkeypatch):
    monkeypatch.setenv("TOKEN", "hidden-value")
    monkeypatch.setenv("A", "not this one")
    entry = runs(f"{BRIDGE} {SSE} --header Authorization:${{A}}", env={"A": "Bearer ${env:TOKEN}"})
    declare(repo, "cursor", entry)
    spec = repo.server("a").spec
    assert (spec.args[-1], spec.env) == ("Authorization:${A}", {"A": "Bearer hidden-value"})
    assert "hidden-value" in spec.secrets
    copy = ("migrate", "--server", "a", "--from", "cursor", "--copy", "--to")
    repo.ok(*copy, "vscode")
    assert '"Authorization:${A}"' in repo.read(".vscode/mcp.json")
    assert findings(repo) == []
    assert "mcp-remote fills A in" in repo.run(*copy, "opencode").err
    repo.write(CURSOR, repo.read(CURSOR).replace(":${A}", ":${env:A}"))
    assert verdicts(repo) == ["warning ENV_NOT_PASSED"]


def test_a_program_that_nvm_keeps_off_the_path(repo, user_home, monkeypatch):
    for version in ("v9.0.0", "v22.1.0"):
        repo.write(user_home / f".nvm/versions/node/{version}/bin/npx", "").chmod(0o755)
    monkeypatch.setenv("PATH", str(repo.root))
    monkeypatch.delenv("NVM_DIR", raising=False)
    declare(repo, "root", runs("npx a@1.0.0"))
    (finding,) = findings(repo, "--check-env")
    assert f"{user_home}/.nvm/versions/node/v22.1.0/bin/npx" in finding["help"]
    assert "from the desktop" in finding["help"]


@pytest.mark.parametrize(
    "entry",
    [
        local(env={"API_KEY": "YOUR_API_KEY_HERE"}),
        local(env={"API_KEY": "${K:-your-key-here}"}),
        local(env={"TOKEN": "ghp_xxxxxxxxxxxxxxxxxxxx"}),
        local("--token", "<YOUR_TOKEN>"),
        local("/path/to/server.js"),
        local("postgres://app:<password>@db/app"),
        remote(headers={"Authorization": "Bearer <your api key>"}),
        remote("https://your-domain.example.com/mcp"),
    ],
)
def test_a_placeholder_is_a_warning_and_no_secret(repo, entry):
    declare(repo, "root", entry)
    assert verdicts(repo) == ["warning PLACEHOLDER_VALUE"]
    repo.ok("sync", "--to", "gemini")
    assert repo.read(GEMINI)


@pytest.mark.parametrize("value", ["your-key-Zq8vN2xLr7TkW4pY9mHc", "<token>Zq8vN2xLr7TkW4pY9mHc"])
def test_a_secret_beside_a_placeholder_is_still_one(repo, value):
    declare(repo, "root", local(env={"API_KEY": value}))
    assert repo.run("sync", "--to", "gemini", "--json").codes == ["DECLARATION_SECRET"]
    assert "Zq8v" not in repo.run("validate").text


@pytest.mark.parametrize("text", ["${B", "{$B}", "$(B)", "{{B}}", "{{ B }}", "$env:B", "$B}"])
def test_a_near_miss_reference(repo, text):
    declare(repo, "root", local(env={"B": text, "C": text}))
    assert verdicts(repo) == ["warning MALFORMED_VARIABLE"] * 2
    repo.ok("validate", "--fix")
    assert json.loads(repo.read(ROOT))["mcpServers"]["a"]["env"] == {"B": "${B}", "C": text}


def test_headers_under_transport_are_moved_up(repo):
    headers = {"Authorization": "Bearer ${T}", "X-Url": "https://a/#b"}
    declare(repo, "root", {"url": URL, "transport": {"headers": headers}})
    assert "Move 'headers' up" in findings(repo)[-1]["help"]
    repo.ok("validate", "--fix", "--strict")
    assert json.loads(repo.read(ROOT))["mcpServers"]["a"] == remote(headers=headers)


@pytest.mark.parametrize(
    "rest",
    [
        '"transport": {/* why */ "headers": {}}',
        '"headers": {"A": "b"}, "transport": {"headers": {}}',
    ],
)
def test_nothing_is_lost_to_a_move(repo, rest):
    text = f'{{"servers": {{"a": {{"type": "http", "url": "{URL}", {rest}}}}}}}'
    put(repo, "vscode", text)
    assert repo.run("validate", "--fix", "--json").codes == ["UNKNOWN_KEY"]
    assert repo.read(".vscode/mcp.json") == text


def test_the_nested_form_of_zed(repo):
    declare(repo, "zed", {"command": {"path": "node", "args": []}, "settings": {"KEY": "1"}})
    assert verdicts(repo) == ["warning OLD_FORM", "warning IGNORED_KEY"]
    repo.ok("edit", "--server", "a", "--env", "KEY=1", "--unset", "settings")

    def entry():
        return json.loads(repo.read(".zed/settings.json"))["context_servers"]["a"]

    assert entry() == {"command": {"path": "node", "args": [], "env": {"KEY": "1"}}}
    repo.ok("validate", "--fix", "--strict")
    assert entry() == {"command": "node", "args": [], "env": {"KEY": "1"}}


@pytest.mark.parametrize("path", [".claude/settings.json", ".claude/.mcp.json"])
def test_servers_in_a_file_that_nothing_reads(repo, path):
    repo.declare(path, a=local())
    for command in ("scan", "validate"):
        text = repo.ok(command).text
        assert f"{path}:2:3: warning MISPLACED_FILE" in text
        assert "Move them to .mcp.json" in text
        assert "No MCP servers" not in text
    repo.write(path, {"permissions": {}})
    assert findings(repo) == []


def test_servers_under_the_wrong_table(repo):
    repo.write(".github/mcp.json", {"servers": {"a": local()}})
    assert "WRONG_SERVER_TABLE" in repo.ok("scan").err
    create = ("edit", "--create", "--preset", "copilot", "--server", "b", "--command", "x")
    (refusal,) = repo.run(*create, "--json").json["diagnostics"]
    follow(repo, refusal["help"])
    repo.ok(*create)
    assert list(json.loads(repo.read(".github/mcp.json"))["mcpServers"]) == ["a", "b"]


def test_a_finding_in_several_files_is_shown_once(repo):
    for preset in ("root", "cursor", "gemini"):
        declare(repo, preset, runs("npx server"))
    text = repo.ok("validate").out
    assert text.count("UNPINNED_PACKAGE") == 1
    assert f"also: {CURSOR}:6:9, {GEMINI}:6:9" in text
    assert "3 notes" in text
    assert len(findings(repo)) == 3
    assert repo.ok("validate", "--format", "github").out.count("::notice") == 3
    assert len(repo.ok("validate", "--format", "sarif").json["runs"][0]["results"]) == 3


def test_sync_beside_a_wrong_table_says_so(repo):
    repo.write(".github/mcp.json", {"servers": {"a": local()}})
    repo.declare(CURSOR, b=local())
    assert "ignores the server under 'servers'" in repo.ok("sync").err


@pytest.mark.parametrize("text", ["${input:token", "${workspaceFolder/a", "Bearer ${env:TOKEN"])
def test_any_kind_of_reference_may_lack_its_brace(repo, text):
    declare(repo, "vscode", local(text))
    assert verdicts(repo) == ["warning MALFORMED_VARIABLE"]


def test_one_run_of_fix_settles_any_command_line(repo):
    chance = random.Random(1)
    words = [*WORDS, "-t", "-e A", "-i --rm", "run -t a", "-y a", "-p a b", "C:/", "-d"]
    lines = (
        [*chance.choice(STARTS).split(), *chance.choices(words, k=chance.randrange(6))]
        for _ in range(250)
    )
    repo.declare(**{f"s{i}": local(*w[1:], command=w[0], env=T) for i, w in enumerate(lines)})
    assert len(repo.run("validate", "--fix", "--json").json["fixed"]) > 20
    assert not any(each["fixable"] for each in findings(repo))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252"])
def test_a_package_that_the_project_installs_does_not_float(repo, encoding):
    manifest = '{"author": "René", "devDependencies": {"ours": "1.0.0"}}'
    repo.write("package.json", manifest.encode(encoding))
    packages = {"a": "ours", "b": "ours@latest", "c": "theirs"}
    repo.declare(**{name: {"command": "npx", "args": ["-y", p]} for name, p in packages.items()})
    found = repo.ok("validate", "--json").json["diagnostics"]
    assert [each["server"] for each in found] == ["b", "c"]


def test_a_misplaced_file_is_named_beside_working_servers(repo):
    repo.declare(a={"command": "a"})
    repo.write(".claude/settings.json", {"enabledMcpjsonServers": ["a"]})
    assert repo.ok("validate", "--json").codes == []
    repo.declare(".claude/settings.json", lost={"command": "lost"})
    assert repo.ok("validate", "--json").codes == ["MISPLACED_FILE"]
