"""What keeps a container from speaking over stdio, or from getting its variables."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from mcpglue_cli.checks.finding import Finding, at_word, found_in, quoted, readers, splice
from mcpglue_cli.declarations.agreement import takes_variables
from mcpglue_cli.declarations.declaration import Declaration
from mcpglue_cli.declarations.entry import Part
from mcpglue_cli.declarations.launchers import known
from mcpglue_cli.declarations.launches import CommandLine, LauncherOption, Stage
from mcpglue_cli.declarations.packages import Word
from mcpglue_cli.diagnostics.codes import launching as codes
from mcpglue_cli.diagnostics.model import Severity
from mcpglue_cli.policy.environment import is_withheld
from mcpglue_cli.policy.forwarding import declaring, keeps_back, undeclared


def check_container(declaration: Declaration, line: CommandLine) -> Iterator[Finding]:
    """Judge a `docker run` or its like. One whose image cannot be told draws nothing."""
    stage = line.container
    if not stage or not stage.operand or ("$" in stage.operand.text[:1] and line.shell):
        return
    if stray := _stray_option(stage, line):
        # With the image in doubt, so is every other judgement.
        yield at_word(
            declaration,
            stray,
            codes.MISPLACED_ARGUMENT,
            f"{stray.text} follows the image, so the server gets it and {stage.launcher.name} "
            "does not",
            "Move it before the image.",
        )
        return
    yield from _stdio(declaration, line, stage)
    yield from _not_passed(declaration, line, stage)
    yield from _not_declared(declaration, line)


def _stray_option(stage: Stage, line: CommandLine) -> Word | None:
    """Only what a server would hardly take itself, and before any command of the image's."""
    for word, following in line.args_with_next:
        role = stage.launcher.roles.get(word.text)
        if role == "remove" or (role == "env" and re.match(r"[A-Z]+_\w+(=|$)", following)):
            return word
        if role == "mount" and re.search(r".:/|^type=", following):
            return word
        if not word.text.startswith("-") and word == line.args[0]:
            break
    return None


def _stdio(declaration: Declaration, line: CommandLine, stage: Stage) -> Iterator[Finding]:
    name = stage.launcher.name
    if detach := stage.given("detach"):
        message = f"with {detach[0].name}, {name} leaves the server with no stdin or stdout"
        remedy = "Remove it. If the server speaks HTTP, start it yourself and declare its URL."
        yield at_word(declaration, detach[0].word, codes.NO_STDIO, message, remedy)
        return
    if not stage.given("stdin"):
        message = f"without -i, {name} gives the server no stdin, so it ends at once or hangs"
        finding = at_word(declaration, stage.head, codes.NO_STDIO, message, "Add -i.")
        # A container that publishes a port may have been meant to speak HTTP.
        is_certain = not stage.given("publish") and all(o.role != "stdin" for o in stage.options)
        fix = splice(declaration, line, stage.head, [stage.head.text, "-i"])
        yield finding._replace(fix=fix if is_certain else None)
    for option in stage.given("terminal")[:1]:
        # Docker refuses to start. Others go on, and the terminal echoes what the client sends.
        severity: Severity | None = None if name.startswith("docker") else "warning"
        message = f"with {option.name}, {name} wants a terminal, and a client gives it pipes"
        remedy = f"Remove {option.name}."
        finding = at_word(declaration, option.word, codes.NO_STDIO, message, remedy, severity)
        yield finding._replace(fix=splice(declaration, line, option.word, _without(option)))


def _without(option: LauncherOption) -> list[str]:
    """The option's word, as `-it`, less the option."""
    word = option.word.text
    return [] if word.partition("=")[0] == option.name else [word.replace(option.name[1], "", 1)]


def _not_passed(declaration: Declaration, line: CommandLine, stage: Stage) -> Iterator[Finding]:
    passed = [word.text.partition("=")[0] for word in line.values("env")]
    # A file of variables may name any of them, and a reference may stand for any.
    if stage.given("env_file") or stage.given("all_env") or any("$" in each for each in passed):
        return
    entry, name = declaration.entry, stage.launcher.name
    if (env_file := declaration.parts.get(Part("env_file"))) and not passed:
        message = f"the variables of {quoted(env_file.path)} go to {name}, and not to the container"
        remedy = "Name each with -e before the image, or give the file to --env-file."
        yield found_in(declaration, env_file.node.span, codes.ENV_NOT_PASSED, message, remedy)
    used = {*passed, *re.findall(r"[$%]\{?(?:env:)?(\w+)", " ".join(line.line))}
    patterns = [each for each in passed if each.endswith("*")][:20]
    for variable, value in entry.env.items():
        written = declaration.parts.get(Part("env", variable))
        if value is None or not written or variable in used or not stage.operand:
            continue
        is_own = re.fullmatch(known()["container_variables"], variable.upper())
        if is_own or any(fnmatchcase(variable, each) for each in patterns):
            continue
        finding = found_in(
            declaration,
            written.node.key or written.node.span,
            codes.ENV_NOT_PASSED,
            f"{quoted((variable,))} is set for {name}, and never reaches the container",
            f"Add -e {quoted((variable,))[1:-1]} before the image.",
        )
        fix = splice(declaration, line, stage.operand, ["-e", variable, stage.operand.text])
        is_plain = variable.isidentifier() and "--" not in line.line[: stage.operand.at]
        yield finding._replace(fix=fix if is_plain else None)


def _not_declared(declaration: Declaration, line: CommandLine) -> Iterator[Finding]:
    client = next(iter(readers(declaration.file, declaration.preset)), None)
    for word in undeclared(declaration.entry, line):
        own = client.name if client and keeps_back(client, word.text) else None
        if own or is_withheld(word.text, ""):
            yield at_word(
                declaration,
                word,
                codes.ENV_NOT_DECLARED,
                f"the entry does not declare {word.text}, so {own or 'mcpglue connect'} keeps it "
                "from the container",
                _declaring(declaration, word.text),
                None if own else "note",
            )


def _declaring(declaration: Declaration, name: str) -> str:
    client = declaration.preset.client
    if takes_variables(client, "env"):
        return f"Declare it: {declaring(declaration, name)}"
    return f"{client.name} has no variables, so give {name} to the container with --env-file."
