"""Recognise a command line that runs mcpglue's own gateway."""

import shlex
from itertools import pairwise

from mcpglue_cli.declarations.launchers import program_name, runs_elsewhere, shell_of
from mcpglue_cli.declarations.packages import package_name


def workspace_served(words: list[str]) -> str | None:
    """The directory, as it is written, whose gateway a command line runs. None if it runs none.

    A shell or a launcher may stand between: `uvx mcpglue@1 serve`, `python -m mcpglue_cli serve`.
    """
    shell = shell_of(words)
    if shell and not runs_elsewhere(words) and shell[1] == len(words) - 1:
        try:
            words = shlex.split(words[-1])
        except ValueError:
            return None
    programs = (package_name(program_name(word), "pypi") for word in words)
    start = next((i for i, name in enumerate(programs) if name in ("mcpglue", "mcpglue_cli")), None)
    if start is None or "serve" not in words[start:]:
        return None
    for word, following in pairwise([*words[start:], ""]):
        if word in ("-C", "--workspace"):
            return following
        if word.startswith(("-C", "--workspace=")):
            return word.removeprefix("-C").removeprefix("--workspace=")
    return "."
