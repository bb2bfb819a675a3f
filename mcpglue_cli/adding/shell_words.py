"""Split a pasted line into words as a shell would, without running or expanding any of it."""

import re

from mcpglue_cli.adding.offer import bad_source

# Stands where the line had `$(...)`. The command itself is dropped.
COMMAND_OUTPUT = "${shell:output}"

_CONTINUATION = re.compile(r"(?:\\|(?<= )[`^])[ \t]*+\n")
# `<your token>` is a README's placeholder, and not two redirections.
_PLACEHOLDER = re.compile(r"<[A-Za-z][\w :./-]{0,80}+(?<! )>")
_VARIABLE = re.compile(r"\$(?:env:)?([A-Za-z_]\w*+)", re.ASCII)
_REFERENCE = re.compile(r"\$\{[^{}\s]*+\}")
_HERE = re.compile(r'("?)(?:\$\(pwd\)|`pwd`)\1(?!\S)')
_ONE_LINE = "Paste the one command that adds the server, and nothing else."


def split_line(line: str) -> list[str]:
    """The words of one command, in which `$NAME` has become `${NAME}`, and `~/` `${HOME}/`.

    Refuses an open quote, a second command and a redirection.
    """
    text = _CONTINUATION.sub("", re.sub(r"\r\n?", "\n", line)).strip()
    words: list[str] = []
    position = 0
    while position < len(text):
        if text[position] == "#":
            position = text.find("\n", position) % (len(text) + 1)
        elif text[position] == "\n" and words:
            if any(each.strip()[:1] not in ("", "#") for each in text[position:].splitlines()):
                raise bad_source("the text has more than one command", _ONE_LINE)
            break
        elif text[position].isspace():
            position += 1
        else:
            word, position = _word(text, position)
            words.append(word)
    return words


def _word(text: str, position: int) -> tuple[str, int]:
    if here := _HERE.match(text, position):
        return "${workspaceFolder}", here.end()
    is_home = text.startswith("~/", position)
    pieces, position = ["${HOME}"] * is_home, position + is_home
    in_quotes = False
    while position < len(text) and (in_quotes or not text[position].isspace()):
        if text[position] == '"':
            in_quotes, position = not in_quotes, position + 1
        else:
            piece, position = _piece(text, position, in_quotes)
            pieces.append(piece)
    if in_quotes:
        raise bad_source("a double quote is not closed", _ONE_LINE)
    return "".join(pieces), position


def _piece(text: str, at: int, in_quotes: bool) -> tuple[str, int]:
    """What stands at a position, and where it ends."""
    character, following = text[at], text[at + 1 : at + 2]
    # Before a letter, a backslash is more likely part of a Windows path than an escape.
    if (
        character == "\\"
        and following
        and following in ('"\\$`' if in_quotes else "\"\\$`' &;?=()")
    ):
        return following, at + 2
    if character == "`":
        return COMMAND_OUTPUT, _closing(text, "`", at)
    if character == "$" and following == "(":
        return COMMAND_OUTPUT, _after_parentheses(text, at + 1)
    if variable := _VARIABLE.match(text, at):
        return f"${{{variable[1]}}}", variable.end()
    if in_quotes:
        return character, at + 1
    if character == "'":
        end = _closing(text, "'", at)
        return text[at + 1 : end - 1], end
    if kept := _PLACEHOLDER.match(text, at) or _REFERENCE.match(text, at):
        return kept[0], kept.end()
    # READMEs leave the `&` of a URL's query unquoted.
    is_query = character == "&" and re.match(r"[\w.-]++=", text[at + 1 : at + 80])
    if character in ";|&<>()" and not is_query:
        raise bad_source(f"the line has a shell's '{character}', and no shell runs it", _ONE_LINE)
    return character, at + 1


def _closing(text: str, quote: str, start: int) -> int:
    if (end := text.find(quote, start + 1)) < 0:
        raise bad_source("a quote is not closed", _ONE_LINE)
    return end + 1


def _after_parentheses(text: str, start: int) -> int:
    depth = 0
    for match in re.compile(r"'[^']*+'|\"[^\"]*+\"|[()]").finditer(text, start):
        depth += {"(": 1, ")": -1}.get(match[0], 0)
        if not depth:
            return match.end()
    raise bad_source("a '$(' is not closed", _ONE_LINE)
