"""The record of a write in progress, from which it is undone, even after a kill or a power cut.

A journal is JSON: `version`, and the `files` begun so far. A file's text may hold secrets, so the
journal has only digests and the stretch of old bytes that the write replaces. It is readable by
its owner alone, is never shown, and is removed when the write ends.
"""

import hashlib
import json
from base64 import b64decode, b64encode
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import AnyStr, NamedTuple, Self

from mcpglue_cli.diagnostics.codes import editing as codes
from mcpglue_cli.diagnostics.model import Diagnostic, Place, Refusal
from mcpglue_cli.storage.atomic import leftovers, remove_file, remove_leftovers, replace_file
from mcpglue_cli.storage.fence import read_regular, real_path
from mcpglue_cli.storage.homes import make_private
from mcpglue_cli.storage.unfinished import journal_path
from mcpglue_cli.storage.versioned import NewerFormat, decode_versioned

VERSION = 2
_SAVED_SINCE = "someone else has changed it since"
_NOT_RECORDED = "the journal does not have its old text"


class JournalEntry(NamedTuple):
    """How to recognise one file before and after its write, and how to get back."""

    # As it is shown, and where its links led.
    path: str
    real_path: str
    # SHA-256. The old one is None for a new file.
    old_digest: str | None
    new_digest: str | None
    largest_size: int
    # The old file is the new one with the bytes from `start` to `end` replaced by these.
    start: int
    end: int
    old_base64: str
    # Whether the write takes out a server, which the files before it may have gained.
    loses_server: bool = False
    new_directories: Sequence[str] = ()
    # Since version 2. Stretches that are left out of the old bytes, as the new file has them
    # too: where each belongs in what is recorded, and its start and end in the new file.
    shared: Sequence[Sequence[int]] = ()

    @classmethod
    def of(cls, path: str, real: Path, old: bytes | None, new: bytes, loses_server: bool) -> Self:
        """Describe a write that is about to be made."""
        was = old or b""
        start, tail = shared_ends(was, new)
        replaced = b64encode(was[start : len(was) - tail]).decode()
        return cls(
            *(path, str(real), _digest(old), _digest(new), max(len(was), len(new))),
            *(start, len(new) - tail, replaced, loses_server),
            [str(directory) for directory in real.parents if not directory.exists()],
        )

    def without(self, private: Iterable[tuple[int, int]], new: bytes) -> Self:
        """The entry with none of these stretches of the old file, which come in order.

        If the new file has lost one of them, nothing is recorded, and it cannot be put back.
        """
        old, recorded = b64decode(self.old_base64), bytearray()
        shared, done, searched = [], 0, self.start
        for start, end in private:
            start, end = max(start - self.start, 0), min(end - self.start, len(old))
            if start < end:
                if (found := new.find(old[start:end], searched)) < 0:
                    return self._replace(old_base64="")
                recorded += old[done:start]
                done, searched = end, found + end - start
                shared.append((len(recorded), found, searched))
        return self._replace(old_base64=b64encode(recorded + old[done:]).decode(), shared=shared)

    def old_bytes(self, new: bytes) -> bytes:
        """The old file, made from the new one."""
        recorded, pieces, done = b64decode(self.old_base64), [new[: self.start]], 0
        for at, start, end in self.shared:
            pieces += [recorded[done:at], new[start:end]]
            done = at
        return b"".join([*pieces, recorded[done:], new[self.end :]])


class UndoOutcome(NamedTuple):
    """The files that were put back, and why any others were not."""

    restored: list[str]
    left: list[Diagnostic]
    # Whether the journal stays, because a later try may get further.
    failed: bool


def write_journal(subject: Path, entries: Sequence[JournalEntry]) -> None:
    """Call it before the last of `entries` is written."""
    path = journal_path(subject)
    make_private(path.parent)
    stored = {"version": VERSION, "files": [entry._asdict() for entry in entries]}
    replace_file(path, json.dumps(stored).encode(), 0o600)


