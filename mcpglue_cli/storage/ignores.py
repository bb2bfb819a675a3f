"""What git would ignore, worked out from its files.

Git itself is never run, since a repository's configuration can make it run other programs. A
file that matches a rule counts as ignored even if it is tracked.
"""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from mcpglue_cli.storage.fence import has_name
from mcpglue_cli.storage.git import (
    common_directory,
    configured_paths,
    git_root,
    text_of,
    user_directory,
    user_settings,
)
from mcpglue_cli.storage.globs import Glob
from mcpglue_cli.storage.wildmatch import segments_of, translate


@dataclass
class _Rule:
    segments: list[str]
    # The last segment, if it has no wildcard.
    name: str | None
    ignores: bool
    only_directories: bool

    @cached_property
    def glob(self) -> Glob:
        return Glob(self.segments, translate)


class _RuleFile(NamedTuple):
    # How many names of an absolute path lead to the directory that the rules are relative to.
    depth: int
    # Last first, since the last match decides.
    rules: list[_Rule]
    # Most names match no rule at all, which one look-up and one search can tell.
    names: set[str | None]
    any_name: re.Pattern[str]


class Ignores:
    """Raises `Refusal` for a file of rules that cannot be read: guessing could give a secret."""

    def __init__(self, root: Path) -> None:
        top = git_root(root) or root
        self._in_force = {top: _at_top(top)}
        # A workspace that an enclosing repository ignores is no part of it.
        between = [path for path in (root, *root.parents) if top in path.parents]
        if any(self.covers(path, is_directory=True) for path in between):
            self._in_force = {root: _at_top(root)}

    def covers(self, path: Path, *, is_directory: bool) -> bool:
        """Whether the rules ignore this entry itself. Its parents are for the caller to ask of."""
        for file in reversed(self._files_for(path.parent)):
            if path.name in file.names or file.any_name.match(path.name):
                for rule in file.rules:
                    applies = is_directory or not rule.only_directories
                    applies = applies and rule.name in (None, path.name)
                    if applies and rule.glob.matches(path.parts[file.depth :]):
                        return rule.ignores
        return False

    def hides(self, file: Path, top: Path) -> bool:
        """Whether the rules ignore a file, or any directory on the way down to it from `top`."""
        folders = file.parents[: max(len(file.parts) - len(top.parts) - 1, 0)]
        return self.covers(file, is_directory=False) or any(
            self.covers(each, is_directory=True) for each in folders
        )

    def _files_for(self, directory: Path) -> list[_RuleFile]:
        unknown = []
        while directory not in self._in_force:
            unknown.append(directory)
            directory = directory.parent
        files = self._in_force[directory]
        for each in reversed(unknown):
            # A nested repository has exclusions of its own. pathlib raises without permission.
            if os.path.exists(f"{each}{os.sep}.git"):  # noqa: PTH110
                files = [*files, *(_read(path, each) for path in _local_excludes(each))]
            files = self._in_force[each] = _with_own(each, files)
        return files


def _at_top(top: Path) -> list[_RuleFile]:
    return _with_own(top, [_read(path, top) for path in _excludes(top)])


def _with_own(directory: Path, inherited: list[_RuleFile]) -> list[_RuleFile]:
    has_own = os.path.isfile(f"{directory}{os.sep}.gitignore")  # noqa: PTH113
    files = [*inherited, _read(directory / ".gitignore", directory)] if has_own else inherited
    return [file for file in files if file.rules]


def _excludes(top: Path) -> Iterator[Path]:
    """The user's files of rules, then the repository's."""
    yield user_directory() / "ignore"
    yield from configured_paths("excludesfile", top, user_settings())
    yield from _local_excludes(top)


def _local_excludes(top: Path) -> Iterator[Path]:
    if not has_name(top, ".git"):
        return
    git = common_directory(top)
    yield from configured_paths("excludesfile", top, [git / "config"])
    yield git / "info" / "exclude"


def _read(path: Path, base: Path) -> _RuleFile:
    lines = text_of(path).split("\n")
    rules = [rule for line in lines if (rule := _rule(line.removesuffix("\r")))]
    wild = "|".join(map(translate, {rule.segments[-1] for rule in rules if rule.name is None}))
    names = {rule.name for rule in rules}
    return _RuleFile(len(base.parts), rules[::-1], names, re.compile(wild or "(?!)"))


def _rule(line: str) -> _Rule | None:
    text = line.rstrip(" ")
    if (len(text) - len(text.rstrip("\\"))) % 2:
        text = line[: len(text) + 1]  # An escaped space.
    pattern = text.removeprefix("!")
    if text.startswith("#") or not pattern.strip("/"):
        return None
    body = pattern.removesuffix("/")
    if not (segments := segments_of(body.removeprefix("/"))):
        return None
    if "/" not in body:
        segments.insert(0, "**")
    name = segments[-1] if set("*?[\\").isdisjoint(segments[-1]) else None
    return _Rule(segments, name, pattern == text, body != pattern)
