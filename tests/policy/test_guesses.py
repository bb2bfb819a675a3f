"""A setting or a file format that someone guessed gets a pointer to the right way."""

import pytest


@pytest.mark.parametrize(
    ("key", "way"),
    [
        ("trusted_workspaces", "mcpglue trust"),
        ("trustedWorkspaces", "mcpglue trust"),
        ("allowMcp", "mcpglue allow --server NAME"),
        ("allow_tools", "--tool TOOL"),
        ("mcp_servers", "mcpglue add"),
        ("severity", ".mcpglue.toml"),
        ("startupTimeoutMs", "limits.startup_seconds"),
        ("trustMode", "'trust_mode'"),
    ],
)
def test_a_guessed_key_gets_a_pointer_in_the_file_and_in_config(repo, key, way):
    assert way in repo.run("config", "set", key, "one", "two").err
    assert way in repo.run("config", "get", key).err
    repo.settings(f'{key} = ["x"]\n')
    refused = repo.run("scan")
    assert (refused.code, "config.toml:1:1" in refused.err, way in refused.err) == (1, True, True)
    repo.ok("config", "unset", key)
    repo.ok("scan")


def test_a_limit_outside_its_table_is_sent_there(repo):
    repo.settings("startup_seconds = 60\n")
    assert "Move it under [limits]." in repo.run("scan").err


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("p.yaml", "presets:\n  - id: team\n", "looks like YAML"),
        ("p.toml", "\ufeffpresets:\r\n  - id: team\r\n", "looks like YAML"),
        ("p.json", '{"presets": []}', "looks like JSON"),
        ("presets", '[\n  {"id": "team"}]', "looks like JSON"),
        ("p.toml", '[[preset]]\nid = "team"\n', "no [[presets]] table"),
        ("p.toml", 'id = "team"\nfiles = ["a.json"]\n', "no [[presets]] table"),
    ],
)
def test_a_presets_file_of_another_form_is_told_the_right_one(repo, name, text, cause):
    repo.write(name, text)
    (found,) = repo.run("scan", "--presets", name, "--json").json["diagnostics"]
    assert (cause in found["message"], "a [[presets]] table" in found["help"]) == (True, True)


def test_a_slip_in_real_toml_is_not_taken_for_another_format(repo):
    repo.write("p.toml", '[[presets]]\nid = team\nfiles = ["a: b"]\n')
    refused = repo.run("scan", "--presets", "p.toml")
    assert ("p.toml:2" in refused.err, "looks like" in refused.err) == (True, False)


def test_a_preset_is_adjusted_under_its_clients_id(repo):
    repo.declare(a={"command": "x"})
    off = '[[presets]]\nid = "claude"\nenabled = false\n'
    for undo in ("enable", "remove"):
        repo.settings(off)
        assert repo.ok("scan", "--json").json["servers"] == []
        repo.ok("presets", undo, "claude")
        assert len(repo.ok("scan", "--json").json["servers"]) == 1
    assert "presets disable claude" in repo.run("presets", "remove", "claude").err


def test_a_preset_that_takes_a_clients_id_is_warned_of_and_keeps_it(repo):
    repo.declare(a={"command": "x"})
    repo.declare("own.json", b={"command": "y"})
    assert "called 'root'" in repo.ok("presets", "add", "claude", "--file", "own.json").err
    own = (repo.home / "config.toml").read_text()
    repo.settings(f'{own}\n[[presets]]\nid = "claude"\nenabled = false\n')
    assert list(repo.snapshot().workspace.servers) == ["a"]
    repo.ok("presets", "enable", "claude")
    assert list(repo.snapshot().workspace.servers) == ["a", "b"]
    repo.ok("presets", "remove", "claude")
    assert not repo.ok("presets", "add", "claude", "--file", "own.json", "--overwrite").err
    assert list(repo.snapshot().workspace.servers) == ["b"]
