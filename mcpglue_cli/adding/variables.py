"""Turn an entry's secrets, their placeholders and its prompts into variable references."""

import re
from typing import NamedTuple

from mcpglue_cli.adding.offer import Offer, bad_source, with_variable
from mcpglue_cli.adding.shell_words import COMMAND_OUTPUT
from mcpglue_cli.declarations.entry import Entry, Part, name_in
from mcpglue_cli.declarations.launches import launch_of
from mcpglue_cli.declarations.templates import STANDARD, Ref, Template, refs, show, spellings
from mcpglue_cli.diagnostics.masking import (
    Range,
    is_secret_name,
    mask_ranges,
    mask_tokens,
    merged,
    secret_ranges,
)
from mcpglue_cli.diagnostics.placeholders import placeholder_in
from mcpglue_cli.editing.assignments import typed
from mcpglue_cli.editing.credentials import inline_credentials
from mcpglue_cli.editing.parts import field_name, with_part

# Under a secret's name, these say whether or where there is one.
_NO_SECRET = (
    r"(?i)true|false|yes|no|on|off|none|auto|oauth2?|[01]"
    r"|(?:~|\.{1,2}|[a-z]:)?[/\\][\w./\\ -]*\.[a-z0-9]{2,5}"
)
# A scheme or a user, as in `ApiKey ${KEY}` and `admin:${PASSWORD}`.
_BESIDE_REFERENCE = r"[a-z-]{1,16}[ :=]"
_MOST_VARIABLES = 100


class Needed(NamedTuple):
    """A variable that the user has to set for a new server."""

    name: str
    # Where the entry uses it, as `edit` names that.
    field: str
    description: str


def with_references(offer: Offer) -> tuple[Entry, list[Needed]]:
    """The entry with nothing left that looks secret, and every variable that it needs.

    This errs towards a variable. One in `env` keeps its own name, which is all that Codex can pass.
    """
    namer = _Namer(offer)
    entry = namer.outside_containers(offer.entry)
    args = [show(arg) for arg in entry.args]
    for part, template in entry.texts():
        key = name_in(args, *part)
        entry = with_part(entry, part, namer.referenced(part, template, key))
    # With a variable in place of the text before it, one that was nested has come to light.
    if any(ref.kind == "input" for ref in entry.references()):
        raise bad_source("a value has one reference inside another", "Write just one there.")
    for part in inline_credentials(entry, [Part("unsupported", key) for key in entry.unsupported]):
        message = f"'{field_name(part)}' holds a credential, and cannot take a variable"
        raise bad_source(message, "Take it out, and send the token with --header.")
    needed: dict[str, Needed] = {}
    for part, template in entry.texts():
        for ref in (each for each in refs(template) if each.kind == "env" and each.default is None):
            why = namer.reasons.get(ref.name, "")
            needed.setdefault(ref.name, Needed(ref.name, mask_tokens(field_name(part)), why))
    return entry, list(needed.values())


