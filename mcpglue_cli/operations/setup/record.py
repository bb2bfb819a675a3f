"""What `setup` did for one client and one workspace. It holds nothing else of the client's file."""

import json
from pathlib import Path
from typing import NamedTuple

from mcpglue_cli.diagnostics.codes.editing import WRITE_FAILED
from mcpglue_cli.diagnostics.codes.settings import INVALID_SETTINGS
from mcpglue_cli.diagnostics.model import Place, Refusal
from mcpglue_cli.documents.edit import edit
from mcpglue_cli.documents.lines import Splice
from mcpglue_cli.documents.parse import parse_source
from mcpglue_cli.documents.tree import Document, KeyPath, SourceText
from mcpglue_cli.editing.changes import FileChange
from mcpglue_cli.storage.atomic import replace_file
from mcpglue_cli.storage.digests import path_key, sha256
from mcpglue_cli.storage.homes import config_home, make_private
from mcpglue_cli.storage.journal import shared_ends
from mcpglue_cli.storage.versioned import NewerFormat, decode_versioned

VERSION = 1


class SetupRecord(NamedTuple):
    """All that `--undo` must take out."""

    # Of the gateway's entry.
    name: str
    switched_off: tuple[str, ...] = ()
    # The tables that were made on the way to the entry, and whether the file itself was.
    made: tuple[KeyPath, ...] = ()
    made_file: bool = False
    # The top-level keys that this run or another workspace's added.
    settings: tuple[str, ...] = ()
    # The version of the file as it was left, and the splices that take that one back, in order.
    version: str = ""
    splices: tuple[Splice, ...] = ()

    def after(self, change: FileChange, blank: Document) -> "SetupRecord":
        """The record once a change is written. `blank` stands for a file that did not exist."""
        old = change.before or blank
        # Splices of an earlier run are of no use once anyone else has written the file.
        is_whole = not self.version or self.version == sha256(old.source.encode())
        is_whole &= not self.version or bool(self.splices)
        splices, document = self.splices, old
        # One step at a time, or a splice would span the sign-in state between two changes.
        for operation in change.operations:
            following = edit(document, [operation])
            splices = (_splice(following.source.text, document.source.text), *splices)
            document = following
        is_whole &= document.source.text == change.after.source.text
        return self._replace(
            made_file=self.made_file or change.before is None,
            version=sha256(change.new_bytes),
            splices=splices if is_whole else (),
        )

    def restored(self, document: Document) -> Document | None:
        """The file as it was before `setup`. None if anyone has written it since."""
        if not self.splices or sha256(document.source.encode()) != self.version:
            return None
        text = document.source.text
        for start, end, old in self.splices:
            text = text[:start] + old + text[end:]
        return parse_source(SourceText(text, document.source.bom), document.format, document.kept)


def record_path(root: Path, preset_id: str) -> Path:
    """Where a record is kept."""
    return config_home() / "setup" / f"{path_key(root)}-{preset_id}.json"


def shared_settings(path: Path, preset_id: str) -> set[str]:
    """The keys that the client's set-ups for other workspaces have added, and still need."""
    others = (each for each in path.parent.glob("*.json") if each != path)
    records = (load_record(each) for each in others if each.stem.partition("-")[2] == preset_id)
    return {key for record in records if record for key in record.settings}


def load_record(path: Path) -> SetupRecord | None:
    """None when it is missing or damaged. Refuses a newer one, which must not be overwritten."""
    try:
        stored = decode_versioned(path.read_bytes(), VERSION)
        return SetupRecord(
            str(stored["name"]),
            tuple(map(str, stored["switched_off"])),
            tuple(tuple(map(str, keys)) for keys in stored["made"]),
            bool(stored["made_file"]),
            tuple(map(str, stored["settings"])),
            str(stored["file_version"]),
            tuple(Splice(int(start), int(end), str(old)) for start, end, old in stored["splices"]),
        )
    except NewerFormat as newer:
        message = f"the record of an earlier `setup` {newer}"
        raise Refusal(INVALID_SETTINGS(message, "Upgrade mcpglue.", Place(str(path)))) from None
    except (OSError, ValueError, LookupError, TypeError):
        return None


def save_record(path: Path, record: SetupRecord | None) -> None:
    """None removes it. Raises `Refusal`."""
    try:
        if record is None:
            path.unlink(missing_ok=True)
            return
        stored = {**record._asdict(), "file_version": record.version, "version": VERSION}
        make_private(path.parent)
        replace_file(path, json.dumps(stored).encode(), 0o600)
    except OSError as error:
        message = f"what --undo needs could not be written: {error.strerror}"
        remedy = "Check the free space and the directory's permissions, and try again."
        raise Refusal(WRITE_FAILED(message, remedy, Place(str(path)))) from None


def _splice(text: str, wanted: str) -> Splice:
    start, tail = shared_ends(text, wanted)
    return Splice(start, len(text) - tail, wanted[start : len(wanted) - tail])
