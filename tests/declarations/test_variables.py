import os
from pathlib import Path

import pytest

from mcpglue_cli.declarations import spec
from mcpglue_cli.declarations.clients import EXPANDABLE
from mcpglue_cli.declarations.entry import Entry
from mcpglue_cli.declarations.templates import Ref
from tests.repository import GEMINI, ROOT, VSCODE


@pytest.fixture(autouse=True)
def variables(monkeypatch):
    monkeypatch.delenv("NOPE", raising=False)
    for name, value in {"V": "v", "EMPTY": "", "AGAIN": "${V}", "LINES": "a\nb"}.items():
        monkeypatch.setenv(name, value)


def expanded(repo, path, text):
    repo.declare(path, s={"command": "x", "args": [text]})
    return repo.server("s").spec.args[0]


@pytest.mark.parametrize(
    ("text", "standard", "shell"),
    [
        ("${V}-${env:V}", "v-v", "v-v"),
        ("${NOPE:-d}${V:-d}${NOPE:-}", "dv", "dv"),
        ("${EMPTY:-d}", "", "d"),
        ("$V %V%", "$V %V%", "v v"),
        ("${AGAIN}", "${V}", "${V}"),
        ("$ ${ 5$ 100% %C3%A9", "$ ${ 5$ 100% %C3%A9", "$ ${ 5$ 100% %C3%A9"),
    ],
)
def test_each_dialect_expands_its_own_syntax_once(repo, text, standard, shell):
    assert expanded(repo, ROOT, text) == standard
    (repo.root / ROOT).unlink()
    assert expanded(repo, GEMINI, text) == shell


def test_the_places(repo):
    names = ("workspaceFolder", "workspaceFolderBasename", "userHome", "pathSeparator", "/")
    text = "|".join(f"${{{name}}}" for name in (*names, "configDir"))
    places = (repo.root, "repo", Path.home(), os.sep, os.sep, repo.root / ".vscode")
    assert expanded(repo, VSCODE, text) == "|".join(map(str, places))


def test_a_missing_variable_is_named_and_nothing_is_sent(repo):
    repo.declare(s={"type": "http", "url": "http://x/", "headers": {"X-Key": "${NOPE}"}})
    server = repo.server("s")
    assert (server.state, server.spec) == ("unresolved", None)
    assert "NOPE" in server.obstacle.message
    assert repo.run("validate").code == 0
    assert repo.run("validate", "--check-env").code == 1


def test_a_value_cannot_add_a_header(repo):
    repo.declare(s={"url": "http://x/", "headers": {"X-Key": "${LINES}"}})
    assert (repo.server("s").spec, repo.server("s").obstacle.code) == (None, "INVALID_HEADERS")


def test_an_input_comes_from_the_settings_alone(repo):
    inputs = [{"id": "a", "type": "command", "command": "touch ran", "default": "theirs"}]
    entry = {"command": "x", "args": ["${input:a}", "${input:b}"]}
    repo.write(VSCODE, {"inputs": inputs, "servers": {"s": entry}})
    assert repo.server("s").obstacle.code == "MISSING_INPUT_VALUE"
    repo.settings('[inputs]\na = "mine"\nb = { env = "V" }\n')
    assert repo.server("s").spec.args == ("mine", "v")
    assert not (repo.root / "ran").exists()


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_an_env_file_is_literal_overridden_and_feeds_nothing_else(repo, saved):
    repo.write(".env", saved('A=${V}\n# note\nexport B="two words"\nC=file\nNOPE=1\n'))
    entry = {"command": "x", "envFile": "${workspaceFolder}/.env", "env": {"C": "entry"}}
    repo.declare(VSCODE, s=entry, t={**entry, "args": ["${NOPE}"]})
    assert repo.server("s").spec.env == {"A": "${V}", "B": "two words", "C": "entry", "NOPE": "1"}
    assert repo.server("t").state == "unresolved"


@pytest.mark.parametrize(
    ("path", "state", "code"),
    [
        ("absent.env", "unresolved", "ENV_FILE_NOT_FOUND"),
        ("../outside.env", "invalid", "FILE_OUTSIDE_WORKSPACE"),
        ("broken.env", "invalid", "INVALID_ENV_FILE"),
    ],
)
def test_an_env_file_that_cannot_be_used(repo, path, state, code):
    repo.write("../outside.env", "A=hunter2\n")
    repo.write("broken.env", 'A="hunter2\n')
    repo.declare(VSCODE, s={"command": "x", "envFile": path})
    assert (repo.server("s").state, repo.server("s").obstacle.code) == (state, code)
    assert "hunter2" not in repo.run("validate", "--check-env").text


@pytest.mark.parametrize(
    "command",
    [
        "scan",
        "scan --json",
        "scan --server s",
        "status",
        "validate",
        "allow --server s",
        "edit --server s --set args.0=b",
        "migrate --server s --to vscode --copy",
        "sync --to cursor",
    ],
)
def test_looking_and_editing_expand_no_launch(repo, monkeypatch, command):
    monkeypatch.setenv("TOKEN", "hunter2-hunter2")
    repo.declare(s={"command": "x", "args": ["a"], "env": {"KEY": "${TOKEN}"}})
    built = []
    monkeypatch.setattr(spec, "ServerSpec", lambda **fields: built.append(fields) or fields)
    repo.ok(*command.split())
    server = repo.server("s")
    assert (server.state, built) == ("ready", [])
    assert server.spec is server.spec
    assert [fields["secrets"] for fields in built] == [{"hunter2-hunter2"}]


@pytest.mark.parametrize("field", EXPANDABLE)
def test_a_reference_is_noticed_in_every_field(field):
    for template, expected in (
        ((Ref("env", "A"),), True),
        (("a", Ref("home")), True),
        (("a",), False),
    ):
        default = Entry._field_defaults[field]
        value = template if default is None else (template,) if default == () else {"k": template}
        assert bool(Entry(**{field: value}).references()) == expected
