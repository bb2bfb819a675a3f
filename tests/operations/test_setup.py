"""`setup`, on real files, and the entry that it writes, as a real process."""

import json
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest

from mcpglue_cli.declarations.preset_loading import builtin_presets
from mcpglue_cli.operations.setup.record import load_record
from mcpglue_cli.storage.homes import config_home
from tests.client_view.conftest import Machine
from tests.gateway.peers import StdioPeer
from tests.repository import CODEX, GEMINI
from tests.servers.launch import entry
from tests.supervisor.project import COMMAND

SECRET = "sign-in-state-Zq8vN2xLr7TkW4pY"
DB = entry("--tools", "whoami")


@pytest.fixture
def machine(repo, user_home, system_root):
    (repo.root / ".git").mkdir()
    (repo.root / "sub").mkdir()
    repo.declare(db=DB, wiki=entry("--tools", "echo"))
    return Machine(repo, user_home, system_root / "etc")


def setup(machine, *words):
    done = machine.repo.run("setup", *words)
    assert done.code == 0, done.text
    return done


def own_files(machine):
    return {path: path.read_bytes() for path in machine.home.rglob("*") if path.is_file()}


def claude(machine):
    return json.loads((machine.home / ".claude.json").read_text())["projects"][str(machine.root)]


def codex(machine):
    return tomllib.loads((machine.home / ".codex/config.toml").read_text())["mcp_servers"]


def tools_from(directory, gateway, era="legacy"):
    words, pipes = [gateway["command"], *gateway["args"]], subprocess.PIPE
    with subprocess.Popen(words, cwd=directory, stdin=pipes, stdout=pipes) as process:
        peer = StdioPeer(process, era=era).introduce()
        tools = peer.tools()
        process.stdin.close()
        peer.reader.join()
    assert process.returncode == 0
    return tools


@pytest.mark.parametrize("client", [each.client_id or each.id for each in builtin_presets()])
def test_each_client_is_set_up_once_and_undone_without_a_trace(machine, client):
    before = machine.repo.contents()
    assert "--lazy" in setup(machine, client, "--dry-run").out
    assert own_files(machine) == {}
    done = setup(machine, client)
    assert done.out.startswith("--- /dev/null") and "mcpglue allow --all" in done.err
    assert len(own_files(machine)) == 1
    assert machine.servers(client)["mcpglue"]["scope"] in ("local", "user")
    assert not setup(machine, client, "--json").json["written"]
    assert setup(machine, client, "--undo", "--json").json["written"]
    assert (own_files(machine), machine.repo.contents()) == ({}, before)
    assert "no record" in setup(machine, client, "--undo").err


@pytest.mark.parametrize(
    ("client", "path", "text"),
    [
        ("claude", "~/.claude.json", "{ }"),
        ("claude", "~/.claude.json", '\ufeff{\r\n\t"key": "SECRET"\r\n}'),
        (
            "claude",
            "~/.claude.json",
            '{"projects":{"ROOT":{"mcpServers":{ },"key":"SECRET","disabledMcpServers":[]}}}',
        ),
        ("claude", "~/.claude.json", '{"projects": {"ROOT": {"disabledMcpServers": ["db"]}}}'),
        ("codex", "~/.codex/config.toml", ""),
        ("codex", "~/.codex/config.toml", "mcp_optional_startup_grace_ms = 5000"),
        ("codex", "~/.codex/config.toml", '[provider]\nkey = "SECRET"\n'),
        ("codex", "~/.codex/config.toml", '# Mine\r\nkey = "SECRET" # 注'),
        ("codex", "~/.codex/config.toml", 'mcp_servers = {a = {command = "a"}}\nkey = "SECRET"'),
        (
            "gemini",
            "~/.gemini/settings.json",
            '{"mcp": {"allowed": ["a"]}, // Mine\n"k": "SECRET"}',
        ),
    ],
)
def test_undo_restores_the_bytes_after_any_number_of_runs(machine, client, path, text):
    machine.write(path, text.replace("ROOT", str(machine.root)).replace("SECRET", SECRET))
    before, said = own_files(machine), setup(machine, client).text
    machine.repo.declare(db=DB, later=entry(env={"KEY": "${LATER_KEY}"}))
    said += setup(machine, client, "--search").text
    (record,) = (config_home() / "setup").iterdir()
    said += record.read_text() + setup(machine, client, "--undo").text
    assert own_files(machine) == before and SECRET not in said and "--search" in said


