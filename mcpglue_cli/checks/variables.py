"""References that the client will not expand as their author meant."""

import re
from collections.abc import Collection, Iterator

from mcpglue_cli.checks.finding import (
    Finding,
    Fix,
    Text,
    diagnostic_at,
    found_in,
    naming_keys,
    quoted,
)
from mcpglue_cli.declarations import launchers
from mcpglue_cli.declarations.clients import ClientProfile
from mcpglue_cli.declarations.declaration import Declaration, DeclarationFile
from mcpglue_cli.declarations.fields import split_path
from mcpglue_cli.declarations.launches import line_of, parse_launch
from mcpglue_cli.declarations.templates import SYNTAXES, Spelling, may_refer, spell, spellings
from mcpglue_cli.diagnostics.codes import checking as codes
from mcpglue_cli.diagnostics.codes import reading
from mcpglue_cli.diagnostics.masking import flag_before, is_secret_name, mask, secret_ranges
from mcpglue_cli.diagnostics.model import Code, Severity
from mcpglue_cli.diagnostics.suggestions import nearest

_EVERY_SYNTAX = tuple(SYNTAXES)
# Without braces, these are as likely to be a piece of a password or of a format string.
_BARE = ("$NAME", "%NAME%")
_SHELL_SYNTAXES = launchers.known()["syntaxes"]
_WORD_ENDS = " \t:=/,;\"'([{}"


def defined_inputs(file: DeclarationFile, client: ClientProfile) -> frozenset[str]:
    """The ids of the inputs that a file defines."""
    listed = file.document.root.find(split_path(client.inputs_path)) if file.document else None
    if not (listed and listed.items):
        return frozenset()
    ids = (item.members.get("id") for item in listed.items)
    return frozenset(str(each.value) for each in ids if each)


def check_variables(
    declaration: Declaration, texts: list[Text], client: ClientProfile, inputs: Collection[str]
) -> Iterator[Finding]:
    """Find the references that the client leaves, cuts or has no value for."""
    if client.drops_env and declaration.entry.env:
        yield from _dropped(declaration, client)
    # How a key is spelt inside is no matter when the client ignores the key.
    marked = [
        text
        for text in texts
        if may_refer(text.value)
        if text.field in client.fields or text.field not in ("cwd", "env_file", "oauth")
    ]
    if marked:
        checker = _ReferenceChecker(declaration, client, inputs)
        for text in marked:
            yield from checker.findings(text)


def _dropped(declaration: Declaration, client: ClientProfile) -> Iterator[Finding]:
    for (field, name), written in declaration.parts.items():
        if field == "env" and name.upper() in client.drops_env:
            yield found_in(
                declaration,
                written.node.key,
                codes.DROPPED_ENV,
                f"{client.name} drops {name}, so the server starts without it",
                f"Set it in a wrapper script, or run the server through `env {name}=...`.",
                "error" if declaration.entry.enabled else "warning",
            )


