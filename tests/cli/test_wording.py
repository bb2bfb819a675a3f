"""Text fits a terminal, says each thing once, and shows a value as far as its change."""

import pytest

from mcpglue_cli.cli.render.excerpts import Excerpt
from mcpglue_cli.cli.render.text import paint, width_of, wrap
from mcpglue_cli.policy.allowances import FieldChange
from tests.cli.terminal import on_terminal
from tests.git import commit
from tests.repository import CODEX, CURSOR, GEMINI, VSCODE

LONG = [f"argument-{number}" for number in range(30)]


def wrapped(text, room=30):
    return [paint(line, colour=False) for line in wrap([text], room)]


@pytest.mark.parametrize(
    "command",
    [
        "mcpglue edit --server 'a. B' --rename some-other-name",
        "codex -c mcp_servers.a.enabled=false -c mcp_servers.b.enabled=false",
    ],
)
def test_a_suggested_command_is_never_broken_and_the_next_sentence_is(command):
    lines = wrapped(f"Start it with: {command}. Then come some more words, which do not fit.")
    assert lines == [
        "Start it with:",
        f"{command}.",
        "Then come some more words,",
        "which do not fit.",
    ]


def test_a_command_in_backticks_is_never_broken():
    assert wrapped("It is withheld until `mcpglue lock`, again") == [
        "It is withheld until",
        "`mcpglue lock`, again",
    ]


@pytest.mark.parametrize("sizes", [(0, 200, 4), (100, 5, 100), (100, 100, 0), (3, 5, 100)], ids=str)
@pytest.mark.parametrize("room", [20, 72])
def test_an_excerpt_is_cut_around_its_place(sizes, room):
    cut = Excerpt(*(letter * size for letter, size in zip("b中a", sizes, strict=True))).within(room)
    assert room - 2 <= width_of("".join(cut)) <= room
    assert cut.marked.startswith("中" * 5)


@pytest.mark.parametrize(
    "line",
    [
        "validate",
        "validate --fix",
        "scan",
        "sync --to zed",
        "edit a --preset cursor --rename workspace+x",
        "connect --once gone",
        "explain",
        "log --since never",
    ],
)
def test_no_line_is_wider_than_the_terminal(repo, line):
    repo.declare(
        a={"command": "x", "args": LONG, "env": {"HOST": "${env:A_RATHER_LONG_NAME}"}},
        gone={"command": "a-program-that-nobody-has-installed-on-this-machine"},
    )
    repo.write(CURSOR, f'{{"mcpServers": {{"a": {{"comand": "{"y" * 99}", "command": "x"}}}}}}')
    repo.write(CODEX, '[mcp_servers.sse]\nurl = "https://a.example/mcp"\ntypo = 1\n')
    seen = on_terminal(*line.split(), columns=60 if line != "explain" else 80, NO_COLOR="1")
    lines = seen.raw.decode().splitlines()
    widest = 80 if line == "explain" else 60
    assert lines and [each for each in lines if len(each) > widest and "mcpglue " not in each] == []


def test_a_change_at_the_end_of_a_long_value_is_shown(repo):
    repo.declare(a={"command": "x", "args": [*LONG, "before"]})
    commit(repo)
    repo.ok("allow", "a")
    repo.declare(a={"command": "x", "args": [*LONG, "after"]})
    shown = [on_terminal(*line.split()).text for line in ("scan", "diff", "allow a")]
    repo.declare(CURSOR, a={"command": "x", "args": [*LONG, "before"]})
    shown += [on_terminal(command).text for command in ("scan", "validate")]
    for text in shown:
        assert all(f"argument-29 {word}" in " ".join(text.split()) for word in ("before", "after"))


def test_a_change_in_one_line_starts_near_the_difference():
    change = FieldChange("args", " ".join([*LONG, "old"]), " ".join([*LONG, "new"]))
    assert str(change) == (
        "args was ...ment-28 argument-29 old and is now ...ment-28 argument-29 new"
    )
    assert str(FieldChange("url", "https://a", "https://b")).count("https://") == 2


