import pytest

from tests.repository import CURSOR

TEAM = """\
# The team's file
[[presets]]
id = "team"  # ours
files = ["team.json"]
"""


def text(repo):
    return repo.read(repo.home / "config.toml")


def listed(repo, *options):
    presets = repo.ok("presets", "list", "--json", *options).json["presets"]
    return {preset["id"]: preset for preset in presets}


def names(repo):
    return list(repo.snapshot().workspace.servers)


def test_the_list_says_where_each_comes_from_and_what_is_here(repo):
    repo.declare(CURSOR, a={"command": "x"})
    repo.settings(TEAM + '[[presets]]\nid = "root"\nfiles = ["mcp.json"]\n')
    repo.write("ci.toml", '[[presets]]\nid = "ci"\nfiles = ["ci.yml"]\n')
    presets = listed(repo, "--presets", "ci.toml")
    assert {key: presets[key]["source"] for key in ("root", "cursor", "team", "ci")} == {
        "root": "adjusted",
        "cursor": "built-in",
        "team": "settings",
        "ci": "--presets",
    }
    assert [preset["found"] for preset in presets.values() if preset["found"]] == [[CURSOR]]
    rows = [line.split() for line in repo.ok("presets", "list").out.splitlines()]
    assert ["cursor", "enabled", "built-in", "jsonc", "yes", CURSOR] in rows


def test_show_gives_what_is_inherited(repo):
    repo.ok("presets", "add", "mine", "--extends", "codex", "--file", "mine.toml")
    preset = repo.ok("presets", "show", "mine", "--json").json["preset"]
    assert (preset["format"], preset["servers_paths"]) == ("toml", ["mcp_servers"])
    assert (preset["fields"]["headers"], preset["variables"]) == (["http_headers"], [])
    assert "bearer_token_env_var" in repo.ok("presets", "show", "mine").out


def test_an_added_preset_is_read_and_removing_it_restores_the_file(repo):
    repo.settings(TEAM)
    repo.write("x.yaml", "a.b:\n  mcp:\n    db: {executable: psql}\n")
    options = ["--file", "x.yaml", "--servers-path", "/a.b/mcp", "--field", "command=executable"]
    repo.ok("presets", "add", "x", *options)
    assert repo.server("db").spec.command == "psql"
    assert listed(repo)["x"]["servers_paths"] == ["/a.b/mcp"]
    repo.ok("presets", "remove", "x")
    assert (text(repo), names(repo)) == (TEAM, [])


@pytest.mark.parametrize(
    "settings", ["", TEAM, "builtin_presets = ['cursor', 'root']\n", "presets = [{id = 'root'}]\n"]
)
def test_disabling_and_enabling_restores_the_file(repo, settings):
    repo.settings(settings)
    repo.declare(CURSOR, a={"command": "x"})
    repo.ok("presets", "disable", "cursor")
    assert names(repo) == []
    assert repo.ok("presets", "disable", "cursor", "--json").json["written"] is False
    repo.ok("presets", "enable", "cursor")
    assert (text(repo), names(repo)) == (settings, ["a"])


def test_switching_keeps_comments(repo):
    repo.settings(TEAM)
    repo.ok("presets", "disable", "team")
    assert text(repo) == TEAM + "enabled = false\n"
    repo.settings(TEAM + "enabled = false  # noisy\n")
    repo.ok("presets", "enable", "team")
    assert text(repo) == TEAM + "enabled = true  # noisy\n"


def test_enabling_one_that_was_left_out_adds_it_to_the_list(repo):
    repo.settings('builtin_presets = ["root"]  # just one\n')
    repo.ok("presets", "enable", "codex")
    assert text(repo) == 'builtin_presets = ["root", "codex"]  # just one\n'


def test_overwrite_replaces_ones_own_and_adjusts_a_built_in_one(repo):
    repo.settings(TEAM)
    repo.ok("presets", "add", "team", "--file", "new.json", "--overwrite")
    assert text(repo) == TEAM.replace("team.json", "new.json")
    repo.ok("presets", "add", "cursor", "--file", "c.json", "--overwrite")
    assert listed(repo)["cursor"]["files"] == ["c.json"]
    assert repo.ok("presets", "remove", "cursor").out.startswith("Reset")
    assert listed(repo)["cursor"]["files"] == [CURSOR]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("show cursr", "Did you mean 'cursor'?"),
        ("enable teem", "Did you mean 'team'?"),
        ("remove teem", "Did you mean 'team'?"),
        ("remove codex", "mcpglue presets disable codex"),
        ("remove team", "another preset extends it"),
        ("add team --file a.json", "--overwrite"),
        ("add root --file a.json", "--overwrite"),
        ("add x --file ../a.json", "inside the workspace"),
        ("add x --file /a.json", "inside the workspace"),
        ("add x --file a.conf", '"json5"'),
        ("add x --file a.json --field comand=c", "Did you mean 'command'?"),
        ("add x --file a.json --extends codx", "Did you mean 'codex'?"),
        ("add x --file a.json --dialect vim", "not a dialect"),
        ("add x/y --file a.json", "letters, digits"),
        ("disable ci --presets ci.toml", "only reads"),
    ],
)
def test_a_refusal_says_what_to_do_and_changes_nothing(repo, arguments, said):
    settings = TEAM + '[[presets]]\nid = "heir"\nextends = "team"\n'
    repo.settings(settings)
    repo.write("ci.toml", '[[presets]]\nid = "ci"\nfiles = ["ci.yml"]\n')
    result = repo.run("presets", *arguments.split())
    assert result.code == 1
    assert said in result.err
    assert text(repo) == settings


def test_a_presets_file_that_overrules_a_switch_is_pointed_out(repo):
    repo.write("ci.toml", '[[presets]]\nid = "root"\nenabled = true\n')
    assert "says otherwise" in repo.ok("presets", "disable", "root", "--presets", "ci.toml").err
