"""A diagnostic is data: a stable code, a place, a message and a remedy."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

Severity = Literal["error", "warning", "note"]


class Place(NamedTuple):
    """A file, or `width` characters in it. Lines and columns start at 1."""

    path: str
    line: int | None = None
    column: int | None = None
    width: int = 1

    def __str__(self) -> str:
        return ":".join(str(part) for part in (self.path, self.line, self.column) if part)


class Code(NamedTuple):
    """An entry of the catalogue, from which `explain`, SARIF and the docs are made."""

    name: str
    severity: Severity
    summary: str
    explanation: str

    def __call__(
        self,
        message: str,
        help: str,
        place: Place | None = None,
        *,
        server: str | None = None,
        severity: Severity | None = None,
        related: tuple[Place, ...] = (),
    ) -> "Diagnostic":
        return Diagnostic(
            self.name, severity or self.severity, message, help, place, server, related
        )


class Diagnostic(NamedTuple):
    """Whoever builds one masks the user's values in `message` and `help` first."""

    code: str
    severity: Severity
    message: str
    help: str
    place: Place | None = None
    server: str | None = None
    related: tuple[Place, ...] = ()


class Refusal(Exception):
    """An expected failure. The command line prints its diagnostics and exits 1."""

    def __init__(self, *diagnostics: Diagnostic) -> None:
        super().__init__("; ".join(diagnostic.message for diagnostic in diagnostics))
        self.diagnostics = diagnostics


def in_file_order(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    """Sort by line within each file. Files stay in the order in which they first occur."""
    found = list(diagnostics)
    paths = {each.place.path if each.place else "": None for each in found}
    rank = {path: index for index, path in enumerate(paths)}

    def position(diagnostic: Diagnostic) -> tuple[int, int, int]:
        place = diagnostic.place or Place("")
        return rank[place.path], place.line or 0, place.column or 0

    return sorted(found, key=position)
