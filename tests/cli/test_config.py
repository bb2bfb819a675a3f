import io
import stat
import sys
import tomllib

import pytest

from mcpglue_cli.policy.settings import LARGEST_FILE
from tests import starts

COMMENTED = """\
# My settings
trust_mode   = 'manual'  # never "all"

[limits]  # small machine
servers = 0x10

# The wiki
[inputs]
wiki = { env = "WIKI_KEY" }
"""


def text(repo):
    return repo.read(repo.home / "config.toml")


def test_the_defaults_are_listed_without_making_a_file(repo):
    settings = repo.ok("config", "list", "--json").json["settings"]
    assert settings.pop("builtin_presets")[:5] == ["root", "vscode", "codex", "cursor", "gemini"]
    assert settings == {
        "log": "on",
        "read_only": False,
        "limits.log_bytes": 8388608,
        "trust_mode": "manual",
        "conflict_policy": "error",
        "pass_env": [],
        "unattended_tools": "deny",
        "registry_url": "https://registry.modelcontextprotocol.io",
        "limits.file_bytes": 1048576,
        "limits.personal_file_bytes": 33554432,
        "limits.servers": 256,
        "limits.startup_seconds": 15,
        "limits.call_seconds": 600,
        "limits.concurrent_starts": 6,
        "limits.idle_seconds": 600,
    }
    assert repo.ok("config", "path").out == f"{repo.home / 'config.toml'}\n"
    assert list(repo.home.iterdir()) == []


def test_the_list_is_toml(repo):
    repo.settings(COMMENTED + '"my key" = "x"\n')
    listed = tomllib.loads(repo.ok("config", "list").out)
    assert listed["limits"]["servers"] == 16
    assert listed["inputs"] == {"wiki": {"env": "WIKI_KEY"}, "my key": "****"}


@pytest.mark.parametrize(
    ("key", "words", "value", "printed"),
    [
        ("conflict_policy", ["last-wins"], "last-wins", "last-wins"),
        ("conflict_policy", ['"last-wins"'], "last-wins", "last-wins"),
        ("limits.servers", ["1_000"], 1000, "1000"),
        ("limits.startup_seconds", ["0.5"], 0.5, "0.5"),
        ("pass_env", ["A"], ["A"], '["A"]'),
        ("pass_env", ["A, B", "C"], ["A", "B", "C"], '["A", "B", "C"]'),
        ("pass_env", ["['A', \"B\"]"], ["A", "B"], '["A", "B"]'),
        ("builtin_presets", ["codex,root"], ["codex", "root"], '["codex", "root"]'),
        ("builtin_presets", [""], [], "[]"),
        ("inputs.k", ["--env", "K"], {"env": "K"}, '{ env = "K" }'),
        ("inputs.k", ['{ env = "K" }'], {"env": "K"}, '{ env = "K" }'),
    ],
)
def test_what_is_set_is_got(repo, key, words, value, printed):
    repo.ok("config", "set", key, *words)
    assert repo.ok("config", "get", key).out == printed + "\n"
    assert repo.ok("config", "get", key, "--json").json["value"] == value
    assert "Nothing to change" in repo.ok("config", "set", key, *words).out


@pytest.mark.parametrize("value", ["007", "true", '"quoted"', '{"a": 1}', "a\\b\n# 密钥", ""])
def test_an_input_is_kept_exactly(repo, value):
    repo.ok("config", "set", "inputs.a.b", value)
    assert repo.snapshot().settings.inputs == {"a.b": value}


def test_an_input_can_come_from_stdin(repo, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO("from a pipe\r\n"))
    repo.ok("config", "set", "inputs.k", "-")
    assert repo.snapshot().settings.inputs == {"k": "from a pipe"}
    assert repo.run("config", "set", "inputs.k", "-").code == 2


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_change_touches_one_value_and_can_be_undone(repo, newline):
    before = "\ufeff" + COMMENTED.replace("\n", newline)
    repo.settings(before)
    repo.ok("config", "set", "limits.servers", "20")
    assert text(repo) == before.replace("0x10", "20")
    repo.settings(before)
    for key, value in [("pass_env", "A"), ("limits.call_seconds", "5"), ("inputs.k", "v")]:
        repo.ok("config", "set", key, value)
        repo.ok("config", "unset", key)
        assert text(repo) == before


