"""Child processes: starting, noise, and leaving nothing behind."""

import asyncio
import json
import os
import shlex
import signal
import subprocess
import sys
import time
from itertools import pairwise
from pathlib import Path

import anyio
import pytest

from mcpglue_cli.processes.posix import reaper
from mcpglue_cli.protocol import framing
from mcpglue_cli.protocol.jsonrpc import MAX_MESSAGE_BYTES
from mcpglue_cli.upstream.connection import Connection
from mcpglue_cli.upstream.contract import CallFailed, ConnectionFailed, Hooks
from tests.servers.launch import arguments, eventually, is_running, recorded, wait_until
from tests.upstream.connections import call, connected, fault_of, stdio_spec

pytestmark = pytest.mark.anyio
LAUNCHER = f"#!/bin/sh\nexec {shlex.join([sys.executable, *arguments()])}\n"


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(reaper, "TERM_SECONDS", 0.1)


def script(path, text=LAUNCHER, mode=0o755):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    path.chmod(mode)


@pytest.mark.parametrize(
    ("file", "command", "environment"),
    [
        ("bin/demo", "./bin/demo", {}),
        ("bin/demo", "demo", {"PATH": "/nowhere:bin"}),
        ("bin/demo.cmd", "demo", {"PATH": "bin", "PATHEXT": ".EXE;.CMD"}),
    ],
)
async def test_a_command_is_found_from_the_entrys_directory(tmp_path, file, command, environment):
    script(tmp_path / file)
    spec = stdio_spec(command=command, args=(), cwd=tmp_path)
    async with connected(spec, environment=environment) as connection:
        about = json.loads(await call(connection, "whoami"))
        assert (about["cwd"], about["pid"]) == (str(tmp_path), connection.pid)
        assert os.getsid(connection.pid) == connection.pid
        assert await call(connection, "getenv", {"name": "HOME"}) == "[null]"


@pytest.mark.parametrize(
    ("fields", "code", "remedy"),
    [
        ({"command": "no-such-program"}, "COMMAND_NOT_FOUND", "Install"),
        ({"command": "npx -y thing"}, "COMMAND_NOT_FOUND", "args"),
        ({"command": "./plain"}, "SPAWN_FAILED", "chmod"),
        ({"command": "./crlf"}, "SPAWN_FAILED", "CRLF"),
        ({"command": "./bare"}, "SPAWN_FAILED", "#!"),
        ({"args": ("\ud800",)}, "SPAWN_FAILED", "Correct"),
        ({"cwd": Path("/no/such/folder")}, "CWD_NOT_FOUND", "Create"),
    ],
)
async def test_a_program_that_cannot_run_is_a_permanent_fault(tmp_path, fields, code, remedy):
    script(tmp_path / "plain", mode=0o644)
    script(tmp_path / "crlf", "#!/bin/sh\r\n")
    script(tmp_path / "bare", "echo\n")
    failure = await fault_of(stdio_spec(**{"cwd": tmp_path, **fields}))
    assert (failure.diagnostic.code, failure.permanent) == (code, True)
    assert remedy in failure.diagnostic.help


async def test_an_exit_at_start_keeps_its_status_and_masked_stderr():
    said = "\x1b[31mbad value hunter2-canary\x1b[0m\n\x1b]0;title\x07 no newline"
    spec = stdio_spec("--stderr", said, "--exit-at-start", 3, secrets={"hunter2-canary"})
    connection = Connection(spec, os.environ, Hooks())
    with pytest.raises(ConnectionFailed, match="status 3") as caught:
        await connection.open(30)
    assert await connection.close()
    assert (caught.value.diagnostic.code, caught.value.permanent) == ("START_FAILED", False)
    assert connection.stderr_tail() == ["bad value ****", r"\x1b]0;title\x07 no newline"]


async def test_silence_is_a_startup_timeout():
    pids = []
    failure = await fault_of(stdio_spec("--mute"), seconds=0.2, hooks=Hooks(on_spawn=pids.append))
    assert (failure.diagnostic.code, failure.permanent) == ("STARTUP_TIMEOUT", False)
    assert not is_running(pids[0])


@pytest.mark.parametrize("noise", ["ready!\n\n42\n", "no newline {", '{"level": "info"}'])
async def test_noise_on_stdout_is_noted_and_skipped(noise):
    async with connected(stdio_spec("--stdout", noise)) as connection:
        assert await call(connection, "echo", {"text": "hi"}, seconds=30) == "hi"
        assert connection.stderr_tail()[-1].endswith(noise.split()[-1])


async def test_a_flood_on_stderr_is_drained_and_thinned():
    lines = []
    async with connected(stdio_spec(), Hooks(on_stderr=lines.append)) as connection:
        assert await call(connection, "flood", {"size": 50_000_000}) == "flooded"
    assert connection.stderr_tail()[-1] == "the end"
    assert len(lines) < 10_000
    assert any(line.endswith("lines not shown") for line in lines)


async def test_a_reply_over_the_cap_fails_the_call_and_the_next_one_works():
    async with connected(stdio_spec()) as connection:
        with pytest.raises(CallFailed, match="over 64 MiB"):
            await call(connection, "big", {"size": MAX_MESSAGE_BYTES})
        size = MAX_MESSAGE_BYTES - 200
        assert len(await call(connection, "big", {"size": size})) == size


