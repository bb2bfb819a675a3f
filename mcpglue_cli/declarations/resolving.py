"""Check that a declaration can be launched, and expand it on demand. Nothing is started."""

import os
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeVar, cast

from mcpglue_cli.declarations import values
from mcpglue_cli.declarations.declaration import Declaration
from mcpglue_cli.declarations.entry import Part, Transport, name_in
from mcpglue_cli.declarations.summary import label, masked
from mcpglue_cli.declarations.templates import Ref, refs, show
from mcpglue_cli.diagnostics.codes import reading as codes
from mcpglue_cli.diagnostics.masking import is_secret_name, secret_ranges
from mcpglue_cli.diagnostics.model import Code, Diagnostic, Refusal
from mcpglue_cli.processes.platforms import conventions

if TYPE_CHECKING:
    from mcpglue_cli.declarations.env_files import EnvFile
    from mcpglue_cli.declarations.spec import ServerSpec, StoredValue

T = TypeVar("T")

# Their values are all over any program's output, which would be unreadable without them.
_PUBLIC_VARIABLES = frozenset(
    ("HOME", "USER", "LOGNAME", "PWD", "PATH", "SHELL", "LANG", "TMPDIR", "TZ", "USERPROFILE")
)
_SHORTEST_SECRET = 4
_NAMED = ("env", "input")


class Surroundings(NamedTuple):
    """What lies outside the repository and gives its references their values."""

    environ: Mapping[str, str]
    # The text of each input, or the variable that holds it.
    inputs: Mapping[str, str | Ref]
    # Inherited variables that children get although they look secret.
    pass_env: tuple[str, ...] = ()
    # Lists a workspace's stored values, without reading one. None where they do not apply.
    stored: Callable[[Path], Mapping[str, "StoredValue"]] | None = None

    def __repr__(self) -> str:
        return "Surroundings(...)"


class VariableUse(NamedTuple):
    """One reference to a variable, and where its value would come from."""

    name: str
    source: Literal["environment", "stored", "default", "missing"]
    # The reference is to an input, which the user's settings tie to this variable.
    is_input: bool


class Resolution(NamedTuple):
    """Whether a declaration can be launched on this machine, and what it lacks if not."""

    # Expands the launch on its first call, but for stored values. None when something is lacking.
    launch: Callable[[], "ServerSpec"] | None = None
    env_file: "EnvFile | None" = None
    env_file_path: Path | None = None
    diagnostics: tuple[Diagnostic, ...] = ()
    # Errors of this machine, which say nothing against the repository.
    machine_diagnostics: tuple[Diagnostic, ...] = ()

    @property
    def spec(self) -> "ServerSpec | None":
        """The expanded launch. None when something is lacking."""
        return self.launch() if self.launch else None

    def __repr__(self) -> str:
        return "Resolution(...)"


def once(work: Callable[..., T]) -> Callable[..., T]:
    """As `functools.cache`, which takes longer to set up than most of these are ever used for."""
    done: dict[object, T] = {}
    return lambda *key: done[key] if key in done else done.setdefault(key, work(*key))


class Resolver:
    """Resolves the declarations of one workspace, reading each envFile once."""

    def __init__(self, surroundings: Surroundings, file_bytes: int) -> None:
        # The list is read when the environment first lacks a variable, and only once.
        self.surroundings = surroundings._replace(
            stored=surroundings.stored and once(surroundings.stored)
        )
        self._file_bytes = file_bytes
        self._env_files: dict[Path, EnvFile | None] = {}

    def resolve(self, declaration: Declaration) -> Resolution:
        """Check that each reference has a usable value. No expanded text is kept."""
        expansion = _Expansion(declaration, self.surroundings)
        if not (declaration.entry.env_file or declaration.entry.references()):
            return Resolution(once(partial(expansion.spec, {})))
        texts = expansion.texts()
        path = texts.get(Part("env_file"))
        found = self._env_file(declaration, path) if path else Resolution()
        lacking = (*expansion.diagnostics.values(), *found.machine_diagnostics)
        if found.diagnostics or lacking or len(texts) < len(declaration.entry.texts()):
            return found._replace(machine_diagnostics=lacking)
        variables = found.env_file.values if found.env_file else {}
        return found._replace(launch=once(partial(expansion.spec, variables)))

    def uses(self, declaration: Declaration) -> list[VariableUse]:
        """The variables that a declaration names."""
        return list(_Expansion(declaration, self.surroundings).uses())

    def _env_file(self, declaration: Declaration, path: str) -> Resolution:
        from mcpglue_cli.declarations.env_files import read_env_file

        shown = masked(declaration.entry)["env_file"]
        place, name = declaration.place_of(Part("env_file")), declaration.name
        source = declaration.file.source
        file = source.base / path
        found = Resolution(env_file_path=file)
        try:
            if file not in self._env_files:
                # Only a repository's entry is fenced in.
                root = None if source.personal else source.root
                self._env_files[file] = read_env_file(root, file, shown, self._file_bytes)
        except Refusal as refusal:
            (error,) = refusal.diagnostics
            line = f", line {error.place.line}" if error.place and error.place.line else ""
            error = error.reworded(message=f"envFile {shown}{line}: {error.message}", server=name)
            return found._replace(diagnostics=(error._replace(place=place),))
        if self._env_files[file] is None:
            diagnostic = codes.ENV_FILE_NOT_FOUND(
                f"the envFile {shown} does not exist", "Create it.", place, server=name
            )
            return found._replace(machine_diagnostics=(diagnostic,))
        return found._replace(env_file=self._env_files[file])


