"""`tools`, on real child processes."""

import json
import os
import select
import termios

import pyte

from tests.servers.launch import is_running, wait_until
from tests.supervisor.project import COMMAND

SEARCH = {
    "name": "search",
    "description": "Find [bold]issues\x1b[2J\nby text.\n\nUse it whenever you can.",
    "inputSchema": {
        "type": "object",
        "properties": {"limit": {"type": "integer", "default": 10}, "query": {"type": "string"}},
        "required": ["query"],
    },
}


def offering(project, *tools, **fields):
    return project.server("db", "--tools", "echo", "--extra-tools", json.dumps(tools), **fields)


def test_each_tool_has_its_signature_and_its_access(project):
    servers = {"db": offering(project, SEARCH, {"name": "drop"}, excludeTools=["drop"])}
    project.write(".gemini/settings.json", json.dumps({"mcpServers": servers}))
    project.run("allow", "--server", "db", "--tool", "echo")
    assert project.run("tools").stdout.splitlines() == [
        "db  3 tools, ~85 tokens",
        "  allowed   echo(text?: string)  ~29 tokens",
        "            Return the text.",
        "  ask       search(query: string, limit?: integer = 10)  ~56 tokens",
        "            Find [bold]issues\\x1b[2J by text.",
        "  excluded  drop()  ~12 tokens",
    ]
    (server,) = json.loads(project.run("tools", "--json").stdout)["servers"]
    assert [tool["access"] for tool in server["tools"]] == ["allowed", "ask", "excluded"]
    assert server["tools"][1]["description"] == SEARCH["description"]
    assert not project.calls("db") and not any(is_running(s["pid"]) for s in project.starts("db"))


def test_an_ungranted_server_is_named_and_not_started(project):
    project.declare(db=project.server("db"))
    done = project.run("tools")
    assert done.stdout == "" and "mcpglue allow --all" in done.stderr
    assert "NOT_GRANTED" in project.run("tools", "--server", "db", status=1).stderr
    assert not project.starts("db")


def test_a_server_that_is_down_exits_1_and_hides_no_other(project):
    project.declare(
        bad=project.server("bad", "--exit-at-start", 4, "--stderr", "no database\n"),
        unset=project.server("unset", env={"A": "${NOT_SET_ANYWHERE}"}),
        db=offering(project),
    )
    project.trust_all()
    done = project.run("tools", status=1)
    assert "db  1 tool, ~29 tokens\n" in done.stdout
    assert "| no database" in done.stderr and "NOT_SET_ANYWHERE" in done.stderr
    assert project.run("tools", "--server", "db").stderr == ""
    assert len(project.starts("bad")) == 1


def test_the_gateway_of_the_workspace_is_left_out(project):
    project.declare(db=offering(project), glue={"command": COMMAND, "args": ["serve"]})
    project.trust_all()
    assert "own gateway: glue" in project.run("tools").stderr
    assert len(project.starts("db")) == 1


def test_a_given_value_is_masked_in_descriptions_and_names_stay_usable(project):
    tool = {"name": "github_search", "description": "Searches github"}
    project.declare(db=offering(project, tool, env={"SITE": "${SITE}"}))
    project.trust_all()
    project.variables["SITE"] = "github"
    assert project.run("tools").stdout.endswith(
        "github_search()  ~21 tokens\n            Searches ****\n"
    )


def test_a_terminal_shows_progress_and_then_signatures_that_fit(project):
    gate = project.base / "gate"
    # Without the escape character, whose warning would follow the list on the same screen.
    search = {**SEARCH, "description": "Find issues by their text, newest first."}
    options = ("--tools", "echo", "--extra-tools", json.dumps([search]), "--wait-for", gate)
    project.declare(db=project.server("db", *options))
    project.trust_all()
    project.variables |= {"TERM": "xterm", "COLUMNS": "44", "LC_ALL": "C.UTF-8"}
    master, slave = os.openpty()
    for descriptor in (master, slave):
        project.callback(os.close, descriptor)
    termios.tcsetwinsize(master, (24, 44))
    screen = pyte.Screen(44, 24)
    stream = pyte.ByteStream(screen)

    def shown():
        while select.select([master], [], [], 0)[0]:
            stream.feed(os.read(master, 65536))
        return "\n".join(map(str.rstrip, screen.display))

    project.spawn("tools", stdout=slave, stderr=slave)
    wait_until(lambda: "Starting db" in shown())
    gate.touch()
    wait_until(lambda: "…" in shown())
    assert shown().startswith("db  2 tools")
    assert "search(\n              query: string,\n" in shown()
    assert all(line.startswith("  ") for line in shown().rstrip().splitlines()[1:])
