"""`call`, on real child processes."""

import json
import signal
import subprocess

import pytest

from tests.servers.launch import PATIENCE, is_running, listening, recorded, wait_until

MARKER = "marker-7f3a9c"


@pytest.fixture
def call(project):
    """Calls a tool of `db`, which may start, and has no tool allowed."""
    project.declare(db=project.server("db"))
    project.run("allow", "--all")
    return lambda *words, **options: project.run("call", "db", *words, **options)


def fault(done):
    return json.loads(done.stdout)["diagnostics"][0]


def reply(**result):
    return "reply", f"result={json.dumps(result)}"


@pytest.mark.parametrize("era", ["legacy", "modern"])
def test_typed_arguments_arrive_once_and_the_server_ends(project, era):
    project.declare(db=project.server("db", "--era", era))
    project.run("allow", "--all")
    grants = (project.home / "grants.json").read_bytes()
    done = project.run("call", "db", "sleep", "seconds=0", "text=007=值")
    assert (done.stdout, done.stderr) == ("007=值\n", "")
    (sent,) = project.calls("db")
    assert json.dumps(sent["params"]["arguments"]) == json.dumps({"seconds": 0, "text": "007=值"})
    assert not is_running(project.starts("db")[0]["pid"])
    assert (project.home / "grants.json").read_bytes() == grants


def test_a_remote_server_is_called_and_no_other_is_started(project):
    with listening() as server:
        project.declare(web={"type": "http", "url": server.url()}, db=project.server("db"))
        project.trust_all()
        assert project.run("call", "web", "echo", "text=hi").stdout == "hi\n"
    assert not project.starts("db")


def test_pairs_are_laid_over_json_from_a_flag_or_stdin(project, call):
    assert call("sleep", "text=pair", "--args", '{"seconds": 0, "text": "x"}').stdout == "pair\n"
    process = project.spawn("call", "db", "echo", "--args", "-", stdin=subprocess.PIPE)
    assert process.communicate('\ufeff{"text": "é"}\r\n'.encode(), PATIENCE)[0].decode() == "é\n"


@pytest.mark.parametrize("words", [["text"], ["=x"], ["--args", "[1]"], ["--args", "{"]])
def test_wrong_usage_starts_nothing(project, call, words):
    call("echo", *words, status=2)
    assert not project.starts("db")


def test_a_server_that_is_not_granted_or_has_changed_is_not_started(project, call):
    project.declare(db=project.server("db", "--name", "other"), new=project.server("new"))
    assert fault(call("echo", "--json", status=1))["code"] == "ALLOWANCE_CHANGED"
    assert "mcpglue allow --server new" in project.run("call", "new", "echo", status=1).stderr
    assert "Did you mean 'new'?" in project.run("call", "neww", "echo", status=1).stderr
    assert not project.starts("db") and not project.starts("new")


def test_an_excluded_tool_is_refused_and_never_suggested_whatever_the_trust(project):
    servers = {"db": project.server("db", excludeTools=["echo"], trust=True)}
    project.write(".gemini/settings.json", json.dumps({"mcpServers": servers}))
    project.trust_all()
    assert fault(project.run("call", "db", "echo", "--json", status=1))["code"] == "TOOL_EXCLUDED"
    assert not project.starts("db")
    assert "echo" not in fault(project.run("call", "db", "echoo", "--json", status=1))["help"]


def test_a_near_name_or_a_misfit_is_explained_and_nothing_is_called(project, call):
    assert fault(call("Echo", "--json", status=1))["help"] == "Did you mean 'echo'?"
    assert "big(size?: integer)" in call("big", "size=huge", status=1).stderr
    assert not project.calls("db")


def test_a_tool_error_is_printed_and_exits_1(call):
    assert call("fail", "text=no such row", status=1).stdout == "no such row\n"
    assert json.loads(call("fail", "--json", status=1).stdout)["result"]["isError"] is True
    rejected = fault(call("error", 'error={"code": -32602, "message": "no"}', "--json", status=1))
    assert rejected["message"] == "the server rejected the call: no (-32602)"


