"""Entries that work for their author and not for the rest of the team."""

import re
from collections.abc import Iterator, Sequence

from mcpglue_cli.checks.finding import Finding, Text, at_text, found_in, readers
from mcpglue_cli.declarations import launchers
from mcpglue_cli.declarations.declaration import Declaration
from mcpglue_cli.declarations.launches import CommandLine, launch_of
from mcpglue_cli.declarations.packages import PackageSpec
from mcpglue_cli.declarations.workspace import Workspace
from mcpglue_cli.diagnostics.codes import checking as codes
from mcpglue_cli.diagnostics.masking import mask
from mcpglue_cli.diagnostics.model import Diagnostic

# Few texts hold the start of an absolute path, and only they need the long pattern.
_ABSOLUTE = re.compile(r"/(?<![\w.]/)|\\")
_LOCAL_PATH = (
    r"(?:/(?:home|Users)/(?!(?:node|vscode|linuxbrew|Shared)(?:/|$))[^/\s${%]|/root/|/Volumes/"
    r"|/Applications/|/opt/homebrew/|/var/www/|/mnt/[a-z]/|/[a-z]/Users/"
    r"|[A-Za-z]:[\\/]|\\\\\w[\w.-]*\\)"
)
_BACKSLASHED = (
    r"(?:\.\.?|\$\{workspaceFolder\})(?:\\\.?\w\w[\w .-]*+)++"
    r"|[\w.-]++(?:\\\w[\w-]*+)++\.(?:[cm]?js|ts|py|jar|dll|json|toml)"
)


def check_portability(
    declaration: Declaration, texts: list[Text], launch: CommandLine
) -> Iterator[Finding]:
    """Find paths and commands of one machine or system, and packages that float."""
    if declaration.entry.transport != "stdio":
        return
    program = launch.line[0] if launch.line else ""
    for text in texts:
        field, _, value, _ = text
        if field == "command":
            yield from _shell_syntax(declaration, text)
        if _is_local_path(text, launch.line):
            message = (
                f"{text.label} holds a path of one machine, which other checkouts will not have"
            )
            remedy = "Use a path relative to the workspace, a program on the PATH, or a variable."
            yield at_text(declaration, text, codes.MACHINE_PATH, message, remedy)
        elif field == "command" and _is_for_windows(value):
            message = "this command runs only on Windows, so the server fails on Linux and macOS"
            remedy = "Name a program that every platform has, such as npx, uv or node."
            yield at_text(declaration, text, codes.WINDOWS_ONLY, message, remedy)
        elif "\\" in value and field in ("args", "cwd") and not _is_for_windows(program):
            yield from _backslashes(declaration, text)
    for package in launch.packages if declaration.entry.enabled else ():
        if package.floats and package.registry != "oci":
            yield Finding(unpinned(declaration, package))


def installed_notes(workspace: Workspace) -> set[Diagnostic]:
    """What `check_portability` says of packages that do not float, as package.json has them."""
    from mcpglue_cli.declarations.manifest import is_installed, project_dependencies

    dependencies = project_dependencies(workspace)
    servers = workspace.servers.values() if dependencies else ()
    return {
        unpinned(copy, package)
        for server in servers
        for copy in server.copies
        for package in launch_of(copy.entry).packages
        if is_installed(package, dependencies)
    }


def unpinned(declaration: Declaration, package: PackageSpec) -> Diagnostic:
    """That a package or an image floats, and how to pin it."""
    name = mask(package.name)[:100]
    place = declaration.place_of(package.word.part)
    if package.registry == "oci":
        from mcpglue_cli.diagnostics.codes.pinning import UNPINNED_IMAGE

        message = f"{package.runner} uses whichever image of {name} was pulled last"
        remedy = f"Write {name}:TAG, or {name}@sha256:DIGEST."
        return UNPINNED_IMAGE(message, remedy, place, server=declaration.name)
    message = f"{package.runner} may fetch any release of {name}"
    remedy = f"Write {name}{package.extras}{package.sign}VERSION"
    remedy += "." if declaration.file.source.personal else ", or look it up: mcpglue pin"
    return codes.UNPINNED_PACKAGE(message, remedy, place, server=declaration.name)


def _is_local_path(text: Text, line: Sequence[str]) -> bool:
    if not _ABSOLUTE.search(text.value):
        return False
    if text.value == "C:/" and launchers.program_name("".join(line[:1])) == "cmd":
        return False  # A mangled `/c`, which has its own finding.
    if text.field == "cwd" and re.match(r"/(?!$|tmp\b|workspaces?\b|app\b)", text.value):
        return True
    start = r"(?:^|[\s=;,\"']|file://)"
    if text.field in ("args", "env") and launchers.runs_elsewhere(line):
        # Of a container's paths, only the source of a mount is on this machine.
        before = line[int(text.key)] if text.field == "args" and int(text.key) < len(line) else ""
        is_mount = before in ("-v", "--volume", "--env-file")
        start = "^" if is_mount else r"(?:\bsrc|\bsource|--volume|--env-file)="
    return bool(re.search(start + _LOCAL_PATH, text.value))


def _backslashes(declaration: Declaration, text: Text) -> Iterator[Finding]:
    # A pattern has backslashes too, so the text must start or end as a path does.
    if re.fullmatch(_BACKSLASHED, text.value[:1000]):
        message = f"{text.label} has backslashes, which separate names only on Windows"
        remedy = "Write / between its names, which Windows takes too."
        yield at_text(declaration, text, codes.WINDOWS_ONLY, message, remedy)


def _is_for_windows(command: str) -> bool:
    name = command.lower()
    suffixes = (".exe", ".bat", ".cmd", ".ps1")
    return (
        name.partition(" ")[0] in ("cmd", "powershell", "wsl")
        or name.endswith(suffixes)
        or "\\" in name
    )


def _shell_syntax(declaration: Declaration, text: Text) -> Iterator[Finding]:
    if text.value.isalnum():
        return
    client = next(iter(readers(declaration.file)), None)
    is_sure = bool(client and client.no_shell)
    first, *rest = re.sub(r"\{[^{}]*\}", "", text.value).split() or [""]
    # A path may have spaces in it, but no option or second path after one.
    is_path = "/" in first or "\\" in first
    has_arguments = any(re.match(r"--?\w|\.{0,2}/|@", word) for word in rest)
    is_interpreter = launchers.program_name(first) in launchers.known()["interpreters"]
    if rest and (not is_path or has_arguments or is_interpreter):
        problem = "holds a whole command line"
        in_list = "command_line" in declaration.fields
        remedy = "Give each word its own item." if in_list else "Move its arguments to 'args'."
    elif is_sure and first.startswith("~/"):
        problem, remedy = "starts with ~", "Use a program on the PATH, or a relative path."
    else:
        return
    who = f"{client.name} uses no shell and" if client and is_sure else "a client with no shell"
    yield found_in(
        declaration,
        text.written.node.span,
        codes.COMMAND_LINE_IN_COMMAND,
        f"{text.label} {problem}, but {who} will find no program of that name",
        remedy,
        "error" if is_sure else "warning",
    )
