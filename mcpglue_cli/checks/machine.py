"""What this machine lacks: variables, envFiles and programs. Nothing is started."""

import os
from collections.abc import Iterator

from mcpglue_cli.declarations.copies import counted
from mcpglue_cli.declarations.declaration import Declaration
from mcpglue_cli.declarations.entry import Part
from mcpglue_cli.declarations.resolving import Resolver
from mcpglue_cli.declarations.summary import masked
from mcpglue_cli.declarations.workspace import Workspace
from mcpglue_cli.diagnostics.codes import connecting as codes
from mcpglue_cli.diagnostics.model import Diagnostic
from mcpglue_cli.policy.environment import child_environment
from mcpglue_cli.processes.program import SEARCH_VARIABLES, find_program, is_path


def check_machine(workspace: Workspace) -> Iterator[Diagnostic]:
    """Find what each enabled copy lacks here, since each client starts its own."""
    resolver = workspace.options.resolver()
    for server in workspace.servers.values():
        for copy in counted(server.copies):
            yield from resolver.resolve(copy).machine_diagnostics
            yield from _program(copy, resolver)


def _program(declaration: Declaration, resolver: Resolver) -> Iterator[Diagnostic]:
    entry = declaration.entry
    # An unset token or a missing envFile must not hide a missing program, so they are left out.
    search = {name: value for name, value in entry.env.items() if name in SEARCH_VARIABLES}
    bare = entry._replace(args=(), env=search)
    attempts = (bare, bare._replace(env_file=None))
    specs = (resolver.resolve(declaration._replace(entry=each)).spec for each in attempts)
    if entry.transport != "stdio" or not (spec := next(filter(None, specs), None)):
        return
    environment = child_environment(spec, environ=resolver.surroundings.environ)
    shown = masked(entry)
    if not os.path.isdir(spec.cwd):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
        message = f"the directory {shown['cwd']} does not exist"
        place = declaration.place_of(Part("cwd"))
        yield codes.CWD_NOT_FOUND(message, "Create it.", place, server=declaration.name)
    elif not find_program(spec.command, spec.cwd, environment):
        where = "an executable file" if is_path(spec.command) else "on the PATH"
        message, remedy = (
            f"{shown['command']} is not {where}",
            "Install it, or correct the command.",
        )
        place = declaration.place_of(Part("command"))
        yield codes.COMMAND_NOT_FOUND(message, remedy, place, server=declaration.name)
