"""One difference in meaning, with its risk and the reason for it."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from mcpglue_cli.diagnostics.masking import mask_tokens

Risk = Literal["high", "low"]
ChangeKind = Literal["added", "removed", "changed"]


class Judgement(NamedTuple):
    """A risk, and one line on why. Each `{}` in `reason` stands for one of the user's `names`."""

    risk: Risk
    reason: str
    names: tuple[str, ...] = ()

    @property
    def why(self) -> str:
        """The line as plain text."""
        return self.reason.format(*self.names)


# A field, its shown value before and after, and the judgement on that.
FieldDifference = tuple[str, tuple[str | None, str | None], Judgement]
# What stands for a value that is not shown.
SET = "(set)"


def high(reason: str, *names: str) -> Judgement:
    """Something new can run, or reach or receive more, or there is no telling."""
    return Judgement("high", reason, tuple(map(mask_tokens, names)))


def low(reason: str, *names: str) -> Judgement:
    """Nothing new can run, and nothing reaches or receives more."""
    return high(reason, *names)._replace(risk="low")


class ReviewedChange(NamedTuple):
    """Made by `change`, and safe to show. Without a `field` it is about the whole server."""

    server: str | None
    field: str | None
    before: str | None
    after: str | None
    judgement: Judgement
    # From the workspace.
    files: tuple[str, ...]

    @property
    def kind(self) -> ChangeKind:
        """A server or a whole file comes or goes. Any change of one field is "changed"."""
        if self.field is not None:
            return "changed"
        return "added" if self.before is None else "removed"


def change(
    server: str | None,
    field: str | None,
    values: tuple[str | None, str | None],
    judgement: Judgement,
    *files: str,
) -> ReviewedChange:
    """A change with tokens masked. A secret of any other shape is the caller's to mask."""
    server, field, before, after = (each and mask_tokens(each) for each in (server, field, *values))
    return ReviewedChange(server, field, before, after, judgement, tuple(map(mask_tokens, files)))


def merged(changes: Iterable[ReviewedChange]) -> list[ReviewedChange]:
    """Each change once, with all the files that have it. Those of high risk come first."""
    files: dict[ReviewedChange, dict[str, None]] = {}
    for each in changes:
        files.setdefault(each._replace(files=()), {}).update(dict.fromkeys(each.files))
    found = (each._replace(files=tuple(paths)) for each, paths in files.items())
    return sorted(found, key=lambda each: each.judgement.risk != "high")


def listed(items: Sequence[str] | None) -> str | None:
    """A list as one value. An empty one differs from none."""
    return None if items is None else ", ".join(items) or "(empty)"
