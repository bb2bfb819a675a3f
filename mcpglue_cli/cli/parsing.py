"""What every command line passes through between typer's parser and its command."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from functools import partial
from itertools import pairwise
from typing import Any

import typer
from typer.core import TyperCommand, TyperOption

from mcpglue_cli.cli.help_pages import SummarisingGroup
from mcpglue_cli.cli.render import output
from mcpglue_cli.diagnostics.masking import known_ranges, mask_ranges, secret_ranges, token_ranges

# These say how to work, not on what. An alias or a wrapper gives them, and its user overrides them.
_LAST_ONE_HOLDS = (
    *("directory", "presets", "format", "into"),
    *("port", "wait", "timeout", "redirect_uri"),
)
_SHORTEST_SECRET = 4
# typer writes this before a usage error.
_ERROR = "Error: "
# And this before one that names no option, where mostly a value is missing and none is invalid.
_INVALID = "Invalid value: "


class CheckedCommand(TyperCommand):
    """A command that drops no value in silence."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Parse, and put the options in `ctx.obj`, so that a refusal is given in their format."""
        words = list(args)
        rest = super().parse_args(ctx, args)
        ctx.ensure_object(dict).update(ctx.params)
        self._refuse_repeats(ctx, words)
        return rest

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        """Spell a required argument as the manual does, without typer's braces."""
        return [
            each.replace("{", "").replace("}", "") for each in super().collect_usage_pieces(ctx)
        ]

    def _refuse_repeats(self, ctx: Any, words: list[str]) -> None:
        """Parse again, keeping every value of the options that take only one."""
        collecting = copy(self)
        collecting.params = [copy(each) for each in self.params]
        single = [
            each
            for each in collecting.params
            if isinstance(each, TyperOption) and not (each.multiple or each.is_flag or each.count)
            if each.name not in _LAST_ONE_HOLDS
        ]
        for option in single:
            option.multiple = True
        values, _, _ = collecting.make_parser(ctx).parse_args(words)
        for option in single:
            if len(set(values.get(option.name or "") or ())) > 1:
                raise typer.BadParameter("it takes one value, and was given two", ctx, option)


class ListingGroup(SummarisingGroup):
    """A group whose command is `list` unless another is named, as in `env --check`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Put the command first, then parse as usual."""
        for index, (before, word) in enumerate(pairwise(["", *args])):
            if not word.startswith("-") and before not in ("-C", "--workspace", "--presets"):
                return super().parse_args(ctx, [word, *args[:index], *args[index + 1 :]])
        wants_help = not set(args).isdisjoint(ctx.help_option_names)
        return super().parse_args(ctx, ["--help"] if wants_help else ["list", *args])


class MaskingGroup(SummarisingGroup):
    """The top command. Usage errors quote what was typed, in which a shell has put secrets."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Parse the words before the command."""
        ctx.meta["words"] = list(args)
        with _errors_masked(ctx.meta["words"]):
            return super().parse_args(ctx, args)

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        """Answer a common guess by its meaning. By spelling, `remove` is nearest to `approve`."""
        if args[0] not in self.commands:
            from mcpglue_cli.cli.guesses import instead_of

            if line := instead_of(args[0]):
                ctx.fail(f"No such command '{args[0]}'. For that, run: {line}")
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        """Find the command, parse its words and run it."""
        with _errors_masked(ctx.meta["words"]):
            return super().invoke(ctx)


@contextmanager
def _errors_masked(words: list[str]) -> Iterator[None]:
    try:
        yield
    except typer.TyperException as error:
        secrets = [
            word[start:end]
            for before, word in pairwise(["", *words])
            for start, end in secret_ranges(word, "" if word.startswith("-") else before)
            if end - start >= _SHORTEST_SECRET
        ]
        secrets += [
            bare[start:end]
            for bare in (word.lstrip("-") for word in words)
            for start, end in token_ranges(bare)
        ]
        text = error.message
        error.message = mask_ranges(text, [*token_ranges(text), *known_ranges(text, secrets)])
        said = error.format_message().removeprefix(_INVALID)
        whole = output.wrapped_text(sys.stderr, _ERROR + said)
        vars(error)["format_message"] = partial(whole.removeprefix, _ERROR)
        raise
