"""Each shell's script: the fixed part from `templates`, around tables made from the outline."""

from collections.abc import Callable, Iterator
from importlib.resources import files
from shlex import quote

from mcpglue_cli.cli.completion.outline import CommandOutline, Values, outline

FILE_NAMES = {"bash": "mcpglue.bash", "zsh": "_mcpglue", "fish": "mcpglue.fish"}


def script(shell: str) -> str:
    """The completion script for bash, zsh or fish."""
    template = (files(__package__) / "templates" / FILE_NAMES[shell]).read_text("utf-8")
    lines = (line for command in outline().walk() for line in _TABLES[shell](command))
    return template.replace("# TABLES", "\n".join(lines))


def _bash(command: CommandOutline) -> Iterator[str]:
    def row(key: str, words: str) -> str:
        return f"        {key}) entry={quote(words)} ;;"

    def text(values: Values) -> str:
        return f"@{values.source}" if values.source else " ".join(values.words)

    path = command.path
    yield row(quote(f"flags {path}"), " ".join(f for each in command.options for f in each.flags))
    if command.children:
        yield row(quote(f"0 {path}"), " ".join(child.name for child in command.children))
    for index, argument in enumerate(command.arguments):
        key = "[0-9]*" + quote(f" {path}") if argument.repeats else quote(f"{index} {path}")
        yield row(key, text(argument.values))
    for option in command.options:
        if option.values is not None:
            yield row("|".join(quote(f"{path} {f}") for f in option.flags), text(option.values))


def _zsh(command: CommandOutline) -> Iterator[str]:
    def action(values: Values) -> str:
        if values.words:
            return f"({' '.join(values.words)})"
        # A blank action would keep zsh from inserting a flag in that place.
        paths = {"files": "_files", "directories": "_files -/", "": " false"}
        return paths.get(values.source, f" _mcpglue_offer {values.source}")

    specs = []
    for option in command.options:
        about = option.about.replace("[", "\\[").replace("]", "\\]")
        for flag in option.flags:
            joins = "" if option.values is None else "=" if flag.startswith("--") else "+"
            value = "" if option.values is None else f":value:{action(option.values)}"
            specs.append(f"{'*' * option.repeats}{flag}{joins}[{about}]{value}")
    specs += [f"{'*' * each.repeats}:argument:{action(each.values)}" for each in command.arguments]
    yield f"        {quote(command.path)})"
    children = [f"{child.name}:{child.about}" for child in command.children]
    for name, items in (("specs", specs), ("children", children)):
        if items:
            yield f"            {name}=("
            yield from (f"                {quote(item)}" for item in items)
            yield "            )"
    yield "            ;;"


def _fish(command: CommandOutline) -> Iterator[str]:
    def quoted(text: str) -> str:
        return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"

    def at(position: str = "") -> str:
        condition = f'__mcpglue_at "{command.path}" {position}'.rstrip()
        return f"complete -c mcpglue -n {quoted(condition)}"

    def offered(values: Values) -> str:
        if values.words:
            return f" -a {quoted(' '.join(values.words))}"
        paths = {"files": " -F", "directories": " -a '(__fish_complete_directories)'", "": ""}
        return paths.get(values.source, f" -a '(__mcpglue_offer {values.source})'")

    yield f"\nset -a __mcpglue_commands {quoted(command.path)}"
    for child in command.children:
        yield f"{at('0')} -a {child.name} -d {quoted(child.about)}"
    for index, argument in enumerate(command.arguments):
        if offer := offered(argument.values):
            yield at("" if argument.repeats else str(index)) + offer
    for option in command.options:
        flags = "".join(f" -l {f[2:]}" if f[1] == "-" else f" -s {f[1:]}" for f in option.flags)
        if option.values is not None:
            flags += (" -r" if option.values.source == "files" else " -x") + offered(option.values)
        yield f"{at()}{flags} -d {quoted(option.about)}"
    valued = [flag for each in command.options if each.values is not None for flag in each.flags]
    if valued:
        yield f"set -a __mcpglue_valued {quoted(command.path + ' ')}{{{','.join(valued)}}}"


_TABLES: dict[str, Callable[[CommandOutline], Iterator[str]]] = {
    "bash": _bash,
    "zsh": _zsh,
    "fish": _fish,
}