def read_journal(subject: Path) -> list[JournalEntry]:
    """The files that an unfinished write had begun. Refuses a journal that it cannot follow."""
    path = journal_path(subject)
    remove_leftovers(path)
    try:
        stored = decode_versioned(path.read_bytes(), VERSION)
        return [JournalEntry(**entry) for entry in stored["files"]]
    except NewerFormat:
        message = "an edit by a newer mcpglue was cut short, and this one cannot undo it"
    except FileNotFoundError:
        return []
    except (ValueError, LookupError, TypeError):
        message = "an edit was cut short, and its journal is damaged"
    remedy = "Look over the workspace's files, then delete this journal."
    raise Refusal(codes.UNFINISHED_EDIT(message, remedy, Place(str(path)), severity="error"))


def close_journal(subject: Path) -> None:
    """End the write: from here on it is not undone."""
    remove_file(journal_path(subject))


def undo(subject: Path, entries: Sequence[JournalEntry]) -> UndoOutcome:
    """Put the files back, last first, and close the journal. The caller holds their locks.

    A file that someone has saved since is left alone. If it had lost a server, so are the files
    before it, since one of them may now have the only copy.
    """
    restored: list[str] = []
    left: list[Diagnostic] = []
    for index, entry in reversed(list(enumerate(entries))):
        path = Path(entry.real_path)
        try:
            if _restore(entry):
                restored.insert(0, entry.path)
        except (Refusal, ValueError) as error:
            if leftovers(path):  # The new text never took the file's place.
                continue
            kept = entries[: index + 1] if entry.loses_server else [entry]
            reason = _SAVED_SINCE if isinstance(error, Refusal) else _NOT_RECORDED
            left.append(_not_restored(kept, reason))
            if entry.loses_server:
                break
        except OSError as error:
            left.append(_not_restored(entries[: index + 1], f"writing failed: {error.strerror}"))
            return UndoOutcome(restored, left, failed=True)
    for entry in reversed(entries):
        _clear_away(entry)
    close_journal(subject)
    return UndoOutcome(restored, left, failed=False)


def _restore(entry: JournalEntry) -> bool:
    """Whether the file had to be put back. Refuses when it is neither the old nor the new."""
    path = Path(entry.real_path)

    def read(*digests: str | None) -> bytes | None:
        # A link put on the path since it was resolved could lead anywhere.
        if real_path(path) == path:
            data = read_regular(path, entry.path, entry.largest_size)
            if _digest(data) in digests:
                return data
        raise Refusal

    def check() -> None:
        read(entry.new_digest)

    data = read(entry.old_digest, entry.new_digest)
    if data is None or _digest(data) == entry.old_digest:
        return False
    if entry.old_digest is None:
        remove_file(path)
        return True
    old = entry.old_bytes(data)
    if _digest(old) != entry.old_digest:
        raise ValueError(_NOT_RECORDED)
    replace_file(path, old, None, check)
    return True


def _clear_away(entry: JournalEntry) -> None:
    path = Path(entry.real_path)
    if real_path(path.parent) == path.parent:
        remove_leftovers(path)
        for directory in entry.new_directories:
            with suppress(OSError):  # Someone else has put a file in it.
                Path(directory).rmdir()


def _not_restored(kept: Sequence[JournalEntry], reason: str) -> Diagnostic:
    return codes.ROLLBACK_INCOMPLETE(
        f"the file was not put back, because {reason}",
        f"Look over {', '.join(each.path for each in kept)}, which may still hold the change.",
        Place(kept[-1].path),
    )


def _digest(data: bytes | None) -> str | None:
    return None if data is None else hashlib.sha256(data).hexdigest()


def shared_ends(one: AnyStr, other: AnyStr) -> tuple[int, int]:
    """How much two texts share at their start, and how much of the rest at their end."""
    start = _shared_length(one, other)
    return start, _shared_length(one[start:][::-1], other[start:][::-1])


def _shared_length(one: AnyStr, other: AnyStr) -> int:
    low, high = 0, min(len(one), len(other))
    while low < high:  # Only what is still in doubt is compared, so the cost is linear.
        middle = (low + high + 1) // 2
        low, high = (middle, high) if one[low:middle] == other[low:middle] else (low, middle - 1)
    return low
