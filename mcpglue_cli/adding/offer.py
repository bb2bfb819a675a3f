"""What every form of a source is read into."""

import re
from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from mcpglue_cli.declarations.entry import Entry
from mcpglue_cli.declarations.launches import launch_of
from mcpglue_cli.declarations.templates import Template
from mcpglue_cli.diagnostics.codes.adding import INVALID_SOURCE
from mcpglue_cli.diagnostics.masking import mask, printable
from mcpglue_cli.diagnostics.model import Place, Refusal

# Of one entry: its command, arguments, variables, headers and other keys together.
MOST_VALUES = 500


class Offer(NamedTuple):
    """A server that a source describes. Its entry may still hold secrets."""

    # Empty when the source gives none.
    name: str
    entry: Entry
    # What was left out, or had to be guessed.
    notes: tuple[str, ...] = ()
    # What the source says of each `${input:ID}`, by its id.
    descriptions: Mapping[str, str] = MappingProxyType({})

    def noting(self, *notes: str) -> "Offer":
        """The offer with more notes."""
        return self._replace(notes=(*self.notes, *notes))


class RegistryName(NamedTuple):
    """A server that is yet to be fetched from the registry."""

    name: str
    version: str = "latest"


def registry_name(text: str) -> RegistryName | None:
    """`io.github.owner/server`, with or without `@VERSION`. None for any other text."""
    pattern = r"([a-z0-9-]++(?:\.[a-z0-9-]++)++/\w[\w.-]*+)(?:@(\w[\w.+-]*+))?"
    match = re.fullmatch(pattern, text, re.ASCII | re.IGNORECASE)
    return RegistryName(match[1], match[2] or "latest") if match and len(text) < 456 else None


def bad_source(message: str, remedy: str, place: Place | None = None) -> Refusal:
    """The refusal of a source. Neither text may quote a value of it."""
    return Refusal(INVALID_SOURCE(message, remedy, place))


def excerpt(text: object, width: int = 160) -> str:
    """A stranger's text as one short, masked line. Empty for anything but text."""
    line = " ".join(text[:2000].split()) if isinstance(text, str) else ""
    line = printable(mask(line))
    return line if len(line) <= width else f"{line[: width - 3]}..."


def with_variable(entry: Entry, name: str, value: Template) -> Entry:
    """The entry with a variable for its server. A container gets one only if `-e` names it."""
    entry = entry._replace(env={**entry.env, name: value})
    container = launch_of(entry).container
    if not container or container.head.start:  # A shell's script is left as it is.
        return entry
    args = list(entry.args)
    passed = [each.value for each in container.given("env") if each.value]
    for word in (own := [each for each in passed if each.text.partition("=")[0] == name]):
        first = args[word.at - 1][0]
        args[word.at - 1] = (f"{str(first)[: word.start]}{name}",)
    if not own:
        at = container.operand.at - 1 if container.operand else container.head.at
        at -= args[at - 1 : at] == [("--",)]
        args[at:at] = [("-e",), (name,)]
    return entry._replace(args=tuple(args))
