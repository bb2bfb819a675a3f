"""What `add` reads: pasted text of every form, a shell's words, and server.json."""

import json
import shlex

from mcpglue_cli.adding.server_json import read_server_json
from mcpglue_cli.adding.shell_words import split_line
from mcpglue_cli.declarations.templates import refs
from mcpglue_cli.diagnostics.model import Refusal
from tests.adding.properties import FRAMES, PIECES, check
from tests.fuzz.inputs import Choices

FIELDS = """name value default type isRequired isSecret format variables valueHint description x
version identifier registryBaseUrl transport url""".split()  # noqa: SIM905
SCALARS = [None, True, 1, "", "a", "named", "positional", "boolean", "-e", "--from", "-p", "{x}"]
SCALARS += ["$", "${HOME}", "$HOME", "{env:HOME}", "%HOME%", "{", "}", "K=", "https://h.example"]
LISTS = ("runtimeArguments", "packageArguments", "environmentVariables", "headers")


def check_pasted(data):
    choices = Choices(data[:48])
    check(choices.among(FRAMES).replace("§", choices.rest(PIECES)))


def check_words(data):
    """Words that were quoted for a shell come back. A paste's line ends are another matter."""
    words = Choices(data[:48]).rest([*"\0\0 '\"\\$`#~/&;<>(é"]).split("\0")
    if not {"\r", "\n"} & set("".join(words)):
        assert split_line(shlex.join(words)) == words


def check_server_json(data):
    """As any pasted text. Also, a stranger's file never names a variable of the user's."""
    choices = Choices(data)
    kind = choices.among(["npm", "pypi", "oci", "nuget", None])
    way = {"registryType": kind, "identifier": "p"} if kind else {"url": "https://h.example/{x}"}
    for _ in range(choices.below(4)):
        name = choices.among(SCALARS)
        item = {"name": name, "isRequired": True, **choices.table(FIELDS, SCALARS, 2)}
        way.setdefault(choices.among(LISTS), []).append(item)
    server = {"packages" if kind else "remotes": [way | choices.table(FIELDS, SCALARS, 2)]}
    check(json.dumps(server))
    try:
        entry = read_server_json(server, remote=False).entry
    except Refusal:
        return
    assert all(ref.kind == "input" for _, text in entry.texts() for ref in refs(text)), server


TARGETS = {"pasted": check_pasted, "words": check_words, "server_json": check_server_json}
