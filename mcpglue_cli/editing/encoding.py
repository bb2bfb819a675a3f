"""Put parts of an entry's meaning into its data, as the file's own client reads them.

Only the parts that are asked for are touched. The document editor then writes only what differs.
"""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar, NamedTuple

from mcpglue_cli.declarations import meaning
from mcpglue_cli.declarations.declaration import Declaration
from mcpglue_cli.declarations.entry import Entry, Part, argument_part
from mcpglue_cli.declarations.fields import (
    NAMING_FIELDS,
    OAUTH_FIELDS,
    REMOTE_FIELDS,
    STDIO_FIELDS,
    TIMEOUT_FIELDS,
    dotted,
    split_path,
)
from mcpglue_cli.declarations.launches import bridged_names
from mcpglue_cli.declarations.presets import Preset
from mcpglue_cli.declarations.rebasing import WORKSPACE, portable
from mcpglue_cli.declarations.templates import Ref, Template, parse
from mcpglue_cli.editing import spelling
from mcpglue_cli.editing.entry_data import EntryData, remove_path
from mcpglue_cli.editing.parts import ABSENT, CALL_TIMEOUT, STARTUP_TIMEOUT, value_of
from mcpglue_cli.editing.spelling import Unspellable

# The other fields that can hold each keyed part.
_HOLDERS = {**NAMING_FIELDS, "oauth": OAUTH_FIELDS}


class Unwritable(NamedTuple):
    """A part that a client cannot hold, why, and the reference at fault if there is one."""

    part: Part
    reason: str
    ref: Ref | None = None


class Encoded(NamedTuple):
    """An entry as a file will hold it, and the parts that it cannot hold."""

    entry: Entry
    data: dict[str, Any]
    unwritable: list[Unwritable]
    notes: list[str]
    # Whether it comes from a file that not everyone may read.
    private_source: bool = False


def encode(
    entry: Entry,
    parts: list[Part],
    preset: Preset,
    old: Declaration | None = None,
    removed_args: Sequence[int] = (),
) -> Encoded:
    """`entry` holds no reference that depends on a file's place; see `rebased`.

    `removed_args` are numbers in `old`, and go first. The arguments in `parts` are numbered
    without them.
    """
    preset = old.preset if old else preset
    encoder = _Encoder(entry, parts, preset, old)
    if removed_args:
        encoder.remove_args(removed_args)
    for part in parts:
        encoder.write(part)
    if old is None and preset.client.needs_args and entry.transport == "stdio" and not entry.args:
        encoder.data.put("args", [])
    return Encoded(entry, encoder.data.table, encoder.unwritable, encoder.notes)


