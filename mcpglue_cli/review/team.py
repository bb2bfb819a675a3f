"""Compare what two team files say. Whatever weakens one is of high risk."""

from collections.abc import Callable, Container, Iterator, Sequence
from functools import partial
from typing import get_args

from mcpglue_cli.declarations.presets import Preset, canonical_id
from mcpglue_cli.declarations.team import Level, Team, TeamServer, TeamVariable
from mcpglue_cli.diagnostics.catalogue import catalogue
from mcpglue_cli.diagnostics.masking import mask
from mcpglue_cli.review.change import FieldDifference, ReviewedChange, change, high, listed, low
from mcpglue_cli.review.sandbox import sandbox_differences

_Ids = Callable[[Sequence[str] | None], set[str] | None]
_STRICTER = low("the team file is stricter")


def team_changes(
    old: Team, new: Team, presets: Sequence[Preset], removed: Container[str]
) -> Iterator[ReviewedChange]:
    """The differences. What was said of the `removed` servers goes with them, at no risk."""
    paths = dict.fromkeys(each.path for each in (old, new) if each.location)
    ids = partial(_ids, presets)
    for field, values, judgement in (*_clients(old, new, ids), *_rest(old, new)):
        yield change(None, f"team.{field}", values, judgement, *paths)
    for name in {**old.servers, **new.servers}:
        for field, values, judgement in _server(old.server(name), new.server(name), ids):
            judgement = low("it goes with the server") if name in removed else judgement
            yield change(name, f"team.{field}", values, judgement, *paths)


def _ids(presets: Sequence[Preset], clients: Sequence[str] | None) -> set[str] | None:
    return None if clients is None else {canonical_id(presets, each) for each in clients}


def _clients(old: Team, new: Team, ids: _Ids) -> Iterator[FieldDifference]:
    was, now = ids(old.clients), ids(new.clients)
    if was != now:
        judgement = low("sync keeps no fewer files")
        if was and now is not None and was - now:
            judgement = high("sync no longer looks at some clients' files")
        yield "clients", (listed(old.clients), listed(new.clients)), judgement


def _rest(old: Team, new: Team) -> Iterator[FieldDifference]:
    codes, order = catalogue() if old.severity != new.severity else {}, get_args(Level)
    for code in {**old.severity, **new.severity}:
        values = old.severity.get(code), new.severity.get(code)
        if values[0] != values[1]:
            usual = codes[code].severity if code in codes else "off"
            was, now = (order.index(each or usual) for each in values)
            # The catalogue gives the usual severity, and some findings have a higher one.
            is_weaker = now > was or (values[0] is None and values[1] in ("note", "off"))
            judgement = high("validate lets more pass") if is_weaker else _STRICTER
            yield f"severity.{code}", values, judgement
    for name in {**old.variables, **new.variables}:
        before, after = (each.variables.get(name, TeamVariable()) for each in (old, new))
        for key, first, second in zip(TeamVariable._fields, before, after, strict=True):
            if first != second:
                judgement = low("it only describes")
                if key == "url" and first and second and _site(first) != _site(second):
                    judgement = high("teammates are sent to another site for this secret")
                shown = first and mask(first), second and mask(second)
                yield f"variables.{name}.{key}", shown, judgement


def _site(url: str) -> list[str]:
    return url.lower().split("/")[:3]


def _server(old: TeamServer, new: TeamServer, ids: _Ids) -> Iterator[FieldDifference]:
    was, now = ids(old.clients), ids(new.clients)
    if was != now:
        is_wider = now is None or (was is not None and now - was)
        judgement = high("it may go to clients that it was kept from") if is_wider else _STRICTER
        yield "clients", (listed(old.clients), listed(new.clients)), judgement
    if set(old.exclude_tools) != set(new.exclude_tools):
        freed = ", ".join(each for each in old.exclude_tools if each not in new.exclude_tools)
        values = listed(old.exclude_tools or None), listed(new.exclude_tools or None)
        judgement = high("{} is no longer excluded", freed) if freed else _STRICTER
        yield "exclude_tools", values, judgement
    yield from sandbox_differences(old.sandbox, new.sandbox)
