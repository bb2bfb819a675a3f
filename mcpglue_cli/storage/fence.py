"""Read a repository's files without trusting its paths, its links or its sizes."""

import os
import stat
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from mcpglue_cli.diagnostics.codes import reading as codes
from mcpglue_cli.diagnostics.model import Place, Refusal

RAISE_LIMIT = "Make it smaller, or raise the limit: mcpglue config set limits.file_bytes N"
# Outside every workspace, and nothing can be read or made there.
_NOWHERE = Path(os.devnull, "loop")


def real_path(path: Path) -> Path:
    """Where a path leads. Through a loop of links it leads to no file."""
    real = os.path.realpath(path)
    # At a loop `realpath` gives up. Of `loop/../link` it leaves a link that may lead anywhere.
    if any(map(os.path.exists, _links(real))):
        return _NOWHERE
    return path if real == str(path) and isinstance(path, Path) else Path(real)


def real_path_below(root: Path, path: Path) -> Path:
    """The same for a path in the canonical `root`, whose own directories need no look."""
    text, top = str(path), f"{root}/"
    # Windows has other ways to give a file a second name.
    is_plain = os.name != "nt" and text.startswith(top) and "/.." not in text
    return path if is_plain and not any(_links(text, top)) else real_path(path)


def _links(path: str, top: str = "/") -> Iterator[str]:
    """The links on an absolute path, below `top`."""
    while len(path) >= len(top):
        if os.path.islink(path):  # noqa: PTH114
            yield path
        path = path.rpartition("/")[0]


def is_above(folder: Path, path: Path) -> bool:
    """As `folder in path.parents`, which is slow enough to delay the start of a sandbox."""
    return path.parts[:-1][: len(folder.parts)] == folder.parts


def has_name(directory: Path | str, path: str) -> bool:
    """Whether anything stands at a path from a directory, be it a link that leads nowhere."""
    return os.path.lexists(f"{directory}{os.sep}{path}")


def may_have(directory: Path) -> Callable[[str], bool]:
    """Tells from one listing which paths are worth a look. Most that are sought are not there."""
    try:
        names = {*map(str.casefold, os.listdir(directory)), "", ".", ".."}  # noqa: PTH208
    except OSError:
        return lambda _: True
    return lambda path: _first_name(path) in names


@cache
def _first_name(path: str) -> str:
    """Empty where a listing cannot tell: a file system may have several spellings for it."""
    name = path.partition("/")[0].casefold()
    return name if name.isascii() and not {"*", "\\"} & {*name} else ""


def path_from(start: Path | str, path: Path | str) -> str:
    """The way from `start` to `path`, with slashes. To another drive it is the whole path."""
    if (way := str(path)).startswith(top := f"{start}{os.sep}") and f"{os.sep}.." not in way:
        way = os.path.normpath(way.removeprefix(top).lstrip(os.sep))
    else:
        with suppress(ValueError):
            way = os.path.relpath(path, start)
    return way.replace(os.sep, "/")


def workspace_root(directory: Path) -> Path:
    """The canonical path, which grants are keyed by."""
    root = real_path(directory)
    if not root.is_dir():
        raise Refusal(
            codes.WORKSPACE_NOT_FOUND(
                f"{directory} is not a directory", "Pass the repository's directory to -C."
            )
        )
    return root


def inside(root: Path, path: Path, shown: str) -> Path:
    """Where `path` really leads, provided that this is within `root`. It need not exist."""
    # Merely looking at a path on another machine would have Windows sign in there.
    is_remote = path.drive.startswith(os.sep) and path.drive.lower() != root.drive.lower()
    real = path if is_remote else real_path_below(root, path)
    if not (str(real).startswith(f"{root}{os.sep}") or real.is_relative_to(root)):
        raise Refusal(
            codes.FILE_OUTSIDE_WORKSPACE(
                "the file resolves to a place outside the workspace",
                "Keep the file itself in the workspace. Links are followed only within it.",
                Place(shown),
            )
        )
    return real


def read_inside(root: Path, path: str, limit: int) -> bytes | None:
    """The bytes of a file at a path from `root`, which may not lead out of it. None if absent."""
    return read_regular(inside(root, root / path, path), path, limit)


def read_regular(path: Path, shown: str, limit: int, too_large: str = RAISE_LIMIT) -> bytes | None:
    """The bytes of a plain file, or None when there is no file. `too_large` is a remedy."""
    try:
        # Looked at before it is opened, since opening a FIFO blocks and a device may act.
        if not stat.S_ISREG((found := path.stat()).st_mode):
            raise Refusal(
                codes.NOT_A_REGULAR_FILE(
                    "this is a directory, a FIFO, a socket or a device, and not a file",
                    "Replace it with a plain file, or remove it.",
                    Place(shown),
                )
            )
        with path.open("rb") as file:
            # Python allocates all that it is asked to read.
            data = file.read(min(found.st_size, limit) + 1)
            if len(data) > found.st_size:  # It has grown, or does not tell its size.
                data += file.read(limit + 1 - len(data))
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise Refusal(
            codes.FILE_READ_FAILED(
                f"the file cannot be read: {error.strerror}",
                "Check its permissions, and any link on its path.",
                Place(shown),
            )
        ) from None
    if len(data) > limit:
        raise Refusal(
            codes.FILE_READ_FAILED(
                f"the file is larger than the limit of {limit:,} bytes",
                too_large,
                Place(shown),
            )
        )
    return data