async def test_a_lone_surrogate_passes_both_ways():
    async with connected(stdio_spec()) as connection:
        assert await call(connection, "echo", {"text": "a\ud800"}) == "a\ud800"


@pytest.mark.parametrize("where", ["group", "session"])
async def test_a_kill_is_noticed_although_a_grandchild_holds_the_pipes(where, record, impatient):
    async with connected(stdio_spec("--grandchild", where, "--record", record)) as connection:
        os.kill(connection.pid, signal.SIGKILL)
        assert "SIGKILL" in (await connection.lost()).diagnostic.message
        assert not await connection.probe(1)
    assert not is_running(recorded(record)[0]["grandchild"])


async def test_closing_outlasts_cancellation_and_a_stubborn_server(record, impatient):
    spec = stdio_spec("--stubborn", "--grandchild", "group", "--record", record)
    with anyio.CancelScope() as scope:
        async with connected(spec) as connection:
            scope.cancel()
            await anyio.sleep_forever()
    assert not is_running(connection.pid)
    assert not is_running(recorded(record)[0]["grandchild"])


async def test_a_survivor_is_reported_and_can_be_asked_about_again(monkeypatch, impatient):
    async with connected(stdio_spec("--stubborn")) as connection:
        with monkeypatch.context() as unkillable:
            unkillable.setattr(reaper, "KILL_SECONDS", 0.1)
            unkillable.setattr(reaper, "send", lambda targets, number: None)
            assert not await connection.close()
        assert is_running(connection.pid)
    assert not is_running(connection.pid)


@pytest.mark.parametrize("turns", range(1, 7))
async def test_cancelling_a_start_at_any_point_leaves_nothing(turns):
    connection = Connection(stdio_spec("--stubborn", "--mute"), os.environ, Hooks())
    opening = asyncio.create_task(connection.open(30))
    for _ in range(turns):
        await asyncio.sleep(0)
    opening.cancel()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reaper, "TERM_SECONDS", 0.1)
        assert await connection.close()
    assert not is_running(connection.pid)


async def test_cycles_leak_no_descriptors():
    async def cycle():
        async with connected(stdio_spec()) as connection:
            os.kill(connection.pid, signal.SIGKILL)
            await connection.lost()

    def descriptors():
        return len(list(Path("/proc/self/fd").iterdir()))

    await cycle()
    before = descriptors()
    for _ in range(10):
        await cycle()
    await eventually(lambda: descriptors() <= before)


@pytest.mark.parametrize("where", ["group", "session"])
def test_sigkill_of_the_owner_leaves_nothing_even_of_a_server_still_starting(where, record):
    options = ["--stubborn", "--mute", "--grandchild", where, "--record", str(record)]
    owner = f"""if True:
        import asyncio
        from tests.upstream.connections import fault_of, stdio_spec
        asyncio.run(fault_of(stdio_spec(*{options!r}), seconds=600))"""
    with subprocess.Popen([sys.executable, "-c", owner], cwd=Path(__file__).parents[2]) as process:
        try:
            started = wait_until(lambda: recorded(record, event="start"))[0]
        finally:
            process.kill()
    wait_until(lambda: not is_running(started["pid"]) and not is_running(started["grandchild"]))


JUNK = {"words": "junk", "braces": "{", "notifications": '{"jsonrpc":"2.0","method":"x"}'}


@pytest.mark.parametrize("line", JUNK.values(), ids=JUNK)
async def test_a_flood_on_stdout_takes_turns_with_everything_else(line, monkeypatch):
    """With a clock that ticks once a line, a turn of the loop holds only a few."""
    parsed, parse, turns = [], framing.parse, []
    monkeypatch.setattr(framing, "parse", lambda text: parsed.append(1) or parse(text))
    monkeypatch.setattr(time, "perf_counter", lambda: len(parsed) / 100_000)

    async def count():
        while True:
            turns.append(len(parsed))
            await asyncio.sleep(0)

    flood = f'yes {shlex.quote(line)} | head -n 20000; exec "$@"'
    spec = stdio_spec(command="sh", args=("-c", flood, "sh", sys.executable, *arguments()))
    counting = asyncio.create_task(count())
    async with connected(spec) as connection:
        assert await call(connection, "echo", {"text": "hi"}) == "hi"
    counting.cancel()
    assert len(parsed) > 20_000
    assert max(after - before for before, after in pairwise(turns)) < 250


async def test_the_last_words_after_a_flood_are_heard_before_the_exit(monkeypatch):
    monkeypatch.setattr("mcpglue_cli.upstream.stdio._BACKLOG_SECONDS", 30)  # On a busy machine.
    spec = stdio_spec(command="sh", args=("-c", "yes x | head -n 30000; echo last; exit 3"))
    connection = Connection(spec, os.environ, Hooks())
    with pytest.raises(ConnectionFailed, match="status 3"):
        await connection.open(30)
    assert connection.stderr_tail()[-1].endswith("last")
    assert await connection.close()


async def test_a_grandchild_that_floods_for_ever_does_not_hide_the_exit():
    failure = await fault_of(stdio_spec(command="sh", args=("-c", "yes & sleep 0.1; exit 3")))
    assert "status 3" in failure.diagnostic.message
