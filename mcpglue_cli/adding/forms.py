"""Tell which form a source has, and hand it to that form's reader."""

import re
from collections.abc import Sequence
from typing import BinaryIO

from mcpglue_cli.adding.client_commands import command_data, read_client_command
from mcpglue_cli.adding.links import read_link
from mcpglue_cli.adding.offer import MOST_VALUES, Offer, RegistryName, bad_source, registry_name
from mcpglue_cli.adding.server_json import is_server_json, read_server_json
from mcpglue_cli.adding.shell_words import split_line
from mcpglue_cli.adding.snippets import parse_snippet, read_data, read_snippet
from mcpglue_cli.declarations.launches import parse_launch
from mcpglue_cli.diagnostics.model import Place

LARGEST_SOURCE = 256 * 1024

_FENCE = r"(?s)```[\w-]*+[ \t]*+\r?\n(.*)```"
_FORMS = (
    "Give a URL, a file, JSON or TOML, a client's `mcp add` line, an install link or a name from "
    "`mcpglue add --search`. A command goes after `--`."
)


def read_stream(stream: BinaryIO, label: str) -> str:
    """The text of a file or of stdin. No more is read than a source may have."""
    data = stream.read(LARGEST_SOURCE + 1)
    _check_size(len(data))
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise bad_source("the text is not UTF-8", "Save it as UTF-8.", Place(label))
    return text


def read_command(line: Sequence[str]) -> list[Offer]:
    """The server that the words after `--` start, or that they add if they are a client's."""
    _check_size(sum(map(len, line)))
    if len(line) > MOST_VALUES:
        raise bad_source(f"the line has more than {MOST_VALUES} words", "Give a shorter one.")
    return read_client_command(line) or read_data(command_data(line), "the command")


def read_text(text: str, label: str, *, remote: bool = False) -> list[Offer] | RegistryName:
    """The servers in pasted text of any form. `label` names the text in a message's place.

    It touches neither a file nor the network. `remote` is for a server.json.
    """
    _check_size(len(text))
    if fenced := re.fullmatch(_FENCE, text.strip()):
        text = f"\n{fenced[1]}"
    if not (bare := text.strip()):
        raise bad_source("the source is empty", _FORMS, Place(label))
    is_toml = re.match(r"(?:\s|#.*+)*+(?:\[[ \t]*+[\w\"'][^\n{]*\]|[\w.-]++ *+= *+[\"'\[{])", bare)
    if is_toml or bare.startswith(("{", "[", '"', "//", "/*")):
        document = parse_snippet(text, "toml" if is_toml else "jsonc", label)
        if is_server_json(data := document.root.data()):
            return [read_server_json(data, remote=remote)]
        return read_snippet(document, label)
    if found := read_link(bare) or registry_name(bare):
        return found
    if re.fullmatch(r"(?i)https?://\S+/server\.json", bare):
        remedy = "Download it, and give the file."
        raise bad_source("a URL is taken for a server's own address, and is not fetched", remedy)
    if re.fullmatch(r"(?i)https?://(?:[^\s<]|<[\w -]++>|<)++", bare):
        return read_data({"url": bare}, label)
    if re.match(r"(?:\s|#.*+)*+(?:\$ )?[\w./\\:-]++\s", bare):
        words = split_line(re.sub(r"(?m)^\$ ", "", bare, count=1))
        if len(words) > MOST_VALUES or parse_launch(words).stages:
            return read_command(words)
        if offers := read_client_command(words):
            return offers
    raise bad_source("this is no file, and no form of a server that mcpglue knows", _FORMS)


def _check_size(size: int) -> None:
    if size > LARGEST_SOURCE:
        message = f"the source is larger than {LARGEST_SOURCE // 1024} KiB"
        raise bad_source(message, "Paste only the server's own entry.")
