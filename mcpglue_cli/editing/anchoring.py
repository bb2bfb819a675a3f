"""Keep a server's relative paths when it goes to a scope that is used from other directories."""

import os
import re
import shlex
from pathlib import Path

from mcpglue_cli.declarations import templates
from mcpglue_cli.declarations.declaration import Declaration
from mcpglue_cli.declarations.entry import Entry, Part
from mcpglue_cli.declarations.launchers import runs_elsewhere, shell_of
from mcpglue_cli.declarations.rebasing import WORKSPACE, anchored
from mcpglue_cli.declarations.scopes import project_key
from mcpglue_cli.declarations.sources import Source
from mcpglue_cli.declarations.templates import Ref, Template, joined
from mcpglue_cli.diagnostics.codes import editing as codes
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.editing.parts import field_name, with_part

_FLAG = re.compile(r"--?[\w-]+=")
_DOTTED = re.compile(r"(?:^|[\s=:;,\"'])\.\.?(?:[/\\:]|$)")


def leaves_directory(origin: Source, target: Source) -> bool:
    """Whether the target's server may start in a directory where the origin's never does."""
    if target.scope == "local":
        return origin.scope == "project" and project_key(origin.base) != origin.base.as_posix()
    # Between two user files, "the open project" lasts only if the client opens projects.
    opens_none = "files" in origin.preset.table and "files" not in target.preset.table
    return target.scope == "user" and (origin.scope != "user" or opens_none)


def anchor(entry: Entry, source: Declaration, target: Source) -> tuple[Entry, list[str]]:
    """The entry tied to the workspace by absolute paths, and notes on what that changed.

    A `cwd` keeps every relative path as it is. For a client without one, a word that is plainly
    a path is made absolute, and one that only may be a path is refused.
    """
    base, before = target.base, entry
    entry = entry._replace(
        cwd=entry.cwd and anchored(entry.cwd), env_file=entry.env_file and anchored(entry.env_file)
    )
    fixed: dict[str | Ref, str] = {WORKSPACE: base.as_posix(), Ref("workspace_name"): base.name}
    entry = entry.mapped(lambda text: joined(fixed.get(part, part) for part in text))
    relative = [] if entry.cwd else [each for each in _words(entry) if _may_be_path(*each, base)]
    if relative and "cwd" in target.preset.client.fields:
        entry = entry._replace(cwd=(base.as_posix(),))
    else:
        line = [templates.show(word) for word in (entry.command or (), *entry.args)]
        is_plain = not runs_elsewhere(line) and not shell_of(line)
        for part, word in relative:
            absolute = _absolute(word, base) if is_plain else None
            if absolute is None:
                raise _refusal(part, source, target)
            entry = with_part(entry, part, (absolute,))
    old = dict(before.texts())
    changed = [f"'{field_name(part)}'" for part, text in entry.texts() if old.get(part) != text]
    if changed:
        return entry, [f"'{source.name}' stays tied to {base}, through {', '.join(changed)}"]
    if entry.transport == "stdio" and not entry.cwd:
        return entry, [f"'{source.name}' starts wherever {target.preset.client.name} does"]
    return entry, []


def relative_parts(entry: Entry, base: Path) -> list[Part]:
    """The words of an entry without a `cwd` that may be paths from `base`."""
    return [] if entry.cwd else [each[0] for each in _words(entry) if _may_be_path(*each, base)]


def _words(entry: Entry) -> list[tuple[Part, Template]]:
    return [each for each in entry.texts() if each[0].field in ("command", "args", "env")]


def _split(word: Template) -> tuple[str, str]:
    """The `--flag=` at the start of a word's literal text, if any, and the rest of that text."""
    text = word[0] if word and isinstance(word[0], str) else ""
    flag = _FLAG.match(text)
    return (flag[0], text[flag.end() :]) if flag else ("", text)


def _exists(path: str, base: Path) -> bool:
    # pathlib raises for a word that is too long to be a name.
    return bool(path) and not path.startswith(("/", "\\")) and os.path.lexists(base / path)


def _may_be_path(part: Part, word: Template, base: Path) -> bool:
    _, text = _split(word)
    if _DOTTED.search(text):
        return True
    if not re.search(r"[/\\.]", text):
        # A bare command is found on the PATH, and a bare value such as `test` is rarely a path.
        return part.field == "args" and _exists(text, base)
    return any(_exists(each, base) for each in (text, *text.split()[1:]))


def _absolute(word: Template, base: Path) -> str | None:
    flag, text = _split(word)
    is_dotted = re.fullmatch(r"\.\.?(?:/[^\s:;,]*)?", text)
    if len(word) > 1 or not (is_dotted or (re.search(r"[/.]", text) and _exists(text, base))):
        return None
    return flag + (base / text).as_posix() + "/" * text.endswith("/")


def _refusal(part: Part, source: Declaration, target: Source) -> Refusal:
    name, client = field_name(part), target.preset.client.name
    setting = shlex.quote(f"{name}=...")
    return Refusal(
        codes.DECLARATION_UNSUPPORTED(
            f"'{name}' may be a path in this project, and {client} has no 'cwd' to start it here",
            f"Make it absolute first with `mcpglue edit --set {setting}`, or declare the server "
            f"afresh with `mcpglue edit --scope {target.scope} --create`.",
            source.place_of(part),
            server=source.name,
        )
    )