class _ReferenceChecker:
    """Holds what is worked out once for an entry: its command line and its shell."""

    def __init__(
        self, declaration: Declaration, client: ClientProfile, inputs: Collection[str]
    ) -> None:
        self._declaration = declaration
        self._client = client
        self._line = line_of(declaration.entry)
        self._shell = launchers.shell_of(self._line)
        headers = parse_launch(self._line).values("header") if "--header" in self._line else ()
        self._bridged = {each.at for each in headers}
        self._inputs = inputs

    def findings(self, text: Text) -> Iterator[Finding]:
        client = self._client
        found = spellings(text.value, _EVERY_SYNTAX)
        if text.field in client.erases:
            found = [each for each in found if text.value[each.start - 1 : each.start] != "\\"]
            if any(
                _is_mid_word(text.value, each) or _starts_password(text, each) for each in found
            ):
                yield self._report(
                    text,
                    codes.CUT_VALUE,
                    f"{client.name} takes a '$' in {text.label} for the start of a variable, "
                    "and cuts the value there",
                    "Write \\\\$ in JSON for a dollar sign, or ${NAME} for a variable.",
                )
        found = [each for each in found if not self._is_left_to_the_server(text, each)]
        foreign = [each for each in found if not self._is_expanded(text, each)]
        secret = self._secret_ranges(text) if foreign else []
        foreign = [each for each in foreign if _is_meant(text, each, secret)]
        if foreign:
            yield self._foreign(text, foreign)
        for each in list({each.ref: each for each in found}.values())[:20]:
            if each.syntax in client.syntaxes_in(text.field):
                yield from self._without_value(text, each)

    def _secret_ranges(self, text: Text) -> list[tuple[int, int]]:
        name = flag_before(self._line, int(text.key) + 1) if self._is_argument(text) else text.key
        return secret_ranges(text.value, name)

    def _is_argument(self, text: Text) -> bool:
        return text.field == "args" and int(text.key) + 1 < len(self._line)

    def _is_expanded(self, text: Text, spelling: Spelling) -> bool:
        inner = text.value[spelling.start + 2 : spelling.end - 1]
        return spelling.syntax in self._client.syntaxes_in(text.field) or any(
            re.fullmatch(pattern, inner) for pattern in self._client.own_variables
        )

    def _is_left_to_the_server(self, text: Text, spelling: Spelling) -> bool:
        """A shell expands its script, and mcp-remote its headers."""
        if text.field != "args":
            return False
        if self._shell and int(text.key) + 1 >= self._shell[1]:
            return spelling.syntax in _SHELL_SYNTAXES.get(self._shell[0], _SHELL_SYNTAXES["sh"])
        return int(text.key) + 1 in self._bridged and spelling.syntax == "${NAME}"

    def _report(
        self, text: Text, code: Code, message: str, remedy: str, *, is_sure: bool = True
    ) -> Finding:
        # A server that is off does no harm yet.
        matters = self._declaration.entry.enabled or not {"enabled", "disabled"} & {
            *self._client.fields
        }
        severity: Severity = code.severity if is_sure and matters else "warning"
        return found_in(self._declaration, text.written.node.span, code, message, remedy, severity)

    def _without_value(self, text: Text, spelling: Spelling) -> Iterator[Finding]:
        client, ref = self._client, spelling.ref
        if ref.kind == "input" and client.inputs_path and ref.name not in self._inputs:
            near = nearest(ref.name, self._inputs) if len(self._inputs) < 100 else None
            yield self._report(
                text,
                codes.UNDEFINED_INPUT,
                f"no input has the id {quoted((ref.name,))}, so {client.name} cannot ask for it",
                f"Did you mean {quoted((near,))}?"
                if near
                else f"Add it to the top-level '{client.inputs_path}' list, as a promptString.",
            )
        elif ref.name in client.withholds and text.field in ("url", "headers"):
            yield self._report(
                text,
                codes.WITHHELD_VARIABLE,
                f"{client.name} expands {ref.name} to nothing in {text.label}",
                "Give the value to a variable of another name, and use that.",
            )
        elif ref.name in client.child_variables and ref.default is None:
            yield self._report(
                text,
                codes.WITHHELD_VARIABLE,
                f"{client.name} sets {ref.name} only for the server, so here it stays as text",
                f"Give it a default: ${{{ref.name}:-.}}",
            )

    def _foreign(self, text: Text, foreign: list[Spelling]) -> Finding:
        client, first = self._client, foreign[0]
        typed = text.value[first.start : first.end]
        # A default may be a secret.
        shown = f"${{{first.ref.name}:-...}}" if first.ref.default else mask(typed, text.key)[:80]
        if first.syntax == "${OTHER}" and not typed.endswith("}"):
            shown = "a reference inside another"
        if first.syntax == "%NAME%" and text.field in client.erases:
            message = f"{client.name} expands {shown} only on Windows"
            return self._report(text, codes.WINDOWS_ONLY, message, f"Write ${{{first.ref.name}}}.")
        syntaxes = client.syntaxes_in(text.field)
        own = spell(first.ref, syntaxes)
        is_sure = "variables" not in client.unverified
        if not is_sure:
            message = f"{client.name} documents no {shown} in {text.label}, so expect it as text"
        elif text.field in client.erases and typed.startswith("$"):
            message = f"{client.name} does not know {shown}, and erases it from {text.label}"
        elif any(each.start for each in spellings(typed, syntaxes)):
            message = f"{client.name} expands only part of {shown}, so {text.label} is garbled"
        else:
            message = f"{client.name} does not expand {shown}, so {text.label} gets it as text"
        remedy = f"Write {own}." if own and not first.ref.default else self._remedy(text, first)
        finding = self._report(
            text, codes.FOREIGN_VARIABLE, message, remedy, is_sure=is_sure or own is not None
        )
        # With its reference unexpanded, it is no news that a URL is malformed.
        diagnostic = diagnostic_at(self._declaration, text.written.node.span)
        if diagnostic and diagnostic.code == reading.INVALID_URL.name:
            finding = finding._replace(replaces=(diagnostic,))
        respelt = _respelt(text, foreign, syntaxes)
        if respelt == text.value:
            return finding
        path = (*self._declaration.path, *text.written.path)
        return finding._replace(fix=Fix("set", path, respelt))

    def _remedy(self, text: Text, spelling: Spelling) -> str:
        client, ref = self._client, spelling.ref
        if ref.kind in ("workspace", "config_dir"):
            return "Write a path relative to the workspace."
        if keys := naming_keys(self._declaration, client, text.field):
            return f"Name the variable in {keys} instead."
        if syntaxes := client.syntaxes_in(text.field):
            return f"{client.name} takes: {', '.join(syntaxes[:3])}."
        if client.variables:
            return f"{client.name} expands variables in: {', '.join(client.expands)}."
        return "Write the value itself, or start the server from a script that reads the variable."


