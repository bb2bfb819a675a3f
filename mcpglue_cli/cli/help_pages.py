"""The commands by job, and how `--help` lists them."""

from typing import Any

from typer.core import TyperGroup

# Each is a module of `commands`, imported only when it is run. It has a function `run`, or else
# `HELP` and `SUBCOMMANDS`. With `PARSER`, or `GROUP` for the latter, it has a parser of its own.
JOBS = {
    "Look": ("scan", "validate", "doctor", "diff", "status", "log", "explain"),
    "Change": ("add", "edit", "sync", "migrate", "pin"),
    "Permit": ("allow", "trust", "lock", "approve", "login", "logout"),
    "Run": ("connect", "tools", "call", "serve", "control"),
    "Set up": ("init", "env", "setup", "config", "presets", "completions"),
}
COMMANDS = tuple(name for names in JOBS.values() for name in names)


def summary(help_text: str | None) -> str:
    """The first sentence of a help text, whole and on one line, without its full stop."""
    paragraph = " ".join((help_text or "").partition("\n\n")[0].split())
    return paragraph.partition(". ")[0].removesuffix(".")


class SummarisingGroup(TyperGroup):
    """A group whose help gives each command's whole summary. The top one lists them by job."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        """Write one section for each job, with the summaries of all in one column."""
        width = max(map(len, self.commands))
        for title, names in ({"Commands": self.commands} if ctx.parent else JOBS).items():
            rows = [(name.ljust(width), f"{summary(self.commands[name].help)}.") for name in names]
            with formatter.section(title):
                formatter.write_dl(rows)
