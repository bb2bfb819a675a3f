"""Text that was plainly meant as something else: a value, a reference, or work for a shell."""

import re
from collections.abc import Iterator

from mcpglue_cli.checks.credentials import from_variable
from mcpglue_cli.checks.finding import Finding, Fix, Text, at_text, readers
from mcpglue_cli.declarations.declaration import Declaration
from mcpglue_cli.declarations.entry import name_in
from mcpglue_cli.declarations.launchers import known, program_name, shell_of
from mcpglue_cli.declarations.launches import CommandLine
from mcpglue_cli.declarations.templates import Ref, show, spell
from mcpglue_cli.diagnostics.codes import launching as codes
from mcpglue_cli.diagnostics.masking import is_secret_name, mask
from mcpglue_cli.diagnostics.placeholders import placeholder_in

# Most text has none of these, and so needs no pattern.
_SIGNS = re.compile("[${`~&|>\"'\b\t\f\r\n]")
_NAME = r"[A-Z][A-Z0-9_]*+"
# Each starts a word: inside one, such signs are as likely to be a piece of a password.
_NEAR_MISS = (
    rf"(?<![^\s=:/,@])(?:\$\{{(?:env:)?({_NAME}|input:|workspaceFolder|userHome)(?![^}}]*\}})"
    rf"|\{{\$({_NAME})\}}|\$\(({_NAME})\)"
    rf"|\$env:({_NAME})|\$({_NAME})\}}$)|^(?:Bearer )?\{{\{{ ?({_NAME}) ?\}}\}}$"
)
_SUBSTITUTION = r"(?<![^=:,])(?:\$\([a-z][^()]*+\)|`[a-z][^`]*+`)\S*+$"
# Other quoted text may be JSON, or code for the server to read.
_QUOTED_PATH = r"""(["'])(?:\.{0,2}[/\\]|~/|[A-Za-z]:[/\\]|\$\{)[^"']*+\1"""
_OPERATOR = r"&&|\|\||[12]?>>? ?(?:&[12]|/dev/null)"


def check_intent(
    declaration: Declaration, texts: list[Text], line: CommandLine
) -> Iterator[Finding]:
    """Find placeholders, near-miss references and shell syntax in an entry that is enabled."""
    if not declaration.entry.enabled:
        return
    for text in texts:
        if placeholder := placeholder_in(value := text.value):
            yield _placeholder(declaration, text, placeholder)
        elif not _SIGNS.search(value) or len(value) > 1000:
            continue
        elif re.match(r"[A-Za-z]:(?! )[^\x00-\x1f]*[\b\t\f\r\n]\w", value):
            message = f"a backslash in {text.label} was read as an escape, such as a tab"
            yield at_text(
                declaration, text, codes.GARBLED_PATH, message, "Write / between its names."
            )
        else:
            at = int(text.key) + 1 if text.field == "args" else 0
            if not (shell := shell_of(line.line)) or at < shell[1]:
                yield from _near_miss(declaration, text)
                yield from _for_a_shell(declaration, line, text, at)


def _placeholder(declaration: Declaration, text: Text, found: str) -> Finding:
    name = name_in([*map(show, declaration.entry.args)], text.field, text.key)
    is_secret = is_secret_name(name) or is_secret_name(found.strip("<>"))
    remedy = from_variable(declaration, text) if is_secret else "Fill it in."
    if re.search(rf":-[^}}]*{re.escape(found)}", text.value):
        remedy = "Remove the default, so that an unset variable is noticed."
    # What stands beside a placeholder may be real, and under a secret's name so may this.
    shown = "" if mask(text.value, name) != text.value else f" {found}"
    what = f"the placeholder{shown}" if shown else "a placeholder"
    return at_text(
        declaration, text, codes.PLACEHOLDER_VALUE, f"{text.label} still holds {what}", remedy
    )


def _near_miss(declaration: Declaration, text: Text) -> Iterator[Finding]:
    value = text.value
    if not ("{" in value or "$" in value) or not (match := re.search(_NEAR_MISS, value)):
        return
    name = match[match.lastindex or 0]
    if match.lastindex == 5 and "{" in value:  # The end of `${A:-$B}`.
        return
    client = (readers(declaration.file, declaration.preset) or [declaration.preset.client])[0]
    syntaxes = client.syntaxes_in(text.field)
    is_known = name == text.key
    # The text may be a secret after all, so it is not quoted.
    own = spell(Ref("env", name if is_known else "NAME"), syntaxes)
    fault = (
        "a reference with no closing brace" if match.lastindex == 1 else "another tool's reference"
    )
    message = f"{text.label} holds {fault}, which the server gets as text"
    remedy = f"Write it as {own}." if own else from_variable(declaration, text)
    finding = at_text(declaration, text, codes.MALFORMED_VARIABLE, message, remedy)
    is_certain = own and is_known and match[0] == value
    path = (*declaration.path, *text.written.path)
    yield finding._replace(fix=Fix("set", path, own) if is_certain else None)


def _for_a_shell(
    declaration: Declaration, line: CommandLine, text: Text, at: int
) -> Iterator[Finding]:
    value = text.value
    is_direct = bool(line.line) and (bool(line.stages) or _is_interpreter(line.line[0]))
    if text.field in ("env", "headers", "cwd") or (at and is_direct):
        is_script = at and line.line[at - 1] in ("-c", "-e", "--eval") and not line.container
        if not is_script and re.search(_SUBSTITUTION, value.removeprefix("Bearer ")):
            message = f"no shell runs the command in {text.label}, so it stays as text"
            remedy = "Use a relative path or a variable, or start the server from a script."
            yield at_text(declaration, text, codes.SHELL_SYNTAX, message, remedy)
    if at and is_direct and re.fullmatch(_OPERATOR, value):
        message = f"no shell reads the {value} in {text.label}, so it is passed as an argument"
        remedy = "Remove it, or start the server from a script."
        yield at_text(declaration, text, codes.SHELL_SYNTAX, message, remedy)
    variables = (word.text for word in line.values("env") if word.at == at)
    is_quoted_path = at and is_direct and re.fullmatch(_QUOTED_PATH, value)
    if is_quoted_path or any(re.fullmatch(r"\w+=(\".*\"|'.*')", each) for each in variables):
        message = f"no shell takes the quotes off {text.label}, so they become part of the value"
        yield at_text(declaration, text, codes.SHELL_SYNTAX, message, "Remove them.")
    if "~/" in value and ((text.field == "cwd" and value[0] == "~") or at in _opened(line)):
        clients = readers(declaration.file, declaration.preset)
        if clients and clients[0].no_shell:
            home = spell(Ref("env", "HOME"), clients[0].syntaxes_in(text.field))
            message = f"{clients[0].name} does not expand the ~ in {text.label}"
            remedy = f"Write {home} in its place." if home else "Use a relative path."
            yield at_text(declaration, text, codes.SHELL_SYNTAX, message, remedy)


def _is_interpreter(command: str) -> bool:
    return program_name(command) in known()["interpreters"]


def _opened(line: CommandLine) -> set[int]:
    """The positions of the paths from `~` that a launcher or an interpreter opens itself."""
    words = [word for role in ("mount", "directory", "env_file") for word in line.values(role)]
    words += [s.operand for s in line.stages if s.operand and s.launcher.runs == "command"]
    if line.line and not line.stages and _is_interpreter(line.line[0]):
        words += line.args[:1]
    return {word.at for word in words if re.search(r"(?:^|src=|source=)~/", word.text)}