def test_undo_takes_out_only_its_own_once_the_client_has_written(machine):
    machine.claude(disabledMcpServers=["wiki"])
    setup(machine, "claude")
    assert claude(machine)["disabledMcpServers"] == ["wiki", "db"]
    data = json.loads((machine.home / ".claude.json").read_text())
    data["projects"][str(machine.root)]["disabledMcpServers"].append("other")
    machine.write("~/.claude.json", json.dumps({"numStartups": 2, **data}))
    setup(machine, "claude", "--undo")
    assert claude(machine) == {
        "hasTrustDialogAccepted": True,
        "disabledMcpServers": ["wiki", "other"],
    }
    assert (machine.home / ".claude.json").read_text().startswith('{"numStartups": 2, ')


@pytest.mark.parametrize("words", [[], ["--undo"]])
def test_a_newer_record_is_neither_followed_nor_overwritten(machine, words):
    machine.repo.ok("setup", "claude")
    (path,) = (config_home() / "setup").iterdir()
    path.write_text(text := json.dumps({**json.loads(path.read_text()), "version": 2}))
    before, done = own_files(machine), machine.repo.run("setup", "claude", *words)
    assert (done.code, path.read_text(), own_files(machine)) == (1, text, before)
    assert "Upgrade mcpglue" in done.err


def test_a_stored_record_still_opens():
    record = load_record(Path(__file__).parents[1] / "fixtures/setup-1/record.json")
    assert record[:4] == ("mcpglue", ("db",), (("projects",),), False)
    assert (record.version, record.splices) == ("3f2a", ((1, 240, " "),))


def test_only_what_the_gateway_takes_over_is_switched_off(machine):
    machine.repo.declare(db=DB, mine=DB, socket={"type": "ws", "url": "ws://127.0.0.1:1"})
    machine.claude(mcpServers={"mine": {"command": "mine"}, "mcpglue": {"command": "other"}})
    said = " ".join(setup(machine, "claude").err.split())
    assert claude(machine)["disabledMcpServers"] == ["db"]
    assert list(claude(machine)["mcpServers"]) == ["mine", "mcpglue", "mcpglue-2"]
    assert "cannot serve 'socket'" in said and "of your own under the name 'mine'" in said
    machine.repo.declare(wiki=DB)
    setup(machine, "claude")
    assert claude(machine)["disabledMcpServers"] == ["wiki"]


def test_doctor_says_what_comes_through_the_gateway(machine):
    machine.claude()
    setup(machine, "claude")
    assert (
        "is not allowed to start it" in machine.problems("claude", "sub")["SWITCHED_OFF"]["message"]
    )
    machine.repo.run("allow", "--all")
    for within in (".", "sub"):
        found = machine.servers("claude", within)
        assert {name: (each["loads"], each.get("through")) for name, each in found.items()} == {
            "mcpglue": ("yes", None),
            "db": ("no", "mcpglue"),
            "wiki": ("no", "mcpglue"),
        }
        assert "No problems found" in machine.doctor("claude", within=within).out


def test_codex_is_told_what_remains_and_gets_the_variables_by_name(machine, monkeypatch):
    monkeypatch.setenv("DB_TOKEN", SECRET)
    (machine.root / ".mcp.json").unlink()
    machine.write(CODEX, '[mcp_servers.db]\ncommand = "sh"\nenv_vars = ["DB_TOKEN"]\n')
    remains = "codex -c mcp_servers.db.enabled=false"
    assert remains in " ".join(setup(machine, "codex", "--dry-run").err.split())  # Not trusted yet.
    machine.codex()
    assert remains in " ".join(setup(machine, "codex").err.split())
    (gateway,) = codex(machine).values()
    assert "DB_TOKEN" in gateway["env_vars"] and SECRET not in str(gateway)
    assert gateway["env"]["MCPGLUE_HOME"] == str(config_home())
    assert "LOADED_TWICE" in machine.problems("codex", "sub")


def test_gemini_keeps_a_server_of_the_same_name_in_other_projects(machine):
    machine.repo.declare(GEMINI, db=DB)
    machine.gemini()
    assert "--allowed-mcp-server-names mcpglue" in " ".join(setup(machine, "gemini").err.split())
    assert list(json.loads((machine.home / GEMINI).read_text())) == ["mcpServers"]


def test_a_user_entry_serves_its_own_project_and_nothing_in_another(machine):
    machine.repo.settings('trust_mode = "all"')
    other = machine.write("../other/.mcp.json", {"mcpServers": {"far": DB}}).parent.resolve()
    setup(machine, "codex")
    setup(machine, "codex", "-C", other)
    first, second = codex(machine).values()
    assert tools_from(machine.root / "sub", first) == ["db__whoami", "wiki__echo"]
    assert tools_from(other, first) == []
    setup(machine, "codex", "--undo")
    assert codex(machine) == {"mcpglue-2": second}
    assert "mcp_optional_startup_grace_ms" in (machine.home / CODEX).read_text()
    setup(machine, "codex", "--undo", "-C", other)
    assert (machine.home / CODEX).read_text().strip() == ""
    shutil.rmtree(other)
    assert tools_from(machine.root, second, "modern") == []