def _is_mid_word(value: str, spelling: Spelling) -> bool:
    if spelling.syntax != "$NAME" or not spelling.start:
        return False
    before = value[spelling.start - 1]
    if before in "-_.@" and spelling.ref.name.isupper():
        return False
    # In `$A$B`, the second follows a reference and not a word.
    head = value[max(spelling.start - 64, 0) : spelling.start].rpartition("$")
    follows_reference = bool(head[1]) and head[2].isupper() and head[2].isidentifier()
    return before not in _WORD_ENDS and not follows_reference


def _starts_password(text: Text, spelling: Spelling) -> bool:
    name = spelling.ref.name
    is_variable = name.isupper() or "_" in name or is_secret_name(name)
    return spelling.syntax == "$NAME" and is_secret_name(text.key) and not is_variable


def _is_meant(text: Text, spelling: Spelling, secret: list[tuple[int, int]]) -> bool:
    if spelling.syntax not in _BARE:
        return True
    name, before = spelling.ref.name, text.value[spelling.start - 1 : spelling.start]
    in_secret = any(start < spelling.end and spelling.start < end for start, end in secret[:20])
    return name.isupper() and len(name) > 2 and before in _WORD_ENDS and not in_secret


def _respelt(text: Text, foreign: list[Spelling], syntaxes: tuple[str, ...]) -> str:
    """The value with each reference whose meaning is certain in the client's own spelling."""
    pieces, position = [], 0
    for each in foreign:
        name = each.ref.name
        # `${workspaceRoot}` is an editor's variable, and `$FOO` may be meant as text.
        is_certain = name == text.key or (
            each.syntax not in _BARE and (name.upper() == name or "env:" in each.syntax)
        )
        if is_certain and each.ref.kind != "foreign" and (own := spell(each.ref, syntaxes)):
            pieces += [text.value[position : each.start], own]
            position = each.end
    return "".join([*pieces, text.value[position:]])
