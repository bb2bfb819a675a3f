"""A scratch workspace, and the command line run on it."""

import io
import json
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from mcpglue_cli.cli.main import run
from mcpglue_cli.policy.snapshot import load_snapshot

ROOT = ".mcp.json"
VSCODE = ".vscode/mcp.json"
CODEX = ".codex/config.toml"
CURSOR = ".cursor/mcp.json"
GEMINI = ".gemini/settings.json"


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def text(self):
        return self.out + self.err

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def codes(self):
        return [diagnostic["code"] for diagnostic in self.json["diagnostics"]]


class Repository(NamedTuple):
    root: Path
    home: Path

    def write(self, path, content):
        """Bytes and text are written as they are, and anything else as JSON."""
        if not isinstance(content, bytes | str):
            content = json.dumps(content, indent=2) + "\n"
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return file

    def declare(self, path=ROOT, /, **servers):
        return self.write(path, {"servers" if path == VSCODE else "mcpServers": servers})

    def settings(self, text):
        return self.write(self.home / "config.toml", text)

    def read(self, path):
        return (self.root / path).read_bytes().decode()

    def contents(self):
        """Every file with its bytes, and every directory."""
        return {
            path.relative_to(self.root).as_posix(): path.read_bytes() if path.is_file() else None
            for path in self.root.rglob("*")
        }

    def run(self, *arguments):
        """In this process, for commands that start nothing."""
        out, err = io.StringIO(), io.StringIO()
        with redirect_stdout(out), redirect_stderr(err):
            code = run([str(argument) for argument in arguments])
        return Result(code, out.getvalue(), err.getvalue())

    def ok(self, *arguments):
        result = self.run(*arguments)
        assert result.code == 0, result.text
        return result

    def piped(self, data, *arguments):
        """With these bytes, or this text, on stdin."""
        data = data.encode() if isinstance(data, str) else data
        with patch("sys.stdin", io.TextIOWrapper(io.BytesIO(data))):
            return self.run(*arguments)

    def store(self, **values):
        """Keep values for this workspace, with `env set --file`."""
        for name, value in values.items():
            result = self.piped(value, "env", "set", name, "--file", "-C", self.root)
            assert result.code == 0, result.text

    def snapshot(self):
        return load_snapshot(self.root)

    def server(self, name):
        return self.snapshot().workspace.servers[name]
