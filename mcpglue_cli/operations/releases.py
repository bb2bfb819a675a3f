"""Ask the user's own index which release of a package is current. None of its code runs.

npm, uv and pip do the asking, so that mirrors, proxies and logins work as the user set them up.
They run in an empty directory: a repository's `.npmrc` or `uv.toml` could send them elsewhere,
with a token.
"""

import json
import os
import re
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from mcpglue_cli.declarations.packages import PackageSpec, is_exact, release_numbers
from mcpglue_cli.diagnostics.codes.pinning import VERSION_LOOKUP_FAILED
from mcpglue_cli.diagnostics.masking import mask
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.processes.capture import capture
from mcpglue_cli.processes.program import find_program, search_path_outside
from mcpglue_cli.processes.tree import Invocation, UnsafeLaunch

_SECONDS = 60
_LARGEST_ANSWER = 16 * 1024 * 1024
# A range or a tag. Anything else might be taken for a path or an option.
_WANTED = r"(?:[\w<>=!~^*][\w<>=!~^*.+|, -]{0,100})?"
_UV = "pip compile wanted.in --no-deps --no-build --no-header --no-annotate --refresh --quiet"
_PIP = (
    "install --dry-run --no-deps --only-binary=:all: --ignore-installed --report=- --quiet "
    "--no-input --disable-pip-version-check --retries=1 --timeout=20"
)
_SETTINGS = {"PIP_REQUIRE_VIRTUALENV": "0", "UV_HTTP_RETRIES": "1", "NO_COLOR": "1"}


class _NoAnswer(Exception):
    """Why there is no version, in words that may quote the tool."""


async def current_version(package: PackageSpec, root: Path) -> str:
    """The release that an npm or PyPI package's range or tag means now, or else the latest.

    An exact version is looked past. No program inside the workspace `root` is run. Refuses with
    VERSION_LOOKUP_FAILED, at no place, when the index cannot be reached or lacks the package.
    """
    wanted = package.version if package.floats and package.version != "latest" else ""
    try:
        if not re.fullmatch(_WANTED, wanted, re.ASCII):
            raise _NoAnswer("what follows its name is neither a range nor a tag")
        with tempfile.TemporaryDirectory(prefix="mcpglue-") as name:
            # These end each tool's search for a project's settings in the directories above.
            Path(name, "package.json").write_text("{}")
            Path(name, "uv.toml").touch()
            ask = _from_npm if package.registry == "npm" else _from_pypi
            version = await ask(package, wanted, _Tools(Path(name), root))
        if not is_exact(version, package.registry):
            raise _NoAnswer("the answer is not a version")
    except _NoAnswer as error:
        message = f"no version of {mask(package.name)[:100]} was found: {mask(str(error))[:300]}"
        remedy = "Check its name, your network and your index, or write the version by hand."
        raise Refusal(VERSION_LOOKUP_FAILED(message, remedy)) from None
    return version


class _Tools:
    """Runs the user's package managers in an empty directory."""

    def __init__(self, directory: Path, root: Path) -> None:
        self.directory = directory
        self._environment = {**os.environ, **_SETTINGS, "PATH": search_path_outside(root)}

    def find(self, name: str) -> list[str]:
        found = find_program(name, self.directory, self._environment)
        return [found] if found else []

    async def output(self, program: str, *args: str) -> str:
        name = Path(program).name
        invocation = Invocation(program, args, self.directory, self._environment)
        try:
            done = await capture(invocation, _LARGEST_ANSWER, seconds=_SECONDS)
        except UnsafeLaunch as error:
            raise _NoAnswer(f"{name} cannot be run: {error}") from None
        except OSError as error:
            raise _NoAnswer(f"{name} cannot be run: {error.strerror}") from None
        if done.is_late:
            raise _NoAnswer(f"{name} gave no answer in {_SECONDS} seconds")
        stdout, stderr = (each.decode(errors="replace") for each in (done.stdout, done.stderr))
        if done.status is None or done.status.code != 0:
            raise _NoAnswer(_complaint(stdout, stderr) or f"{name} failed")
        return stdout


def _complaint(stdout: str, stderr: str) -> str:
    """npm explains itself in JSON. pip's reason is its last line, and uv's may be wrapped."""
    if summary := _at(_json(stdout), "error", "summary"):
        return str(summary).partition("\n")[0]
    lines = stderr.strip().splitlines()
    errors = [line for line in lines if line.startswith("ERROR: ")]
    return " ".join(" ".join(errors[-1:] or lines).split())


async def _from_npm(package: PackageSpec, wanted: str, tools: _Tools) -> str:
    if not (npm := tools.find("npm")):
        raise _NoAnswer("npm is not on the PATH")
    options = ("--json", "--fetch-retries=0", "--fetch-timeout=20000", "--no-update-notifier")
    spec = f"{package.name}@{wanted or 'latest'}"
    answer = _json(await tools.output(*npm, "view", *options, spec, "version", "dist-tags.latest"))
    rows = answer if isinstance(answer, list) else [answer]
    found = [row if isinstance(row, str) else _at(row, "version") for row in rows]
    if not (versions := [each for each in found if isinstance(each, str)]):
        raise _NoAnswer("no release matches")
    # Of those in a range, npx takes the one tagged `latest`, or else the highest.
    latest = _at(rows[0], "dist-tags.latest")
    return max(versions, key=lambda each: (each == latest, release_numbers(each), "-" not in each))


async def _from_pypi(package: PackageSpec, wanted: str, tools: _Tools) -> str:
    """Only wheels count: a source archive would be built, and so run, to read its version."""
    requirement = package.name + (f"=={wanted}" if wanted[:1].isdigit() else wanted)
    uv, pip = tools.find("uv"), tools.find("pip3") or tools.find("pip")
    if not pip and find_spec("pip"):
        pip = [sys.executable, "-I", "-m", "pip"]
    # Each has its own settings, and so perhaps its own index.
    if uv and not (pip and package.runner == "pipx run"):
        (tools.directory / "wanted.in").write_text(requirement, "utf-8")
        listed = await tools.output(*uv, *_UV.split(), "--python", sys.executable)
        match = re.search(r"^\S+==([^\s;]+)", listed, re.MULTILINE)
        return match[1] if match else ""
    if not pip:
        raise _NoAnswer("neither uv nor pip is on the PATH")
    report = _json(await tools.output(*pip, *_PIP.split(), requirement))
    return str(_at(report, "install", 0, "metadata", "version") or "")


def _json(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return None


def _at(data: Any, *path: str | int) -> Any:
    try:
        for key in path:
            data = data[key]
    except (LookupError, TypeError):
        return None
    return data