class _Namer:
    """Gives each hidden value of one server a variable of its own."""

    def __init__(self, offer: Offer) -> None:
        self._offer = offer
        self._prefix = _capitals(offer.name) or "MCP"
        self._taken = {ref.name for ref in offer.entry.references()}
        self._taken |= set(offer.entry.env)
        self._by_input: dict[str, str] = {}
        self.reasons: dict[str, str] = {}

    def outside_containers(self, entry: Entry) -> Entry:
        """`-e NAME=secret` becomes `-e NAME` and a variable, which stays out of `ps` too."""
        container = launch_of(entry).container
        for option in container.given("env") if container and not container.head.start else ():
            name, equals, value = (option.value.text if option.value else "").partition("=")
            is_hidden = _hidden(value, name) or value == f"${{{name}}}"
            if equals and _is_name(name) and is_hidden:
                entry = with_variable(entry, name, typed(value))
        return entry

    def referenced(self, part: Part, template: Template, key: str) -> Template:
        text = show(tuple(_without_secret_default(each, key) for each in template))
        if part.field in ("env", "headers"):
            text = re.sub(r"^(Bearer |)\$([A-Z_][A-Z0-9_]*)$", r"\1${\2}", text)
        hidden = _hidden(text, key)
        if part == Part("oauth", "client_id"):  # It looks like a secret, and is none.
            hidden = [(start, end) for start, end in hidden if _prompt(text[start:end])]
        is_blank = text.strip() in ("", "Bearer") and is_secret_name(key) and part.field != "args"
        if is_blank:
            text = f"{text.strip()} ".lstrip()
            hidden = [(len(text), len(text))]
        has_variable = any(ref.kind == "env" for ref in refs(typed(mask_ranges(text, hidden))))
        if hidden and part.field == "env" and _is_name(key) and not has_variable:
            start, end = hidden[0]
            is_all = (start, end) == (0, len(text))
            why = self._reason(text[start:end])
            self.reasons[key] = why if is_all else f"the whole value, part of which is: {why}"
            return (Ref("env", key),)
        pieces, position = [], 0
        for start, end in hidden:
            name = self._variable(text[start:end], text[max(start - 80, 0) : start], key)
            pieces += [text[position:start], f"${{{name}}}"]
            position = end
        return typed("".join([*pieces, text[position:]]))

    def _reason(self, piece: str) -> str:
        if COMMAND_OUTPUT in piece:
            return "what the line's $(...) prints, which was not run"
        if prompt := _prompt(piece):
            return self._offer.descriptions.get(prompt) or "a value that the source asks for"
        is_blank = not piece or placeholder_in(piece)
        return "a secret of your own" if is_blank else "the secret that you gave, which is not kept"

    def _variable(self, piece: str, before: str, key: str) -> str:
        prompt = _prompt(piece)
        if prompt in self._by_input:
            return self._by_input[prompt]
        label = re.search(r"([A-Za-z][\w-]*)[\"']?(?:=|: *)[\"']?(?:Bearer )?$", before)
        is_password = re.search(r"://[^/@]*:$", before)
        hint = prompt or ("password" if is_password else label[1] if label else key)
        hint = re.sub(r"^X_", "", _capitals(mask_tokens(hint))).replace("AUTHORIZATION", "TOKEN")
        hint = hint or ("VALUE" if COMMAND_OUTPUT in piece else "TOKEN")
        stem = hint if hint.startswith(f"{self._prefix}_") else f"{self._prefix}_{hint}"
        stem = f"MCP_{stem}" if stem[0].isdigit() else stem
        names = (stem, *(f"{stem}_{number}" for number in range(2, _MOST_VARIABLES + 1)))
        name = next((each for each in names if each not in self._taken), None)
        if name is None or len(self.reasons) >= _MOST_VARIABLES:
            message = f"the entry holds more than {_MOST_VARIABLES} secrets"
            raise bad_source(message, "Paste a shorter one.")
        self._taken.add(name)
        self._by_input |= {prompt: name} if prompt else {}
        self.reasons[name] = self._reason(piece)
        return name


def _hidden(text: str, key: str) -> list[Range]:
    """The stretches of a value that a variable is to stand for."""
    references = spellings(text, STANDARD)
    # People paste a token where a variable's name belongs, too.
    found = [
        (each.start, each.end)
        for each in references
        if each.ref.kind == "input"
        or each.ref.name == COMMAND_OUTPUT
        or mask_tokens(each.ref.name) != each.ref.name
    ]
    inside = {at for each in references for at in range(each.start, each.end)}
    plain = f"{_NO_SECRET}|{_BESIDE_REFERENCE}" if references else _NO_SECRET
    found += [
        (start, end)
        for start, end in secret_ranges(text, key)
        if start not in inside and (end - start > 300 or not re.fullmatch(plain, text[start:end]))
    ]
    if (placeholder := placeholder_in(text)) and is_secret_name(placeholder):
        start = text.find(placeholder)
        found += [(start, start + len(placeholder))] if start >= 0 and start not in inside else []
    # A mask may stop at the space in `<your token>`.
    for match in re.finditer(r"<[\w -]{1,80}>", text) if len(found) < _MOST_VARIABLES else ():
        found += [match.span()] if any(match.start() == start for start, _ in found) else []
    return merged(found)


def _without_secret_default(part: str | Ref, key: str) -> str | Ref:
    if isinstance(part, str) or not part.default:
        return part
    is_secret = _hidden(part.default, key) or _hidden(part.default, part.name)
    return part._replace(default=None) if is_secret else part


def _prompt(piece: str) -> str:
    return next((ref.name for ref in refs(typed(piece)) if ref.kind == "input"), "")


def _is_name(key: str) -> bool:
    return key.isidentifier() and key.isascii() and mask_tokens(key) == key


def _capitals(text: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", text[:100])
    return "_".join(re.findall(r"[A-Za-z0-9]+", spaced)).upper()
