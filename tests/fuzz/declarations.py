"""Templates, command lines, envFiles (against python-dotenv) and the team file."""

import io
import tomllib

import tomlkit
from dotenv.parser import parse_stream

from mcpglue_cli.declarations.env_files import parse_env_file
from mcpglue_cli.declarations.gateways import workspace_served
from mcpglue_cli.declarations.sandbox import SandboxRights
from mcpglue_cli.declarations.team import Team, parse_team
from mcpglue_cli.declarations.values import is_variable_name
from mcpglue_cli.diagnostics.model import Refusal
from tests.declarations import launch_properties, template_properties
from tests.fuzz.inputs import Choices, spelt

DOTENV = [*'A==\'""\\n# \t\n`\r\x85é\u2028\xa0', "export ", "\nK=", '\nK="', "\nK='"]
TEAM_KEYS = """version clients severity servers variables exclude_tools sandbox read write hosts
description url a""".split()  # noqa: SIM905
TEAM_SCALARS = [1, 2, 0.5, True, "", "error", "claude", "*.é:80", "~/", [], ["a"], {}]


def check_templates(data):
    template_properties.check(spelt(data[:64], template_properties.PIECES))


def check_launches(data):
    choices = Choices(data[:64])
    start = choices.among(launch_properties.STARTS).split()
    text = choices.rest([f"\0{word}" for word in (*launch_properties.WORDS, "mcpglue", "serve")])
    line = [*start, *text.removeprefix("\0").split("\0")]
    launch_properties.check(line)
    assert workspace_served(line) is None or "serve" in text


def check_env_file(data):
    """What python-dotenv reads is what a fingerprint covers. A refusal names one of the lines."""
    text = spelt(data[:64], DOTENV)
    bindings = list(parse_stream(io.StringIO(text, newline=None)))
    is_valid = all(not each.error and is_variable_name(each.key or "#") for each in bindings)
    try:
        found = parse_env_file(text, ".env")
    except Refusal as refusal:
        assert not is_valid or "\0" in text, text
        assert 1 <= refusal.diagnostics[0].place.line <= len(text.splitlines())
        return
    if is_valid:
        assert found.pinned == {b.key: b.value for b in bindings if b.value is not None}, text


def check_team(data):
    """A file has an error with a line, or else all that it says of each server is kept."""
    choices = Choices(data)
    table = choices.table(TEAM_KEYS, TEAM_SCALARS)
    for key in choices.among([(), ("a", "servers"), ("sandbox", "a", "servers"), ("severity",)]):
        table = {key: table}
    text = tomlkit.dumps(table) + choices.text([*TEAM_KEYS, *"[].=\n"])
    team = parse_team(Team(), text.encode())
    if team.error:
        assert team.error.place.line and team.error.help and not team.servers
        return
    for name, said in tomllib.loads(text).get("servers", {}).items():
        server = team.servers[name]
        assert list(server.exclude_tools) == said.get("exclude_tools", [])
        assert (server.sandbox is None) == ("sandbox" not in said)
        if server.sandbox and not SandboxRights(*server.sandbox).problem:
            assert list(server.sandbox.hosts) == said["sandbox"].get("hosts", [])


TARGETS = {
    "templates": check_templates,
    "launches": check_launches,
    "env_file": check_env_file,
    "team": check_team,
}
