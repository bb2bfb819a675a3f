"""Sessions in this process, with real servers and with waits a hundredth as long."""

import asyncio
import json
import os
import signal
from contextlib import asynccontextmanager

import anyio
import pytest

from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.policy.snapshot import load_snapshot
from mcpglue_cli.processes.posix.reaper import reaper
from mcpglue_cli.supervisor.control.registry import consult, live_sessions
from mcpglue_cli.supervisor.options import SessionOptions
from mcpglue_cli.supervisor.session import supervise
from mcpglue_cli.supervisor.timing import Timing
from mcpglue_cli.upstream.contract import CallFailed, ConnectionFailed, Hooks
from tests.servers.launch import PATIENCE, eventually, is_running, listening, recorded, text_of

pytestmark = pytest.mark.anyio

QUICK = Timing(backoff=(0.01, 0.02, 0.04), kill_again=0.05, file_poll=0.02, file_rest=0.02)
NEVER_DUE = QUICK._replace(backoff=(600,))


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(autouse=True)
def trusting(project):
    project.trust_all()


@asynccontextmanager
async def session(project, timing=QUICK, **options):
    snapshot = load_snapshot(project.root, None)
    with anyio.fail_after(PATIENCE * 2):
        async with supervise(snapshot, SessionOptions(timing=timing, **options)) as supervisor:
            supervisor.changes = []
            supervisor.subscribe(supervisor.changes.append)
            yield supervisor


async def reaches(supervisor, name, state):
    await supervisor.until(lambda: supervisor.member(name).status.state == state)
    return supervisor.member(name).status


async def call(supervisor, server, tool, seconds=None, /, **arguments):
    with await supervisor.borrow(server) as connection:
        params = {"name": tool, "arguments": arguments}
        return text_of(await connection.request("tools/call", params, seconds=seconds))


def story(supervisor, name):
    return [
        (change.status.state, change.status.diagnostic and change.status.diagnostic.code)
        for change in supervisor.changes
        if change.status.server == name
    ]


@pytest.mark.parametrize("era", ["legacy", "modern"])
async def test_a_call_waits_for_the_first_start_and_the_tool_list_follows_changes(project, era):
    project.declare(db=project.server("db", "--era", era, "--tools", "add_tool"))
    heard = []
    hooks = Hooks(on_notification=lambda method, params: heard.append(method))
    async with session(project, hooks=lambda name: hooks) as supervisor:
        await call(supervisor, "db", "add_tool", name="late")
        member = supervisor.member("db")
        await supervisor.until(lambda: member.status.tools == 2)
        assert [tool["name"] for tool in member.tools] == ["add_tool", "late"]
    assert "notifications/tools/list_changed" in heard


async def test_a_kill_mid_call_fails_the_call_and_never_replays_it(project):
    project.declare(db=project.server("db"), other=project.server("other"))
    async with session(project) as supervisor:
        pending = asyncio.create_task(call(supervisor, "db", "sleep", seconds=600))
        await eventually(lambda: project.calls("db"))
        os.kill(supervisor.member("db").status.pid, signal.SIGKILL)
        with pytest.raises(ConnectionFailed, match="SIGKILL"):
            await pending
        await reaches(supervisor, "db", "reconnecting")
        await reaches(supervisor, "db", "connected")
        assert await call(supervisor, "db", "echo", text="back") == "back"
    assert [item["params"]["name"] for item in project.calls("db")] == ["sleep", "echo"]
    assert (len(project.starts("db")), len(project.starts("other"))) == (2, 1)


async def test_a_call_to_a_server_that_is_down_fails_with_the_cause_and_the_next_retry(project):
    project.declare(db=project.server("db", "--exit-at-start", 7))
    async with session(project, NEVER_DUE) as supervisor:
        await supervisor.settled()
        with pytest.raises(
            ConnectionFailed, match=r"reconnecting.*status 7.*next retry is in \d+\.\d s"
        ):
            await call(supervisor, "db", "echo")


