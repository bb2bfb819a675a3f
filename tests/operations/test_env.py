"""`env list`, `set` and `unset`, and what the commands that only look make of a stored value."""

import json
import shutil
import stat
from pathlib import Path

import pytest

from mcpglue_cli.policy.stored_values import LARGEST_VALUE, read_records, values_path
from tests.cli.terminal import on_terminal
from tests.repository import CURSOR, ROOT, VSCODE

FIXTURES = Path(__file__).parents[1] / "fixtures"


def needs(*names, **fields):
    return {"command": "sh", "env": {name: f"${{{name}}}" for name in names}, **fields}


def sources(repo, *words):
    return {v["name"]: v["source"] for v in repo.run("env", "--json", *words).json["variables"]}


def test_each_variable_is_listed_once_with_its_source(repo, monkeypatch):
    repo.declare(
        a=needs("ABSENT", "EXPORTED", "KEPT", args=["${LEVEL:-1}", "${HALF:-1}", "${OVER:-1}"]),
        b=needs("ABSENT", "HALF"),
        off=needs("UNWANTED", disabled=True),
    )
    repo.write(
        ".mcpglue.toml",
        'version = 1\n[variables.ABSENT]\ndescription = "A [b]token\\u001b[2J"\n'
        'url = "https://example.com/tokens"\n',
    )
    repo.store(KEPT="value-1", OVER="value-2", EXPORTED="value-3", SPARE="value-4")
    monkeypatch.setenv("EXPORTED", "value-5")
    assert sources(repo) == {
        **{"ABSENT": "missing", "EXPORTED": "environment", "HALF": "missing", "KEPT": "stored"},
        **{"LEVEL": "default", "OVER": "stored", "SPARE": "stored"},
    }
    assert repo.ok("env", "list", "--json").json["variables"][0] == {
        **{"name": "ABSENT", "source": "missing", "servers": ["a", "b"], "store": None},
        **{"description": "A [b]token\x1b[2J", "url": "https://example.com/tokens"},
    }
    text = repo.ok("env").out
    assert text.startswith(
        "ABSENT: missing\n  needed by: a, b\n  what it is: A [b]token\\x1b[2J\n"
        "  get it at: https://example.com/tokens\n"
    )
    assert text.endswith("2 variables to set:\n  mcpglue env set ABSENT\n  mcpglue env set HALF\n")
    assert ("overrides the stored value" in text, "value-" in text) == (True, False)


def test_check_fails_until_nothing_is_left_to_do(repo):
    repo.declare(a=needs("TOKEN"))
    assert repo.run("env", "--check").code == 1
    repo.store(TOKEN="value")
    assert repo.ok("env", "--check").out.endswith("Every variable has a value.\n")
    repo.write(VSCODE, {"servers": {"b": {"command": "sh", "args": ["${input:key}"]}}})
    assert repo.run("env", "--check", "--json").codes == ["MISSING_INPUT_VALUE"]
    repo.ok("config", "set", "inputs.key", "--env", "TOKEN")
    assert repo.ok("env", "--check", "--json").json["variables"][0]["servers"] == ["a", "b"]
    repo.write(CURSOR, "{")
    assert repo.run("env", "--check").code == 1


def test_two_missing_secrets_are_two_things_to_do(repo):
    for path in (ROOT, ".gemini/settings.json"):
        repo.declare(path, a=needs("ONE", "TWO"), b=needs("ONE", "TWO"))
    assert (
        repo.run("validate", "--check-env", "--json").codes == ["MISSING_ENVIRONMENT_VARIABLE"] * 8
    )
    text = repo.run("validate", "--check-env").out
    assert (text.count("MISSING_ENV"), text.count("a, b: the variable")) == (2, 2)
    assert ("mcpglue env set ONE\n" in text, text.endswith(": 2 errors.\n")) == (True, True)
    assert repo.ok("scan").out.count("MISSING_ENV") == 2


def test_looking_knows_of_a_value_and_never_reads_it(repo, tmp_path):
    ran = tmp_path / "ran"
    repo.declare(a=needs("TOKEN", command="${TOKEN}"), b={"type": "http", "url": "${TOKEN}"})
    repo.ok("env", "set", "TOKEN", "--command", f"touch {ran}")
    for command in ("allow --all", "scan", "validate --check-env", "status", "env --check"):
        repo.ok(*command.split())
    assert [each["state"] for each in repo.ok("scan", "--json").json["servers"]] == ["ready"] * 2
    assert set(repo.ok("doctor", "--client", "claude", "--json").codes) >= {"ONLY_STORED"}
    assert not ran.exists()