def test_a_worktree_gets_its_own_servers(machine):
    machine.repo.settings('trust_mode = "all"')
    tree = machine.write("../tree/.mcp.json", {"mcpServers": {"branch": DB}}).parent.resolve()
    machine.write(".git/worktrees/tree/commondir", "../..")
    machine.write(".git/worktrees/tree/gitdir", str(tree / ".git"))
    machine.write("../tree/.git", f"gitdir: {machine.root}/.git/worktrees/tree")
    setup(machine, "claude", "-C", tree)
    gateway = claude(machine)["mcpServers"]["mcpglue"]
    assert str(machine.root) in gateway["args"]
    assert tools_from(tree, gateway) == ["branch__whoami"]


def test_refusals_change_nothing(machine, monkeypatch):
    machine.claude(mcpServers={"glue": {"command": "mcpglue", "args": ["serve"]}})
    machine.write("~/.cursor/mcp.json", "{")
    monkeypatch.setenv("CODEX_HOME", str(machine.root / ".codex"))
    before = own_files(machine), machine.repo.contents()
    for words, said in [
        (["claude"], "--scope local --remove"),
        (["claude", "-C", "sub"], "The nearest workspace is above"),
        (["cursor"], "Mend it by hand"),
        (["codex"], "also one of this workspace's"),
        (["clod"], "PRESET_NOT_FOUND"),
    ]:
        done = machine.repo.run("setup", *words)
        assert done.code == 1 and said in " ".join(done.err.split())
    assert (own_files(machine), machine.repo.contents()) == before
    assert not (config_home() / "setup").exists()


def test_wait_sets_how_long_the_first_list_waits(machine):
    machine.repo.declare(late=entry("--tools", "echo", "--start-delay", 2.2))
    machine.repo.settings('trust_mode = "all"')
    gateway = {"command": COMMAND, "args": ["serve", "--lazy", "--wait", "30"]}
    assert tools_from(machine.root, gateway) == ["late__echo"]
    assert machine.repo.run("serve", "--wait", "1").code == 2


@pytest.mark.parametrize("client", ["codex", "gemini", "vscode"])
def test_the_client_is_not_asked_for_a_stored_variable(machine, client):
    machine.repo.declare(db={"command": "sh", "env": {"A": "${KEPT_KEY}", "B": "${OTHER_KEY}"}})
    machine.repo.store(KEPT_KEY=SECRET)
    planned = setup(machine, client, "--dry-run").text
    assert ("KEPT_KEY" in planned, "OTHER_KEY" in planned) == (False, True)


def test_a_gateway_does_not_fail_for_a_variable_that_one_server_lacks_or_that_is_stored(machine):
    machine.repo.declare(db={"command": "sh", "env": {"A": "${KEPT}", "B": "${LACKING}"}}, ok=DB)
    setup(machine, "codex")
    machine.repo.store(KEPT=SECRET)
    found = machine.doctor("codex", "mcpglue", "--json").json["diagnostics"]
    assert [(each["severity"], each["message"]) for each in found] == [
        ("warning", "the variable LACKING is not set, so the gateway runs without 'db'")
    ]
    assert not machine.servers("codex")["mcpglue"]["fails"]
    machine.repo.store(LACKING=SECRET)
    assert machine.doctor("codex", "mcpglue", "--json").json["diagnostics"] == []
    assert not machine.servers("codex")["mcpglue"]["fails"]


def test_doctor_gives_a_cause_once_with_all_its_places(machine):
    machine.claude(user={"glue": {"command": "mcpglue", "args": ["serve"]}})
    shown = machine.doctor("claude").out
    assert shown.count("LOADED_TWICE") == 1
    assert "LOADED_TWICE: db, wiki: " in shown and "  also: .mcp.json:" in shown


def test_a_hint_names_the_workspace_only_from_outside_it(machine, monkeypatch):
    machine.claude()
    assert "Review: mcpglue allow --all\n" in setup(machine, "claude").err
    doctor = ("doctor", "db", "--client", "claude")
    assert "allow it: mcpglue allow --server db\n" in machine.repo.ok(*doctor).out
    (found,) = machine.repo.ok(*doctor, "--json").json["diagnostics"]
    assert " -C " in found["help"]
    monkeypatch.chdir(machine.home)
    assert "allow --server db -C " in machine.repo.ok(*doctor, "-C", machine.root).out


def test_a_run_that_changes_nothing_says_only_what_is_left_to_do(machine):
    machine.claude()
    assert "old names" in setup(machine, "claude").err
    (note,) = setup(machine, "claude", "--json").json["notes"]
    assert note.startswith("to do: the gateway is not yet allowed to start 'db', 'wiki'")
    machine.repo.ok("allow", "--all")
    assert setup(machine, "claude").text.strip() == "Nothing to change."
