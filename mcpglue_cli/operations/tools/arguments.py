"""Turn KEY=VALUE words into a tool's arguments, by the types that its schema gives."""

import json
import math
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from mcpglue_cli.diagnostics.codes.shell import INVALID_TOOL_ARGUMENT
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.diagnostics.suggestions import nearest
from mcpglue_cli.operations.tools.schemas import Alternative, Parameter, forms, parameters, type_of
from mcpglue_cli.operations.tools.signatures import signature, type_text
from mcpglue_cli.protocol.jsonrpc import Json, table

_NUMBER = re.compile(r"[+-]?(?:(\d{1,4000})|(?:\d+\.\d*|\.?\d+)(?:[eE][+-]?\d+)?)", re.ASCII)


class _Misfit(Exception):
    """Its text never quotes the value, which may be a secret."""


def strict_json(text: str) -> Any:
    """Parse JSON. Raises `ValueError`, also for the numbers that JSON cannot carry."""

    def finite(number: str) -> float:
        if not math.isfinite(value := float(number)):
            raise ValueError("a number is out of range")
        return value

    try:
        return json.loads(text, parse_float=finite, parse_constant=finite)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def typed_arguments(tool: Json, pairs: Iterable[tuple[str, str]], given: Json) -> Json:
    """`given` is taken as it is, and the pairs are laid over it. Raises `Refusal`."""
    root = tool["inputSchema"]
    known = parameters(root)
    texts: dict[str, list[str]] = {}
    for key, text in pairs:
        texts.setdefault(key, []).append(text)
    absent = [each for name, each in known.items() if name not in texts and name not in given]
    arguments, problems = dict(given), []
    for key in texts:
        try:
            options = known[key].forms if key in known else _unlisted(key, root, absent)
            arguments[key] = _value(texts[key], options, root)
        except _Misfit as misfit:
            problems.append(f"'{key}' {misfit}")
    problems += [f"'{each.name}' is required" for each in absent if each.required]
    if problems:
        raise Refusal(
            INVALID_TOOL_ARGUMENT("; ".join(problems), f"Its signature: {signature(tool)}")
        )
    return arguments


def _unlisted(key: str, root: Json, absent: list[Parameter]) -> list[Alternative]:
    """Most servers ignore a key that they do not know, so a slip would pass unnoticed."""
    others = root.get("additionalProperties")
    if others or table(root, "patternProperties"):
        return forms(others, root)
    if near := nearest(key, (each.name for each in absent)):
        raise _Misfit(f"is not a parameter (did you mean '{near}'?)")
    if others is False:
        raise _Misfit("is not a parameter")
    return [Alternative()]


def _value(texts: list[str], options: list[Alternative], root: Json) -> Any:
    """An array is written as JSON, or by giving its key once for each item."""
    if len(texts) == 1:
        with suppress(_Misfit):
            return _single(texts[0], options)
    is_broken_json = len(texts) == 1 and texts[0].startswith("[")
    for form in options:
        if form.type == "array" and not form.choices and not is_broken_json:
            items = forms(form.items, root)
            with suppress(_Misfit):
                return [_single(text, items) for text in texts]
    if len(texts) > 1 and all(form.type != "array" for form in options):
        raise _Misfit("is given more than once")
    as_json = any(form.type in ("array", "object") for form in options)
    raise _Misfit(f"takes {type_text(options, root)}{', written as JSON' if as_json else ''}")


def _single(text: str, options: list[Alternative]) -> Any:
    # Where text is welcome too, 007 and True stay text.
    lenient = not any(_fits(text, form) for form in options)
    for value in _readings(text, lenient):
        if any(_fits(value, form) for form in options):
            return value
    raise _Misfit


def _readings(text: str, lenient: bool) -> Iterator[Any]:
    with suppress(ValueError):
        if not isinstance(value := strict_json(text), str):
            yield value
    if lenient and text.lower() in ("true", "false"):
        yield text.lower() == "true"
    if lenient and (number := _NUMBER.fullmatch(text)):
        if number[1]:
            yield int(text)
        elif math.isfinite(float(text)):
            yield float(text)
    yield text


def _fits(value: object, form: Alternative) -> bool:
    kind = type_of(value)
    if form.type not in (None, kind) and (kind, form.type) != ("integer", "number"):
        return False
    return form.choices is None or value in form.choices
