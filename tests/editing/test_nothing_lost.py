"""An edit loses nothing that the user wrote, in a file or on the command line."""

import json
import shlex

import pytest

from tests.repository import CODEX, CURSOR, GEMINI, ROOT, VSCODE

ZED = ".zed/settings.json"


def edit(repo, words):
    return repo.ok("edit", "--server", "s", *shlex.split(words))


@pytest.mark.parametrize("comment", ["// mine\n", "/* mine */", "// mine\n\n"])
@pytest.mark.parametrize("removal", ["edit --remove", "migrate --to root"])
def test_a_comment_in_a_table_that_mcpglue_made_stays(repo, comment, removal):
    repo.write(ZED, '{\n  "theme": "x"\n}\n')
    edit(repo, "--create --preset zed --command x")
    text = repo.read(ZED)
    closing = text.rindex("}", 0, text.rindex("}"))
    repo.write(ZED, text[:closing] + comment + text[closing:])
    repo.ok(*removal.split(), "--server", "s")
    assert ("mine" in repo.read(ZED), '"s"' in repo.read(ZED)) == (True, False)


def test_a_comment_in_a_table_that_loses_its_last_key_stays(repo):
    repo.write(VSCODE, '{"servers": {"s": {"command": "x", "env": {\n"A": "b"\n// mine\n}}}}')
    edit(repo, "--unset env.A")
    assert repo.read(VSCODE) == '{"servers": {"s": {"command": "x", "env": {\n// mine\n}}}}'


def in_json(members):
    return ROOT, '{"mcpServers":{"s":{' + members + "}}}"


ENV = ("--env A=b", "--unset env.A")


@pytest.mark.parametrize(
    ("file", "steps"),
    [
        (in_json('"command":"x"'), ENV),
        (in_json('"env":{},"command":"x"'), ENV),
        (in_json('\n  "command": "x",\n  "env": {}\n'), ENV),
        (in_json('"command":"x","env":{}'), ("--env A=b", "--env B=c", "--unset env.B", ENV[1])),
        (in_json('"command":"x","args":[]'), ("--arg a", "--unset args.0")),
        (
            in_json('"type":"http","url":"https://a.example","headers":{}'),
            ("--header A=b", "--unset headers.A"),
        ),
        ((CODEX, '[mcp_servers.s]\ncommand = "x"\nenv = {}\n'), ENV),
        ((CODEX, '[mcp_servers.s]\ncommand = "x"\n\n[mcp_servers.s.env]\n'), ENV),
        ((CODEX, '[mcp_servers.s]\ncommand = "x"\nenv_vars = []\n'), ("--env A=${A}", ENV[1])),
    ],
)
def test_there_and_back_gives_the_same_bytes(repo, file, steps):
    path, text = file
    repo.write(path, text)
    for step in steps:
        edit(repo, step)
    assert repo.read(path) == text


def test_an_empty_table_is_remembered_through_a_rename(repo):
    repo.declare(old={"command": "x", "env": {}})
    repo.ok("edit", "--server", "old", "--env", "A=b", "--rename", "s")
    edit(repo, "--unset env.A")
    assert json.loads(repo.read(ROOT))["mcpServers"]["s"] == {"command": "x", "env": {}}


@pytest.mark.parametrize("words", ["--unset env", "--transport http --url https://a.example"])
def test_a_table_that_is_unset_as_a_whole_goes(repo, words):
    repo.declare(s={"command": "x", "env": {}})
    edit(repo, "--env A=b")
    edit(repo, words)
    assert "env" not in repo.read(ROOT)


@pytest.mark.parametrize("words", ["--remove", "--arg a", "--remove --dry-run"])
def test_a_change_through_a_link_names_every_client(repo, words):
    repo.declare(s={"command": "x"})
    (repo.root / ".cursor").mkdir()
    (repo.root / CURSOR).symlink_to(f"../{ROOT}")
    (note,) = edit(repo, f"--preset cursor {words} --json").json["notes"]
    assert all(word in note for word in (ROOT, CURSOR, "Claude Code", "Cursor"))


@pytest.mark.parametrize(
    "command",
    [
        "edit --server s --env A=1 --env A=2",
        "edit --server s --env A=1 --set env.A=2",
        "edit --server s --header A=1 --header a=2",
        "edit --server s --command a --command b",
        "edit --server s --command a --set command=b",
        "edit --server s --enable --set disabled=true",
        "edit --server t --server s --remove",
        "migrate --server s --to cursor --to codex",
        "migrate --server s --to cursor --input a=A --input a=B",
        "sync --from root --from cursor",
        "presets add x --file a.json --field command=a --field command=b",
        "presets add x --file a/*.json",
    ],
)
def test_what_would_be_dropped_or_misread_is_refused(repo, command):
    repo.declare(s={"command": "x"})
    before = repo.contents()
    assert (repo.run(*command.split()).code, repo.contents()) == (2, before)
    assert not (repo.home / "config.toml").exists()


@pytest.mark.parametrize(
    "command",
    [
        "scan --presets absent.toml --presets empty.toml",
        "validate --format sarif --format json",
        "login --server absent --timeout 5 --timeout 9",
        "login --server absent --redirect-uri http://[::1]:1/a --redirect-uri http://[::1]:1/b",
        "serve --server absent --http 1 --http 0",
    ],
)
def test_an_option_that_an_alias_may_set_can_be_overridden(repo, command):
    repo.declare(s={"command": "x"})
    repo.write("empty.toml", "")
    result = repo.run(*command.split())
    assert result.code == 0 or "SERVER_NOT_FOUND" in result.err


def test_saying_the_same_twice_is_no_mistake(repo):
    repo.declare(s={"command": "x"})
    edit(repo, "--server s --env A=1 --env A=1 --arg --server --arg t")
    expected = {"command": "x", "args": ["--server", "t"], "env": {"A": "1"}}
    assert json.loads(repo.read(ROOT))["mcpServers"]["s"] == expected


def test_each_preset_that_is_named_is_edited(repo):
    def holding(text):
        return {path for path, data in repo.contents().items() if data and text in data}

    edit(repo, "--create --command x --preset root --preset cursor --preset gemini")
    assert holding(b'"s"') == {ROOT, CURSOR, GEMINI}
    edit(repo, "--arg more --preset root --preset cursor")
    assert holding(b"more") == {ROOT, CURSOR}
    edit(repo, "--remove --preset gemini --preset cursor --preset gemini")
    assert holding(b'"s"') == {ROOT}


@pytest.mark.parametrize("words", ["--cwd '' --set env_file=", "--set cwd= --unset env_file"])
def test_an_empty_path_removes_its_key(repo, words):
    repo.declare(VSCODE, s={"command": "x", "cwd": "a", "envFile": ".env"})
    edit(repo, words)
    assert json.loads(repo.read(VSCODE))["servers"]["s"] == {"command": "x"}
