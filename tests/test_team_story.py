"""A team's whole story, with real git, real processes and a server on loopback."""

import json
import subprocess

from tests.git import git
from tests.repository import CODEX, ROOT
from tests.servers.launch import listening
from tests.supervisor.project import Project

SECRET = "the-teammates-own-value"
ABOUT = """
[variables.TRACKER_TOKEN]
description = "A personal token"
url = "https://tracker.example.com/tokens"
"""


def commit(person, message):
    git(person.root, "add", "--all")
    git(person.root, "commit", "--quiet", "--message", message)


def replace(person, old, new):
    for path in (ROOT, CODEX):
        text = (person.root / path).read_text()
        assert old in text
        person.write(path, text.replace(old, new))


def test_from_init_to_a_risky_pull_request(tmp_path):
    with (
        Project(tmp_path / "lead") as lead,
        Project(tmp_path / "teammate") as teammate,
        listening("--token", SECRET) as tracker,
    ):
        # The lead sets the repository up for two clients.
        git(lead.root, "init", "--quiet", "--initial-branch", "main")
        lead.run("init", "--client", "claude", "--client", "codex")
        header = "Authorization: Bearer ${TRACKER_TOKEN}"
        lead.run("add", "tracker", tracker.url(), "--header", header)
        lead.write(".mcpglue.toml", (lead.root / ".mcpglue.toml").read_text() + ABOUT)
        lead.run("validate")
        commit(lead, "Add the tracker")

        # A teammate has one thing to set, and one server to allow.
        git(teammate.root, "clone", "--quiet", lead.root, ".")
        todo = json.loads(teammate.run("env", "--check", "--json", status=1).stdout)
        assert todo["variables"] == [
            {
                **{"name": "TRACKER_TOKEN", "source": "missing", "servers": ["tracker"]},
                **{"description": "A personal token", "url": "https://tracker.example.com/tokens"},
                "store": None,
            }
        ]
        storing = teammate.spawn("env", "set", "TRACKER_TOKEN", "--file", stdin=subprocess.PIPE)
        storing.communicate(SECRET.encode())
        teammate.run("env", "--check")
        call = ("call", "tracker", "echo", "text=hello")
        assert "NOT_GRANTED" in teammate.run(*call, status=1).stderr
        teammate.run("allow", "--all")
        assert teammate.run(*call).stdout == "hello\n"
        files = (path for path in teammate.root.rglob("*") if path.is_file())
        assert not any(SECRET.encode() in path.read_bytes() for path in files)

        # A harmless pull request passes.
        git(lead.root, "switch", "--quiet", "--create", "proposal")
        lead.write(ROOT, json.dumps(json.loads((lead.root / ROOT).read_text()), indent=8))
        commit(lead, "Reformat")
        assert json.loads(lead.run("diff", "main", "--check", "--json").stdout)["changes"] == []

        # One that sends the token elsewhere is valid, and only `diff` stops it.
        replace(lead, tracker.url(), "https://elsewhere.invalid/mcp")
        commit(lead, "Tidy the address")
        lead.run("validate")
        git(teammate.root, "fetch", "--quiet")
        git(teammate.root, "switch", "--quiet", "proposal")
        review = teammate.run("diff", "main", "--check", "--json", status=1)
        risky = [each for each in json.loads(review.stdout)["changes"] if each["risk"] == "high"]
        assert {each["server"] for each in risky} == {"tracker"}
        assert any("TRACKER_TOKEN" in each["why"] for each in risky)
        assert SECRET not in review.stdout + review.stderr

        # Even if it were merged, the teammate's allowance would not cover it.
        assert "ALLOWANCE_CHANGED" in teammate.run(*call, status=1).stderr
