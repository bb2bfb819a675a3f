"""Read an envFile: dotenv text, in which no variable is expanded."""

import re
from pathlib import Path
from typing import NamedTuple

from mcpglue_cli.declarations.values import is_variable_name
from mcpglue_cli.diagnostics.codes import reading as codes
from mcpglue_cli.diagnostics.model import Place, Refusal
from mcpglue_cli.storage.fence import inside, read_regular

# A comment, a name alone, or NAME=value. A quoted value may span lines. Failing that, it may end
# in a backslash, as a Windows directory does. Nothing backtracks, so the cost is linear.
_STATEMENT = r"""(?x)
    (?:export[^\S\n]++)?+
    (?: (?=\#) | '(?P<quoted_name>[^']++)' | (?P<name>[^'=\#\s][^=\#\s]*+) ) [^\S\n]*+
    (?: = (?P<value> [^\S\n]*+
        (?: '(?:\\(?s:.)|[^'\\])*+' | "(?:\\(?s:.)|[^"\\])*+"
          | '[^'\n]*+' | "[^"\n]*+" | (?!['"])[^\n]*+ ) ) )?
    [^\S\n]*+ (?:\#[^\n]*+)? (?:\n|\Z) \s*+
"""
# What stands before the first `#` outside quotes.
_BEFORE_COMMENT = r"""(?:[^#'"`]++|(['"`])(?:(?!\1).|(?<=\\).)*+.?)*+"""
_PINNED_ESCAPES = dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True))


class EnvFile(NamedTuple):
    """The variables of an envFile."""

    # As VS Code passes them to a server.
    values: dict[str, str]
    # As a fingerprint covers them. That reading can never change, or stored grants would lapse.
    pinned: dict[str, str]

    def __repr__(self) -> str:
        return "EnvFile(...)"


def read_env_file(root: Path | None, path: Path, shown: str, limit: int) -> EnvFile | None:
    """None when there is no such file. Errors name it as `shown`, and never quote it."""
    data = read_regular(inside(root, path, shown) if root else path, shown, limit)
    if data is None:
        return None
    try:
        return parse_env_file(data.decode("utf-8-sig"), shown)
    except UnicodeDecodeError as error:
        place = Place(shown, data.count(b"\n", 0, error.start) + 1)
        raise Refusal(
            codes.INVALID_ENV_FILE("the text is not UTF-8", "Save the file as UTF-8.", place)
        ) from None


def parse_env_file(text: str, shown: str) -> EnvFile:
    """Read dotenv text, or refuse at the first line that is neither a variable nor a comment."""
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    statement, found = re.compile(_STATEMENT), EnvFile({}, {})
    position = len(text) - len(text.lstrip())
    while position < len(text):
        match = statement.match(text, position)
        name = match and (match["name"] or match["quoted_name"])
        if not match or "\0" in match[0] or not is_variable_name(name or "#"):
            raise Refusal(
                codes.INVALID_ENV_FILE(
                    "a line is not NAME=value",
                    "Close its quotes or comment it out, and save the file as UTF-8.",
                    Place(shown, text.count("\n", 0, position) + 1),
                )
            )
        if name and (written := match["value"]) is not None:
            found.values[name], found.pinned[name] = _passed(written), _pinned(written)
        position = match.end()
    return found


def _passed(written: str) -> str:
    """Only `\\n` and `\\r` are escapes, and only between double quotes."""
    value = written.strip()
    if not value.startswith(("'", '"')) and (kept := re.match(_BEFORE_COMMENT, value)):
        value = kept[0].rstrip()
    if len(value) < 2 or value[0] != value[-1] or value[0] not in "'\"`":
        return value
    inner = value[1:-1]
    return inner.replace("\\n", "\n").replace("\\r", "\r") if value[0] == '"' else inner


def _pinned(written: str) -> str:
    """The value as python-dotenv reads it, which is what release 1 took its fingerprints from."""
    value = written.strip()
    if value.startswith(("'", '"')):
        escapes = r"\\([\\'])" if value[0] == "'" else r"""\\([\\'"abfnrtv])"""
        return re.sub(escapes, lambda match: _PINNED_ESCAPES.get(match[1], match[1]), value[1:-1])
    return re.split(r"\s#", written, maxsplit=1)[0].strip()
