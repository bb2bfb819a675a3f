"""Observe the public interface: flags, exit codes, JSON keys, diagnostic codes and gateway tools.

A contract maps each subject, such as a command line, to a sorted list of facts about it. To
record a new release's: `python -m tests.contract tests/fixtures/release-N/contract.json`.
Add scenarios freely, but leave the existing ones as they are, since the records name them.
"""

import json
import shlex
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import pytest
import typer

from mcpglue_cli.cli.main import build_app
from tests import starts
from tests.gateway.projects import MCPGLUE, Project
from tests.plugins.models import VIEW, definition
from tests.repository import CODEX, CURSOR, VSCODE, Repository
from tests.servers.launch import PATIENCE, entry, wait_until
from tests.upstream.http.oauth import browser
from tests.upstream.http.oauth.authority import Authority

# The one kind of fact that a later release may drop, and may not add.
REQUIRES = "requires "
TYPES = {dict: "object", list: "array", str: "string", bool: "boolean"}
TYPES |= {int: "number", float: "number"}

READING = """
    scan --json
    scan --json --server db
    scan --json --server absent
    scan --json -C absent
    scan --no-such-flag
    status --json
    validate --json
    validate --json --strict --check-env
    validate --json absent.json
    validate --format json
    validate --format sarif
    validate --format github
    validate --format absent
    validate --json --fix --dry-run
    validate --json --fix
    explain --json
    explain --json MISSING_TYPE
    explain --json ABSENT
    completions bash
    completions absent
    --version
    no-such-command
"""
EDITING = """
    validate --json .mcp.json
    edit --json --server new --create --preset root --command tool --arg one
    edit --json --server new --env MODE=fast --dry-run
    edit --json --server new --env MODE=fast --if-version 0
    edit --json --server new --rename newer
    edit --json --server newer --remove
    edit --json --server absent --remove
    edit --json
    migrate --json --server wiki --to codex --copy --dry-run
    migrate --json --server wiki --to codex
    migrate --json --server absent --to codex
    sync --json --from root --to gemini --check
    sync --json --from root --to gemini
    sync --json --check --from root --to gemini
    sync --json --from root --to absent
"""
GRANTING = """
    allow --json --server db --tool query
    allow --json --server absent
    allow --json --all
    edit --json --server db --arg changed
    scan --server db --json
    allow --json --server db --all-tools
    allow --json --server db --revoke
    trust --json
    trust --json --list
    trust --json --revoke
    trust --json -C absent
"""
SETTING = """
    presets add team --json --file .team/mcp.yaml --servers-path /mcp --field command=program
    presets list --json
    presets show team --json
    presets show vscode --json
    presets show absent --json
    presets disable team --json
    presets enable team --json
    presets remove team --json
    presets remove absent --json
    config set inputs.key --env KEY --json
    config set pass_env ONE,TWO --json
    config set limits.servers 0 --json
    config list --json
    config get pass_env --json
    config get limits --json
    config get absent --json
    config unset pass_env --json
    config path --json
"""
STARTING = """
    connect --once --json --server up
    connect --once --json --server down
    tools --json --server up
    tools --json --server down
    call --json up echo text=hello
    call --json up absent
"""
WITHOUT_A_SESSION = """
    call --json ungranted echo
    call --json up echo not-a-pair
    control reload --json
    approve absent --json
"""
SIGNING_IN = """
    login --json --server vault
    login --json --server absent
    logout --json --server vault
    logout --server vault --json
    logout --json --server absent
    logout --json --all
"""


def observe(folder):
    """The contract of the code as it stands. `folder` is an empty scratch directory."""
    contract = dict(_commands(typer.main.get_command(build_app()), "mcpglue"))
    for scenario in (_files, _sessions, _logins):
        (base := folder.resolve() / scenario.__name__).mkdir()
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("HOME", str(base))
            patch.setenv("MCPGLUE_HOME", str(base / "home"))
            patch.setenv("BROWSER", _browser(base))
            with Project(base) as project, chdir(project.root):
                for subject, facts in scenario(project, Repository(project.root, project.home)):
                    assert subject not in contract, f"observed twice: {subject}"
                    contract[subject] = facts
    return {subject: sorted(set(facts)) for subject, facts in contract.items()}


def breaks(recorded, current):
    """What a program written against `recorded` would miss in `current`, a line for each."""
    found = []
    for subject, facts in recorded.items():
        if subject not in current:
            found.append(f"{subject}: gone")
            continue
        now = set(current[subject])
        known = now | {fact.rpartition(": ")[0] for fact in now}  # A null may gain a value.
        lost = [fact for fact in facts if fact not in known and not fact.startswith(REQUIRES)]
        demanded = [fact for fact in sorted(now - set(facts)) if fact.startswith(REQUIRES)]
        found += [f"{subject}: lost {fact}" for fact in lost]
        found += [f"{subject}: now {fact}" for fact in demanded]
    return found


def _browser(base):
    return shlex.join([sys.executable, "-I", browser.__file__, str(base / "history.txt"), "%s"])


def _commands(command, name):
    """Arguments go by their position, since a caller never writes their names."""
    facts, position = [], 0
    for parameter in command.params:
        if parameter.param_type_name == "argument":
            position += 1
            spellings, takes_value = [f"argument {position}"], True
        else:
            spellings, takes_value = (
                parameter.opts + parameter.secondary_opts,
                not parameter.is_flag,
            )
        for spelling in spellings:
            facts.append(f"{spelling} takes {'a' if takes_value else 'no'} value")
            facts += [f"{spelling} accepts {c}" for c in getattr(parameter.type, "choices", ())]
            if parameter.multiple or parameter.nargs == -1:
                facts.append(f"{spelling} repeats")
        if parameter.required:
            facts.append(REQUIRES + spellings[0])
    yield f"usage of {name}", facts
    for word, subcommand in getattr(command, "commands", {}).items():
        yield from _commands(subcommand, f"{name} {word}")


