"""A diagnostic is data: a stable code, a place, a message and a remedy."""

from collections.abc import Iterable
from typing import Literal, NamedTuple, Self

from mcpglue_cli.diagnostics.masking import mask_tokens

Severity = Literal["error", "warning", "note"]
# What a code says of a server: its declaration is wrong, or it asks for what mcpglue lacks.
Kind = Literal["invalid", "unsupported"]


class Place(NamedTuple):
    """A file, or `width` characters in it. Lines and columns start at 1."""

    path: str
    line: int | None = None
    column: int | None = None
    width: int = 1

    def __str__(self) -> str:
        return ":".join(map(str, filter(None, self[:3])))


class Code(NamedTuple):
    """An entry of the catalogue, from which `explain`, SARIF and the docs are made."""

    name: str
    severity: Severity
    summary: str
    explanation: str
    kind: Kind | None = None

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
        """Make a diagnostic of this code, with tokens masked."""
        texts = mask_tokens(message), mask_tokens(help)
        server = server and mask_tokens(server)
        severity = severity or self.severity
        return Diagnostic(self.name, severity, *texts, place, server, related, self.kind)


class Diagnostic(NamedTuple):
    """Made by calling a `Code`, and safe to show as it is.

    Tokens are masked here, since people paste them where names belong. A secret of any other
    shape is known only to whoever quotes the value, and is theirs to mask.
    """

    code: str
    severity: Severity
    message: str
    help: str
    place: Place | None = None
    server: str | None = None
    related: tuple[Place, ...] = ()
    kind: Kind | None = None

    def reworded(self, *, message: str = "", help: str = "", server: str | None = None) -> Self:
        """Replace the texts that are given. Unlike `_replace`, it masks them."""
        return self._replace(
            message=mask_tokens(message) if message else self.message,
            help=mask_tokens(help) if help else self.help,
            server=self.server if server is None else mask_tokens(server),
        )

    def without_server(self) -> Self:
        """The same, naming no server."""
        return self._replace(server=None)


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