class _Encoder:
    def __init__(
        self, entry: Entry, parts: list[Part], preset: Preset, old: Declaration | None
    ) -> None:
        self.entry = entry
        self.parts = parts
        self.preset = preset
        self.client = preset.client
        self.old = old
        self.data = EntryData(preset, old)
        self.in_workspace = meaning.runs_in_workspace(entry)
        self._bridged = bridged_names(entry)
        self.unwritable: list[Unwritable] = []
        self.notes: list[str] = []
        # A string that already says the right thing stays as its author spelt it.
        self._as_written = {
            (part.field, self._canonical(template)): old.parts[part].node.value
            for part, template in (old.entry.texts() if old else ())
            if old and part in old.parts and isinstance(old.parts[part].node.value, str)
        }

    def write(self, part: Part) -> None:
        field, key = part
        value: Any = value_of(self.entry, part) if field != "args" else self.entry.args
        if field in _HOLDERS and not key:
            self.data.remove(field, *_HOLDERS[field])
        elif field in TIMEOUT_FIELDS:
            self._timeout(part, value)
        elif writer := self._WRITERS.get(field):
            writer(self, part, value)
        elif value is ABSENT or (
            field == "cwd" and self.in_workspace and not self.preset.honours(field)
        ):
            self.data.remove(field)
        elif field in ("cwd", "env_file"):
            self._put(part, field, self._text(part, value))
        else:
            self._put(part, field, list(value) if isinstance(value, tuple) else value)

    def _refuse(self, part: Part, reason: str, ref: Ref | None = None) -> None:
        if all(each.part != part for each in self.unwritable):
            self.unwritable.append(Unwritable(part, reason, ref))

    def _put(self, part: Part, field: str, value: Any, key: str | None = None) -> None:
        if self.preset.honours(field):
            self.data.put(field, value, key)
        else:
            self.unwritable[:] = [each for each in self.unwritable if each.part != part]
            self._refuse(part, f"{self.client.name} has no such field, and would ignore it")

    def _canonical(self, template: Template) -> Template:
        template = portable(template, self.old.file.source) if self.old else template
        return meaning.relative(template) if self.in_workspace else template

    def _text(self, part: Part, template: Template) -> str:
        field = part.field
        bridged = self._bridged.get(int(part.key), ()) if field == "args" else ()
        spelt = spelling.spell(
            template, field, self.preset, in_workspace=self.in_workspace, bridged=bridged
        )
        if (kept := self._as_written.get((field, self._canonical(template)))) is not None:
            read = parse(kept, self.preset.syntaxes, escapes=field in self.preset.escapes)
            if isinstance(spelt, Unspellable) or spelling.means(kept, read, field, self.preset):
                return str(kept)
        if isinstance(spelt, Unspellable):
            self._refuse(part, *spelt)
            return ""
        is_anchored = field in ("args", "env") and WORKSPACE in template
        if is_anchored and not spelling.means(spelt, template, field, self.preset):
            self.notes.append(
                f"{self.client.name} has no ${{workspaceFolder}} in '{field}', so it gets a "
                "relative path, which is the same only if the program stays in its directory"
            )
        return spelt

    def _transport(self, part: Part, transport: Any) -> None:
        if transport is ABSENT:
            self.data.remove("transport")
            return
        if transport not in self.client.types:
            self._refuse(part, f"{self.client.name} has no way to declare {transport} there")
            return
        local = transport == "stdio"
        self.data.remove(*(REMOTE_FIELDS if local else STDIO_FIELDS))
        if self.old and self.old.entry.transport and local != (self.old.entry.transport == "stdio"):
            for key in self.old.entry.unsupported:
                remove_path(self.data.table, split_path(key))
        names = self.client.types[transport] if self.preset.honours("transport") else []
        written = self.data.get("transport")
        if not names:
            self.data.remove("transport")
        elif written not in names and (written or transport in self.client.writes_type):
            self.data.put("transport", names[0])
        if transport == "sse" and (url := self.data.get("http_url")):
            self.data.remove("http_url")
            self.data.put("url", url)

    def _url(self, part: Part, url: Any) -> None:
        if url is ABSENT:
            self.data.remove("url", "http_url")
        else:
            field = "url" if self.data.get("http_url") is None else "http_url"
            self._put(part, field, self._text(part, url))

    def _command(self, part: Part, command: Any) -> None:
        if command is ABSENT:
            self.data.remove("command", "command_line")
        elif self.preset.honours("command_line"):
            line = self.data.items("command_line")
            self.data.put("command_line", [self._text(part, command), *line[1:]])
        else:
            self._put(part, "command", self._text(part, command))

    def _args(self, part: Part, args: tuple[Template, ...]) -> None:
        field, skip = self._args_holder()
        written = self.data.items(field)
        if not part.key:
            written[skip:] = [self._text(argument_part(i), arg) for i, arg in enumerate(args)]
        else:
            index = int(part.key)
            written[skip + index : skip + index + 1] = [self._text(part, args[index])]
        self._put_args(part, field, written)

    def remove_args(self, numbers: Sequence[int]) -> None:
        field, skip = self._args_holder()
        written = enumerate(self.data.items(field), -skip)
        self._put_args(Part("args"), field, [arg for at, arg in written if at not in numbers])

    def _args_holder(self) -> tuple[str, int]:
        """The list that holds the arguments, and how many items come before them."""
        return ("command_line", 1) if self.preset.honours("command_line") else ("args", 0)

    def _put_args(self, part: Part, field: str, written: list[Any]) -> None:
        if written or self.client.needs_args:
            self._put(part, field, written)
        else:
            self.data.remove(field)

    def _env(self, part: Part, template: Any) -> None:
        name = part.key
        by_name = template == (Ref("env", name),) and self.preset.honours("env_vars")
        forwarded = self.data.items("env_vars")
        others = [
            item
            for item in forwarded
            if name != (item.get("name") if isinstance(item, dict) else item)
        ]
        if by_name != (others != forwarded):
            self.data.put_or_remove("env_vars", [*others, name] if by_name else others)
        if template is ABSENT or by_name:
            self.data.remove_key("env", name)
        elif name.upper() in self.client.drops_env:
            self._refuse(part, f"{self.client.name} never passes that variable to a server")
        elif template is None and not self.client.env_null:
            self._refuse(part, f"{self.client.name} cannot withhold a variable with null")
        else:
            self._put(
                part, "env", template if template is None else self._text(part, template), name
            )

    def _header(self, part: Part, template: Any) -> None:
        name = part.key
        variable = template[-1] if template is not ABSENT and template else None
        plain = isinstance(variable, Ref) and variable.kind == "env" and variable.default is None
        authorization = name.lower() == "authorization"
        holder = "headers" if template is not ABSENT else None
        if (
            plain
            and authorization
            and template[:-1] == ("Bearer ",)
            and self.preset.honours("bearer_token_env")
        ):
            holder = "bearer_token_env"
        elif plain and len(template) == 1 and self.preset.honours("env_headers"):
            holder = "env_headers"
        for field in ("headers", "env_headers"):
            for written in self.data.keys(field):
                if written.lower() == name.lower() and (field, written) != (holder, name):
                    self.data.remove_key(field, written)
        if authorization and holder != "bearer_token_env":
            self.data.remove("bearer_token_env")
        if holder == "headers":
            self._put(part, holder, self._text(part, template), name)
        elif holder and isinstance(variable, Ref):
            self._put(part, holder, variable.name, name if holder == "env_headers" else None)

    def _oauth(self, part: Part, template: Any) -> None:
        field = f"oauth_{part.key}"
        if template is ABSENT:
            self.data.remove(field)
            return
        text = self._text(part, template)
        if field == "oauth_callback_port":
            self._put(part, field, int(text))
        elif field == "oauth_scopes" and not self.client.spaced_scopes:
            self._put(part, field, text.split())
        else:
            self._put(part, field, text)

    def _timeout(self, part: Part, seconds: Any) -> None:
        units = TIMEOUT_FIELDS[part.field]
        other = STARTUP_TIMEOUT if part == CALL_TIMEOUT else CALL_TIMEOUT
        other_units = TIMEOUT_FIELDS[other.field]
        twins = [f for f in other_units if self.client.twin_timeouts and self.preset.honours(f)]
        if seconds is ABSENT:
            self.data.remove(*units, *twins)
            return
        usable = [field for field in units if self.preset.honours(field)] or list(units)
        field = next((each for each in usable if self.data.get(each) is not None), usable[0])
        paths = self.preset.fields
        if twins or (
            self.preset.honours(field) and any(paths.get(f) == paths[field] for f in other_units)
        ):
            shared = f"{self.client.name} has one timeout for both starting and calling"
            if other not in self.parts:
                self.notes.append(shared)
            elif part == STARTUP_TIMEOUT and value_of(self.entry, other) not in (seconds, ABSENT):
                self._refuse(part, shared)
        number = round(seconds / units[field], 6)
        if self.data.get(field) != number:
            self._put(part, field, int(number) if number == int(number) else number)
            self._check_timeout(part, field, number)
        for twin in twins:
            self.data.put(twin, self.data.get(field))

    def _check_timeout(self, part: Part, field: str, number: float) -> None:
        key, most = dotted(self.preset.fields.get(field, [()])[0]), self.client.longest_timeout
        if self.client.keys.get(key) in ("integer", "count") and number != int(number):
            self._refuse(part, f"{self.client.name} takes only a whole number for '{key}'")
        elif most and field == "timeout_seconds" and not 1 <= number <= most:
            self._refuse(part, f"{self.client.name} takes only 1 to {most} seconds")

    def _enabled(self, part: Part, value: Any) -> None:
        on = value is ABSENT
        switches = {"enabled": on, "disabled": not on}
        honoured = [field for field in switches if self.preset.honours(field)]
        present = [field for field in honoured if self.data.get(field) is not None]
        if not on and not honoured and not self.preset.excluded_path:
            self._refuse(
                part, f"{self.client.name} has no switch there, and would start the server"
            )
        for field, position in switches.items():
            if field in present:
                self.data.put(field, position)
            elif self.data.get(field) is not position:
                self.data.remove(field)
        if not on and not present and honoured and not self.preset.excluded_path:
            first = next(field for field in self.client.fields if field in honoured)
            self.data.put(first, switches[first])

    def _unsupported(self, part: Part, value: Any) -> None:
        kinds = {dotted(rule.path): rule.kind for rule in self.preset.unsupported if rule.kind}
        alike = [key for key, kind in kinds.items() if kind == kinds.get(part.key)]
        if value is ABSENT:
            remove_path(self.data.table, split_path(part.key))
        elif known := [key for key in alike if key in self.client.remote_keys]:
            self.data.table[known[0]] = value
        else:
            self._refuse(part, "it protects the server in a way that cannot be translated")

    _WRITERS: ClassVar[dict[str, Callable[[Any, Part, Any], None]]] = {
        "transport": _transport,
        "url": _url,
        "command": _command,
        "args": _args,
        "env": _env,
        "headers": _header,
        "oauth": _oauth,
        "enabled": _enabled,
        "unsupported": _unsupported,
    }
