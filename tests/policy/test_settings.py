import os

import pytest

from mcpglue_cli.policy.settings import LARGEST_FILE, Limits

CLEAN = """\
# 设置
conflict_policy = "first-wins"
pass_env = ["A", "B"]

[limits]
servers = 3
"""


def fault(repo, *options):
    result = repo.run("scan", "--json", *options)
    assert result.code == 1
    (diagnostic,) = result.json["diagnostics"]
    return diagnostic


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(" = ", "\t=\t").rstrip(),
        CLEAN.replace("[limits]\nservers = 3", "limits = {\n  servers = 3,\n}"),
    ],
)
def test_a_file_is_read_as_people_save_it(repo, text):
    repo.settings(text)
    settings = repo.snapshot().settings
    assert (settings.conflict_policy, settings.pass_env) == ("first-wins", ("A", "B"))
    assert settings.limits == Limits(servers=3)


def test_an_empty_file_is_the_defaults(repo):
    defaults = repo.ok("config", "list").out
    repo.settings("")
    assert repo.ok("config", "list").out == defaults


@pytest.mark.parametrize(
    ("text", "line", "said"),
    [
        ("\ntrust-mode = 'all'", 2, "Did you mean 'trust_mode'?"),
        ("trust_mode = true", 1, '"manual", "all"'),
        ("pass_env = 'A'", 1, "list of strings"),
        ("[limits]\nservers = true", 2, "whole number"),
        ("[limits]\nservers = 3\ntrust_mode = 'all'", 3, "above the first [table]"),
        ("[inputs]\ntrust_mode = 'all'", 2, "above the first [table]"),
        ("[inputs]\nk = 5", 2, "a string"),
        ("builtin_presets = [\n'root',\n'vim']", 3, "Choose from: claude"),
        ("[[presets]]\nid = 'x'", 1, "list of paths"),
        ("[presets]\nid = 'x'", 1, "list of tables"),
        ("pass_env = []\npass_env = []", 2, "one"),
        (CLEAN.encode("utf-16"), 1, "UTF-8"),
        (CLEAN.encode("gbk"), 1, "UTF-8"),
    ],
)
def test_a_fault_stops_everything_and_says_where(repo, text, line, said):
    path = repo.settings(text)
    found = fault(repo)
    assert (found["code"], found["path"], found["line"]) == ("INVALID_SETTINGS", str(path), line)
    assert said in found["help"]


def test_a_fifo_is_not_opened(repo):
    os.mkfifo(repo.home / "config.toml")
    assert fault(repo)["code"] == "NOT_A_REGULAR_FILE"


def test_a_presets_file_gives_only_presets(repo):
    repo.write("team.json", {"mcpServers": {"a": {"command": "${input:k}"}}})
    repo.write("ci.toml", "other = 1\ninputs.k = 'x'\npresets = [{id='t', files=['team.json']}]")
    (server,) = repo.ok("scan", "--json", "--presets", "ci.toml").json["servers"]
    assert server["state"] == "unresolved"
    assert "does not exist" in fault(repo, "--presets", "absent.toml")["message"]


def test_the_size_of_the_settings(repo):
    repo.settings("#" * LARGEST_FILE)
    repo.ok("scan")
    repo.settings("#" * (LARGEST_FILE + 1))
    found = fault(repo)
    assert "1,048,576 bytes" in found["message"]
    assert "file_bytes" not in found["help"]


@pytest.mark.parametrize("key", Limits._fields)
def test_the_range_of_each_limit(repo, key):
    least = 0.001 if key.endswith("_seconds") else 1
    for value, code in [(least, 0), (2**31 - 1, 0), (0, 1), (-1, 1), (2**31, 1), ("nan", 1)]:
        repo.settings(f"limits.{key} = {value}")
        assert repo.run("scan").code == code, value


@pytest.mark.parametrize(("settings", "limit"), [("", 2**20), ("limits.file_bytes = 100", 100)])
@pytest.mark.parametrize("path", [".mcp.json", ".env"])
def test_file_bytes(repo, settings, limit, path):
    repo.settings(settings)
    repo.write(".mcp.json", '{"a": {"command": "x", "envFile": ".env"}}')
    repo.write(".env", "A=1\n#")
    repo.write(path, repo.read(path).ljust(limit))
    assert repo.server("a").state == "ready"
    repo.write(path, repo.read(path) + " ")
    assert repo.ok("scan", "--json").codes == ["FILE_READ_FAILED"]


@pytest.mark.parametrize(("settings", "limit"), [("", 256), ("limits.servers = 2", 2)])
def test_servers(repo, settings, limit):
    repo.settings(settings)
    for count, codes in [(limit, []), (limit + 1, ["SERVER_LIMIT_EXCEEDED"])]:
        repo.declare(**{f"s{number}": {"command": "x"} for number in range(count)})
        result = repo.ok("scan", "--json")
        assert (len(result.json["servers"]), result.codes) == (limit, codes)


@pytest.mark.parametrize(("home", "cause"), [("home", "relative path"), (__file__, "names a file")])
def test_a_home_that_is_no_absolute_directory_is_refused(repo, monkeypatch, home, cause):
    monkeypatch.setenv("MCPGLUE_HOME", home)
    result = repo.run("scan")
    assert (result.code, cause in result.err) == (1, True)


def test_a_tilde_in_the_home_is_expanded(repo, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("MCPGLUE_HOME", "~/chosen")
    repo.declare(db={"command": "x"})
    repo.ok("allow", "--all")
    assert (tmp_path / "chosen/grants.json").exists()
