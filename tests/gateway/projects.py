"""A workspace with a home of its own, and gateways serving it."""

import json
import os
import re
import subprocess
from contextlib import ExitStack

from tests import starts
from tests.gateway.peers import TOKEN, HttpPeer, StdioPeer
from tests.servers.launch import PATIENCE, entry, recorded, wait_until
from tests.starts import MCPGLUE


class Project(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.root, self.home = folder / "project", folder / "home"
        self.root.mkdir()
        self.home.mkdir(exist_ok=True)
        self.program = MCPGLUE
        self.stderr = folder / "stderr.log"
        self.environment = {**os.environ, "MCPGLUE_HOME": str(self.home), "MCPGLUE_TOKEN": TOKEN}

    def server(self, name, *options, **fields):
        """The scripted server, keeping a record that `received` reads."""
        return entry("--name", name, "--record", self.home / f"{name}.jsonl", *options, **fields)

    def listing(self, name, tools, *options, **fields):
        """The scripted server, listing exactly these definitions."""
        (path := self.home / f"{name}.tools.json").write_text(json.dumps(tools))
        return self.server(name, "--tools-file", path, *options, **fields)

    def received(self, name, **wanted):
        return recorded(self.home / f"{name}.jsonl", **wanted)

    def refusals(self, least):
        """The refused calls in the log, once it has that many."""

        def logged():
            text = "".join(path.read_text() for path in self.home.glob("state/log/*"))
            lines = map(json.loads, text.split("\n")[:-1])
            found = [
                (e["server"], e["tool"], e["detail"]) for e in lines if e["outcome"] == "refused"
            ]
            return found if len(found) >= least else None

        return wait_until(logged)

    def declare(self, file=".mcp.json", **servers):
        path = self.root / file
        path.parent.mkdir(exist_ok=True)
        (draft := path.with_suffix(".new")).write_text(json.dumps({"mcpServers": servers}))
        draft.replace(path)

    def trust(self, **servers):
        self.declare(**servers)
        self.configure('trust_mode = "all"')

    def allow(self, **servers):
        self.declare(**servers)
        self.run("allow", "--all")

    def configure(self, text):
        (self.home / "config.toml").write_text(text)

    def run(self, *words, status=0, **options):
        done = starts.run(
            [*self.program, *words],
            cwd=self.root,
            env=self.environment,
            text=True,
            timeout=PATIENCE,
            **(options or {"stdin": subprocess.DEVNULL}),
        )
        assert done.returncode == status, done.stderr
        return done

    def start(self, *words):
        with self.stderr.open("ab") as log:
            self.process = starts.popen(
                [*self.program, "serve", *words],
                cwd=self.root,
                env=self.environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
            )
        self.callback(self._stop, self.process)
        return self.process

    def start_http(self, *words):
        self.start("--http", "0", *words)
        pattern = re.compile(r"http://127\.0\.0\.1:(\d+)/mcp")
        return int(wait_until(lambda: pattern.search(self.stderr.read_text()))[1])

    def serve(self, *words, way="stdio-legacy", **options):
        transport, options["era"] = way.split("-")
        if transport == "http":
            return HttpPeer(self.start_http(*words), **options).introduce()
        return StdioPeer(self.start(*words), **options).introduce()

    def _stop(self, process):
        process.terminate()
        try:
            process.wait(PATIENCE)
        finally:
            process.kill()
        log = self.stderr.read_text()
        assert "Traceback" not in log and "bug in mcpglue" not in log, log
