import json
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.repository import Repository


class Machine(NamedTuple):
    """A git repository, a home and a system root."""

    repo: Repository
    home: Path
    etc: Path

    @property
    def root(self):
        return self.repo.root

    def write(self, path, content):
        """A path is the repository's, unless it starts with `~` or `/etc`."""
        for prefix, top in (("~/", self.home), ("/etc/", self.etc)):
            path = f"{top}/{path.removeprefix(prefix)}" if path.startswith(prefix) else path
        return self.repo.write(path, content)

    def declare(self, path, /, **servers):
        return self.write(path, {"mcpServers": servers})

    def claude(self, *, user=None, approve=True, **project):
        """Claude Code's own files, in which the repository is trusted."""
        projects = {str(self.root): {"hasTrustDialogAccepted": True, **project}}
        self.write("~/.claude.json", {"mcpServers": user or {}, "projects": projects})
        self.write("~/.claude/settings.json", {"enableAllProjectMcpServers": approve})

    def codex(self, text="", folder=None):
        trust = f'[projects.{json.dumps(str(folder or self.root))}]\ntrust_level = "trusted"\n'
        self.write("~/.codex/config.toml", text + trust)

    def gemini(self):
        self.write("~/.gemini/trustedFolders.json", {str(self.root): "TRUST_FOLDER"})

    def doctor(self, client, *words, within="."):
        (self.root / within).mkdir(parents=True, exist_ok=True)
        return self.repo.run("doctor", "--client", client, "-C", self.root / within, *words)

    def servers(self, client, within="."):
        (view,) = self.doctor(client, "--json", within=within).json["clients"]
        return {server["name"]: server for server in view["servers"]}

    def states(self, client, within="."):
        """For each server, "yes" or else the code of the reason."""
        found = self.servers(client, within)
        return {name: each["reason"] or each["loads"] for name, each in found.items()}

    def problems(self, client, within="."):
        found = self.doctor(client, "--json", within=within).json["diagnostics"]
        return {each["code"]: each for each in found}


@pytest.fixture
def machine(repo, user_home, system_root):
    (repo.root / ".git").mkdir()
    return Machine(repo, user_home, system_root / "etc")
