"""Seeded random entries, and the corpus, through every preset and format."""

import itertools
import json
import random
import shutil

import pytest

from mcpglue_cli.declarations.preset_loading import builtin_presets
from mcpglue_cli.editing.parts import ENABLED, facts
from tests.repository import Repository

CUSTOM = """
[[presets]]
id = "yaml"
files = ["team/mcp.yaml"]
servers_paths = ["/a/b.c"]
fields = { command = "run.program", args = "run.with", transport = "connection.type" }

[[presets]]
id = "json5"
files = ["mcp.json5"]
servers_paths = [""]

[[presets]]
id = "json"
extends = "vscode"
files = ["strict.json"]
format = "json"
"""
BUILT_IN = [preset.id for preset in builtin_presets() if preset.files]
PRESETS = [*BUILT_IN, "yaml", "json5", "json"]
TEXTS = [
    *("plain", "two words", "", "数据", 'say "hi"', "back\\slash", "on", "1.0", "# no", "a\tb"),
    *("${T}", "x${T}y", "${T:-d}", "${input:key}", "${workspaceFolder}/x", "${userHome}/x"),
    *("pa$word", "$", "100%", "%T%", "{env:T}", "./x", "${configDir}/x", "\\${T}", "a$"),
]
SHARED = [
    *("timeout_ms=1500", "timeout_seconds=30", "startup_timeout_seconds=30", "required=true"),
    *("include_tools=a,b", "include_tools=[]", "exclude_tools=c", "enabled=false"),
]
FILTERS = [("include_tools", ""), ("exclude_tools", ""), ENABLED]


def random_changes(rng):
    """A minimal entry's flags, and then changes of which a client will take only some."""
    if rng.random() < 0.6:
        first = ["--command", rng.choice(["npx", "./bin/s", "${workspaceFolder}/s"])]
        fields = ["env.T", "env.A_B", "cwd", "env_file"]
        own = [f"args={json.dumps(rng.sample(TEXTS, 2))}", "env.T=${T}", "cwd=."]
    else:
        first = ["--url", rng.choice(["http://127.0.0.1:1/x?a=%C3%A9", "http://${T}/x"])]
        fields = ["headers.X-Team"]
        own = ["transport=sse", "bearer_token_env=T", "oauth.client_id=c", "oauth.scopes=a,b"]
    choices = [*(f"{field}={rng.choice(TEXTS)}" for field in fields), *own, *SHARED]
    return first, rng.sample(choices, rng.randint(0, 5))


def check_copy(repo, name, origin, to):
    """Whether it was copied. If so the copies are one server, and if not nothing is written."""
    before, old = repo.contents(), repo.server(name)
    flags = ("--server", name, "--from", origin, "--to", to, "--copy", "--with-secrets")
    result = repo.run("migrate", *flags)
    if result.code:
        assert (result.code, repo.contents()) == (1, before), result.text
        assert "by hand" not in result.text or any(not copy.valid for copy in old.copies)
        return False
    new = repo.server(name)
    source, copy = (next(c for c in new.copies if c.preset.id == id_) for id_ in (origin, to))
    assert (new.state, new.fingerprint) == (old.state, old.fingerprint)
    meant, read = (facts(each.entry, each.file.source) for each in (source, copy))
    assert [read[part] for part in FILTERS] == [meant[part] for part in FILTERS]
    assert repo.contents()[source.file.path] == before[source.file.path]
    return True


@pytest.mark.sweep(0.15)
@pytest.mark.parametrize("origin", PRESETS)
def test_a_copy_is_the_same_server_or_is_refused(repo, monkeypatch, origin, sweep):
    monkeypatch.setenv("T", "t")
    repo.settings(CUSTOM)
    rng, outcomes = random.Random(origin), set()
    for number in range(4):
        name = rng.choice(["s", "my server", "a.b", "数据库"]) + str(number)
        first, changes = random_changes(rng)
        creating = ("edit", "--server", name, "--create", "--preset", origin)
        if repo.run(*creating, *first).code:
            repo.ok(*creating, "--command", "x")
        for change in changes:
            result = repo.run("edit", "--server", name, "--set", change)
            assert result.code in (0, 1), result.text
        if repo.server(name).source.valid:
            targets = sweep.of(to for to in PRESETS if to != origin)
            outcomes |= {check_copy(repo, name, origin, to) for to in targets}
        repo.ok("edit", "--server", name, "--remove")
    assert True in outcomes


@pytest.fixture
def corpus_copies(corpus_workspaces, tmp_path, mcpglue_home, monkeypatch, sweep):
    def copies():
        for workspace in sweep.of(corpus_workspaces):
            root = shutil.copytree(workspace, tmp_path.resolve() / workspace.name)
            for path in (root, *root.rglob("*")):
                path.chmod(0o755)
            monkeypatch.chdir(root)
            yield Repository(root, mcpglue_home)

    return copies()


def test_real_files_come_back_from_an_edit_and_its_undoing(corpus_copies, sweep):
    edited = 0
    for repo in corpus_copies:
        before, servers = repo.contents(), repo.snapshot().workspace.servers
        copies = {c.preset.id: c for server in servers.values() for c in server.copies if c.valid}
        for preset, copy in copies.items():
            new, old = (("edit", "--preset", preset, "--server", n) for n in ("zz", copy.name))
            repo.ok(*new, "--create", "--command", "x", "--arg", "a")
            grown = repo.contents()
            repo.ok(*new, "--set", "args.0=b")
            (path,) = (path for path, data in repo.contents().items() if data != grown[path])
            assert sum(a != b for a, b in zip(grown[path], repo.contents()[path], strict=True)) == 1
            repo.ok(*new, "--remove")
            if len(servers[copy.name].copies) == 1:
                repo.ok(*old, "--rename", "zz")
                repo.ok(*new, "--rename", copy.name)
            assert repo.contents() == before, repo.root.name
            edited += 1
    assert edited > 100 * sweep.share


def test_real_servers_are_copied_faithfully_or_refused(corpus_copies, sweep):
    targets, outcomes = itertools.cycle(BUILT_IN), []
    for repo in corpus_copies:
        servers = repo.snapshot().workspace.servers.values()
        for server in {server.source.file.path: server for server in servers}.values():
            for to in {next(targets), next(targets)} - {c.preset.id for c in server.copies}:
                outcomes.append(check_copy(repo, server.name, server.source.preset.id, to))
    assert outcomes.count(True) > 100 * sweep.share


def test_a_second_sync_of_a_real_workspace_changes_nothing(corpus_copies):
    for repo in corpus_copies:
        flags = ("sync", "--json", "--to", "root", "--to", "codex", "--to", "gemini")
        conflicts = repo.ok("scan", "--json").codes.count("DUPLICATE_SERVER")
        first = repo.run(*flags)
        assert "files" in first.json, first.text
        assert repo.run(*flags).json["files"] == []
        assert repo.ok("scan", "--json").codes.count("DUPLICATE_SERVER") == conflicts
