"""Run a real client with no network, and collect what reached the fixture servers."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qs, urlsplit

from tests.servers import launch

WITNESS = str(Path(__file__).with_name("witness.py"))
# Each run has a network namespace of its own, so the port is always free.
PORT = 8765
# The fixture's first line says that it listens.
_INSIDE = """
ip link set lo up && mkfifo ../ready || exit
"$PYTHON" -S "$SERVER" --http "$PORT" --record "$LOG" >../ready 2>/dev/null &
read -r _ <../ready
"$@" </dev/null >../out 2>../err
echo $? >../status
kill $!
"""


class RealClient(NamedTuple):
    name: str
    preset: str
    file: str
    command: tuple[str, ...]
    # Files of the scratch home, in which PROJECT stands for the workspace.
    home: dict[str, str]
    environment: dict[str, str]


CLAUDE = RealClient(
    "Claude Code",
    "root",
    ".mcp.json",
    ("@anthropic-ai/claude-code-linux-x64/claude", "mcp", "list"),
    {".claude/settings.json": '{"enableAllProjectMcpServers": true}'},
    {
        "DISABLE_TELEMETRY": "1",
        "DISABLE_AUTOUPDATER": "1",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    },
)
CODEX = RealClient(
    "Codex",
    "codex",
    ".codex/config.toml",
    (".bin/codex", "mcp", "list", "--json"),
    {
        ".codex/config.toml": "check_for_update_on_startup = false\n"
        '[analytics]\nenabled = false\n[projects."PROJECT"]\ntrust_level = "trusted"\n'
    },
    {},
)
GEMINI = RealClient(
    "Gemini CLI",
    "gemini",
    ".gemini/settings.json",
    (".bin/gemini", "mcp", "list"),
    {
        ".gemini/settings.json": '{"privacy": {"usageStatisticsEnabled": false}, '
        '"general": {"enableAutoUpdate": false}}',
        ".gemini/trustedFolders.json": '{"PROJECT": "TRUST_FOLDER"}',
    },
    {},
)
OPENCODE = RealClient(
    "OpenCode",
    "opencode",
    "opencode.json",
    ("opencode-linux-x64/bin/opencode", "mcp", "list", "--pure"),
    {},
    {"OPENCODE_DISABLE_AUTOUPDATE": "1", "OPENCODE_DISABLE_MODELS_FETCH": "1"},
)
# `mcp list` starts nothing in Codex. A turn does, and then fails: its model is the fixture.
CODEX_TURN = CODEX._replace(
    command=(
        *(".bin/codex", "exec", "-c", 'model_provider="fixture"', "-c"),
        f'model_providers.fixture={{name="fixture", base_url="http://127.0.0.1:{PORT}/model", '
        "request_max_retries=0, stream_max_retries=0}",
        "hello",
    )
)
# It starts nothing either, so its list of names is all that there is to see.
COPILOT = RealClient(
    "Copilot CLI",
    "root",
    ".mcp.json",
    (".bin/copilot", "mcp", "list"),
    {".copilot/config.json": '{"trustedFolders": ["PROJECT"]}'},
    {"COPILOT_AUTO_UPDATE": "false", "COPILOT_OFFLINE": "true"},
)


class Seen(NamedTuple):
    status: int
    output: str
    # By server: `args`, `env` and `cwd` for a process, `headers` and `query` for a URL.
    servers: dict[str, dict]


class Bench(NamedTuple):
    """A scratch directory, and the fixture servers that report into it."""

    scratch: Path
    node_modules: Path

    @property
    def log(self):
        return self.scratch / "log.jsonl"

    def words(self, name, *args):
        return [sys.executable, "-S", WITNESS, str(self.log), name, *args]

    def local(self, name, /, *args, **fields):
        command, *rest = self.words(name, *args)
        return {"command": command, "args": rest, **fields}

    def url(self, name, path="mcp"):
        return f"http://127.0.0.1:{PORT}/{path}?name={name}"

    def run(self, client, workspace, awaited=(), **variables):
        """On a copy of the workspace, since OpenCode rewrites the file that it reads.

        A turn of Codex waits for the `awaited` servers to start. The others always wait.
        """
        required = (f'[mcp_servers."{name}"]\nrequired = true\n' for name in awaited)
        user_config = "".join(required) if client is CODEX_TURN else ""
        place = Path(tempfile.mkdtemp(dir=self.scratch))
        project, home, temporary = place / "project", place / "home", place / "tmp"
        shutil.copytree(workspace, project)
        subprocess.run(["git", "init", "-q", project], check=True)
        home.mkdir()
        temporary.mkdir()
        for path, text in client.home.items():
            (home / path).parent.mkdir(parents=True, exist_ok=True)
            (home / path).write_text(text.replace("PROJECT", str(project)) + user_config)
        self.log.write_text("")
        environment = {
            "PATH": f"{Path(shutil.which('node')).parent}:/usr/bin:/bin",
            "HOME": home,
            "TMPDIR": temporary,
            "CLAUDE_CODE_TMPDIR": temporary,
            "NO_COLOR": 1,
            **client.environment,
            **variables,
        }
        program, *arguments = client.command
        done = subprocess.run(
            [
                *("unshare", "--net", *(["--map-root-user"] if os.geteuid() else [])),
                *("sh", "-c", _INSIDE, "sh", "env", "-i"),
                *(f"{name}={value}" for name, value in environment.items()),
                *("timeout", "100", self.node_modules / program, *arguments),
            ],
            cwd=project,
            env={
                "PATH": f"{os.environ['PATH']}:/usr/sbin:/sbin",
                "PYTHON": sys.executable,
                "SERVER": launch.SCRIPT,
                "PORT": str(PORT),
                "LOG": self.log,
            },
            capture_output=True,
            text=True,
        )
        assert (place / "status").exists(), done.stderr
        status, out, err = ((place / name).read_text() for name in ("status", "out", "err"))
        servers = _json_view(out) if "--json" in arguments else self._witnessed()
        return Seen(int(status), out + err, servers)

    def _witnessed(self):
        servers = {event["name"]: event for event in launch.recorded(self.log, event="launch")}
        for event in launch.recorded(self.log, event="http"):
            query = parse_qs(urlsplit(event["path"]).query)
            for name in query.get("name", ()):
                servers.setdefault(name, {**event, "query": query})
        return servers


def _json_view(text):
    """Codex's own account of each enabled server."""
    return {item["name"]: item["transport"] for item in json.loads(text or "[]") if item["enabled"]}


def holds(seen, expected):
    """Whether `seen` has all that `expected` does. None stands for a key that is absent."""
    if isinstance(expected, dict) and isinstance(seen, dict):
        return all(holds(seen.get(key), value) for key, value in expected.items())
    return seen == expected
