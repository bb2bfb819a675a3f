"""Read a client's own command for adding a server, by the grammars in `presets/adding`."""

import re
from collections.abc import Sequence
from typing import Any

from mcpglue_cli.adding.offer import Offer, bad_source, excerpt
from mcpglue_cli.adding.snippets import parse_snippet, read_data, read_snippet
from mcpglue_cli.declarations.launchers import program_name
from mcpglue_cli.declarations.launches import parse_launch
from mcpglue_cli.declarations.shipped import Table, shipped

_PAIRS = {"env": r"([^\s=-][^\s=]*)=(.*)", "headers": r"([\w-]+) *(?::(?!//)|=) *(.*)"}
_LABEL = "the line's JSON"
_BY_HAND = "Add it as `mcpglue add NAME -- COMMAND`, or by its URL."


def command_data(line: Sequence[str]) -> dict[str, Any]:
    """The entry for a command and its arguments, or for a URL alone."""
    if len(line) == 1 and re.match(r"(?i)https?://", line[0]):
        return {"url": line[0]}
    return {"command": line[0], "args": list(line[1:])}


def read_client_command(words: Sequence[str]) -> list[Offer] | None:
    """The server that a line such as `claude mcp add ...` adds. None for any other line."""
    spoken = [program_name(words[0]), *words[1:3]] if words else []
    for grammar in _known()["commands"].values():
        for start in map(str.split, grammar["starts"]):
            if spoken[: len(start)] == start:
                return _read(grammar, words[len(start) :])
    return None


def _known() -> Table:
    return shipped("adding")["commands"]


def _read(grammar: Table, words: Sequence[str]) -> list[Offer]:
    operands, options = _sorted_words(grammar, words)
    notes = [_left_out(flag) for flag, key, _ in options if not key]
    if grammar["takes"] == "json":
        if len(operands) not in (1, 2):
            raise bad_source("the line should end in one quoted JSON entry", _BY_HAND)
        offers = read_snippet(parse_snippet(operands[-1], "jsonc", _LABEL), _LABEL)
    else:
        data = command_data(operands[1:]) if operands[1:] else {}
        for flag, key, value in options:
            _put(data, flag, key, value)
        if not operands or not data.keys() & {"command", "url"}:
            raise bad_source("the line lacks a name, or a command or URL after it", _BY_HAND)
        if data.get("type", "stdio") != "stdio" and "url" not in data:
            data["url"] = data.pop("command")  # A variable or a placeholder stands for it.
        offers = read_data(data, _LABEL)
    is_named = grammar["takes"] == "target" or len(operands) == 2
    return [o._replace(name=operands[0] if is_named else o.name).noting(*notes) for o in offers]


def _left_out(flag: str) -> str:
    why = "; mcpglue's own --scope decides that" if flag in ("-s", "--scope") else ""
    return f"the line's {flag} is left out{why}"


def _sorted_words(
    grammar: Table, words: Sequence[str]
) -> tuple[list[str], list[tuple[str, str, str]]]:
    """The operands, and each of the client's own options with its key and its value."""
    keys = {flag: key for flags, key in grammar["options"].items() for flag in flags.split()}
    operands: list[str] = []
    options: list[tuple[str, str, str]] = []
    rest = list(reversed(words))
    while rest:
        word = rest.pop()
        flag, equals, value = word.partition("=")
        if word == "--":
            return [*operands, *reversed(rest)], options
        if _is_the_servers(grammar, operands):
            operands.append(word)
        elif flag in keys:
            if not equals and not rest:
                raise bad_source(f"the line's {flag} has no value", _BY_HAND)
            key = keys[flag]
            options.append((flag, key, value if equals else rest.pop()))
            while key in grammar.get("greedy", ()) and rest and _is_pair(key, rest[-1]):
                options.append((flag, key, rest.pop()))
        elif word in grammar.get("switches", "").split():
            options.append((word, "", ""))
        elif word.startswith("-") and len(operands) < 2:
            raise bad_source(f"mcpglue does not know the line's {excerpt(flag, 40)}", _BY_HAND)
        else:
            operands.append(word)
    return operands, options


def _is_the_servers(grammar: Table, operands: list[str]) -> bool:
    """Whether all further words belong to the server's command, as `-e` does after `docker run`."""
    if grammar["takes"] == "json" or len(operands) < 2 or "://" in operands[1]:
        return False
    return not grammar.get("interspersed") or bool(parse_launch(operands[1:4]).container)


def _is_pair(key: str, word: str) -> bool:
    return bool(re.fullmatch(_PAIRS[key], word, re.DOTALL))


def _put(data: dict[str, Any], flag: str, key: str, value: str) -> None:
    if key in _PAIRS:
        if not (pair := re.fullmatch(_PAIRS[key], value, re.DOTALL)):
            raise bad_source(f"the line's {flag} is not followed by a name and a value", _BY_HAND)
        data.setdefault(key, {})[pair[1]] = pair[2]
    elif key == "bearer":
        data.setdefault("headers", {})["Authorization"] = f"Bearer ${{{value}}}"
    elif key in _known()["lists"]:
        data.setdefault(key, []).extend(filter(None, map(str.strip, value.split(","))))
    elif key:
        table, _, name = key.rpartition(".")
        is_number = key in _known()["numbers"] and re.fullmatch(r"[0-9]{1,12}", value)
        (data.setdefault(table, {}) if table else data)[name] = int(value) if is_number else value
