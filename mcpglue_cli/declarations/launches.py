"""What a command line launches: each launcher's options, the package or image, and the rest.

`cmd /c npx -y mcp-remote URL` is a shell and two stages. The first word that no grammar knows ends
the parse, and all that follows it is the server's own. Nothing is expanded, looked up or run.
"""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from mcpglue_cli.declarations.entry import Entry
from mcpglue_cli.declarations.launchers import (
    Launcher,
    launchers_of,
    program_name,
    runs_elsewhere,
    shell_of,
)
from mcpglue_cli.declarations.packages import PackageSpec, Word, read_package
from mcpglue_cli.declarations.templates import Ref, Template, joined, refs, show

_MOST_STAGES = 8


class LauncherOption(NamedTuple):
    """One option of a launcher. Each letter of `-it` is one, and they share their `word`."""

    name: str
    # What it means, by the launcher's `roles`. Empty for most.
    role: str
    word: Word
    value: Word | None = None


class Stage(NamedTuple):
    """One launcher's share of a command line."""

    launcher: Launcher
    # The last word of its name, such as `run`. An option may be put after it.
    head: Word
    options: tuple[LauncherOption, ...]
    # What it runs. None when that is missing, or follows an option that the grammar lacks.
    operand: Word | None
    packages: tuple[PackageSpec, ...]

    def given(self, role: str) -> list[LauncherOption]:
        """The options that have a role, except those switched off as in `--tty=false`."""
        return [
            each
            for each in self.options
            if each.role == role and not (each.value and each.value.text == "false")
        ]


class CommandLine(NamedTuple):
    """A parsed command line. With an unknown launcher it has no stages."""

    line: tuple[str, ...]
    # The shell that the line goes through, such as `cmd`.
    shell: str | None
    stages: tuple[Stage, ...]
    # The server's own arguments.
    args: tuple[Word, ...]
    # The packages, or the image, that it fetches from a registry.
    packages: tuple[PackageSpec, ...]

    @property
    def container(self) -> Stage | None:
        """The `docker run` or its like."""
        return self._last("image")

    @property
    def bridge(self) -> Stage | None:
        """The mcp-remote, whose operand is the server's URL."""
        return self._last("url")

    def _last(self, runs: str) -> Stage | None:
        """No stage follows an image or a URL."""
        return self.stages[-1] if self.stages and self.stages[-1].launcher.runs == runs else None

    @property
    def args_with_next(self) -> list[tuple[Word, str]]:
        """Each of the server's own arguments, and the text of the one after it."""
        return list(zip(self.args, [*(each.text for each in self.args[1:]), ""], strict=False))

    def values(self, role: str) -> list[Word]:
        """The value of each option that has a role, whichever launcher takes it."""
        return [each.value for stage in self.stages for each in stage.given(role) if each.value]


def line_of(entry: Entry) -> list[str]:
    """An entry's command and arguments, with references in the standard spelling."""
    return [*map(show, entry.args if entry.command is None else (entry.command, *entry.args))]


def launch_of(entry: Entry) -> CommandLine:
    """What an entry launches. A remote entry launches nothing."""
    return parse_launch(line_of(entry) if entry.command else ())


def parse_launch(line: Sequence[str]) -> CommandLine:
    """Parse a command and its arguments. Any words at all give a result."""
    return _parsed(tuple(line))


# The copies of a server have the same line, and so do many workspaces.
@lru_cache(maxsize=64)
def _parsed(line: tuple[str, ...]) -> CommandLine:
    shell, words = _behind_shell(line)
    stages: list[Stage] = []
    program = program_name(words[0].text) if words else ""
    while len(stages) < _MOST_STAGES and (found := _stage(program, words)):
        stage, words = found
        stages.append(stage)
        if not stage.operand or stage.launcher.runs in ("image", "url"):
            break
        is_named = stage.packages and stage.packages[0].word == stage.operand
        program = stage.packages[0].name if is_named else program_name(stage.operand.text)
        # A package that is called `docker` or `env` is not that program.
        bridges = (each.runs == "url" for _, each in launchers_of(program))
        if stage.launcher.runs == "package" and not any(bridges):
            break
    packages = tuple(package for stage in stages for package in stage.packages)
    return CommandLine(line, shell, tuple(stages), tuple(words[1:]), packages)


def bridged_names(entry: Entry) -> dict[int, list[str]]:
    """By argument, the entry's own variables that mcp-remote fills into a header.

    One that only passes on the user's variable of that name is the same whoever fills it in.
    """
    own = {name for name, text in entry.env.items() if text not in (None, (Ref("env", name),))}
    found = {
        index: names
        for index, arg in enumerate(entry.args if own else ())
        if (names := [r.name for r in refs(arg) if r.name in own and r == Ref("env", r.name)])
    }
    headers = {word.at - 1 for word in launch_of(entry).values("header")} if found else ()
    return {index: names for index, names in found.items() if index in headers}


def with_versions(entry: Entry, versions: Mapping[PackageSpec, str]) -> Entry:
    """The entry with an exact version for each of these packages of `launch_of(entry)`."""
    args = list(entry.args)
    for package in sorted(versions, key=lambda each: each.word.start, reverse=True):
        index = package.word.at - 1
        args[index] = replaced(args[index], package.word, package.spelt(versions[package]))
    return entry._replace(args=tuple(args))