def _keys(value, path="$"):
    """Each key's path and type. A null says only that the key is there."""
    yield path if value is None else f"{path}: {TYPES[type(value)]}"
    if isinstance(value, dict):
        for key, member in value.items():
            yield from _keys(member, f"{path}.{key}")
    elif isinstance(value, list):
        for item in value:
            yield from _keys(item, f"{path}[]")


def _outcome(line, status, out):
    facts = [f"exit {status}"]
    if out and {"--json", "json", "sarif"} & set(line.split()):
        for text in out.splitlines() if line.startswith("connect") else [out]:
            body = json.loads(text)
            facts += _keys(body)
            facts += [f"reports {each['code']}" for each in body.get("diagnostics", ())]
    return f"mcpglue {line}", facts


def _lines(script):
    return [line.strip() for line in script.strip().splitlines()]


def _run(repo, script):
    for line in _lines(script):
        result = repo.run(*line.split())
        yield _outcome(line, result.code, result.out)


def _files(project, repo):
    db = {"command": "sh", "args": ["db.sh"], "env": {"MODE": "${MODE:-fast}"}}
    wiki = {"type": "http", "url": "https://wiki.example/mcp", "headers": {"X-Team": "docs"}}
    repo.declare(db=db, wiki=wiki, untyped={"url": "https://untyped.example/mcp"})
    repo.declare(VSCODE, split={"type": "stdio", "command": "sh", "cwd": "${workspaceFolder}"})
    repo.declare(CURSOR, split={"command": "sh", "args": ["other.sh"]}, broken={"args": []})
    repo.write(CODEX, '[mcp_servers.off]\ncommand = "sh"\nenabled = false\nenabled_tools = ["a"]\n')
    yield from _run(repo, READING)
    repo.declare(VSCODE)
    repo.declare(CURSOR)
    yield from _run(repo, EDITING)
    yield from _run(repo, GRANTING)
    yield from _run(repo, SETTING)
    codes = repo.ok("explain", "--json").json["codes"]
    yield "diagnostic codes", [f"{each['code']}: {each['severity']}" for each in codes]


def _sessions(project, repo):
    up = entry("--tools", "echo", "--extra-tools", json.dumps([{"name": "not.safe"}]))
    repo.declare(up=up, down=entry("--exit-at-start", 3, "--stderr", "no\n"), ungranted=entry())
    repo.ok("allow", "--server", "up", "--all-tools")
    repo.ok("allow", "--server", "down")
    for line in _lines(STARTING):
        done = starts.run([*MCPGLUE, *line.split()], input="", text=True, timeout=PATIENCE)
        yield _outcome(line, done.returncode, done.stdout)
    yield from _run(repo, WITHOUT_A_SESSION)
    yield from _gateway(project.serve("--plugins"), repo)
    yield "tools of serve --no-prefix", project.serve("--server", "up", "--no-prefix").tools()


def _gateway(client, repo):
    tools = client.request("tools/list")["tools"]
    yield "tools of serve --plugins", [tool["name"] for tool in tools]
    for tool in tools:
        if "__" not in tool["name"]:
            yield f"parameters of {tool['name']}", list(_parameters(tool["inputSchema"]))
    yield "prompts of serve", [each["name"] for each in client.request("prompts/list")["prompts"]]

    def call(label, tool, arguments):
        result = client.call(tool, arguments)
        outcome = "fails" if result.get("isError") else "succeeds"
        return f"result of {label}", [outcome, *_keys(result.get("structuredContent"))]

    def has_an_error():
        (session,) = repo.ok("status", "--json").json["sessions"]
        return any(server["last_error"] for server in session["servers"])

    plugin = {"plugin": "demo-1"}
    yield call("a server's tool", "up__echo", {"text": "hello"})
    yield call("glue_define", "glue_define", definition())
    yield call("glue_run", "glue_run", plugin)
    yield call("glue_run of no plugin", "glue_run", {"plugin": "absent-1"})
    yield call("a plugin's tool", "demo-1__answer", {})
    yield call("glue_call", "glue_call", {"tool": "demo-1__answer", "arguments": {}})
    yield call("glue_inspect_self", "glue_inspect_self", plugin)
    yield call("glue_define with a view", "glue_define", definition(view=VIEW, **plugin))
    yield call("glue_run with a view", "glue_run", {**plugin, "mode": "update"})
    yield from _run(repo, "approve --json \n approve demo-1 --json")
    yield call("glue_stop", "glue_stop", plugin)
    yield call("glue_undefine", "glue_undefine", plugin)
    wait_until(has_an_error)
    # Only the keys: which of a retrying server's values are null depends on the moment.
    subject, facts = next(_run(repo, "status --json -C ."))
    moving = "$.sessions[].servers[]."
    yield subject, [f.partition(": ")[0] if f.startswith(moving) else f for f in facts]
    yield from _run(repo, "control disconnect --server up --json")


def _parameters(schema):
    yield from (REQUIRES + name for name in schema.get("required", ()))
    for name, parameter in schema.get("properties", {}).items():
        yield f"{name}: {parameter['type']}"
        yield from (f"{name} accepts {choice}" for choice in parameter.get("enum", ()))


def _logins(project, repo):
    with Authority() as authority:
        repo.declare(vault={"type": "http", "url": authority.protect()})
        yield from _run(repo, SIGNING_IN)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        observed = observe(Path(scratch))
    # Mode "x": a release's record is never rewritten.
    with Path(sys.argv[1]).open("x", encoding="utf-8") as record:
        print(json.dumps(observed, indent=1), file=record)
