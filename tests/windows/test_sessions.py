import json
import re
import shutil
import subprocess
import time
from http.client import HTTPConnection
from itertools import count

import psutil
import pytest

from mcpglue_cli.processes.windows.control import _dial
from mcpglue_cli.storage.windows.security import access_list, this_user
from mcpglue_cli.supervisor.control.registry import socket_path
from tests.servers.launch import PATIENCE, listening, text_of, wait_until
from tests.supervisor.project import EXAMPLE
from tests.windows.workspace import is_running, server

HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test"}}
# What text mode or a code page would change, in more bytes than a pipe holds.
TEXT = "é 日本語 \r\n \x1a \n" * 20_000


@pytest.fixture
def family(project):
    """Declares a server with a detached child. Gives their pids, once it is connected."""
    file = project.base / "pids.json"
    project.declare(db=server("--family", file))
    project.trust_all()
    return lambda: json.loads(file.read_bytes())


def all_end(pids):
    wait_until(lambda: not any(map(is_running, pids)))


def request(id, method, params):
    return json.dumps({"jsonrpc": "2.0", "id": id, "method": method, "params": params}).encode()


def greeted(gateway):
    """Shake hands on stdio, and give a function that calls a tool."""
    ids = count(1)

    def ask(method, params):
        gateway.stdin.write(request(id := next(ids), method, params) + b"\n")
        gateway.stdin.flush()
        while (answer := json.loads(line := gateway.stdout.readline())).get("id") != id:
            pass
        assert line.endswith(b"}\n")
        return answer["result"]

    ask("initialize", HELLO)
    return lambda tool, **arguments: ask("tools/call", {"name": tool, "arguments": arguments})


def test_the_readme_connects_a_server_of_the_example(project):
    shutil.copytree(EXAMPLE, project.root, dirs_exist_ok=True)
    readme = (EXAMPLE.parents[1] / "docs/windows.md").read_text("utf-8")
    edit, connect = re.findall(r"Scripts\\mcpglue (\w+) -C examples/shop ([\w -]+)", readme)
    project.run(edit[0], *edit[1].split())
    assert "1/1 connected" in project.run(connect[0], *connect[1].split()).stdout


def test_a_killed_server_is_restarted_and_its_child_is_ended(project, family):
    session = project.connect()
    session.expect("db", "connected")
    first = family()
    psutil.Process(first[0]).kill()
    session.expect("db", "connected")
    all_end(first)
    assert family() != first and all(map(is_running, family()))


def test_a_killed_mcpglue_leaves_no_process_and_no_session(project, family):
    session = project.connect()
    session.expect("db", "connected")
    assert all(map(is_running, family()))
    session.process.kill()
    all_end(family())
    assert project.sessions() == []


def test_ctrl_c_ends_a_session_cleanly(project, family, in_console):
    assert in_console("ctrl_c") == 0
    all_end(family())
    assert list(project.home.glob("state/sessions/*")) == []


def test_the_live_view_takes_keys_and_gives_the_console_back(project, family, in_console):
    ended = in_console("live_view")
    before, during, after = ended["modes"]
    assert (ended["code"], after) == (0, before)
    assert during != before
    all_end(family())


def test_a_session_ends_when_nobody_reads_its_output(project, family):
    process = project.spawn("connect", "--json")
    while json.loads(process.stdout.readline())["state"] != "connected":
        pass
    process.stdout.close()
    assert process.wait(PATIENCE) == 0
    all_end(family())


def test_status_and_control_use_a_pipe_of_this_user_alone(project, family):
    session = project.connect()
    session.expect("db", "connected")
    (found,) = project.sessions()
    # The python.exe of a virtual environment starts the real one as its child.
    assert session.process.pid in (found["pid"], psutil.Process(found["pid"]).ppid())
    project.run("control", "disconnect", "--server", "db")
    session.expect("db", "disconnected")
    all_end(family())
    with _dial(socket_path(found["id"]), time.monotonic() + PATIENCE) as pipe:
        assert set(access_list(pipe).rights) == {this_user()}
    project.run("control", "connect", "--server", "db")
    session.expect("db", "connected")


def test_a_file_that_is_changed_in_place_is_noticed(project):
    project.declare(db=server("a"))
    project.trust_all()
    session = project.connect()
    first = session.expect("db", "connected")
    project.declare(db=server("b"))
    assert session.expect("db", "connected")["pid"] != first["pid"]


def test_a_remote_server_is_called(project):
    with listening() as remote:
        project.declare(db={"type": "http", "url": remote.url()})
        project.trust_all()
        assert project.run("call", "db", "echo", "text=é").stdout == "é\n"
    said = project.run("call", "db", "echo", status=1).stderr
    assert "NETWORK_ERROR" in said and "unknown error" not in said


def test_serve_carries_any_bytes_over_stdio_and_ends_with_its_input(project, family):
    project.run("allow", "--server", "db", "--tool", "echo")
    gateway = project.spawn("serve", stdin=subprocess.PIPE, stderr=subprocess.DEVNULL)
    assert text_of(greeted(gateway)("db__echo", text=TEXT)) == TEXT
    gateway.stdin.close()
    assert gateway.wait(PATIENCE) == 0
    all_end(family())


def test_a_plugin_reads_the_workspace_but_no_secret_file_by_another_spelling(project):
    project.write("notes.txt", "plain")
    project.write(".env", "KEY=canary")
    gateway = project.spawn("serve", "--plugins", stdin=subprocess.PIPE, stderr=subprocess.DEVNULL)
    call = greeted(gateway)
    code = 'def read(path: str) -> str:\n    """Read."""\n    return fs_read(path)\n'
    defined = call("glue_define", name="a", purpose="b", prefix="file", inject=["fs"], code=code)
    assert not defined.get("isError"), defined
    call("glue_run", plugin="file-1")
    assert "plain" in text_of(call("file-1__read", path="notes.txt"))
    for path in (".ENV", ".env.", ".env ", ".env::$DATA"):
        result = call("file-1__read", path=path)
        assert result["isError"] and "canary" not in text_of(result), path


def test_serve_answers_over_http_with_a_private_token(project, family):
    project.run("allow", "--server", "db", "--tool", "echo")
    gateway = project.spawn("serve", "--http", "0", stderr=subprocess.PIPE)
    port = re.search(rb"127\.0\.0\.1:(\d+)", gateway.stderr.readline())[1]
    token = (project.home / "gateway-token").read_text().strip()
    headers = {
        "authorization": f"Bearer {token}",
        "content-type": "application/json",
        "accept": "application/json, text/event-stream",
    }
    connection = HTTPConnection("127.0.0.1", int(port), timeout=PATIENCE * 2)
    project.callback(connection.close)
    connection.request("POST", "/mcp", request(1, "initialize", HELLO), headers)
    greeting = connection.getresponse()
    greeting.read()
    headers["mcp-session-id"] = greeting.getheader("mcp-session-id")
    call = {"name": "db__echo", "arguments": {"text": "over http"}}
    connection.request("POST", "/mcp", request(2, "tools/call", call), headers)
    assert b'"text":"over http"' in connection.getresponse().read()
