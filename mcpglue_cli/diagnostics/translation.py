"""The live view, the prompts and the questions asked through a client, in the user's language.

Catalogues are gettext `.po` files in `locales/`, named for their language. They are read as they
are, so there is no compiled copy to fall out of date. Wrap a literal, and fill it in afterwards:
`_("Allow {name}?").format(name=name)`.
"""

import json
import os
import re
from functools import cache
from pathlib import Path

LOCALES = Path(__file__).with_name("locales")

_STRINGS = r'((?:"(?:[^"\\\n]|\\.)*"\s*)+)'


def _(message: str) -> str:
    """The message in the user's language, or as it is if that has no catalogue."""
    return _catalogue().get(message) or message


def read_catalogue(path: Path) -> dict[str, str]:
    """Each message of a `.po` file, with its translation."""
    entries = re.findall(rf"^msgid {_STRINGS}msgstr {_STRINGS}", path.read_text("utf-8"), re.M)
    return {_joined(source): _joined(text) for source, text in entries if _joined(source)}


@cache
def _catalogue() -> dict[str, str]:
    """The variables and their order are gettext's; LANGUAGE may list several languages."""
    variables = ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")
    wanted = next(filter(None, map(os.environ.get, variables)), "")
    for language in re.findall(r"(?:^|:)([A-Za-z]+)", wanted):
        if language in ("en", "C", "POSIX"):
            break
        if (path := LOCALES / f"{language}.po").is_file():
            return read_catalogue(path)
    return {}


def _joined(strings: str) -> str:
    return "".join(json.loads(line) for line in strings.split("\n") if line.strip())