async def test_a_crash_loop_counts_up_and_never_has_two_families_alive(project):
    project.declare(db=project.server("db", "--exit-at-start", 3, "--grandchild", "group"))
    overlaps = []

    def on_spawn(pid):
        earlier = [start for start in project.starts("db") if start["pid"] != pid]
        overlaps.extend(start for start in earlier if is_running(start["grandchild"]))

    async with session(project, hooks=lambda name: Hooks(on_spawn=on_spawn)) as supervisor:
        await supervisor.until(lambda: supervisor.member("db").status.attempt == 2)
    waits = [change.status for change in supervisor.changes if change.status.retry_at]
    assert ([status.attempt for status in waits], overlaps) == ([1, 2], [])


async def test_errors_timeouts_floods_and_huge_replies_are_not_a_lost_connection(project):
    project.declare(db=project.server("db", "--stdout", "ready!\n"))
    async with session(project) as supervisor:
        assert await call(supervisor, "db", "fail") == "it failed"
        with pytest.raises(CallFailed):
            await call(supervisor, "db", "sleep", 0.05, seconds=600)
        assert await call(supervisor, "db", "flood", size=20_000_000) == "flooded"
        assert len(await call(supervisor, "db", "big", size=20_000_000)) == 20_000_000
        assert story(supervisor, "db") == [("connecting", None), ("connected", None)]
        assert 0 < len(supervisor.member("db").stderr) <= 200


async def test_only_so_many_start_at_a_time(project):
    gate = project.base / "gate"
    project.configure('trust_mode = "all"\n[limits]\nconcurrent_starts = 2\n')
    project.declare(**{name: project.server("all", "--wait-for", gate) for name in "abcde"})
    async with session(project) as supervisor:
        await eventually(lambda: len(project.starts("all")) >= 2)
        assert sum(member.status.pid is not None for member in supervisor.members) == 2
        gate.touch()
        await supervisor.settled()
        assert all(member.status.up for member in supervisor.members)


async def test_servers_that_keep_hanging_leave_a_slot_to_a_healthy_one(project):
    flag = project.base / "hang"
    project.configure('trust_mode = "all"\n[limits]\nconcurrent_starts = 2\nstartup_seconds = 600')
    hangs = {"command": "sh", "args": ["-c", f"test -e '{flag}' && exec sleep 600"]}
    project.declare(good=project.server("good"), bad=hangs, worse=hangs)
    async with session(project) as supervisor:
        troubled = [supervisor.member("bad"), supervisor.member("worse")]
        pid = (await reaches(supervisor, "good", "connected")).pid
        await supervisor.until(lambda: all(member.state.attempt > 1 for member in troubled))
        flag.touch()
        await supervisor.until(lambda: all(member.state.link == "opening" for member in troubled))
        os.kill(pid, signal.SIGKILL)
        await reaches(supervisor, "good", "reconnecting")
        await reaches(supervisor, "good", "connected")


async def test_a_changed_server_finishes_its_call_and_the_others_are_left_alone(project):
    gate, other = project.base / "gate", project.server("other")
    project.declare(db=project.server("db"), other=other)
    async with session(project) as supervisor:
        pending = asyncio.create_task(call(supervisor, "db", "wait_for", path=str(gate)))
        await eventually(lambda: project.calls("db"))
        project.declare(db=project.server("db", "--name", "new"), other=other)
        await reaches(supervisor, "db", "connecting")
        await supervisor.reload()
        assert len(project.starts("db")) == 1
        gate.touch()
        assert await pending == "found"
        assert json.loads(await call(supervisor, "db", "whoami"))["server"] == "new"
    assert len(project.starts("other")) == 1


async def test_each_retry_reads_the_files_although_nothing_watches_them(project):
    project.declare(db=project.server("db"))
    async with session(project, QUICK._replace(file_poll=600)) as supervisor:
        pid = (await reaches(supervisor, "db", "connected")).pid
        project.declare(db=project.server("db", "--tools", "echo"))
        os.kill(pid, signal.SIGKILL)
        await supervisor.until(lambda: supervisor.member("db").status.tools == 1)
        assert ("failed", "DECLARATION_CHANGED") in story(supervisor, "db")


