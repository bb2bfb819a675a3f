"""What this machine lacks: variables, envFiles and programs. Nothing is started."""

import os
import shutil
from collections.abc import Iterator

from mcpglue_cli.declarations.declaration import Declaration
from mcpglue_cli.declarations.entry import Part
from mcpglue_cli.declarations.resolving import Resolver
from mcpglue_cli.declarations.summary import masked
from mcpglue_cli.declarations.workspace import Workspace
from mcpglue_cli.diagnostics.codes import connecting as codes
from mcpglue_cli.diagnostics.model import Diagnostic


def check_machine(workspace: Workspace) -> Iterator[Diagnostic]:
    """For every copy that is on, since each client starts its own."""
    options = workspace.options
    resolver = Resolver(workspace.root, options.surroundings, options.file_bytes)
    for server in workspace.servers.values():
        for copy in server.copies:
            if copy.valid and copy.entry.enabled and copy.entry.transport:
                yield from resolver.resolve(copy).machine_diagnostics
                yield from _program(copy, resolver)


def _program(declaration: Declaration, resolver: Resolver) -> Iterator[Diagnostic]:
    entry = declaration.entry
    # An unset token must not hide a missing program, so only what finds the program is resolved.
    path_only = {name: value for name, value in entry.env.items() if name == "PATH"}
    bare = entry._replace(args=(), env=path_only, env_file=None)
    spec = resolver.resolve(declaration._replace(entry=bare)).spec
    if spec is None or entry.transport != "stdio":
        return
    search = spec.env.get("PATH") or resolver.surroundings.environ.get("PATH", os.defpath)
    is_path = os.sep in spec.command or "/" in spec.command
    folders = os.pathsep.join(str(spec.cwd / folder) for folder in search.split(os.pathsep))
    shown = masked(entry)
    if not os.path.isdir(spec.cwd):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
        message = f"the directory {shown['cwd']} does not exist"
        place = declaration.place_of(Part("cwd"))
        yield codes.CWD_NOT_FOUND(message, "Create it.", place, server=declaration.name)
    elif not shutil.which(spec.cwd / spec.command if is_path else spec.command, path=folders):
        yield codes.COMMAND_NOT_FOUND(
            f"{shown['command']} is not {'an executable file' if is_path else 'on the PATH'}",
            "Install it, or correct the command.",
            declaration.place_of(Part("command")),
            server=declaration.name,
        )
