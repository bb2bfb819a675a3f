"""Split a launch by `npx` or `uvx` in two: a download, and a start that needs no network.

The download sees the user's index and its credentials, and neither the workspace nor the server's
variables. The server sees those two, and not the index. They share the launcher's cache.
"""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from mcpglue_cli.declarations.launches import CommandLine, Stage
from mcpglue_cli.declarations.meaning import digest
from mcpglue_cli.diagnostics.masking import redact
from mcpglue_cli.processes.program import find_program
from mcpglue_cli.processes.sandbox.confinement import Confinement
from mcpglue_cli.processes.sandbox.mounts import CERTIFICATE_VARIABLES
from mcpglue_cli.processes.tree import Invocation
from mcpglue_cli.storage.fence import real_path
from mcpglue_cli.upstream.indexes import PackageIndex, npm_index, uv_index

_PASSED = ("PATH", "LANG", "LC_ALL", "PYENV_VERSION", *CERTIFICATE_VARIABLES)
_CACHES = {"npx": ".npm/_npx", "uvx": ".cache/uv"}
# The longer spellings of the two launchers, by their last word.
_SUBCOMMANDS = {"exec": ("npm", "exec"), "x": ("npm", "exec"), "run": ("uv", "tool", "run")}


class Download(NamedTuple):
    """One run of a launcher that fills its cache and starts no server."""

    packages: str
    confinement: Confinement
    invocation: Invocation
    package_index: PackageIndex
    # Once this file exists, a pinned package is not downloaded again. No sandbox can reach it.
    receipt: Path

    def note_done(self) -> None:
        """Remember that the cache is filled."""
        with suppress(OSError):
            self.receipt.touch()

    def masked(self, output: bytes) -> bytes:
        """What it printed, without the index's credentials."""
        secrets = [
            each for secret in self.package_index.secrets for each in (secret, *secret.split(":"))
        ]
        return redact(output.decode(errors="replace"), [*filter(None, secrets)]).encode()


def plan_download(
    line: CommandLine, confinement: Confinement, invocation: Invocation
) -> tuple[Confinement, Invocation, Download | None]:
    """The server's own start, and the download that must come first, if one must.

    Any other launch, and one of a path, a URL or a package of the project's, is left as it is.
    """
    if any(each.launcher.name.startswith("uv") for each in line.stages):
        confinement, invocation = _with_pythons(confinement, invocation)
    stage = next((each for each in line.stages if each.launcher.name in _CACHES), None)
    if not stage or not stage.packages or _is_installed(stage, invocation.cwd):
        return confinement, invocation, None
    is_npm = stage.launcher.registry == "npm"
    program, args = _launcher(line, stage, invocation)
    node = find_program("node", invocation.cwd, invocation.environment) or "/usr/bin/node"
    index = npm_index(real_path(Path(node)).parent.parent) if is_npm else uv_index()
    prefix = "npm_config_" if is_npm else "uv_"
    # The user's own come through `index`, which knows the ones that hold credentials.
    own = {
        name: value
        for name, value in invocation.environment.items()
        if not (name.lower().startswith(prefix) and os.environ.get(name) == value)
    }
    tuned = {name: value for name, value in own.items() if name.lower().startswith(prefix)}
    passed = {name: own[name] for name in _PASSED if name in own}
    pythons = () if is_npm else _uv_pythons()
    tuned |= _naming(pythons)
    runtimes = [real_path(Path(each)) for each in (program, node)]
    versions = [str(each.stat().st_mtime) for each in runtimes if each.exists()]
    key = digest([program, args, tuned, passed.get("PATH"), versions, index.offline.variables])
    download = Download(
        ", ".join(each.word.text for each in stage.packages),
        replace(
            confinement,
            read=(*pythons, *map(real_path, index.read)),
            write=(),
            hosts=(*index.hosts, *confinement.hosts),
            files=index.online.files,
        ),
        Invocation(program, args, Path("/tmp"), {**passed, **index.online.variables, **tuned}),
        index,
        confinement.storage / f"downloaded-{key[:32]}",
    )
    is_pinned = all(each.is_exact for each in stage.packages)
    is_cached = (
        download.receipt.exists() and (confinement.home / _CACHES[stage.launcher.name]).exists()
    )
    return (
        replace(confinement, files=index.offline.files),
        replace(invocation, environment={**index.offline.variables, **own}),
        None if is_pinned and is_cached else download,
    )


def _launcher(line: CommandLine, stage: Stage, invocation: Invocation) -> tuple[str, list[str]]:
    """The launcher with its own options, and a command that does nothing in the server's place."""
    name, *subcommand = _SUBCOMMANDS.get(stage.head.text, (stage.head.text,))
    is_first = stage is line.stages[0] and not line.shell
    found = None if is_first else find_program(name, invocation.cwd, invocation.environment)
    args = [*subcommand]
    for option in stage.options:
        words = [option.name, *([option.value.text] if option.value else [])]
        if option.role not in ("script", "directory", "env_file"):
            args += ["=".join(words)] if option.name.startswith("--") else words
    is_npm = stage.launcher.registry == "npm"
    if not stage.given("package"):
        args += ["--package" if is_npm else "--from", stage.packages[0].word.text]
    return found or invocation.program, [*args, *(("-c", ":") if is_npm else ("python", "-Ic", ""))]


def _is_installed(stage: Stage, cwd: Path) -> bool:
    """Whether npx would run the project's own copy, and not the registry's package of that name."""
    if stage.launcher.registry != "npm" or any(each.version for each in stage.packages):
        return False
    folders = [each / "node_modules" for each in (cwd, *cwd.parents)]
    return all(
        any(
            os.path.lexists(folder / place / each.name)
            for folder in folders
            for place in ("", ".bin")
        )
        for each in stage.packages
    )


def _with_pythons(
    confinement: Confinement, invocation: Invocation
) -> tuple[Confinement, Invocation]:
    """uv chooses among its own Pythons, those on the PATH and a project's."""
    pythons = _uv_pythons()
    commands = (*confinement.commands, "python3", "python", ".venv/bin/python")
    return (
        replace(confinement, read=(*confinement.read, *pythons), commands=commands),
        replace(invocation, environment={**invocation.environment, **_naming(pythons)}),
    )


def _naming(pythons: tuple[Path, ...]) -> dict[str, str]:
    return {"UV_PYTHON_INSTALL_DIR": str(pythons[0])} if pythons else {}


def _uv_pythons() -> tuple[Path, ...]:
    data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share")
    folder = real_path(Path(os.environ.get("UV_PYTHON_INSTALL_DIR") or data / "uv/python"))
    return (folder,) if os.path.lexists(folder) else ()
