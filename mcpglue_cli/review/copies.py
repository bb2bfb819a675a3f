"""What differs between two copies of a server: connection, filter, approvals and other keys."""

import json
from collections.abc import Iterator
from typing import Any

from mcpglue_cli.declarations import meaning
from mcpglue_cli.declarations.declaration import Declaration
from mcpglue_cli.declarations.entry import Part, ToolFilter
from mcpglue_cli.declarations.fields import dotted, split_path
from mcpglue_cli.declarations.rebasing import rebased
from mcpglue_cli.declarations.summary import label, shown_parts
from mcpglue_cli.diagnostics.masking import mask
from mcpglue_cli.editing.parts import ABSENT, CALL_TIMEOUT, STARTUP_TIMEOUT, field_name, value_of
from mcpglue_cli.review.change import (
    SET,
    FieldDifference,
    ReviewedChange,
    change,
    high,
    listed,
    low,
)
from mcpglue_cli.review.risks import judge
from mcpglue_cli.review.sandbox import sandbox_differences


def copy_changes(old: Declaration, new: Declaration) -> list[ReviewedChange]:
    """Every difference in meaning. Of another client's copy, only what it could make worse."""
    is_same_client = old.preset.id == new.preset.id
    found = [
        *_connection(old, new),
        *filter_differences(old.entry.tools, new.entry.tools),
        *_switches(old, new),
        *approval_differences(old, new),
        *_uninterpreted(old, new),
        *(_prompts(old, new) if is_same_client else ()),
    ]
    return [
        change(new.name, *each, new.file.path)
        for each in _with_sandbox(old, new, found)
        if is_same_client or each[2].risk == "high"
    ]


def filter_differences(old: ToolFilter, new: ToolFilter) -> Iterator[FieldDifference]:
    """The lists that differ in more than order."""
    wider = high("the filter is wider, so more tools can be called")
    narrower = low("no more tools can be called than before")
    was, now = (None if each.include is None else set(each.include) for each in (old, new))
    if was != now:
        is_narrower = new._replace(exclude=(*new.exclude, *old.exclude)).within(old)
        values = listed(old.include), listed(new.include)
        yield "include_tools", values, narrower if is_narrower else wider
    if set(old.exclude) != set(new.exclude):
        values = listed(old.exclude or None), listed(new.exclude or None)
        yield "exclude_tools", values, wider if any(map(new.admits, old.exclude)) else narrower


def approval_differences(old: Declaration | None, new: Declaration) -> Iterator[FieldDifference]:
    """The keys by which a client calls tools without asking. `old` is None for a new server."""
    before, after = _approvals(old) if old else {}, _approvals(new)
    for key in {**before, **after}:
        was, now = before.get(key, frozenset()), after.get(key, frozenset())
        if was != now:
            # "prompt" for one tool is the exception to an approval of all.
            is_wider = _approving(now) - _approving(was) or (
                was - now - _approving(was) and any(map(_approving, after.values()))
            )
            judgement = high("a new auto-approval") if is_wider else low("no new auto-approval")
            yield key, (listed(sorted(was) or None), listed(sorted(now) or None)), judgement


def _with_sandbox(
    old: Declaration, new: Declaration, found: list[FieldDifference]
) -> list[FieldDifference]:
    """With the rights that differ, in place of the keys that ask for them."""
    if old.sandbox is None and new.sandbox is None:
        return found
    keys = {c.preset.sandbox_keys.get(each) for c in (old, new) for each in ("switch", "table")}
    others = [each for each in found if each[0] not in keys]
    for copy in (old, new):
        if (
            copy.sandbox is None
            and copy.preset.sandbox_keys.get("switch") in copy.entry.unsupported
        ):
            judgement = high("the request is not understood, so there is no telling what it allows")
            return [*others, ("sandbox", (SET, SET), judgement)]
    return [*others, *sandbox_differences(old.sandbox, new.sandbox)]


