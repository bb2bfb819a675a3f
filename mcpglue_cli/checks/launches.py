"""What keeps a launcher from starting a server that speaks MCP over stdio."""

import re
from collections.abc import Iterator
from itertools import islice

from mcpglue_cli.checks.finding import Finding, at_word, readers, splice
from mcpglue_cli.declarations.agreement import takes_variables
from mcpglue_cli.declarations.declaration import Declaration
from mcpglue_cli.declarations.hints import edit_command
from mcpglue_cli.declarations.launchers import program_name
from mcpglue_cli.declarations.launches import (
    CommandLine,
    LauncherOption,
    Stage,
    bridged_names,
    parse_launch,
)
from mcpglue_cli.declarations.packages import Word
from mcpglue_cli.declarations.templates import show
from mcpglue_cli.declarations.values import ends_in_sse
from mcpglue_cli.diagnostics.codes import launching as codes
from mcpglue_cli.diagnostics.masking import mask


def check_launch(declaration: Declaration, line: CommandLine) -> Iterator[Finding]:
    """Judge a command line by its launchers. An unknown launcher draws no finding."""
    if not line.line or not declaration.entry.command:
        return
    if garbled := [*_mangled_switch(declaration, line), *_joined(declaration, line)]:
        yield from garbled
        return
    if line.container:
        from mcpglue_cli.checks.containers import check_container

        yield from check_container(declaration, line)
    if (bridge := line.bridge) and bridge.operand:
        yield from _bridge(declaration, line, bridge, bridge.operand)
    elif line.packages:
        yield from _other_transport(declaration, line)


def _mangled_switch(declaration: Declaration, line: CommandLine) -> Iterator[Finding]:
    if line.line[1:2] == ("C:/",) and program_name(line.line[0]) == "cmd":
        word = Word("C:/", 1)
        message = "cmd is given C:/ where /c was meant, so it runs nothing"
        finding = at_word(declaration, word, codes.LAUNCH_FAILS, message, "Write /c.")
        yield finding._replace(fix=splice(declaration, line, word, ["/c"]))


def _joined(declaration: Declaration, line: CommandLine) -> Iterator[Finding]:
    """Several of a launcher's words in one item, found by parsing the line with them apart."""
    if " " not in "".join(line.line[1:100]):
        return
    taken = {o.value.at for s in line.stages for o in s.options if o.value and not o.value.start}
    spaced = (Word(text, at) for at, text in enumerate(line.line[:100]) if at and " " in text)
    for word in () if line.shell else islice(spaced, 20):
        pieces = word.text.split()
        if word.at in taken or len(pieces) < 2 or "=" in pieces[0]:
            continue
        apart = parse_launch([*line.line[: word.at], *pieces, *line.line[word.at + 1 : 100]])
        first = Word(pieces[0], word.at)
        options = [each for stage in apart.stages for each in stage.options if each.word == first]
        is_option = options and all(not each.value or not each.value.start for each in options)
        is_head = any(stage.head == first for stage in apart.stages)
        is_package = any(package.word == first for package in apart.packages)
        if not (is_option or is_head or (is_package and pieces[1].startswith(("-", "http")))):
            continue
        finding = at_word(
            declaration,
            word,
            codes.MISPLACED_ARGUMENT,
            f"{apart.stages[0].launcher.name} gets several words here as one argument",
            "Give each word its own item.",
        )
        # A later space may belong to a value.
        has_values = any(
            o.value and 0 < o.value.at - word.at < len(pieces) - 1 for o in _all(apart)
        )
        is_certain = not has_values and not re.search(r"[\"'\\$%{]", word.text)
        yield finding._replace(fix=splice(declaration, line, word, pieces) if is_certain else None)


def _all(line: CommandLine) -> Iterator[LauncherOption]:
    return (option for stage in line.stages for option in stage.options)


def _other_transport(declaration: Declaration, line: CommandLine) -> Iterator[Finding]:
    if not any(word.text.startswith("--transport") for word in line.args):
        return
    # To a proxy, the option names the transport of the server behind it.
    values = (show(value or ()) for value in declaration.entry.env.values())
    texts = [*line.line, *declaration.entry.env, *values]
    if re.search(r"(?i)://|url|proxy|remote|gateway|bridge|inspector|stdio", " ".join(texts)):
        return
    for word, following in line.args_with_next:
        flag, _, value = word.text.partition("=")
        if flag == "--transport" and re.fullmatch(r"sse|(streamable-?)?http", value or following):
            yield at_word(
                declaration,
                word,
                codes.NO_STDIO,
                f"the server is told to speak {value or following}, but the client uses its stdio",
                "Ask for stdio, or start the server yourself and declare its URL.",
                "warning",
            )


def _bridge(
    declaration: Declaration, line: CommandLine, stage: Stage, url: Word
) -> Iterator[Finding]:
    host = re.match(r"(?i)http://(?:[^/@]*@)?([^/:?#]*)", url.text)
    is_far = host and host[1].lower() not in ("localhost", "127.0.0.1") and "$" not in host[1]
    if is_far and not stage.given("plain_http"):
        message = "mcp-remote refuses plain HTTP to this host, and exits"
        remedy = "Use https://, or on a network that you trust add --allow-http."
        yield at_word(declaration, url, codes.LAUNCH_FAILS, message, remedy)
    for word in line.values("header"):
        yield from _header(declaration, word)
    client = next(iter(readers(declaration.file, declaration.preset)), None)
    is_plain = all(option.role in ("header", "plain_http") for option in stage.options)
    is_http = re.match(r"https?://", url.text) and not ends_in_sse(url.text)
    if not (client and "http" in client.types and is_plain and is_http and not line.args):
        return
    has_variables = any("$" in word.text for word in line.values("header"))
    if has_variables and not takes_variables(client, "headers"):
        return
    remedy = "Replace its command and arguments with that URL and its headers."
    if not line.values("header") and mask(url.text) == url.text and "$" not in url.text:
        command = edit_command(declaration, "--transport", "http", "--url", url.text)
        remedy = f"Declare the URL itself: {command}"
    message = "the client can reach this URL itself, without mcp-remote"
    # The entry's other variables may be the bridge's settings, such as a proxy or a certificate.
    if set(declaration.entry.env) <= {
        n for ns in bridged_names(declaration.entry).values() for n in ns
    }:
        yield at_word(declaration, stage.head, codes.BRIDGE_NOT_NEEDED, message, remedy)


def _header(declaration: Declaration, word: Word) -> Iterator[Finding]:
    name, colon, value = word.text.partition(":")
    if not colon and "$" not in name:
        message = "this header has no colon, so mcp-remote ignores it"
        yield at_word(declaration, word, codes.BRIDGE_HEADER, message, "Write it as Name:Value.")
    elif " " in value:
        yield at_word(
            declaration,
            word,
            codes.BRIDGE_HEADER,
            "this header has a space in it, at which some clients on Windows split the argument",
            "Leave out any space after the colon. If the value has one, write Name:${HEADER}, "
            "and give HEADER the whole value in the entry's own variables.",
        )
    written = declaration.parts.get(word.part)
    for variable in bridged_names(declaration.entry).get(word.at - 1, ()):
        if written and f"${{{variable}}}" not in written.node.value:
            yield at_word(
                declaration,
                word,
                codes.ENV_NOT_PASSED,
                f"the client fills {variable} in from its own environment, not from the entry's",
                f"Write ${{{variable}}}, which mcp-remote fills in.",
            )
