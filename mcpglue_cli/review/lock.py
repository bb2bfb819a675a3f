"""Compare two locks: what each server may offer a model."""

from collections.abc import Iterator, Mapping
from typing import Any

from mcpglue_cli.declarations.team import LOCK_NAME
from mcpglue_cli.diagnostics.masking import mask
from mcpglue_cli.policy.catalogue import Catalogue, CatalogueChange, canonical_json, differences
from mcpglue_cli.policy.lock import LARGEST_LOCK
from mcpglue_cli.review.change import SET, Judgement, ReviewedChange, change, high, low
from mcpglue_cli.review.sides import Side

Locked = Mapping[str, Catalogue] | None


def lock_of(side: Side) -> Locked:
    """What the side's lock holds, or None without one. Refuses a broken one."""
    if (data := side.read(LOCK_NAME, LARGEST_LOCK)) is None:
        return None
    from mcpglue_cli.policy.lock_format import parse_lock

    return parse_lock(data, LOCK_NAME)


def lock_changes(old: Locked, new: Locked) -> Iterator[ReviewedChange]:
    """A lock only withholds, so a first one is no risk, and any new or changed text in one is."""
    if old is not None and new is not None:
        for name in {**old, **new}:
            for each in differences(name, old.get(name, Catalogue()), new.get(name, Catalogue())):
                keys = (
                    (f"{each.subject}s", each.name, each.field) if each.name else ("instructions",)
                )
                values = _shown(each.before), _shown(each.after)
                field = ".".join(filter(None, ("lock", *keys)))
                yield change(name, field, values, _judged(each), LOCK_NAME)
    elif old is not None:
        judgement = high("without the lock, a server may offer a model anything")
        yield change(None, "lock", (SET, None), judgement, LOCK_NAME)
    elif new is not None:
        yield change(None, "lock", (None, SET), low("a lock only withholds"), LOCK_NAME)


def _judged(found: CatalogueChange) -> Judgement:
    if found.kind == "removed":
        return low("a model is offered less")
    if found.kind == "added" and found.name:
        return high(f"a model is offered a new {found.subject}")
    return high("a model is given other text, which may steer it")


def _shown(value: Any) -> str | None:
    return (
        None if value is None else mask(value if isinstance(value, str) else canonical_json(value))
    )
