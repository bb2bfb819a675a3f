"""Compare two requests for a sandbox, be they the team file's or a client's."""

from collections.abc import Iterator

from mcpglue_cli.declarations.sandbox import HOST_RIGHTS, SandboxRights
from mcpglue_cli.diagnostics.masking import mask
from mcpglue_cli.review.change import SET, FieldDifference, high, listed, low
from mcpglue_cli.review.risks import is_within

_STRICTER = low("the sandbox lets it reach no more than before")


def sandbox_differences(
    old: SandboxRights | None, new: SandboxRights | None
) -> Iterator[FieldDifference]:
    """Each list that differs in more than order. None is no sandbox."""
    if old is not None and new is not None:
        for key, was, now in zip(SandboxRights._fields, old, new, strict=True):
            if set(was) != set(now):
                values = listed([*map(mask, was)]), listed([*map(mask, now)])
                opened = ", ".join(map(mask, _opened(key, old, new)))
                judgement = high("the sandbox lets it reach {}", opened) if opened else _STRICTER
                yield f"sandbox.{key}", values, judgement
    elif old is not None:
        yield "sandbox", (SET, None), high("the server is no longer confined")
    elif new is not None:
        yield "sandbox", (None, SET), low("the server is confined")


def _opened(key: str, old: SandboxRights, new: SandboxRights) -> list[str]:
    """What one list newly allows, or no longer denies."""
    narrow, wide = (new, old) if key.startswith("deny_") else (old, new)
    covered = (*narrow.read, *narrow.write) if key == "read" else getattr(narrow, key)
    return sorted(
        each
        for each in set(getattr(wide, key)) - set(getattr(narrow, key))
        if key in HOST_RIGHTS or not any(is_within(each, folder) for folder in covered)
    )
