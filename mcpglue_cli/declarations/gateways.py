"""Recognise a command line that runs mcpglue's own gateway."""

import shlex
from itertools import pairwise
from pathlib import Path

from mcpglue_cli.declarations.launchers import program_name, runs_elsewhere, shell_of
from mcpglue_cli.declarations.packages import package_name
from mcpglue_cli.storage.fence import real_path
from mcpglue_cli.storage.git import in_checkout_of

FOLLOW_WORKTREE, ONLY_INSIDE = "--follow-worktree", "--only-inside"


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


def servers_chosen(words: list[str]) -> list[str]:
    """The values of a gateway's `--server`. Empty when it serves all."""
    joined = [word.removeprefix("--server=") for word in words if word.startswith("--server=")]
    return [*joined, *(value for word, value in pairwise(words) if word == "--server")]


def directory_served(words: list[str], start: Path) -> Path | None:
    """The workspace that a command line serves when it is run in `start`, if it serves one."""
    if (written := workspace_served(words)) is None:
        return None
    named = real_path(start / written.replace("${workspaceFolder}", str(start)))
    if FOLLOW_WORKTREE in words or ONLY_INSIDE in words:
        return as_seen_from(named, start, only_inside=ONLY_INSIDE in words)
    return named


def as_seen_from(workspace: Path, start: Path, *, only_inside: bool) -> Path | None:
    """The workspace's twin in the worktree that `start` lies in, or else the workspace itself.

    Both paths are canonical. With `only_inside`, None unless `start` is within the result.
    """
    twin = in_checkout_of(workspace, start) or workspace
    return None if only_inside and not (start.is_relative_to(twin) and twin.is_dir()) else twin
