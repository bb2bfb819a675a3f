"""What one server offers a model, and how two such offers differ."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal, NamedTuple

from mcpglue_cli.diagnostics.masking import mask_tokens
from mcpglue_cli.protocol.jsonrpc import Json
from mcpglue_cli.protocol.numbers import write_exactly

Subject = Literal["tool", "prompt", "instructions"]
# The fields that reach a model. Icons and `_meta` are for the client, and vary with it.
TOOL_FIELDS = ("title", "description", "annotations", "inputSchema", "outputSchema")
PROMPT_FIELDS = ("title", "description", "arguments")


class Catalogue(NamedTuple):
    """One server's tools and prompts, each by name with the fields above, and its instructions."""

    tools: Mapping[str, Json] = {}
    prompts: Mapping[str, Json] = {}
    instructions: str | None = None


class CatalogueChange(NamedTuple):
    """One difference between two catalogues of a server."""

    server: str
    subject: Subject
    # Of the tool or the prompt. The instructions have none.
    name: str | None
    kind: Literal["added", "removed", "changed"]
    # The field that changed. None when a whole tool or prompt comes or goes.
    field: str | None = None
    before: Any = None
    after: Any = None

    @property
    def tool(self) -> str | None:
        """The tool's name, if it is a tool that differs."""
        return self.name if self.subject == "tool" else None

    def as_json(self) -> Json:
        """The change without its values, as `lock --check --json` prints it."""
        prompt = self.name if self.subject == "prompt" else None
        names = {"server": mask_tokens(self.server), "tool": self.tool, "prompt": prompt}
        return {**names, "kind": self.kind, "field": self.field}

    def __str__(self) -> str:
        if self.name is None:
            return f"the instructions were {self.kind}"
        what = f"the {self.subject} '{self.name[:200]}'"
        return f"{what} changed its {self.field}" if self.field else f"{what} was {self.kind}"


def catalogue_of(
    tools: Iterable[Json], prompts: Iterable[Json], instructions: str | None
) -> Catalogue:
    """The catalogue in a server's lists. Empty instructions are none."""
    return Catalogue(
        _by_name(tools, TOOL_FIELDS), _by_name(prompts, PROMPT_FIELDS), instructions or None
    )


def differences(server: str, before: Catalogue, after: Catalogue) -> list[CatalogueChange]:
    """Every difference: of tools, then prompts, each by name, and then of the instructions."""
    found = [
        *_differing(server, "tool", before.tools, after.tools, TOOL_FIELDS),
        *_differing(server, "prompt", before.prompts, after.prompts, PROMPT_FIELDS),
    ]
    old, new = before.instructions, after.instructions
    if old != new:
        change = CatalogueChange(server, "instructions", None, "changed", "instructions", old, new)
        found.append(change if old and new else change._replace(kind="added" if new else "removed"))
    return found


def canonical_json(value: Any, indent: int | None = None) -> str:
    """One text for one meaning: keys and `required` names sorted, and numbers as written."""
    encoder = json.JSONEncoder(ensure_ascii=False, sort_keys=True, indent=indent)
    return write_exactly(_with_sets_sorted(value), encoder.encode)


def _with_sets_sorted(value: Any, key: str = "") -> Any:
    """Some servers make `required` from a set, in another order at each start."""
    if isinstance(value, dict):
        return {name: _with_sets_sorted(item, name) for name, item in value.items()}
    if not isinstance(value, list):
        return value
    if key == "required" and all(isinstance(item, str) for item in value):
        return sorted(value)
    return [_with_sets_sorted(item) for item in value]


def _by_name(items: Iterable[Json], fields: tuple[str, ...]) -> dict[str, Json]:
    return {item["name"]: {key: item[key] for key in fields if key in item} for item in items}


def _differing(
    server: str,
    subject: Subject,
    before: Mapping[str, Json],
    after: Mapping[str, Json],
    fields: tuple[str, ...],
) -> Iterator[CatalogueChange]:
    for name in sorted({*before, *after}):
        old, new = before.get(name), after.get(name)
        if old is None or new is None:
            kind: Literal["added", "removed"] = "added" if old is None else "removed"
            yield CatalogueChange(server, subject, name, kind, None, old, new)
            continue
        for field in fields:
            # As text, since to Python `true` equals 1.
            if canonical_json(old.get(field)) != canonical_json(new.get(field)):
                values = old.get(field), new.get(field)
                yield CatalogueChange(server, subject, name, "changed", field, *values)
