"""An ordinary run builds each command's parser once for all the commands run in its own process.

Building one is a fifth of such a command's time. `pytest --whole` builds it anew each time.
"""

from functools import lru_cache
from importlib import import_module

import typer.main

from mcpglue_cli.cli import main
from mcpglue_cli.cli.help_pages import COMMANDS

_KEPT = 4 * len(COMMANDS)


def keep_parsers():
    build = main.build_app
    built = lru_cache(_KEPT)(lambda only, functions: build(only))
    main.build_app = lambda only=None: built(only, _functions(only))
    typer.main.get_command = lru_cache(_KEPT)(typer.main.get_command)


def _functions(only):
    """A test that replaces one of them gets a parser of its own."""
    names = [only] if only in COMMANDS else COMMANDS
    modules = (import_module(f"mcpglue_cli.cli.commands.{name}") for name in names)
    return tuple(getattr(module, "SUBCOMMANDS", None) or module.run for module in modules)