def test_a_value_is_for_one_workspace(repo, tmp_path):
    repo.declare(a=needs("TOKEN"))
    repo.declare(f"web/{ROOT}", a=needs("TOKEN"))
    (tmp_path / "link").symlink_to(repo.root)
    repo.store(TOKEN="value")
    assert sources(repo, "-C", tmp_path / "link") == {"TOKEN": "stored"}
    assert sources(repo, "-C", "web") == {"TOKEN": "missing"}
    assert f"env set TOKEN -C {repo.root}/web" in repo.ok("scan", "-C", "web").out
    repo.ok("env", "-C", "web", "set", "TOKEN", "--command", "true")
    shutil.rmtree(repo.root / "web")
    assert repo.ok("env", "unset", "TOKEN", "-C", "web").out == "Forgot TOKEN\n"


def test_the_path_of_an_env_file_cannot_be_stored(repo):
    repo.declare(a=needs(envFile="${WHERE}/.env"))
    repo.store(WHERE="here")
    assert sources(repo) == {"WHERE": "missing"}
    assert "in the environment that mcpglue runs in" in repo.server("a").obstacle.help


@pytest.mark.parametrize(
    "backend",
    ["", "keyring.backends.null.Keyring", "keyrings.alt.file.PlaintextKeyring", "planted.Keyring"],
)
def test_without_a_keyring_nothing_is_stored_and_both_ways_out_are_named(
    repo, monkeypatch, backend
):
    repo.write("planted.py", "open('imported', 'w')")
    repo.write("x-1.dist-info/entry_points.txt", "[keyring.backends]\nx = planted\n")
    repo.write("python_keyring/keyringrc.cfg", "[backend]\ndefault-keyring=planted.Keyring\n")
    monkeypatch.syspath_prepend(repo.root)
    monkeypatch.setenv("XDG_CONFIG_HOME", ".")
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", backend)
    monkeypatch.setattr(
        "mcpglue_cli.storage.system_keyring._BACKEND", "keyring.backends.SecretService.Keyring"
    )
    before = repo.contents()
    result = repo.piped("value", "env", "set", "TOKEN", "--json")
    (error,) = result.json["diagnostics"]
    assert (result.code, error["code"]) == (1, "KEYRING_UNAVAILABLE")
    assert ("--file" in error["help"], "--command" in error["help"]) == (True, True)
    assert (sources(repo), repo.contents()) == ({}, before)


def test_the_file_is_private_and_goes_with_its_last_value(repo):
    before, path = repo.contents(), values_path(repo.root)
    assert str(path) in repo.piped("value", "env", "set", "A", "--file").out
    assert [stat.S_IMODE(each.stat().st_mode) for each in (path, path.parent)] == [0o600, 0o700]
    assert repo.ok("env", "unset", "A", "--json").json["existed"] is True
    assert repo.ok("env", "unset", "A", "--json").json["existed"] is False
    assert (path.exists(), repo.contents()) == (False, before)


def test_the_file_may_not_lie_in_the_repository(repo, monkeypatch):
    (repo.root / ".git").mkdir()
    (repo.root / "web").mkdir()
    monkeypatch.setenv("MCPGLUE_HOME", str(repo.root / "home"))
    result = repo.piped("value", "env", "set", "A", "--file", "-C", "web", "--json")
    assert (result.codes, (repo.root / "home").exists()) == (["VALUE_NOT_STORED"], False)


@pytest.mark.parametrize(
    ("given", "value"),
    [(b"a b \n", "a b "), (b"\xef\xbb\xbfa\r\n", "a"), ("一\n二\n".encode(), "一\n二")],
)
def test_a_value_loses_only_its_bom_and_line_ending(repo, given, value):
    repo.store(A=given)
    assert read_records(repo.root)["A"]["value"] == value


@pytest.mark.parametrize(
    "given", [b"", b"\n", b"a\0", b"\xff", b"a" * (LARGEST_VALUE + 1)], ids=lambda v: repr(v[:4])
)
def test_what_no_variable_can_hold_is_refused(repo, given):
    assert repo.piped(given, "env", "set", "A", "--file", "--json").codes == ["VALUE_NOT_STORED"]