def replaced(template: Template, word: Word, text: str) -> Template:
    """The argument that holds `word`, with `text` in its place. References around it stay."""
    parts: list[str | Ref] = []
    position, end = 0, word.start + len(word.text)
    for part in template:
        size = len(show((part,)))
        is_first = position <= word.start < position + size
        if isinstance(part, str):
            before, after = part[: max(word.start - position, 0)], part[max(end - position, 0) :]
            parts += [before, text * is_first, after]
        else:
            is_inside = word.start <= position < end
            parts.append(text * is_first if is_inside else part)
        position += size
    return joined(parts)


def _behind_shell(line: Sequence[str]) -> tuple[str | None, list[Word]]:
    """The words that a shell runs, if its script is one plain command, or else all the words."""
    words = [Word(text, at) for at, text in enumerate(line)]
    shell = shell_of(line[:8])
    if not shell or program_name(line[0]) != shell[0] or runs_elsewhere(line[:1]):
        return None, words
    name, start = shell
    script = words[start:]
    is_plain = not any(re.search(r"[;&|<>()`'\"\n#]", word.text) for word in script)
    if is_plain and len(script) == 1:
        pieces = re.finditer(r"\S+", script[0].text)
        return name, [Word(each[0], start, each.start()) for each in pieces]
    # Only cmd joins its arguments into a script. Those of `sh -c` are the script's own.
    return name, script if is_plain and name == "cmd" else words


def _stage(program: str, words: list[Word]) -> tuple[Stage, list[Word]] | None:
    """The launcher that `words` start with, and the words from its operand on."""
    for subcommand, launcher in launchers_of(program):
        options: list[LauncherOption] = []
        position, head, is_clear = 1, words[0], True
        for name in subcommand:
            # As in `uv --directory x run`.
            position, is_clear = _read_options(launcher, words, position, options)
            if not is_clear or position == len(words) or words[position].text != name:
                break
            head, position = words[position], position + 1
        else:
            position, is_clear = _read_options(launcher, words, position, options)
            rest = words[position:] if is_clear else []
            if launcher.runs == "url" and rest:
                rest = _around_url(launcher, rest, options)
            stage = Stage(launcher, head, tuple(options), rest[0] if rest else None, ())
            return stage._replace(packages=_packages(stage)), rest
    return None


def _around_url(launcher: Launcher, words: list[Word], options: list[LauncherOption]) -> list[Word]:
    """A bridge's options may follow its URL. What is left is the URL and a port."""
    operands, position = [], 0
    while position < len(words):
        operands.append(words[position])
        position, _ = _read_options(launcher, words, position + 1, options)
    return operands


def _read_options(
    launcher: Launcher, words: list[Word], position: int, options: list[LauncherOption]
) -> tuple[int, bool]:
    """Add the options from `position` on. Returns where they end, and whether that is certain."""
    while position < len(words):
        word = words[position]
        following = words[position + 1] if position + 1 < len(words) else None
        if word.text == "--":
            return position + 1, True
        if launcher.name == "env" and re.match(r"\w+=", word.text):
            options.append(LauncherOption("", "assignment", word, word))
        elif not word.text.startswith("-"):
            break
        elif found := _options_in(launcher, word, following):
            options += found
            position += following is not None and found[-1].value == following
        elif following and not following.text.startswith("-"):
            return position, False
        position += 1
    return position, True


def _options_in(launcher: Launcher, word: Word, following: Word | None) -> list[LauncherOption]:
    """The options that one word holds. Empty when the grammar lacks one of them."""

    def option(name: str, value: Word | None = None) -> LauncherOption:
        return LauncherOption(name, launcher.roles.get(name, ""), word, value)

    def after(size: int) -> Word:
        return Word(word.text[size:], word.at, word.start + size)

    name, equals, _ = word.text.partition("=")
    if equals and (len(name) == 2 or re.fullmatch(r"--\S+", name)):
        return [option(name, after(len(name) + 1))]
    found: list[LauncherOption] = []
    is_long = word.text.startswith("--")
    for size, name in enumerate([word.text] if is_long else (f"-{c}" for c in word.text[1:]), 2):
        if name in launcher.valued:
            is_joined = not is_long and size < len(word.text)
            return [*found, option(name, after(size) if is_joined else following)]
        if name not in launcher.switches:
            return []
        found.append(option(name))
    return found


def _packages(stage: Stage) -> tuple[PackageSpec, ...]:
    launcher, operand = stage.launcher, stage.operand
    if not launcher.registry or stage.given("installed"):
        return ()
    registry, name = launcher.registry, launcher.name
    role = "extra" if launcher.runs == "command" else "package"
    named = [read_package(each.value, registry, name) for each in stage.given(role) if each.value]
    if launcher.runs == "command":
        # In `uv run --with x x`, the package is the server and not one of its dependencies.
        return tuple(each for each in named if each and operand and each.name == operand.text)
    if not named and operand and not stage.given("script"):
        named = [read_package(operand, registry, name, launcher.pin)]
    return tuple(filter(None, named))
