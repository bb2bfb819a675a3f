import pytest

from mcpglue_cli.declarations.fields import FIELDS
from mcpglue_cli.declarations.preset_loading import build_builtin_presets, builtin_presets
from mcpglue_cli.declarations.shapes import FLAG, NAMED, TEXT, check_table, list_of, one_of
from mcpglue_cli.declarations.shipped import shipped
from tests.checks.workspaces import declare
from tests.repository import CURSOR


def with_presets(repo, text):
    return repo.run("scan", "--json", "--presets", repo.write("../presets.toml", text))


def names(result):
    assert result.codes == []
    return [server["name"] for server in result.json["servers"]]


@pytest.mark.parametrize(
    ("file", "paths", "text"),
    [
        ("a.yaml", "a.b", "a:\n  b:\n    s: {run: {program: x, a/b: ['1']}}\n"),
        ("a.toml", "/a.b", '["a.b".s]\nrun = { program = "x", "a/b" = ["1"] }\n'),
        ("a.json5", "", "{s: {run: {program: 'x', 'a/b': ['1',]}}}"),
        ("a.json", "/a~0", '{"a~": {"s": {"run": {"program": "x", "a/b": ["1"]}}}}'),
    ],
)
def test_a_custom_preset_maps_any_layout(repo, file, paths, text):
    repo.write(file, text)
    repo.settings(f"""[[presets]]
id = "team"
files = ["{file}"]
servers_paths = ["{paths}"]
fields = {{ command = "run.program", args = "/run/a~1b", transport = "" }}
""")
    spec = repo.server("s").spec
    assert (spec.command, spec.args) == ("x", ("1",))


def test_extends_inherits_from_a_builtin_or_an_earlier_preset(repo):
    repo.write("b.toml", '[mcp_servers.s]\ncommand = "${NOPE}"\ndisabled_tools = ["t"]\n')
    repo.settings("""
[[presets]]
id = "a"
extends = "codex"
files = ["a.toml"]
[[presets]]
id = "b"
extends = "a"
files = ["b.toml"]
""")
    server = repo.server("s")
    assert (server.spec.command, server.entry.tools.exclude) == ("${NOPE}", ("t",))


def test_the_same_id_overrides_or_disables(repo):
    repo.declare(CURSOR, usual={"command": "x"})
    repo.declare("moved.json", moved={"command": "x"})
    assert names(with_presets(repo, '[[presets]]\nid="cursor"\nfiles=["moved.json"]')) == ["moved"]
    assert names(with_presets(repo, '[[presets]]\nid="cursor"\nenabled=false')) == []


def test_a_presets_file_sets_nothing_else(repo):
    repo.declare(s={"command": "x"})
    (server,) = with_presets(repo, 'trust_mode = "all"\n').json["servers"]
    assert server["access"] == "unauthorized"


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('files = ["../x.json"]', "inside the workspace"),
        ('files = ["/x.json"]', "inside the workspace"),
        ('files = ["x.ini"]', "'format'"),
        ('extends = "cursr"', "cursor"),
        ('file = ["x.json"]', "files"),
        ('files = ["x.json"]\nfields = { comand = "a" }', "command"),
        ('files = ["x.json"]\ndialect = "zed"', "gemini"),
        ('files = ["x.json"]\nunsupported = { "" = { does = "x" } }', "the key is empty"),
        ('files = ["x.json"]\ntypes = { pipe = "carrier" }', "stdio"),
        ('files = ["x.json"]\nfields = { oauth = "", oauth_scopes = "/" }\nformat = 1', "format"),
    ],
)
def test_a_bad_preset_is_refused_with_its_place(repo, line, words):
    result = with_presets(repo, f'[[presets]]\nid = "team"\n{line}\n')
    (diagnostic,) = result.json["diagnostics"]
    assert (result.code, diagnostic["path"].endswith("presets.toml")) == (1, True)
    assert diagnostic["line"] >= 1
    assert words in diagnostic["message"] + diagnostic["help"]


def test_an_alias_bomb_is_refused(repo):
    levels = [f"l{n + 1}: &l{n + 1} [{', '.join([f'*l{n}'] * 9)}]" for n in range(12)]
    repo.write("a.yaml", "\n".join(["l0: &l0 x", *levels]))
    result = with_presets(repo, '[[presets]]\nid = "team"\nfiles = ["a.yaml"]')
    assert result.codes == ["INVALID_DECLARATION"]


@pytest.mark.parametrize(
    ("preset", "key", "admitted"),
    [
        ("gemini", "includeTools", "query"),
        ("root", "includeTools", "query"),
        ("codex", "enabled_tools", "query(readonly)"),
        ("copilot", "tools", "query(readonly)"),
    ],
)
def test_only_geminis_include_list_takes_a_signature(repo, preset, key, admitted):
    declare(repo, preset, {"command": "x", key: ["query(readonly)"]})
    assert repo.server("a").entry.tools.include == (admitted,)


def test_a_migration_does_not_turn_a_literal_name_into_a_signature(repo):
    declare(repo, "codex", {"command": "x", "enabled_tools": ["query(readonly)"]})
    before = repo.contents()
    result = repo.run("migrate", "--server", "a", "--to", "gemini")
    assert (result.code, repo.contents()) == (1, before)
    assert "'include_tools' would not be read back" in result.text


@pytest.mark.parametrize(
    ("keys", "all_or_nothing", "bad_entry"),
    [
        ('bad_entry = "exits"', True, "exits"),
        ('bad_entry = "skips it"', False, "skips it"),
        ('bad_entry = "exits"\nall_or_nothing = false', False, "exits"),
        ('bad_entry = "stops"\nall_or_nothing = true', True, "stops"),
        ("all_or_nothing = true", True, "exits"),
    ],
)
def test_all_or_nothing_is_a_flag_that_equal_sentences_imply(repo, keys, all_or_nothing, bad_entry):
    repo.settings(f"""[[presets]]
id = "team"
files = ["team.json"]
[[presets.clients]]
name = "Team"
fields = ["command"]
types = {{ stdio = [] }}
bad_file = "exits"
{keys}
""")
    client = repo.snapshot().workspace.options.presets[-1].client
    assert (client.all_or_nothing, client.bad_entry) == (all_or_nothing, bad_entry)


def test_the_checks_have_facts_for_every_field():
    facts = shipped("checks")["fields"]
    assert set(facts) == {*FIELDS, "approval", "protection"}
    wanted = {"shape": one_of(NAMED), "kin": list_of(one_of(FIELDS)), "grave": FLAG}
    for field, table in facts.items():
        check_table(table, {**wanted, "ignored": TEXT, "remedy": TEXT}, (field,))


def test_the_built_in_presets_have_the_right_shapes():
    assert [each.id for each in build_builtin_presets()] == [each.id for each in builtin_presets()]
