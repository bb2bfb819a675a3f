"""The name and version of an npm package, a PyPI package or a container image."""

import re
from typing import NamedTuple

from mcpglue_cli.declarations.entry import COMMAND, Part, argument_part
from mcpglue_cli.declarations.launchers import Ecosystem
from mcpglue_cli.declarations.templates import may_refer

# Paths, URLs, archives, scripts and names with a reference in them do not match.
_SPECS = {
    "npm": r"(?P<name>(?:@[\w.-]++/)?[A-Za-z0-9][\w.-]*+)(?P<extras>)"
    r"(?:(?P<sign>@)(?P<version>\$\{[^{}]*+\}|[^:/\\]*+))?",
    "pypi": r"(?P<name>[A-Za-z0-9][\w.-]*+)(?P<extras>(?:\[[\w, .-]*+\])?)"
    r"(?: *+(?P<sign>@|===?|(?=[<>~!])) *+(?P<version>\$\{[^{}]*+\}|[^:/\\;@]++))?",
    "oci": r"(?P<name>(?:[\w.-]++:\d++/)?[a-z0-9][\w./-]*+)(?P<extras>)"
    r"(?:(?P<sign>[:@])(?P<version>\$\{[^{}]*+\}|[^/\s]++))?",
}
_FILES = (".js", ".mjs", ".cjs", ".ts", ".py", ".tgz", ".tar.gz", ".whl", ".zip")
_EXACT = {
    "npm": r"[=v]?\d++\.\d++\.\d++(?:[-+][\w.+-]++)?",
    "pypi": r"v?\d[\w.!+-]*+",
    "oci": r"(?!latest$).+",
}
_SIGNS = {"npm": "@", "pypi": "==", "oci": ":"}


class Word(NamedTuple):
    """A word of a command line, or a piece of one: the value of `--from=x`, a word of a script."""

    text: str
    # The position in the line, where the command is 0, and the offset in that word.
    at: int
    start: int = 0

    @property
    def part(self) -> Part:
        """The command or the argument that holds it."""
        return argument_part(self.at - 1) if self.at else COMMAND


class PackageSpec(NamedTuple):
    """A package or an image that a launcher fetches from a registry."""

    registry: Ecosystem
    name: str
    # A Python package's `[cli]`.
    extras: str
    # As written: a version, a range, a tag, a digest, a reference or nothing.
    version: str
    # What joins an exact version to the name here.
    sign: str
    word: Word
    # The launcher's name.
    runner: str

    @property
    def is_exact(self) -> bool:
        """Whether it names one release. An image's tag counts, unless it is `latest`."""
        return not self.is_variable and is_exact(self.version, self.registry)

    @property
    def is_variable(self) -> bool:
        """Whether a variable chooses the version."""
        return may_refer(self.version)

    @property
    def floats(self) -> bool:
        """Whether the registry chooses the version, at each start."""
        return not self.is_exact and not self.is_variable

    def spelt(self, version: str) -> str:
        """The package at an exact version, as its launcher takes it."""
        sign = "@" if self.registry == "oci" and version.startswith("sha256:") else self.sign
        return f"{self.name}{self.extras}{sign}{version}"


def is_exact(version: str, registry: Ecosystem) -> bool:
    """Whether `version` names one release in the registry's own notation."""
    return bool(re.fullmatch(_EXACT[registry], version, re.ASCII))


def release_numbers(version: str) -> tuple[int, ...]:
    """The numbers that a version starts with, by which releases are ordered."""
    leading = re.match(r"[=v]?([0-9.]{0,100})", version)
    return tuple(int(each) for each in (leading[1] if leading else "").split(".") if each)


def read_package(
    word: Word, registry: Ecosystem, runner: str, sign: str = ""
) -> PackageSpec | None:
    """The package that a word names. None for a path, a URL or anything else off the registry."""
    match = re.fullmatch(_SPECS[registry], word.text, re.ASCII)
    if not match or (registry != "oci" and word.text.endswith(_FILES)):
        return None
    if registry != "pypi" or not sign:
        sign = _SIGNS[registry]
    elif match["sign"] == "==":
        sign = "=="
    return PackageSpec(
        registry, match["name"], match["extras"], match["version"] or "", sign, word, runner
    )


def package_name(text: str, registry: Ecosystem) -> str:
    """`text` without its version and extras, if it names a package, or else as it is."""
    package = read_package(Word(text, 0), registry, "")
    return package.name if package else text