def test_each_kind_of_content_is_readable_and_json_keeps_it_all(call):
    content = [
        {"type": "text", "text": "a\tb\r\n\x1b[2J[bold]\n::error::x\na\t##[error]x\n"},
        {"type": "image", "mimeType": "image/png", "data": "AAAAAA=="},
        {"type": "resource", "resource": {"uri": "note://a", "text": "note"}},
        {"type": "resource_link", "uri": "note://b"},
        {"type": "hologram"},
    ]
    assert call(*reply(content=content)).stdout.splitlines() == [
        *("a\tb", "\\x1b[2J[bold]", "\\::error::x", "a\t#\\#[error]x"),
        *("[image image/png, 4 bytes; --json has the data]", "note", "[link note://b]"),
        *("{", '  "type": "hologram"', "}"),
    ]
    whole = {"content": content, "novel": 1}
    assert json.loads(call(*reply(**whole), "--json").stdout)["result"] == whole
    assert json.loads(call(*reply(content=[], structuredContent={"n": 1})).stdout) == {"n": 1}
    assert "no content" in call(*reply(content=[])).stderr


def test_what_the_server_was_given_is_masked_and_nothing_else(project):
    env = {"API_KEY": "${GIVEN}", "FORMAT": "${FORMAT}"}
    project.declare(db=project.server("db", "--stderr", "key $API_KEY\n", env=env))
    project.trust_all()
    project.variables |= {"GIVEN": MARKER, "FORMAT": "text"}
    done = project.run("call", "db", "getenv", "name=API_KEY")
    assert done.stdout == '["****"]\n' and "--unmasked" in done.stderr
    assert MARKER in project.run("call", "db", "getenv", "name=API_KEY", "--unmasked").stdout
    assert project.run("call", "db", "echo", "text=token=abcdef").stdout == "token=abcdef\n"
    error = json.dumps({"code": 1, "message": MARKER})
    for words in (["fail", f"text={MARKER}", "--json"], ["error", f"error={error}"], ["crash"]):
        done = project.run("call", "db", *words, status=1)
        assert "****" in done.stdout + done.stderr and MARKER not in done.stdout + done.stderr


def test_a_crash_or_a_timeout_is_reported_and_the_call_is_not_repeated(project, call):
    assert "status 7" in call("crash", "status=7", status=1).stderr
    project.configure("[limits]\ncall_seconds = 1\n")
    assert fault(call("sleep", "seconds=600", "--json", status=1))["code"] == "CALL_TIMEOUT"
    assert [sent["params"]["name"] for sent in project.calls("db")] == ["crash", "sleep"]


@pytest.mark.parametrize("era", ["legacy", "modern"])
def test_a_server_gets_its_root_and_a_question_does_not_hang(project, era):
    project.declare(db=project.server("db", "--era", era))
    project.trust_all()
    ask = ("call", "db", "ask", "params={}")
    assert project.root.as_uri() in project.run(*ask, "method=roots/list").stdout
    done = project.run(*ask, "method=elicitation/create", status=int(era == "modern"))
    assert "not found" in done.stdout + done.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_cancels_the_call_and_ends_the_server(project, call, number):
    process = project.spawn("call", "db", "sleep", "seconds=600")
    wait_until(lambda: project.calls("db"))
    process.send_signal(number)
    assert process.wait(PATIENCE) == 130
    assert recorded(project.record("db"), method="notifications/cancelled")
    assert not is_running(project.starts("db")[0]["pid"])


def test_a_filter_that_cannot_be_read_admits_nothing(project, call):
    copy = {**project.server("db"), "excludeTools": "fail"}
    project.write(".gemini/settings.json", json.dumps({"mcpServers": {"db": copy}}))
    assert "so no tool of 'db' is admitted" in call("echo", "text=hi", status=1).stderr
    assert not project.calls("db")


def test_a_file_that_cannot_be_read_is_warned_of(project, call):
    project.write(".gemini/settings.json", "{")
    done = call("echo", "text=hi")
    assert (done.stdout, ".gemini/settings.json cannot be read" in done.stderr) == ("hi\n", True)
