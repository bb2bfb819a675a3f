"""What a client's launch of a server would meet on this machine. Nothing is started."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from mcpglue_cli.checks.machine import bare_spec, check_program
from mcpglue_cli.client_view.paths import check_paths
from mcpglue_cli.client_view.stack import Stack
from mcpglue_cli.client_view.view import ViewedServer
from mcpglue_cli.declarations.declaration import Declaration
from mcpglue_cli.declarations.entry import Part
from mcpglue_cli.declarations.env_files import read_env_file
from mcpglue_cli.declarations.hints import env_command
from mcpglue_cli.declarations.launches import launch_of
from mcpglue_cli.declarations.resolving import Resolver, Surroundings
from mcpglue_cli.declarations.spec import ServerSpec
from mcpglue_cli.declarations.summary import masked
from mcpglue_cli.declarations.workspace import ReadOptions
from mcpglue_cli.diagnostics.codes import loading as codes
from mcpglue_cli.diagnostics.codes import reading
from mcpglue_cli.diagnostics.codes.variables import ONLY_STORED
from mcpglue_cli.diagnostics.masking import is_secret_name
from mcpglue_cli.diagnostics.model import Diagnostic, Refusal
from mcpglue_cli.policy.forwarding import declaring, keeps_back
from mcpglue_cli.processes.installs import manager_of
from mcpglue_cli.processes.program import find_program, is_path


def server_environment(
    stack: Stack, spec: ServerSpec, environment: Mapping[str, str]
) -> dict[str, str]:
    """What a server gets from a client that runs in `environment`."""
    client = stack.preset.client
    inherited = {name: value for name, value in environment.items() if not keeps_back(client, name)}
    own = dict.fromkeys(client.child_variables, str(stack.directory))
    declared = {k: value for k, value in spec.env.items() if k.upper() not in client.drops_env}
    return {k: value for k, value in {**inherited, **own, **declared}.items() if value is not None}


def startup_seconds(
    stack: Stack, entry: Declaration, environment: Mapping[str, str]
) -> float | None:
    """How long the client waits for a server, if that is known."""
    fields = {"startup_timeout_ms", "startup_timeout_seconds"}
    if entry.entry.startup_timeout and fields & {*entry.preset.client.fields}:
        return entry.entry.startup_timeout
    given = environment.get(stack.rules.startup_variable, "")
    is_given = re.fullmatch(r"[1-9][0-9]{0,8}", given)
    return int(given) / 1000 if is_given else stack.rules.startup_seconds


class LaunchChecker:
    """Checks the launches of one client, in the environment that it would have."""

    def __init__(self, stack: Stack, options: ReadOptions) -> None:
        self._stack, self._client = stack, stack.client_name
        self._environment = {**_env_file(stack, options), **options.surroundings.environ}
        surroundings = Surroundings(self._environment, {}, stored=options.surroundings.stored)
        self._resolver = Resolver(surroundings, options.file_bytes)

    def check(self, server: ViewedServer) -> Iterator[Diagnostic]:
        """Find what is unset, withheld or missing."""
        entry = server.effective
        resolution = self._resolver.resolve(entry)
        for lack in (*resolution.diagnostics, *resolution.machine_diagnostics):
            if lack.code == reading.MISSING_ENVIRONMENT_VARIABLE.name:
                yield lack.reworded(help=f"Set it where {self._client} starts{self._desktop()}.")
            # The client asks for its inputs, and mcpglue's own limits are nothing to it.
            elif lack.code != reading.MISSING_INPUT_VALUE.name and lack.kind != "unsupported":
                yield lack
        if stored := {use.name for use in self._resolver.uses(entry) if use.source == "stored"}:
            yield ONLY_STORED(
                f"{self._client} cannot see what mcpglue has stored: {', '.join(sorted(stored))}",
                f"Start it with: {env_command(entry.file.source.root, 'run')} -- COMMAND",
                entry.origin,
            )
        if spec := bare_spec(entry, self._resolver):
            environment = server_environment(self._stack, spec, self._environment)
            yield from self._withheld(entry)
            paths = list(check_paths(self._stack, server, spec.cwd))
            places = {each.place for each in paths}
            yield from paths
            yield from (e for e in self._program(entry, spec, environment) if e.place not in places)

    def _desktop(self) -> str:
        return ", which from the desktop is not your shell" if self._stack.rules.desktop else ""

    def _withheld(self, entry: Declaration) -> Iterator[Diagnostic]:
        client, command = entry.preset.client, launch_of(entry.entry)
        named = {word.text for word in command.values("env")}
        if command.shell or command.bridge:
            named |= set(re.findall(r"\$\{?(\w+)", " ".join(command.line)))
        stem = re.sub(r"\W", "_", entry.name).upper() + "_"
        declares_secret = any(map(is_secret_name, entry.entry.env))
        given = {*entry.entry.env, *(ref.name for ref in entry.entry.references())}
        for name in self._environment:
            is_likely = name.startswith(stem) and is_secret_name(name) and not declares_secret
            if (name in named or is_likely) and name not in given and keeps_back(client, name):
                yield codes.VARIABLE_NOT_INHERITED(
                    f"{name} is set here, but {self._client} does not pass it on",
                    f"If the server needs it, declare it: {declaring(entry, name)}",
                    entry.origin,
                )

    def _program(
        self, entry: Declaration, spec: ServerSpec, environment: Mapping[str, str]
    ) -> Iterator[Diagnostic]:
        yield from check_program(entry, spec, environment)
        if not self._stack.rules.desktop or is_path(spec.command) or "PATH" in spec.env:
            return
        found = find_program(spec.command, spec.cwd, environment)
        if found and (manager := manager_of(Path(found), self._environment)):
            yield codes.SHELL_ONLY_PROGRAM(
                f"{masked(entry.entry)['command']} comes from {manager}, so {self._client} may "
                "not find it when it is started from the desktop",
                f"Start {self._client} from this shell, or add {Path(found).parent} to the "
                "desktop's PATH.",
                entry.place_of(Part("command")),
            )


def _env_file(stack: Stack, options: ReadOptions) -> Mapping[str, str]:
    """The variables that the client adds to its own environment, from the nearest such file."""
    home = options.surroundings.environ.get("HOME")
    for folder in (stack.directory, *stack.directory.parents, *([Path(home)] if home else ())):
        for name in stack.rules.env_files:
            with suppress(Refusal):
                found = read_env_file(folder, folder / name, name, options.file_bytes)
                if found is not None:
                    return found.values
    return {}