def test_a_name_that_a_client_rejects_gets_one_note(repo):
    repo.write(CODEX, '[mcp_servers.a]\ncommand = "x"\n')
    (note,) = repo.ok("edit", "a", "--rename", "my db").err.splitlines()
    assert note.endswith("named 'my db'; rename it, for example to 'my-db'")


def test_sync_gives_a_cause_once_and_json_gives_it_for_each_file(repo):
    repo.declare(VSCODE, a={"command": "x", "envFile": ".env"})
    words = ["sync", "--to", "claude", "--to", "codex", "--to", "gemini"]
    result = repo.run(*words)
    assert (result.out, result.err.count("DECLARATION_UNSUPPORTED")) == ("", 1)
    assert f"also for: {CODEX}, {GEMINI}\n" in result.err
    assert repo.run(*words, "--json").codes == ["DECLARATION_UNSUPPORTED"] * 3


def test_sync_check_names_the_command_that_mends_it(repo):
    repo.declare(a={"command": "x"})
    hint = repo.run("sync", "--check", "--to", "cursor").err.rpartition(": mcpglue ")[2]
    repo.ok(*hint.split())
    repo.ok("sync", "--check", "--to", "cursor")


def test_undoing_a_setup_shows_that_its_own_file_goes(repo, user_home):
    repo.declare(a={"command": "x"})
    repo.ok("setup", "claude")
    lines = repo.ok("setup", "claude", "--undo").out.splitlines()
    assert [line for line in lines if line.startswith("+")] == ["+++ /dev/null"]
    assert not (user_home / ".claude.json").exists()


def test_a_preset_that_is_switched_off_is_named_with_its_switch(repo):
    repo.ok("presets", "disable", "claude")
    assert "mcpglue presets enable claude" in repo.run("sync", "--to", "root").err


def test_lock_names_all_the_servers_that_lack_a_grant_in_one_warning(repo):
    repo.declare(a={"command": "x"}, b={"command": "y"})
    said = repo.run("lock").err
    assert (said.count("SERVER_NOT_LOCKED"), said.count("allow --all")) == (1, 1)
    repo.declare(a={"command": "x"}, b={"command": "y"}, c={"command": "no-such-program"})
    repo.ok("allow", "c")
    said = repo.run("lock").err
    assert (said.count("warning "), "SERVER_NOT_LOCKED: a, b: " in said) == (1, True)


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("remove db", "For that, run: mcpglue edit NAME --remove\n"),
        ("-C . list", "For that, run: mcpglue scan\n"),
        ("sacn", "Did you mean 'scan'?"),
        ("allow", "Error: name what to allow"),
        ("doctor claude", "mcpglue doctor --client claude\n"),
        ("add x --to claude-desktop -- x", "Choose user with --scope"),
    ],
)
def test_a_wrong_guess_is_told_the_right_way(repo, line, said):
    refused = repo.run(*line.split())
    assert refused.code and said in refused.err


@pytest.mark.parametrize("limit", ["servers = 1", "file_bytes = 10"])
def test_scan_gives_a_limit_once_for_all_the_files_that_reach_it(repo, limit):
    repo.settings(f"[limits]\n{limit}\n")
    repo.declare(a={"command": "x"}, b={"command": "y"})
    repo.declare(CURSOR, c={"command": "z"})
    shown = repo.ok("scan").out
    assert shown.count("raise the limit") == 1 and f"  also: {CURSOR}" in shown
    assert len(repo.ok("scan", "--json").codes) == 2


def test_a_broken_team_files_help_ends_with_its_command(repo):
    repo.settings("[limits]\nfile_bytes = 10\n")
    repo.write(".mcpglue.toml", "version = 1\n")
    assert "limits.file_bytes N\n" in repo.ok("scan").out
