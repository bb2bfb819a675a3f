"""Where a checkout starts, whose worktree it is, and what git's settings say. Git is never run."""

import os
import re
import sys
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from pathlib import Path

from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.storage.fence import read_regular, real_path

_POINTER_BYTES, _FILE_BYTES = 8192, 2**20


def git_root(directory: Path) -> Path | None:
    """The nearest directory, at or above this one, that holds `.git`. None outside git."""
    # Text, since pathlib takes longer to make a path than the system to look at it.
    path, levels, depth = str(directory).rstrip(os.sep), 0, len(directory.parts)
    while not os.access(f"{path}{os.sep}.git", os.F_OK):
        path, levels = path.rpartition(os.sep)[0], levels + 1
        if levels >= depth:
            return None
    return directory.parents[levels - 1] if levels else directory


def enclosing_directories(directory: Path) -> list[Path]:
    """The directories that enclose this one in its git repository, the nearest first."""
    top = git_root(directory)
    return [each for each in directory.parents if each.is_relative_to(top)] if top else []


def common_directory(root: Path) -> Path:
    """The git directory that the checkout at `root` shares with its worktrees."""
    own = _own_directory(root)
    return real_path(own / _pointer(own / "commondir"))


def main_checkout(directory: Path) -> Path | None:
    """The git root with links resolved or, in a linked worktree, that of the main checkout.

    A submodule is a checkout of its own, and a bare repository stands for its worktrees. A worktree
    counts only if the repository names it too: any archive can hold a `.git` file that points at
    another project.
    """
    if (root := git_root(real_path(directory))) is None:
        return None
    own, common = _own_directory(root), common_directory(root)
    if own.parent != common / "worktrees":
        return root
    if real_path(own / _pointer(own / "gitdir")) != root / ".git":
        return root
    return common.parent if common.name == ".git" else common


def in_checkout_of(directory: Path, other: Path) -> Path | None:
    """The same place as `directory`, in the checkout of its repository that `other` lies in.

    Both are canonical. None when they are not in checkouts of one repository.
    """
    own, wanted = git_root(directory), git_root(other)
    if own and wanted and (own == wanted or main_checkout(own) == main_checkout(wanted)):
        return wanted / directory.relative_to(own)
    return None


def user_directory() -> Path:
    """Where the user keeps git's own files."""
    return Path(os.environ.get("XDG_CONFIG_HOME") or _at_home("~/.config")) / "git"


def user_settings() -> list[Path]:
    """The user's files of settings for git, the weakest first."""
    return [user_directory() / "config", _at_home("~/.gitconfig")]


def configured_paths(key: str, top: Path, settings: Iterable[Path]) -> Iterator[Path]:
    """Each path that these files give a key, for the checkout at `top`. Raises `Refusal`."""
    pattern = rf'(?im)^[ \t]*(?:\[[^]\n]*\][ \t]*)?{key}[ \t]*=[ \t]*(?:"([^"\0\n]+)"|([^#;\0\n]+))'
    for file in settings:
        for quoted, bare in re.findall(pattern, text_of(file)):
            yield top / _at_home(quoted or bare.strip())


def text_of(file: Path) -> str:
    """The text of one of git's files, which is empty if there is none. Raises `Refusal`."""
    if not os.path.isfile(file):  # noqa: PTH113
        return ""
    data = read_regular(file, file.name, _FILE_BYTES, "Make it smaller.")
    # As file names are decoded, since git compares bytes.
    encoding = sys.getfilesystemencoding()
    return (data or b"").removeprefix(BOM_UTF8).decode(encoding, "surrogateescape")


def _at_home(path: str) -> Path:
    return Path(os.path.expanduser(path))  # noqa: PTH111 - pathlib raises without a home


def _own_directory(root: Path) -> Path:
    target = _pointer(root / ".git").removeprefix("gitdir:").strip()
    return real_path(root / (target or ".git"))


def _pointer(file: Path) -> str:
    """The path that a small file holds. Empty when it is absent, a directory or unreadable."""
    try:
        data = read_regular(file, file.name, _POINTER_BYTES) or b""
    except Refusal:
        return ""
    return "" if b"\0" in data else os.fsdecode(data).strip()
