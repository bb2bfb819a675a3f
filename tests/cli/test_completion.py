"""The scripts are current, and what they are offered. tests/interop tries them in real shells."""

import io
from pathlib import Path

import pytest

from mcpglue_cli.cli.completion.offers import offers
from mcpglue_cli.cli.completion.scripts import FILE_NAMES

COMMITTED = Path(__file__).parents[2] / "completions"


@pytest.fixture
def offered(repo, monkeypatch):
    def ask(kind, *typed):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO("\n".join(typed).encode())))
        return repo.ok("completions", "--offer", kind).out.splitlines()

    return ask


def test_the_committed_scripts_have_not_drifted(repo):
    repo.ok("completions", "--into", "fresh")
    for shell, name in FILE_NAMES.items():
        fresh = repo.read(f"fresh/{name}")
        assert repo.ok("completions", shell).out == fresh
        is_current = (COMMITTED / name).read_text("utf-8") == fresh
        assert is_current, "run: mcpglue completions --into completions"


def test_a_name_that_a_shell_could_act_on_is_offered_by_its_id(repo, offered):
    plain, odd = ["my db", "@org/tool:1", "数据"], ["$(id)", "it's", "a\nb", "a*", "~"]
    repo.declare(**dict.fromkeys(plain + odd, {"command": "x"}))  # noqa: RUF024
    assert offered("servers") == plain + [repo.server(name).id for name in odd]


@pytest.mark.parametrize(
    "typed", [["-C", "app"], ["-Capp"], ["--workspace=app"], ["-C", "x", "-C", "~/app"]]
)
def test_the_typed_workspace_is_followed(repo, offered, monkeypatch, typed):
    monkeypatch.setenv("HOME", str(repo.root))
    repo.write("app/.mcp.json", {"mcpServers": {"inner": {"command": "x"}}})
    assert offered("servers", "mcpglue", "scan", *typed, "--server") == ["inner"]


def test_disabled_presets_are_offered_only_where_they_can_be_used(repo, offered):
    repo.settings('builtin_presets = ["codex", "root"]')
    assert offered("presets") == ["codex", "claude"]
    assert "cursor" in offered("all-presets")


def test_a_live_session_is_offered(project, offered):
    project.declare(db=project.server("db"))
    project.connect().expect("db", "unauthorized")
    (session,) = project.sessions()
    assert offered("sessions", "-C", str(project.root)) == [session["id"]]


def test_a_clients_id_is_offered_in_place_of_its_presets(repo):
    assert {"root", "claude"} & set(offers("presets", [], repo.root, None)) == {"claude"}
    repo.settings('[[presets]]\nid = "claude"\nfiles = ["own.json"]\n')
    assert {"root", "claude"} <= set(offers("presets", [], repo.root, None))


def test_the_variables_to_set_and_to_unset_are_offered(repo, offered):
    repo.declare(a={"command": "x", "args": ["${WANTED}", "${KEPT}"]})
    repo.store(KEPT="one", UNUSED="two")
    assert sorted(offered("variables")) == ["KEPT", "UNUSED", "WANTED"]
    assert sorted(offered("stored")) == ["KEPT", "UNUSED"]