def _approvals(copy: Declaration) -> dict[str, frozenset[str]]:
    """Under each approving key, one text for each value in it. A list's order means nothing."""
    return {
        dotted(path): frozenset(
            " = ".join([*filter(None, [dotted(keys)]), mask(_text(leaf.value), dotted(keys))])
            for inner, leaf in node.walk()
            if not isinstance(leaf.value, dict | list) and leaf.value not in (False, None)
            for keys in [tuple(step for step in inner if isinstance(step, str))]
        )
        for path, node in copy.extras
        if dotted(path) in copy.preset.approvals
    }


def _approving(values: frozenset[str]) -> frozenset[str]:
    return frozenset(each for each in values if not each.endswith(" = prompt") and each != "prompt")


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, default=str)


def _connection(old: Declaration, new: Declaration) -> Iterator[FieldDifference]:
    source = new.file.source
    was, now = (rebased(each.entry, each.file.source, source) for each in (old, new))
    shown = shown_parts(was), shown_parts(now)
    spelt = {part.folded: part for entry in (was, now) for part, _ in entry.texts()}
    for part in meaning.differing_parts(*meaning.connections_of(new, old)):
        values = shown[0].get(part) or None, shown[1].get(part)
        yield label(spelt.get(part, part)), values, judge(part, was, now)
    for key in {**was.unsupported, **now.unsupported}:
        if was.unsupported.get(key, ABSENT) != now.unsupported.get(key, ABSENT):
            values = shown[0].get(Part("unsupported", key)), shown[1].get(Part("unsupported", key))
            yield key, values, high("it decides how the server is isolated or signs in")
    if new.errors and _data(old) != _data(new):
        judgement = high("it has errors, so there is no telling what it does")
        yield "entry", (None, "(invalid)"), judgement


def _data(copy: Declaration) -> str:
    return meaning.digest(copy.node.data())


def _switches(old: Declaration, new: Declaration) -> Iterator[FieldDifference]:
    if old.entry.enabled != new.entry.enabled:
        judgement = high("it is switched on") if new.entry.enabled else low("it is switched off")
        yield "enabled", (_text(old.entry.enabled), _text(new.entry.enabled)), judgement
    for part in (CALL_TIMEOUT, STARTUP_TIMEOUT, Part("required")):
        was, now = value_of(old.entry, part), value_of(new.entry, part)
        if was != now:
            values = None if was is ABSENT else _text(was), None if now is ABSENT else _text(now)
            yield field_name(part), values, low("only how a client waits for it differs")


def _uninterpreted(old: Declaration, new: Declaration) -> Iterator[FieldDifference]:
    """Keys that mcpglue gives no meaning to. Their values may be secrets, so they are not shown."""
    before, after = (
        {dotted(path): node.data() for path, node in copy.extras} for copy in (old, new)
    )
    for key in {**before, **after}:
        is_approval = key in (*old.preset.approvals, *new.preset.approvals)
        if before.get(key, ABSENT) != after.get(key, ABSENT) and not is_approval:
            values = SET if key in before else None, SET if key in after else None
            judgement = low("mcpglue gives this key no meaning")
            yield key, values, low("only a label") if key in new.preset.labels else judgement


def _prompts(old: Declaration, new: Declaration) -> Iterator[FieldDifference]:
    """An input may take its value from a command of the editor, or have a default."""
    before, after = _inputs(old), _inputs(new)
    for name in sorted(before.keys() & after.keys()):
        if before[name] != after[name]:
            yield f"inputs.{name}", (SET, SET), high("the value comes about in another way")


def _inputs(copy: Declaration) -> dict[str, Any]:
    used = {ref.name for ref in copy.entry.references() if ref.kind == "input"}
    document, key = copy.file.document, copy.preset.client.inputs_path
    found = document.root.find(split_path(key)) if used and document and key else None
    tables = (item.data() for item in (found.items if found else ()) if item.members)
    defined = {str(each.get("id")): {**each, "description": "", "password": ""} for each in tables}
    return {name: defined.get(name) for name in used}
