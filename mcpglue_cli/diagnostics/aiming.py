"""Make the commands that a remedy suggests work from where the user stands.

A rule words its remedy for the workspace's own directory, as in "Run: mcpglue pin".
"""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path

_VERBS = (
    "scan|validate|doctor|allow|trust|connect|status|control|add|edit|migrate|sync|pin|init|diff"
    "|tools|lock|call|login|logout|approve|log|setup|env(?: (?:list|set|unset|run))?"
)
# Quoted words are taken whole, so that nothing is ever put inside a name that is quoted.
_QUOTED = r"""'[^']*'|"'\""""
# The boundary is checked after the name, since a pattern that starts with text is found faster.
_NAME = r"mcpglue (?<![\w/.'-]mcpglue )"
_COMMAND = rf"({_NAME}(?:{_VERBS}))(?![\w-])((?:{_QUOTED}|(?!mcpglue )[^`'])*+)"


def aimed(text: str, options: Sequence[tuple[str, str]]) -> str:
    """The text with these flags and values in each suggested command that lacks them."""

    def with_options(match: re.Match[str]) -> str:
        command, rest = match.groups()
        given = re.sub(_QUOTED, "", rest).split() if rest else []
        for flag, value in options:
            if flag not in given:
                command += f" {flag} {shlex.quote(value)}"
        return command + rest

    return re.sub(_COMMAND, with_options, text) if options and "mcpglue " in text else text


def unaimed(text: str, directory: Path | str) -> str:
    """The text without each suggested command's -C that names this directory."""
    if (option := f" -C {shlex.quote(str(directory))}") not in text:
        return text
    pattern = re.compile(rf"{re.escape(option)}(?=$| |\.(?: |$))|({_QUOTED})")
    return re.sub(_COMMAND, lambda command: pattern.sub(r"\1", command[0]), text)


def reaching(way: str) -> list[tuple[str, str]]:
    """The option with which a command gets to the workspace at this path."""
    return [] if way == "." else [("-C", way)]
