"""What this machine lacks: variables, envFiles and programs. Nothing is started."""

import os
from collections.abc import Iterator, Mapping

from mcpglue_cli.declarations.copies import counted
from mcpglue_cli.declarations.declaration import Declaration
from mcpglue_cli.declarations.entry import Part
from mcpglue_cli.declarations.resolving import Resolver
from mcpglue_cli.declarations.spec import ServerSpec
from mcpglue_cli.declarations.summary import masked
from mcpglue_cli.declarations.workspace import Workspace
from mcpglue_cli.diagnostics.codes import connecting as codes
from mcpglue_cli.diagnostics.model import Diagnostic
from mcpglue_cli.policy.environment import child_environment
from mcpglue_cli.processes.installs import off_path_remedy
from mcpglue_cli.processes.platforms import conventions
from mcpglue_cli.processes.program import SEARCH_VARIABLES, find_program, is_path


def check_machine(workspace: Workspace) -> Iterator[Diagnostic]:
    """Find what each enabled copy lacks here, since each client starts its own."""
    resolver = workspace.options.resolver()
    for server in workspace.servers.values():
        for copy in counted(server.copies):
            yield from resolver.resolve(copy).machine_diagnostics
            if spec := bare_spec(copy, resolver):
                environment = child_environment(spec, environ=resolver.surroundings.environ)
                yield from check_program(copy, spec, environment)


def bare_spec(declaration: Declaration, resolver: Resolver) -> ServerSpec | None:
    """Enough of a stdio server's launch to find its program.

    None for a remote server, and where finding it would take a stored value.
    """
    entry = declaration.entry
    # An unset token or a missing envFile must not hide a missing program, so they are left out.
    search = {
        name: value
        for name, value in entry.env.items()
        if conventions.variable_key(name) in SEARCH_VARIABLES
    }
    bare = entry._replace(args=(), env=search)
    attempts = (bare, bare._replace(env_file=None))
    specs = (resolver.resolve(declaration._replace(entry=each)).spec for each in attempts)
    spec = next(filter(None, specs), None) if entry.transport == "stdio" else None
    return None if spec and spec.unread else spec


def check_program(
    declaration: Declaration, spec: ServerSpec, environment: Mapping[str, str]
) -> Iterator[Diagnostic]:
    """Find whether the directory and the program exist, for a child with this environment."""
    shown = masked(declaration.entry)
    if not os.path.isdir(spec.cwd):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
        message = f"the directory {shown['cwd']} does not exist"
        place = declaration.place_of(Part("cwd"))
        yield codes.CWD_NOT_FOUND(message, "Create it.", place, server=declaration.name)
    elif not find_program(spec.command, spec.cwd, environment):
        where = "an executable file" if is_path(spec.command) else "on the PATH"
        message, remedy = (
            f"{shown['command']} is not {where}",
            off_path_remedy(spec.command) or "Install it, or correct the command.",
        )
        place = declaration.place_of(Part("command"))
        yield codes.COMMAND_NOT_FOUND(message, remedy, place, server=declaration.name)
