"""Where servers may be declared: one table of one file, and what paths mean there."""

from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import NamedTuple

from mcpglue_cli.declarations.personal_files import PersonalFile
from mcpglue_cli.declarations.personal_files import Scope as Scope
from mcpglue_cli.declarations.presets import Keys, Preset
from mcpglue_cli.storage.fence import has_name, may_have, real_path_below


class Source(NamedTuple):
    """A place that may declare servers. Its file need not exist, and may hold other sources."""

    scope: Scope
    preset: Preset
    # The workspace that it applies to. A project's file may not lead out of it.
    root: Path
    # The file as it is shown, where it is, and where its links lead.
    path: str
    location: Path
    real_path: Path
    # What `${workspaceFolder}` means here, and so the default cwd and the start of relative paths.
    base: Path
    # Where in the file the table of servers may be. A new one is made at the first.
    servers_paths: tuple[Keys, ...]
    # What the preset says of a file outside the repository. None for a project's.
    personal: PersonalFile | None = None
    # All of such a file that is read into the tree, or ever shown: it holds sign-in state too.
    kept: tuple[Keys, ...] | None = None

    def __hash__(self) -> int:
        return hash((self.scope, self.preset.id, self.path))

    def __repr__(self) -> str:
        return f"Source({self.scope!r}, {self.preset.id!r}, {self.path!r})"


def project_sources(
    root: Path, presets: Iterable[Preset], is_wanted: Callable[[str], bool] | None = None
) -> tuple[Source, ...]:
    """A source for each file of each preset, in order, or for those whose path `is_wanted`."""
    return tuple(project_source(root, *each) for each in _files(root, presets, is_wanted))


def existing_files(root: Path, presets: Iterable[Preset]) -> Iterator[tuple[Preset, str]]:
    """The preset and the path of each of `project_sources` whose file or link is there."""
    files = _files(root, presets, may_have(root))
    return ((preset, path) for preset, path in files if has_name(root, path))


def ends_with(path: tuple[str, ...], file: tuple[str, ...]) -> bool:
    """Whether a path is one of a preset's `files` in some directory. Both are given as names."""
    tail = path[-len(file) :]
    if "*" not in file[-1]:
        return tail == file
    return tail[:-1] == file[:-1] and fnmatchcase(tail[-1], file[-1])


def any_file_name(presets: Iterable[Preset]) -> Callable[[str], bool]:
    """Tells at once whether `ends_with` may hold for a path with this last name."""
    names = {"", "..", *(path.rpartition("/")[2] for each in presets for path in each.files)}
    patterns = [each for each in names if "*" in each]
    return lambda name: name in names or any(fnmatchcase(name, each) for each in patterns)


def _files(
    root: Path, presets: Iterable[Preset], is_wanted: Callable[[str], bool] | None = None
) -> Iterator[tuple[Preset, str]]:
    for preset in presets:
        for pattern in filter(is_wanted, preset.files):
            for path in _paths(root, pattern) if "*" in pattern else (pattern,):
                yield preset, path


def _paths(root: Path, pattern: str) -> list[str]:
    """A `*` in a file's name stands for the files that are there."""
    folder, _, name = pattern.rpartition("/")
    if "*" not in name:
        return [pattern]
    if not has_name(root, folder):
        return []
    return sorted(path.relative_to(root).as_posix() for path in (root / folder).glob(name))


def project_source(root: Path, preset: Preset, path: str) -> Source:
    """The source for one file of a preset, given by its path from `root`."""
    usual = preset.files if preset.client.reads is None else preset.client.reads
    folder, file = _opened_folder(path, usual), root / path
    real, base = real_path_below(root, file), root / folder if folder else root
    return Source("project", preset, root, path, file, real, base, preset.servers_paths)


@cache
def _opened_folder(path: str, usual: tuple[str, ...]) -> str:
    """A client that reads `.vscode/mcp.json` reads `web/.vscode/mcp.json` when it opens `web`."""
    folders = (f"/{path}".removesuffix(each) for each in usual if f"/{path}".endswith(f"/{each}"))
    return min(folders, key=len, default="").strip("/")
