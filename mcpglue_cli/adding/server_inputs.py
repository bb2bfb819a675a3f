"""The inputs of a server.json: arguments, variables and headers, and the `{names}` in them.

Its text is a stranger's, so it never refers to a variable of the user's. Whatever must be filled in
becomes `${input:ID}`.
"""

import re
from collections.abc import Mapping
from typing import Any

from mcpglue_cli.adding.offer import MOST_VALUES, excerpt

Fields = Mapping[str, Any]

_SLOT = re.compile(r"(\$?)\{([\w.-]{1,80})\}|\$([A-Za-z_]\w{0,80})", re.ASCII)
_LONGEST = 8192


class Unusable(Exception):
    """Why a package or a remote gives no entry."""


def fields(data: object) -> Fields:
    """An object with its keys in camelCase, as schemas before 2025-09-16 did not have them."""
    items = data.items() if isinstance(data, dict) else ()
    return {re.sub(r"_([a-z])", lambda m: m[1].upper(), key): value for key, value in items}


def objects(data: Fields, key: str) -> list[Fields]:
    """The objects that are listed under a key."""
    listed = data.get(key) or []
    if not isinstance(listed, list) or not all(isinstance(each, dict) for each in listed):
        raise Unusable(f"`{key}` is not a list of objects")
    if len(listed) > MOST_VALUES:
        raise Unusable(f"`{key}` has more than {MOST_VALUES} items")
    return [fields(each) for each in listed]


def text_of(data: Fields, key: str) -> str:
    """The text under a key. Empty when there is none."""
    value = data.get(key)
    if isinstance(value, list | dict) or len(str(value)) > _LONGEST:
        raise Unusable(f"`{key}` is not a text of up to {_LONGEST:,} characters")
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


class Inputs:
    """Gives inputs their values, and remembers what is asked for and what is left out."""

    def __init__(self) -> None:
        self.descriptions: dict[str, str] = {}
        self.left_out: list[str] = []

    def value(self, given: Fields, name: str) -> str | None:
        """An input's text. None if it is optional, and has no value without the user's help."""
        text = text_of(given, "value")
        if given.get("isRequired"):
            text = text or ("" if given.get("isSecret") else text_of(given, "default"))
            return self.filled(text, given) if text else self._asked(name, given)
        variables = (_variable(given, match) for match in _SLOT.finditer(text))
        if text and all(v is None or v.get("isRequired") or _own_value(v) for v in variables):
            return self.filled(text, given)
        self.left_out.append(text.partition("=")[0] if "=" in text else name)
        return None

    def filled(self, text: str, given: Fields) -> str:
        """The text with each `{name}` replaced, by the `variables` of `given`."""

        def replacement(match: re.Match[str]) -> str:
            if (variable := _variable(given, match)) is None:
                return match[0]
            return _own_value(variable) or self._asked(match[2] or match[3], {**given, **variable})

        if "${" in _SLOT.sub("", text):
            raise Unusable("a value holds a '${' that names no input")
        if len(_SLOT.findall(text)) > 16:
            raise Unusable("a value has more than 16 inputs")
        result = _SLOT.sub(replacement, text)
        if len(result) > _LONGEST:
            raise Unusable(f"a value is longer than {_LONGEST:,} characters")
        if re.search(r"\$(?!\{input:)[{\w]", result):
            raise Unusable("a value refers to a variable of yours")
        return result

    def _asked(self, name: str, given: Fields) -> str:
        name = re.sub(r"\W+", "_", name[:80], flags=re.ASCII).strip("_") or "value"
        self.descriptions[name] = excerpt(given.get("description"))
        return f"${{input:{name}}}"


def _variable(given: Fields, match: re.Match[str]) -> Fields | None:
    """None for a `{name}` that is plain text: nothing defines it, and it is no secret."""
    defined = given.get("variables")
    name = match[2] or match[3]
    if isinstance(defined, dict) and name in defined:
        return fields(defined[name])
    return {} if match[0].startswith("$") or given.get("isSecret") else None


def _own_value(variable: Fields) -> str:
    default = "" if variable.get("isSecret") else text_of(variable, "default")
    return text_of(variable, "value") or default