def test_an_emptied_table_goes_unless_it_has_a_comment(repo):
    repo.settings("[limits]\nservers = 3\n")
    repo.ok("config", "unset", "limits.servers")
    assert text(repo) == ""
    repo.settings(COMMENTED)
    repo.ok("config", "unset", "limits.servers")
    assert text(repo) == COMMENTED.replace("servers = 0x10\n", "")


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["set", "trust_mode", "yes"], 'one of "manual", "all"'),
        (["set", "trust_mode", '"all"\npass_env = []'], 'one of "manual", "all"'),
        (["set", "limits.servers", "0"], "whole number above 0"),
        (["set", "limits.servers", "1.5"], "whole number above 0"),
        (["set", "limits.call_seconds", "inf"], "seconds above 0"),
        (["set", "pass_env", "[1]"], "list of"),
        (["set", "builtin_presets", "root,cursr"], "Did you mean 'cursor'?"),
        (["set", "inputs.k", "{ env = 1 }"], 'env = "VARIABLE"'),
        (["set", "inputs.k", "\udcff"], "not UTF-8"),
        (["set", "trust-mode", "all"], "Did you mean 'trust_mode'?"),
        (["set", "presets", "[]"], "mcpglue presets"),
        (["get", "servers"], "Did you mean 'limits.servers'?"),
        (["get", "inputs.absent"], "mcpglue config set inputs.absent VALUE"),
        (["unset", "limits.srvers"], "Did you mean 'limits.servers'?"),
    ],
)
def test_a_refusal_says_what_to_do_and_changes_nothing(repo, arguments, said):
    repo.settings(COMMENTED)
    result = repo.run("config", *arguments)
    assert (result.code, result.out) == (1, "")
    assert said in result.err
    assert text(repo) == COMMENTED


def test_a_bad_value_or_key_can_be_mended(repo):
    repo.settings('trust_mode = "yes"\n')
    assert "config.toml:1:1" in repo.run("config", "set", "limits.servers", "3").err
    repo.ok("config", "set", "trust_mode", "manual")
    repo.settings("colour = true\n")
    repo.ok("config", "unset", "colour")
    assert text(repo) == ""


def test_a_file_that_does_not_parse_is_never_written(repo):
    repo.settings('trust_mode = "manual\n')
    assert repo.run("config", "set", "trust_mode", "all", "--json").codes == ["INVALID_SETTINGS"]
    assert text(repo) == 'trust_mode = "manual\n'
    repo.ok("config", "path")


def test_a_change_past_the_size_limit_is_refused(repo):
    repo.settings("#" * (LARGEST_FILE - 20) + "\n")
    assert "larger than the limit" in repo.run("config", "set", "inputs.k", "x" * 20).err
    repo.ok("config", "list")


def test_a_new_file_is_private_and_an_old_one_keeps_its_mode_and_link(repo, tmp_path):
    path = repo.home / "config.toml"
    assert repo.ok("config", "set", "inputs.k", "v").err == ""
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    dotfile = path.rename(tmp_path / "dotfile.toml")
    dotfile.chmod(0o644)
    path.symlink_to(dotfile)
    assert "other users may read" in repo.ok("config", "set", "inputs.k", "w").err
    assert path.is_symlink()
    assert stat.S_IMODE(dotfile.stat().st_mode) == 0o644
    assert dotfile.read_text() == '[inputs]\nk = "w"\n'


def test_trusting_everything_warns(repo):
    assert "every directory is now trusted" in repo.ok("config", "set", "trust_mode", "all").err
    assert repo.ok("config", "set", "trust_mode", "manual").err == ""


def test_commands_running_at_once_lose_nothing(repo):
    command = [*starts.MCPGLUE, "config", "set"]
    writers = [starts.popen([*command, f"inputs.k{n}", str(n)]) for n in range(8)]
    assert [writer.wait() for writer in writers] == [0] * 8
    assert repo.snapshot().settings.inputs == {f"k{n}": str(n) for n in range(8)}
