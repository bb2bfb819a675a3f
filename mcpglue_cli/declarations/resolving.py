"""Expand a declaration into a launch, in one pass. Nothing is started and nothing is contacted."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, cast

from mcpglue_cli.declarations import values
from mcpglue_cli.declarations.declaration import Declaration
from mcpglue_cli.declarations.entry import Part, Transport
from mcpglue_cli.declarations.env_files import read_env_file
from mcpglue_cli.declarations.spec import OAuthClient, ServerSpec
from mcpglue_cli.declarations.summary import label, masked
from mcpglue_cli.declarations.templates import Ref, Template, refs
from mcpglue_cli.diagnostics.codes import reading as codes
from mcpglue_cli.diagnostics.masking import flag_before, is_secret_name, secret_ranges
from mcpglue_cli.diagnostics.model import Code, Diagnostic, Refusal

# Their values are all over any program's output, which would be unreadable without them.
_PUBLIC_VARIABLES = frozenset(
    ("HOME", "USER", "LOGNAME", "PWD", "PATH", "SHELL", "LANG", "TMPDIR", "TZ", "USERPROFILE")
)
_SHORTEST_SECRET = 4


class Surroundings(NamedTuple):
    """What lies outside the repository and gives its references their values."""

    environ: Mapping[str, str]
    # The text of each input, or the variable that holds it.
    inputs: Mapping[str, str | Ref]
    # Inherited variables that children get although they look secret.
    pass_env: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return "Surroundings(...)"


class Resolution(NamedTuple):
    spec: ServerSpec | None = None
    env_file: Mapping[str, str] | None = None
    env_file_path: Path | None = None
    diagnostics: tuple[Diagnostic, ...] = ()
    # Errors of this machine, which say nothing against the repository.
    machine_diagnostics: tuple[Diagnostic, ...] = ()

    def __repr__(self) -> str:
        return f"Resolution({self.spec!r})"


class Resolver:
    """Resolves the declarations of one workspace, reading each envFile once."""

    def __init__(self, root: Path, surroundings: Surroundings, file_bytes: int) -> None:
        self.root = root
        self.surroundings = surroundings
        self._file_bytes = file_bytes
        self._env_files: dict[Path, dict[str, str] | None] = {}

    def resolve(self, declaration: Declaration) -> Resolution:
        expansion = _Expansion(self, declaration)
        texts = {
            part: text
            for part, template in declaration.entry.texts()
            if (text := expansion.expand(part, template)) is not None
        }
        found = Resolution()
        if path := texts.get(Part("env_file")):
            found = self._env_file(declaration, path)
        found = found._replace(
            machine_diagnostics=(*expansion.diagnostics.values(), *found.machine_diagnostics)
        )
        if (
            found.diagnostics
            or found.machine_diagnostics
            or len(texts) < len(declaration.entry.texts())
        ):
            return found
        return found._replace(spec=self._spec(declaration, texts, found, expansion.secrets))

    def _env_file(self, declaration: Declaration, path: str) -> Resolution:
        shown = masked(declaration.entry)["env_file"]
        place, name = declaration.place_of(Part("env_file")), declaration.name
        file = declaration.file.source.base / path
        found = Resolution(env_file_path=file)
        try:
            if file not in self._env_files:
                self._env_files[file] = read_env_file(self.root, file, shown, self._file_bytes)
        except Refusal as refusal:
            (diagnostic,) = refusal.diagnostics
            line = (
                f", line {diagnostic.place.line}"
                if diagnostic.place and diagnostic.place.line
                else ""
            )
            message = f"envFile {shown}{line}: {diagnostic.message}"
            return found._replace(
                diagnostics=(
                    diagnostic._replace(place=place).reworded(message=message, server=name),
                )
            )
        if self._env_files[file] is None:
            diagnostic = codes.ENV_FILE_NOT_FOUND(
                f"the envFile {shown} does not exist", "Create it.", place, server=name
            )
            return found._replace(machine_diagnostics=(diagnostic,))
        return found._replace(env_file=self._env_files[file])

    def _spec(
        self, declaration: Declaration, texts: dict[Part, str], found: Resolution, secrets: set[str]
    ) -> ServerSpec:
        entry, environ = declaration.entry, self.surroundings.environ
        keyed: dict[str, dict[str, str]] = {"args": {}, "env": {}, "headers": {}, "oauth": {}}
        for (field, key), text in texts.items():
            keyed.get(field, {})[key] = text
        args, oauth = tuple(keyed["args"].values()), keyed["oauth"]
        for (field, key), text in texts.items():
            name = flag_before(args, int(key)) if field == "args" else key
            ranges = secret_ranges(text, name, header=field == "headers")
            secrets |= {text[start:end] for start, end in ranges if end - start >= _SHORTEST_SECRET}
        passed = {name: environ[name] for name in self.surroundings.pass_env if name in environ}
        for variables in (found.env_file or {}, passed):
            secrets |= {value for name, value in variables.items() if _is_secret(name, value)}
        return ServerSpec(
            name=declaration.name,
            transport=cast("Transport", entry.transport),
            cwd=declaration.file.source.base / texts.get(Part("cwd"), ""),
            command=texts.get(Part("command"), ""),
            args=args,
            env={**(found.env_file or {}), **dict.fromkeys(entry.env), **keyed["env"]},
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
            secrets=frozenset(secrets),
        )


def _is_secret(name: str, value: str) -> bool:
    if is_secret_name(name):
        return bool(value)
    return len(value) >= _SHORTEST_SECRET and name not in _PUBLIC_VARIABLES


class _Expansion:
    """The values that one declaration takes in, and the ones that it lacks."""

    def __init__(self, resolver: Resolver, declaration: Declaration) -> None:
        self._source = declaration.file.source
        self._surroundings = resolver.surroundings
        self._declaration = declaration
        self.secrets: set[str] = set()
        self.diagnostics: dict[str, Diagnostic] = {}

    def expand(self, part: Part, template: Template) -> str | None:
        pieces = [
            piece if isinstance(piece, str) else self._value(part, piece) for piece in template
        ]
        if None in pieces:
            return None
        text = "".join(piece or "" for piece in pieces)
        if refs(template) and (problem := values.text_problem(part.field, text, whole=True)):
            code, reason, _ = problem
            remedy = "Check the values of the variables that it uses."
            self._report(code, part, f"once expanded, '{label(part)}' {reason}", remedy)
        return text

    def _report(self, code: Code, part: Part, message: str, remedy: str) -> None:
        if message not in self.diagnostics:
            place = self._declaration.place_of(part)
            self.diagnostics[message] = code(message, remedy, place, server=self._declaration.name)

    def _value(self, part: Part, ref: Ref) -> str | None:
        if ref.kind == "env":
            return self._variable(part, ref)
        if ref.kind == "input":
            return self._input(part, ref)
        if ref.kind == "home":
            return str(Path.home())
        return {
            "workspace": str(self._source.base),
            "workspace_name": self._source.base.name,
            "separator": os.sep,
            "config_dir": str(self._source.location.parent),
        }.get(ref.kind)

    def _variable(self, part: Part, ref: Ref) -> str | None:
        value = self._surroundings.environ.get(ref.name)
        unset = value is None or (not value and self._declaration.preset.default_when_empty)
        if unset and ref.default is not None:
            if is_secret_name(ref.name) and len(ref.default) >= _SHORTEST_SECRET:
                self.secrets.add(ref.default)
            return ref.default
        if value is None:
            message = f"the variable {ref.name} is not set"
            remedy = f"Set {ref.name} in the environment that mcpglue runs in."
            self._report(codes.MISSING_ENVIRONMENT_VARIABLE, part, message, remedy)
        elif _is_secret(ref.name, value):
            self.secrets.add(value)
        return value

    def _input(self, part: Part, ref: Ref) -> str | None:
        value = self._surroundings.inputs.get(ref.name)
        if isinstance(value, Ref):
            return self._variable(part, value)
        if value is None:
            remedy = f"Give it one: mcpglue config set inputs.{ref.name} VALUE"
            self._report(
                codes.MISSING_INPUT_VALUE, part, f"the input '{ref.name}' has no value", remedy
            )
        elif _is_secret(ref.name, value):
            self.secrets.add(value)
        return value
