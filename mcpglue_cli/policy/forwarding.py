"""The variables that a container asks for by name, and who keeps them from it."""

import os
import re
from collections.abc import Collection, Iterator

from mcpglue_cli.declarations.clients import ClientProfile
from mcpglue_cli.declarations.declaration import Declaration
from mcpglue_cli.declarations.entry import Entry
from mcpglue_cli.declarations.hints import edit_command
from mcpglue_cli.declarations.launches import CommandLine, launch_of
from mcpglue_cli.declarations.packages import Word
from mcpglue_cli.policy.environment import is_withheld
from mcpglue_cli.processes.platforms import conventions

# Even the clients that pass on few variables pass on these.
_BASIC = ("HOME", "LOGNAME", "PATH", "SHELL", "USER", "LANG", "LC_ALL", "TERM", "TMPDIR", "TZ")


def undeclared(entry: Entry, line: CommandLine) -> list[Word]:
    """Each NAME of `-e NAME` that the entry leaves to be inherited. An envFile may hold any."""
    names = (word for word in line.values("env") if re.fullmatch(r"[A-Za-z_]\w*", word.text))
    return [] if entry.env_file else [word for word in names if word.text not in entry.env]


def keeps_back(client: ClientProfile, name: str) -> bool:
    """Whether a client keeps a variable of the user's from a server that does not declare it."""
    if client.never_inherits and re.fullmatch(client.never_inherits, name):
        return True
    if client.inherits == "few":
        return name not in (*_BASIC, *conventions.SYSTEM_VARIABLES, *client.always_inherits)
    return client.inherits == "plain" and is_withheld(name, "")


def declaring(copy: Declaration, name: str) -> str:
    """The command that has every copy of a server pass a variable on."""
    return edit_command(copy, "--env", f"{name}=${{{name}}}")


def withheld_notes(copy: Declaration, pass_env: Collection[str]) -> Iterator[str]:
    """Say which of the user's variables a container asks for, and will not get from mcpglue."""
    for name in (word.text for word in undeclared(copy.entry, launch_of(copy.entry))[:20]):
        if name in os.environ and name not in pass_env and is_withheld(name, os.environ[name]):
            yield (
                f"{name} looks secret and '{copy.name}' does not declare it, so the container "
                f"does not get it. Run: {declaring(copy, name)}"
            )