def _is_secret(name: str, value: str) -> bool:
    if is_secret_name(name):
        return bool(value)
    key = conventions.variable_key(name)
    is_public = key in _PUBLIC_VARIABLES or key in conventions.SYSTEM_VARIABLES
    return len(value) >= _SHORTEST_SECRET and not is_public


class _Expansion:
    """The values that one declaration takes in, and the ones that it lacks."""

    def __init__(self, declaration: Declaration, surroundings: Surroundings) -> None:
        self._declaration, self._source = declaration, declaration.file.source
        self._surroundings = surroundings
        self.diagnostics: dict[str, Diagnostic] = {}
        self._unread: dict[str, StoredValue] = {}

    def uses(self) -> Iterator[VariableUse]:
        for part, template in self._declaration.entry.texts():
            for written in refs(template):
                if (ref := self._followed(written)).kind != "env":
                    continue
                use = VariableUse(ref.name, "missing", written.kind == "input")
                if self._stored(part, ref):
                    yield use._replace(source="stored")
                elif self._default(ref) is not None:
                    yield use._replace(source="default")
                elif ref.name in self._surroundings.environ:
                    yield use._replace(source="environment")
                else:
                    yield use

    def texts(self) -> dict[Part, str]:
        """Each part whose references all have values, expanded."""
        texts = {}
        for part, template in self._declaration.entry.texts():
            if len(template) == 1 and isinstance(template[0], str):
                texts[part] = template[0]
                continue
            pieces = [
                each if isinstance(each, str) else self._value(part, each) for each in template
            ]
            if None in pieces:
                continue
            texts[part] = text = "".join(filter(None, pieces))
            if any(self._stored(part, self._followed(ref)) for ref in refs(template)):
                continue  # It is checked once the values are read.
            if refs(template) and (problem := values.text_problem(part.field, text, whole=True)):
                code, reason, _ = problem
                remedy = "Check the values of the variables that it uses."
                self._report(code, part, f"once expanded, '{label(part)}' {reason}", remedy)
        return texts

    def spec(self, env_file: Mapping[str, str]) -> "ServerSpec":
        from mcpglue_cli.declarations.spec import OAuthClient, ServerSpec

        entry, texts = self._declaration.entry, self.texts()
        keyed: dict[str, dict[str, str]] = {"args": {}, "env": {}, "headers": {}, "oauth": {}}
        for (field, key), text in texts.items():
            keyed.get(field, {})[key] = text
        args, oauth = tuple(keyed["args"].values()), keyed["oauth"]
        is_typed = self._declaration.is_typed
        return ServerSpec(
            name=self._declaration.name,
            transport=cast("Transport", entry.transport),
            cwd=self._source.base / texts.get(Part("cwd"), ""),
            command=texts.get(Part("command"), ""),
            args=args,
            env={**env_file, **dict.fromkeys(entry.env), **keyed["env"]},
            url=texts.get(Part("url"), ""),
            headers=keyed["headers"],
            oauth=OAuthClient(
                oauth.get("client_id"),
                oauth.get("client_secret"),
                tuple(oauth.get("scopes", "").split()),
                int(oauth["callback_port"]) if "callback_port" in oauth else None,
            )
            if oauth
            else None,
            header_sources={
                name: tuple(self._followed(ref).name for ref in refs(text) if ref.kind in _NAMED)
                for name, text in entry.headers.items()
            },
            sse_fallback=any(
                each.tries_sse(is_typed=is_typed) for each in self._source.preset.clients
            ),
            secrets=frozenset(self._secrets(texts, args, env_file)),
            unread=tuple(self._unread.values()),
            with_values=partial(self._with_values, env_file) if self._unread else None,
        )

    def _with_values(self, env_file: Mapping[str, str], read: Mapping[str, str]) -> "ServerSpec":
        environ = conventions.variables(read, self._surroundings.environ)
        whole = _Expansion(
            self._declaration, self._surroundings._replace(environ=environ, stored=None)
        )
        whole.texts()
        if whole.diagnostics:
            raise Refusal(*whole.diagnostics.values())
        return whole.spec(env_file)

    def _secrets(
        self, texts: dict[Part, str], args: tuple[str, ...], env_file: Mapping[str, str]
    ) -> Iterator[str]:
        environ = self._surroundings.environ
        taken = [(name, environ.get(name, "")) for name in self._surroundings.pass_env]
        for part, template in self._declaration.entry.texts():
            text = texts[part]
            name = name_in(args, *part)
            ranges = secret_ranges(text, name, header=part.field == "headers")
            yield from (text[start:end] for start, end in ranges if end - start >= _SHORTEST_SECRET)
            for ref in map(self._followed, refs(template)):
                if self._stored(part, ref):
                    continue
                if self._is_bridged(part, ref):
                    taken.append((ref.name, texts[Part("env", ref.name)]))
                elif (default := self._default(ref)) is None and ref.kind in _NAMED:
                    taken.append((ref.name, self._value(part, ref) or ""))
                elif default and is_secret_name(ref.name) and len(default) >= _SHORTEST_SECRET:
                    yield default
        yield from (value for name, value in (*taken, *env_file.items()) if _is_secret(name, value))

    def _report(self, code: Code, part: Part, message: str, remedy: str) -> None:
        if message not in self.diagnostics:
            place = self._declaration.place_of(part)
            self.diagnostics[message] = code(message, remedy, place, server=self._declaration.name)

    def _followed(self, ref: Ref) -> Ref:
        """The variable that holds an input, if one does."""
        held = self._surroundings.inputs.get(ref.name) if ref.kind == "input" else None
        return held if isinstance(held, Ref) else ref

    def _may_be_stored(self, part: Part) -> bool:
        # An envFile is part of the fingerprint, so it is read before anything is granted.
        applies = self._surroundings.stored and not self._source.personal
        return bool(applies) and part.field != "env_file"

    def _stored(self, part: Part, ref: Ref) -> "StoredValue | None":
        """Where a variable's value is kept, if it takes that. The environment comes first."""
        listed = self._surroundings.stored
        is_unset = ref.kind == "env" and ref.name not in self._surroundings.environ
        if not (listed and is_unset and self._may_be_stored(part)):
            return None
        try:
            return listed(self._source.root).get(ref.name)
        except Refusal as refusal:  # Even a default will not do, since a value may be stored.
            error = refusal.diagnostics[0].reworded(server=self._declaration.name)
            self.diagnostics[error.message] = error._replace(kind=None)
            return None

    def _remedy(self, part: Part, name: str) -> str:
        if not self._may_be_stored(part):
            return f"Set {name} in the environment that mcpglue runs in."
        from mcpglue_cli.declarations.hints import env_command

        command = env_command(self._source.root, "set", name)
        return f"`mcpglue env` lists all that are needed. Export this one, or store it: {command}"

    def _default(self, ref: Ref) -> str | None:
        """A variable's default, if that is what it takes."""
        value = self._surroundings.environ.get(ref.name)
        unset = value is None or (not value and self._source.preset.default_when_empty)
        return ref.default if unset and ref.kind == "env" else None

    def _is_bridged(self, part: Part, ref: Ref) -> bool:
        """Whether the client leaves a reference for mcp-remote to fill in from the entry's env."""
        declaration = self._declaration
        if part.field != "args" or ref.name not in declaration.entry.env:
            return False
        is_expanded = "${NAME}" in declaration.preset.client.syntaxes_in("args")
        return (
            not (is_expanded and ref.name in self._surroundings.environ)
            and show((ref,)) in declaration.parts[part].node.value
            and ref.name in self._bridged.get(int(part.key), ())
        )

    @cached_property
    def _bridged(self) -> dict[int, list[str]]:
        from mcpglue_cli.declarations.launches import bridged_names

        return bridged_names(self._declaration.entry)

    def _value(self, part: Part, ref: Ref) -> str | None:
        ref = self._followed(ref)
        if stored := self._stored(part, ref):
            self._unread[ref.name] = stored
            return f"${{{ref.name}}}"
        if (default := self._default(ref)) is not None:
            return default
        if self._is_bridged(part, ref):
            return show((ref,))
        if ref.kind == "env":
            if (value := self._surroundings.environ.get(ref.name)) is None:
                message, remedy = (
                    f"the variable {ref.name} is not set",
                    self._remedy(part, ref.name),
                )
                self._report(codes.MISSING_ENVIRONMENT_VARIABLE, part, message, remedy)
            return value
        if ref.kind == "input":
            if isinstance(given := self._surroundings.inputs.get(ref.name), str):
                return given
            message = f"the input '{ref.name}' has no value"
            remedy = f"Give it one: mcpglue config set inputs.{ref.name} VALUE"
            self._report(codes.MISSING_INPUT_VALUE, part, message, remedy)
        if ref.kind == "home":
            return str(Path.home())
        return {
            "workspace": str(self._source.base),
            "workspace_name": self._source.base.name,
            "separator": os.sep,
            "config_dir": str(self._source.location.parent),
        }.get(ref.kind)
