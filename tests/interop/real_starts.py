"""Start a real client in a layout, with no network and an /etc of its own, and see what it runs."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from tests.interop.real_clients import CLAUDE, CODEX_TURN, COPILOT, GEMINI, PORT

MODEL = f"http://127.0.0.1:{PORT}/model"
_INSIDE = """
ip link set lo up && mkfifo "$PLACE/ready" || exit
mount -t overlay overlay -o "lowerdir=$PLACE/system/etc:/etc" /etc || exit
"$PYTHON" -S "$MODEL" "$PORT" "$PLACE/log" "$PATIENCE" >"$PLACE/ready" 2>/dev/null &
read -r _ <"$PLACE/ready"
"$@" </dev/null >"$PLACE/out" 2>"$PLACE/err"
echo $? >"$PLACE/status"
kill $!
"""

CLAUDE_TURN = CLAUDE._replace(
    command=(CLAUDE.command[0], "-p", "hello"),
    environment={**CLAUDE.environment, "ANTHROPIC_BASE_URL": MODEL, "ANTHROPIC_API_KEY": "none"},
)
# Otherwise Claude Code keeps the servers' tools behind a search of its own.
ALL_AT_ONCE = {"ENABLE_TOOL_SEARCH": "false"}
CODEX_ANYWHERE = CODEX_TURN._replace(command=(*CODEX_TURN.command, "--skip-git-repo-check"))
GEMINI_TURN = GEMINI._replace(
    command=(GEMINI.command[0], "-m", "gemini-2.5-flash", "-p", "hello"),
    environment={
        "GOOGLE_GEMINI_BASE_URL": MODEL,
        "GEMINI_API_KEY": "none",
        "GEMINI_CLI_NO_RELAUNCH": "true",
    },
)
COPILOT_TURN = COPILOT._replace(
    command=(COPILOT.command[0], "-p", "hello"),
    environment={**COPILOT.environment, "COPILOT_PROVIDER_BASE_URL": MODEL, "COPILOT_MODEL": "m"},
)


class Start(NamedTuple):
    status: int
    out: str
    err: str
    # Each process that was started, with its `name`, `args`, `cwd` and `env`.
    launches: list[dict]
    # The path of each request to a remote server.
    contacts: list[str]

    @property
    def tags(self):
        """The tag of each server that it started or contacted."""
        remote = (re.split("[/?]", path)[2] for path in self.contacts)
        return {*(launch["name"] for launch in self.launches), *remote}


def start(
    client, node_modules, place, directory, variables=(), patience=1.5, ready=None, model="model.py"
):
    """Run the client in `directory`. `place` holds its `home`, and under `system` its /etc.

    With `ready`, it runs on a terminal, and is ended some time after it has shown that pattern.
    """
    for folder in ("tmp", "home", "system/etc"):
        (place / folder).mkdir(parents=True, exist_ok=True)
    for name in ("ready", "status"):
        (place / name).unlink(missing_ok=True)
    (place / "log").write_text("")
    environment = {
        "PATH": f"{Path(shutil.which('node')).parent}:/usr/bin:/bin",
        "HOME": place / "home",
        "TMPDIR": place / "tmp",
        "CLAUDE_CODE_TMPDIR": place / "tmp",
        # Shared by the layouts beside this one: to unpack and compile takes most of a start.
        "XDG_CACHE_HOME": place.parent / "cache",
        "NODE_COMPILE_CACHE": place.parent / "cache/node",
        "NO_COLOR": 1,
        "TERM": "xterm",
        **client.environment,
        **dict(variables),
    }
    program, *arguments = client.command
    terminal = (sys.executable, Path(__file__).with_name("terminal.py"), ready, place / "log")
    done = subprocess.run(
        [
            *("unshare", "--net", "--mount", "--pid", "--fork", "--mount-proc"),
            *(["--map-root-user"] if os.geteuid() else []),
            *("sh", "-c", _INSIDE, "sh", "env", "-i"),
            *(f"{name}={value}" for name, value in environment.items()),
            *("timeout", "100", *((*terminal, str(patience)) if ready else ())),
            *(node_modules / program, *arguments),
        ],
        cwd=directory,
        env={
            "PATH": f"{os.environ['PATH']}:/usr/sbin:/sbin",
            "PYTHON": sys.executable,
            "MODEL": Path(__file__).with_name(model),
            "PORT": str(PORT),
            "PLACE": place,
            "PATIENCE": str(patience),
        },
        capture_output=True,
        text=True,
    )
    assert (place / "status").exists(), done.stderr
    status, out, err, log = ((place / name).read_text() for name in ("status", "out", "err", "log"))
    events = [json.loads(line) for line in log.splitlines()]
    return Start(
        int(status),
        out,
        err,
        [event for event in events if event["event"] == "launch"],
        [event["path"] for event in events if event["event"] == "http"],
    )
