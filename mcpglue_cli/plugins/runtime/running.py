"""Load a package in a new interpreter, call one of its functions, and explain what went wrong."""

import json
from contextlib import suppress
from typing import Any, NamedTuple

from mcpglue_cli.diagnostics.codes import plugins as codes
from mcpglue_cli.diagnostics.model import Diagnostic, Place, Refusal
from mcpglue_cli.plugins.runtime import advice, limits
from mcpglue_cli.plugins.runtime.outline import Function
from mcpglue_cli.plugins.runtime.sandbox import FailureCause, Feed, Raised, Sandbox
from mcpglue_cli.plugins.runtime.services import Services
from mcpglue_cli.plugins.runtime.values import NotJson, TooLarge, as_json

# Serialised inside, where its cost is the plugin's. Monty would also hand over what it cannot
# convert as its repr, which looks like an honest string. It uses no built-in: tools may shadow one.
_SERIALISE = f"""
from json import dumps as glue_dumps
glue_dumps(glue_result, allow_nan=False, ensure_ascii=False)[:{limits.RESULT_CHARACTERS + 1}]
"""
_MAKE_JSON = (
    "Return only dicts with string keys, lists, strings, finite numbers, booleans and None. Use "
    "sorted(s) for a set, list(d.keys()) for a view, b.decode() for bytes, str(x) for the rest."
)
_PRINT_SHOWN = 2000
_RETURN_LESS = "Return a summary, or take arguments that select a part."
_LIMITS: dict[FailureCause | None, tuple[str, str]] = {
    "print": (
        f"the output limit was exceeded: it printed over {limits.PRINT_CHARACTERS:,} characters",
        "Print less. Only what is returned is the result.",
    ),
    "memory": (
        f"the memory limit of {limits.MEMORY_BYTES // 2**20} MiB was exceeded",
        "Look for a collection that grows without end. Keep totals in place of contents.",
    ),
    "time": (
        f"the time limit of {limits.RUN_SECONDS} s was exceeded",
        "Look for a loop that never ends, or do less in one call.",
    ),
    "recursion": (
        f"the recursion limit of {limits.RECURSION_DEPTH} was exceeded",
        "Add the missing base case, or use a loop.",
    ),
    "host calls": (
        f"the limit of {limits.HOST_CALLS:,} host calls was exceeded",
        "Call the services less often: narrow the pattern, and read each file once.",
    ),
}
_REMEDIES: dict[FailureCause | None, str] = {
    "callback": "Call a service from a loop or a comprehension, not through map() or a sort key.",
    "method": "Check the name. A built-in method is not a value: write lambda k: d.get(k) for "
    "d.get.",
    None: "Correct the code and define it again, or change the arguments if they caused this.",
}


class Outcome(NamedTuple):
    """What a run returned or failed with, and what it logged and printed."""

    value: Any
    error: Diagnostic | None
    logged: list[str]
    printed: str

    @property
    def log(self) -> str:
        """The logged lines under a heading, or nothing."""
        return "\n".join(["Log:", *self.logged]) if self.logged else ""

    @property
    def output(self) -> str:
        """The log, and the end of what was printed."""
        cut = "[...]" if len(self.printed) > _PRINT_SHOWN else ""
        printed = self.printed and f"Printed:\n{cut}{self.printed[-_PRINT_SHOWN:].rstrip()}"
        return "\n".join(filter(None, [self.log, printed]))


async def execute(
    sandbox: Sandbox,
    code: str,
    services: Services,
    function: Function | None = None,
    arguments: dict[str, Any] | None = None,
) -> Outcome:
    """Run the top-level code, and then the function if one is given."""
    printed: list[str] = []
    value, diagnostic = None, None
    try:
        async with services.deadline(), sandbox.interpreter(services, printed) as feed:
            await feed(f"{code}\nNone", {})
            services.is_loading = False
            if function:
                value = await _call(feed, function, arguments or {})
    except Raised as raised:
        diagnostic = _explained(raised, services, function.place if function else None)
    except Refusal as refusal:
        diagnostic = refusal.diagnostics[0]
    return Outcome(value, diagnostic, services.logged, "".join(printed))


async def _call(feed: Feed, function: Function, arguments: dict[str, Any]) -> Any:
    try:
        as_json(arguments, "the argument object", limits.ARGUMENT_CHARACTERS)
    except (NotJson, TooLarge) as error:
        raise Refusal(codes.PLUGIN_ARGUMENTS(str(error), "Pass less, as plain JSON.")) from None
    call = f"{'await ' if function.is_async else ''}{function.name}(**glue_arguments)"
    await feed(f"glue_result = {call}", {"glue_arguments": arguments})
    try:
        value = _parsed(await _serialised(feed))
    except NotJson as error:
        message = f"the result is not JSON: {error}"
        raise Refusal(codes.PLUGIN_NOT_JSON(message, _MAKE_JSON, function.result_place)) from None
    except TooLarge as error:
        message = f"the output limit was exceeded: {error}"
        raise Refusal(codes.PLUGIN_LIMIT(message, _RETURN_LESS, function.result_place)) from None
    if value is None and function.open_end:
        raise Refusal(advice.no_return(function.name, function.open_end))
    return value


async def _serialised(feed: Feed) -> str:
    try:
        text = await feed(_SERIALISE, {})
    except Raised as raised:
        if raised.kind not in ("TypeError", "ValueError"):
            raise TooLarge("result is too large or too deeply nested") from None
        with suppress(Raised):  # This names the part, which the serialiser does not.
            as_json(await feed("glue_result", {}), "result", limits.RESULT_CHARACTERS)
        raise NotJson(raised.message) from None
    if not isinstance(text, str) or len(text) > limits.RESULT_CHARACTERS:
        raise TooLarge(f"result is larger than {limits.RESULT_CHARACTERS:,} characters")
    return text


def _parsed(text: str) -> Any:
    try:
        value = json.loads(text, object_pairs_hook=_without_duplicates)
    except RecursionError:
        raise TooLarge("result is too deeply nested") from None
    except ValueError as error:
        raise NotJson(str(error)) from None
    return as_json(value, "result", 2 * limits.RESULT_CHARACTERS)


def _without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(members := dict(pairs)) < len(pairs):
        raise ValueError("two keys of a dict become the same string")
    return members


def _explained(raised: Raised, services: Services, fallback: Place | None) -> Diagnostic:
    place, *callers = (*dict.fromkeys(raised.trail),) or (fallback,)
    related = tuple(filter(None, callers[:5]))
    # Only an exception's type and text pass through the sandbox, so the text identifies it.
    if (refused := services.refused) and refused.message == raised.message:
        message = f"{raised.kind}: {refused.message}"
        return refused._replace(place=place, related=related).reworded(message=message)
    if raised.cause in _LIMITS:
        return codes.PLUGIN_LIMIT(*_LIMITS[raised.cause], place)
    if raised.kind == "ModuleNotFoundError":
        return advice.missing_module(raised.subject, place)
    if raised.kind == "NameError" and raised.subject in advice.SERVICE_OF:
        return advice.not_injected(raised.subject, place)
    return codes.PLUGIN_FAILED(str(raised), _REMEDIES[raised.cause], place, related=related)