def test_a_terminal_hides_the_value(repo):
    seen = on_terminal("env", "set", "A", "--file", answers=[("(hidden)", "typed-value\n")])
    assert (seen.code, b"typed-value" in seen.raw) == (0, False)
    assert read_records(repo.root)["A"]["value"] == "typed-value"
    seen = on_terminal("env", "set", "A", "--file", answers=[("(hidden)", "x" * 5000 + "\n")])
    assert (seen.code, read_records(repo.root)["A"]["value"]) == (2, "typed-value")


def test_a_misspelt_or_overridden_name_is_pointed_out(repo, monkeypatch):
    repo.declare(a=needs("TOKEN"))
    assert "Did you mean TOKEN?" in repo.piped("v", "env", "set", "TOKNE", "--file").err
    assert repo.piped("v", "env", "set", "TOKEN", "--file").err == ""
    monkeypatch.setenv("TOKEN", "other")
    assert "that value wins" in repo.piped("v", "env", "set", "TOKEN", "--file").err


def test_a_name_is_in_one_store_and_released_settings_come_back_whole(repo):
    released = (FIXTURES / "version-1/config.toml").read_bytes()
    settings = repo.settings(released)
    repo.store(A="value")
    repo.ok("env", "set", "A", "--command", "pass show a | head -1")
    assert (read_records(repo.root), "pass show a" in settings.read_text()) == ({}, True)
    repo.ok("config", "list")
    repo.store(A="value")
    assert settings.read_bytes() == released


@pytest.mark.parametrize("line", ["./get", "bin/get x", "{root}/get", "$PWD/get", " "])
def test_a_command_may_not_name_the_repositorys_program(repo, monkeypatch, line):
    monkeypatch.setenv("PWD", str(repo.root))
    result = repo.run("env", "set", "A", "--command", line.format(root=repo.root), "--json")
    assert result.codes == ["VALUE_NOT_STORED"]


@pytest.mark.parametrize(
    ("content", "why"),
    [
        (b"", "damaged"),
        (b"[]", "damaged"),
        (b"[" * 100_000, "damaged"),
        ({"version": 1, "workspace": "", "variables": {"A": {"store": "file"}}}, "damaged"),
        ({"version": 2}, "newer"),
    ],
    ids=["empty", "list", "deep", "incomplete", "newer"],
)
def test_an_unusable_file_is_never_overwritten_and_no_default_stands_in(repo, content, why):
    repo.declare(a=needs(args=["${A:-other}"]), b=needs())
    path = repo.write(values_path(repo.root), content)
    before = path.read_bytes()
    for words in ("set A", "set A --file", "set A --command true", "unset A", "--check"):
        result = repo.piped("value", "env", *words.split(), "--json")
        assert (result.code, result.codes) == (1, ["INVALID_VALUE_STORE"])
        assert why in result.out
    assert [repo.server(name).state for name in "ab"] == ["unresolved", "ready"]
    assert path.read_bytes() == before


def test_version_1_opens(repo):
    fixture = FIXTURES / "variables-1"
    repo.write(values_path(repo.root), (fixture / "values.json").read_bytes())
    repo.settings((fixture / "config.toml").read_text().replace("/home/me/shop", str(repo.root)))
    stores = {v["name"]: v["store"] for v in repo.ok("env", "--json").json["variables"]}
    assert stores == {"BY_COMMAND": "command", "IN_FILE": "file", "IN_KEYRING": "keyring"}
    repo.store(NEW="value")
    repo.ok("env", "unset", "NEW")
    assert read_records(repo.root) == json.loads((fixture / "values.json").read_text())["variables"]
    assert "still in the system keyring" in repo.ok("env", "unset", "IN_KEYRING").err


def test_add_says_that_a_new_server_will_get_a_stored_value(repo):
    adding = ("add", "new", "--env", "ACME_KEY=YOUR_KEY", "--dry-run", "--", "server")
    text = repo.ok(*adding).out
    assert ("set already" in text, "mcpglue env set ACME_KEY" in text) == (False, True)
    repo.store(ACME_KEY="value")
    assert "set already" in repo.ok(*adding).out


@pytest.mark.parametrize(("given", "warns"), [("a b\r\n", False), ("a \r\n", True), (" a", True)])
def test_white_space_around_a_value_is_kept_and_pointed_out(repo, given, warns):
    assert ("white space" in repo.piped(given, "env", "set", "A", "--file").err) == warns
    assert read_records(repo.root)["A"]["value"] == given.rstrip("\r\n")
