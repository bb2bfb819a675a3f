"""Whatever a plugin does, it is stopped, and the gateway and the next call are unharmed."""

import sys
from pathlib import Path

import pytest

from mcpglue_cli.plugins.runtime import limits
from tests.plugins.models import MAIN, Model, returning
from tests.servers.launch import is_running, text_of, wait_until

ENDLESS = "def answer():\n    while True:\n        try: pass\n        except BaseException: pass"


def workers(process):
    lists = Path(f"/proc/{process.pid}/task").glob("*/children")
    return [int(pid) for children in lists for pid in children.read_text().split()]


def ticks(pid):
    return int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11])


@pytest.mark.parametrize(
    ("code", "said"),
    [
        (
            "def answer():\n    hoard = []\n    while True: hoard.append('x' * 10**6)",
            "memory limit",
        ),
        (returning("'x' * 10**10"), "memory limit"),
        (returning("9 ** 9 ** 9"), "memory limit"),
        (returning("answer()"), "recursion limit"),
        ("import time\n" + returning("time.sleep(100)"), "time limit"),
        ("def answer():\n    while True: print('x' * 1000)", "output limit"),
        (returning("'x' * 2_000_000"), "output limit"),
        ("def answer():\n    x = []\n    for _ in range(99999): x = [x]\n    return x", "nested"),
    ],
)
def test_each_limit_holds(shared_model, code, said):
    first_line = shared_model.failure(code, "log").split("\n")[0]
    assert first_line.startswith("PLUGIN_LIMIT") and said in first_line
    assert shared_model.value(returning(1)) == 1


def test_the_limit_of_host_calls_holds(project, sweep):
    most = int(limits.HOST_CALLS * sweep.share)
    fewer = f"from mcpglue_cli.plugins.runtime import limits; limits.HOST_CALLS = {most}"
    project.program = [sys.executable, "-c", f"{fewer}; {MAIN}"]
    model = Model(project.serve("--plugins"))
    first_line = model.failure("def answer():\n    while True: log('x')", "log").split("\n")[0]
    assert first_line.startswith("PLUGIN_LIMIT") and f"{most:,} host calls" in first_line
    assert model.value(returning(1)) == 1


@pytest.mark.heavy
def test_an_endless_loop_is_stopped_and_holds_up_nothing(model):
    looping, healthy = model.start(ENDLESS), model.start()
    call = model.peer.send("tools/call", {"name": f"{looping}__answer"})
    assert model.peer.text(f"{healthy}__answer") == "42"
    assert model.data("glue_inspect_self", plugin=looping)["plugins"][0]["failures"] == []
    assert "the time limit of 5 s was exceeded" in text_of(model.peer.result(call))
    assert model.peer.text(f"{healthy}__answer") == "42"


@pytest.mark.parametrize(
    "expression",
    [
        "os.environ['MCPGLUE_TOKEN']",
        "os.getenv('MCPGLUE_TOKEN')",
        "os.listdir('.')",
        "Path(path).read_text()",
        "Path(path).write_text('changed')",
        "Path(path).unlink()",
        "eval('open(path)')",
    ],
)
def test_the_system_is_out_of_reach(shared_model, tmp_path, expression):
    (file := tmp_path / "file").write_text("as it was")
    code = f"import os\nfrom pathlib import Path\ndef answer(path: str): return {expression}"
    assert shared_model.failure(code, "fs", path=str(file)).startswith("PLUGIN_DENIED")
    assert file.read_text() == "as it was"


def test_print_never_reaches_the_protocol_or_the_terminal(project, model):
    forged = '{"jsonrpc": "2.0", "method": "forged"}'
    code = f"import sys\ndef answer():\n    print({forged!r})\n    print('forged', file=sys.stderr)"
    assert model.value(code + "\n    return 1") == 1
    assert not model.peer.heard("forged") and "forged" not in project.stderr.read_text()


def test_more_calls_than_workers_wait_their_turn(shared_model):
    plugin = shared_model.start(
        "import time\ndef answer(n: int):\n    time.sleep(0.1)\n    return n"
    )
    peer, numbers = shared_model.peer, range(3 * limits.WORKERS)
    calls = [
        peer.send("tools/call", {"name": f"{plugin}__answer", "arguments": {"n": n}})
        for n in numbers
    ]
    assert [int(text_of(peer.result(call))) for call in calls] == list(numbers)


def test_arguments_past_the_limit_are_refused(shared_model):
    refusal = shared_model.failure("def answer(text: str): return 1", text="x" * 1_000_001)
    assert refusal.startswith("PLUGIN_ARGUMENTS") and "1,000,000 characters" in refusal


@pytest.mark.parametrize("ending", ["cancel", "terminate", "kill"])
def test_no_worker_outlives_its_call_or_its_gateway(project, model, ending):
    plugin = model.start(ENDLESS)
    idle = {pid: ticks(pid) for pid in workers(project.process)}
    call = model.peer.send("tools/call", {"name": f"{plugin}__answer"})
    busy = wait_until(lambda: [pid for pid in idle if ticks(pid) > idle[pid] + 3])
    assert Path(f"/proc/{busy[0]}/environ").read_bytes() == b""
    if ending == "cancel":
        model.peer.cancel(call)
        assert model.value(returning(1)) == 1
    else:
        busy = workers(project.process)
        getattr(project.process, ending)()
    wait_until(lambda: not any(map(is_running, busy)))
