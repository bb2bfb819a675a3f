"""Strings with variable references, held apart from any client's way of spelling them."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Literal, NamedTuple

RefKind = Literal[
    "env", "input", "workspace", "workspace_name", "home", "separator", "config_dir", "foreign"
]

_NAME = r"[A-Za-z_][A-Za-z0-9_]*"
# Each syntax is named by how it is written. Presets list these names, and the first of a kind
# that a client understands is the one that is written for it. Earlier patterns win.
SYNTAXES: dict[str, tuple[RefKind, str]] = {
    "${workspaceFolder}": ("workspace", r"\$\{workspaceFolder\}"),
    "${workspaceFolderBasename}": ("workspace_name", r"\$\{workspaceFolderBasename\}"),
    "${userHome}": ("home", r"\$\{userHome\}"),
    "${pathSeparator}": ("separator", r"\$\{pathSeparator\}"),
    "${/}": ("separator", r"\$\{/\}"),
    "${configDir}": ("config_dir", r"\$\{configDir\}"),
    "${NAME}": ("env", rf"\$\{{({_NAME})\}}"),
    "${NAME:-DEFAULT}": ("env", rf"\$\{{({_NAME}):-((?:(?!\$\{{)[^}}])*+)\}}"),
    "${env:NAME}": ("env", r"\$\{env:([^${}:=\x00]++)\}"),
    "${input:NAME}": ("input", r"\$\{input:([^${}]++)\}"),
    "${OTHER}": ("foreign", r"\$\{([^{}]++)\}|\$\{([^{}]++)(?=\{)"),
    "{env:NAME}": ("env", r"\{env:([^{}=\x00]++)\}"),
    "{file:NAME}": ("foreign", r"\{file:([^{}]++)\}"),
    "$NAME": ("env", rf"\$({_NAME})"),
    # Not the %C3%A9 or %C3x%20 of a URL.
    "%NAME%": ("env", rf"%(?![0-9A-Fa-f]{{2}}(?:%|\w*+%[0-9A-Fa-f]{{2}}))({_NAME})%"),
}
_STANDARD = (
    *("${NAME}", "${NAME:-DEFAULT}", "${env:NAME}", "${input:NAME}", "${workspaceFolder}"),
    *("${workspaceFolderBasename}", "${userHome}", "${pathSeparator}", "${/}", "${configDir}"),
    "${OTHER}",
)
INTERPOLATIONS: dict[str, tuple[str, ...]] = {
    "standard": _STANDARD,
    "shell": (*_STANDARD, "$NAME", "%NAME%"),
    "none": (),
}
STANDARD = INTERPOLATIONS["standard"]


class Ref(NamedTuple):
    """What a reference means. A foreign one is named by its whole text."""

    kind: RefKind
    name: str = ""
    default: str | None = None


# Text and references in turn, with no empty or adjacent texts, so equal meanings are equal tuples.
Template = tuple[str | Ref, ...]


class Spelling(NamedTuple):
    """A reference as it stands in a string."""

    ref: Ref
    syntax: str
    start: int
    end: int


def may_refer(text: str) -> bool:
    """Whether a text has any of the signs that start a reference. Most have none."""
    return "$" in text or "{" in text or "%" in text


def spellings(text: str, syntaxes: tuple[str, ...]) -> list[Spelling]:
    """Find each reference that is written in one of these syntaxes."""
    if not syntaxes or not may_refer(text):
        return []
    pattern, syntax_at = _scanner(syntaxes)
    found = []
    for match in pattern.finditer(text):
        group = match.lastindex or 0
        syntax = syntax_at[group]
        kind = SYNTAXES[syntax][0]
        name = match[0] if kind == "foreign" else match[group + 1] if "NAME" in syntax else ""
        default = match[group + 2] if "DEFAULT" in syntax else None
        found.append(Spelling(Ref(kind, name, default), syntax, *match.span()))
    return found


def parse(text: str, syntaxes: tuple[str, ...], *, escapes: bool = False) -> Template:
    """With `escapes`, a backslash before a dollar sign keeps that sign literal."""
    if escapes and "\\$" in text:
        pieces = [("$", *parse(piece, syntaxes)) for piece in text.split("\\$")]
        return joined([part for piece in pieces for part in piece][1:])
    if not may_refer(text):
        return (text,) if text else ()
    parts: list[str | Ref] = []
    position = 0
    for spelling in spellings(text, syntaxes):
        parts += [text[position : spelling.start], spelling.ref]
        position = spelling.end
    return tuple(filter(None, [*parts, text[position:]]))


def joined(parts: Iterable[str | Ref]) -> Template:
    """Make a template: adjacent texts are joined, and empty ones dropped."""
    template: list[str | Ref] = []
    run: list[str] = []
    for part in parts:
        if isinstance(part, str):
            run.append(part)
        else:
            template += ["".join(run), part]
            run = []
    return tuple(part for part in [*template, "".join(run)] if part != "")


def refs(template: Iterable[str | Ref]) -> list[Ref]:
    """A template's references, in order."""
    return [part for part in template if isinstance(part, Ref)]


def literal(template: Template) -> str | None:
    """The text of a template that has no reference."""
    return None if Ref in map(type, template) else "".join(map(str, template))


# The copies of a server have the same references.
@lru_cache(maxsize=32)
def spell(ref: Ref, syntaxes: tuple[str, ...]) -> str | None:
    """Write a reference in the first of `syntaxes` that can say it."""
    if ref.kind == "foreign":
        return ref.name if spellings(ref.name, syntaxes) else None
    for syntax in syntaxes:
        if SYNTAXES[syntax][0] == ref.kind and ("DEFAULT" in syntax) == (ref.default is not None):
            before, _, after = syntax.partition("NAME")
            text = before + ref.name + after.replace("DEFAULT", ref.default or "")
            if parse(text, (syntax,)) == (ref,):
                return text
    return None


def show(template: Template) -> str:
    """The standard spelling, for people to read. It is not masked."""
    if len(template) == 1 and isinstance(template[0], str):
        return template[0]
    return "".join(
        part if isinstance(part, str) else spell(part, STANDARD) or part.name for part in template
    )


@cache
def _scanner(syntaxes: tuple[str, ...]) -> tuple[re.Pattern[str], dict[int, str]]:
    """One pattern for all of `syntaxes`, and which of them each outer group stands for."""
    chosen = {name: source for name, (_, source) in SYNTAXES.items() if name in syntaxes}
    any_one = "|".join(f"(?P<s{index}>{source})" for index, source in enumerate(chosen.values()))
    pattern = re.compile(f"(?=[${{%])(?:{any_one})")
    return pattern, {pattern.groupindex[f"s{index}"]: name for index, name in enumerate(chosen)}