async def test_a_group_that_will_not_die_blocks_a_second_copy(project, monkeypatch):
    async def outlives_sigkill(family):  # No process of one's own can be made to do that.
        return False

    project.declare(db=project.server("db"))
    async with session(project) as supervisor:
        pid = (await reaches(supervisor, "db", "connected")).pid
        with monkeypatch.context() as patch:
            patch.setattr(reaper, "end", outlives_sigkill)
            os.kill(pid, signal.SIGKILL)
            assert (
                await reaches(supervisor, "db", "failed")
            ).diagnostic.code == "CLOSE_UNCONFIRMED"
            with pytest.raises(Refusal, match=str(pid)):
                supervisor.command("retry", "db")
            assert len(project.starts("db")) == 1
        await reaches(supervisor, "db", "connected")


async def test_an_http_server_that_stops_and_comes_back(project):
    timing = QUICK._replace(probe_every=((600, 0.05),), probe_again=0.05)
    with listening() as first:
        project.declare(web={"type": "http", "url": first.url()})
        async with session(project, timing) as supervisor:
            await reaches(supervisor, "web", "connected")
            first.stop()
            await reaches(supervisor, "web", "reconnecting")
            assert story(supervisor, "web")[2:4] == [
                ("unverified", "PROBE_FAILED"),
                ("reconnecting", "PROBE_FAILED"),
            ]
            with listening(port=first.port):
                await reaches(supervisor, "web", "connected")
                assert await call(supervisor, "web", "echo", text="back") == "back"


async def test_a_call_probes_first_when_the_proof_is_old(project):
    with listening("--record", project.record("web")) as web:
        project.declare(web={"type": "http", "url": web.url()})
        async with session(project, QUICK._replace(proof_lasts=0)) as supervisor:
            assert await call(supervisor, "web", "echo", text="hi") == "hi"
            assert len(recorded(project.record("web"), method="ping")) == 1
            web.stop()
            with pytest.raises(ConnectionFailed, match=r"unverified.*PROBE_FAILED"):
                await call(supervisor, "web", "echo")


async def test_a_429_is_one_failed_call_but_a_forgotten_session_is_initialised_again(project):
    with listening("--record", project.record("web")) as web:
        project.declare(web={"type": "http", "url": web.url()})
        async with session(project) as supervisor:
            await supervisor.settled()
            web.order("/status/429")
            with pytest.raises(CallFailed):
                await call(supervisor, "web", "echo", text="limited")
            web.order("/forget")
            with pytest.raises(ConnectionFailed):
                await call(supervisor, "web", "echo", text="forgotten")
            await supervisor.until(lambda: len(story(supervisor, "web")) == 5)
            assert story(supervisor, "web")[2] == ("reconnecting", "SESSION_EXPIRED")
            assert await call(supervisor, "web", "echo", text="again") == "again"
    assert [item["params"]["arguments"]["text"] for item in project.calls("web")] == ["again"]


async def test_narrowing_grants_nothing_and_skipped_servers_are_left_out(project):
    gateway = {"command": "mcpglue", "args": ["serve"]}
    project.declare(a=project.server("a"), b=gateway)
    async with session(project) as supervisor:
        assert [member.server.name for member in supervisor.members] == ["a"]
    project.declare(**{name: project.server(name) for name in "abc"})
    async with session(project, only=("a",)) as supervisor:
        assert [member.server.name for member in supervisor.members] == ["a"]
    project.configure("")
    async with session(project, only=("c",)) as supervisor:
        await supervisor.settled()
        assert supervisor.member("c").status.state == "unauthorized"


async def test_an_exception_in_the_block_comes_out_bare_after_the_servers_are_gone(project):
    project.declare(db=project.server("db"))
    with pytest.raises(KeyError):
        async with session(project, kind="serve") as supervisor:
            pid = (await reaches(supervisor, "db", "connected")).pid
            raise KeyError
    assert not is_running(pid)
    assert list((project.home / "state/sessions").iterdir()) == []


async def test_another_terminal_can_consult_a_topic(project):
    async with session(project, kind="serve") as supervisor:
        supervisor.topics["double"] = lambda body: {"n": 2 * body["n"]}
        [live] = await eventually(lambda: live_sessions(project.root))
        assert await asyncio.to_thread(consult, live, "double", {"n": 21}) == {"n": 42}
        assert await asyncio.to_thread(consult, live, "unknown", {}) == {}
