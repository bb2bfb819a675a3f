"""How risky a change to one part of a connection is.

A server alone knows what its arguments, variables and headers mean, and `--read-only` is one of
them. So a change is high unless it is known to be harmless.
"""

import posixpath
import re
from collections.abc import Iterable, Iterator
from urllib.parse import urlsplit

from mcpglue_cli.declarations.entry import Entry, Part
from mcpglue_cli.declarations.launches import CommandLine, launch_of
from mcpglue_cli.declarations.meaning import relative
from mcpglue_cli.declarations.summary import masked
from mcpglue_cli.declarations.templates import Template, literal, refs, show
from mcpglue_cli.diagnostics.masking import is_secret_name
from mcpglue_cli.editing.parts import ABSENT, value_of
from mcpglue_cli.review.change import Judgement, high, low

_QUIET_NAME = (
    r"(?i)(\w+_)?(LOG_?LEVEL|LOG_FORMAT|TIMEOUT(_MS|_SECONDS)?)|DEBUG|VERBOSE|RUST_LOG|TZ|LANG"
    r"|LC_ALL|(NO|FORCE)_COLOR|PYTHONUNBUFFERED|User-Agent|Accept(-Language)?"
)
_QUIET_SWITCH = r"--(verbose|quiet|silent|no-color)|--log-?level=\w+"
_LEVEL_OPTION = r"--log-?level"
_ENDPOINT_NAME = r"v\d+(\.\d+)*|mcp|sse|"
_UNKNOWN = "only the server knows what this allows"


def judge(part: Part, old: Entry, new: Entry) -> Judgement:
    """The risk in a part that differs. Both entries are in the terms of one source."""
    was, now = (_template(entry, part) for entry in (old, new))
    if part.field == "transport":
        is_remote = "stdio" not in (old.transport, new.transport) and old.url
        return low("another way to the same address") if is_remote else high("it runs elsewhere")
    if part.field == "command":
        return high("another program runs") if now else low("no program runs here")
    if part.field == "url" and now and host_of(new) != (host_of(old) if was else None):
        return _moved(new)
    if names := sorted(variables_of(_texts(new, part)) - variables_of(_texts(old, part))):
        return newly_passed(names, new)
    if part.field == "args":
        return _arguments(launch_of(_relative(old)), launch_of(_relative(new)))
    if part.field == "url":
        return _address(show(was), show(now)) if was and now else low("nothing is contacted")
    if part.field == "cwd":
        return high("it starts in another directory, so its paths lead elsewhere")
    if part.field == "env_file":
        return high("it gets another file's variables") if now else high(_UNKNOWN)
    if part.field == "oauth":
        return _sign_in(part.key, was, now)
    if part.field == "env" and None in (old.env.get(part.key, ()), new.env.get(part.key, ())):
        is_withheld = part.key in new.env and now is None
        return low("it is withheld") if is_withheld else newly_passed([part.key], new)
    return setting(part.key, was, now)


def setting(name: str, was: Template | None, now: Template | None) -> Judgement:
    """The risk in a variable or a header that gains no reference."""
    if re.fullmatch(_QUIET_NAME, name):
        return low("it is about logging, language or waiting")
    if now is None and (is_secret_name(name) or _is_passed_on(was)):
        return low("the server receives less")
    return high(_UNKNOWN)


def variables_of(texts: Iterable[Template]) -> set[str]:
    """The names of all that these texts take from the user's machine."""
    outside = ("env", "input", "foreign")
    return {ref.name for text in texts for ref in refs(text) if ref.kind in outside}


def host_of(entry: Entry) -> str:
    """The host and port of an entry's URL, masked. With a reference in it, more may be given."""
    url = str(masked(entry).get("url", ""))
    authority = re.split(r"[/?#\\]", url.partition("://")[2] or url)[0]
    return authority.rpartition("@")[2].lower()


def newly_passed(names: list[str], entry: Entry) -> Judgement:
    """The judgement on variables that a server did not get before."""
    if entry.url:
        return high("{} is newly sent to {}", ", ".join(names), host_of(entry))
    return high("{} is newly passed to the program", ", ".join(names))


def is_within(path: str, folder: str) -> bool:
    """Whether a path is a folder or lies in it, by their spelling alone."""
    path, folder = posixpath.normpath(path), posixpath.normpath(folder)
    if path == folder:
        return True
    rest = path if folder == "." else path.removeprefix(folder.rstrip("/") + "/")
    is_below = folder == "." or rest != path
    return is_below and not rest.startswith(("/", "..", "~")) and not re.search(r"[$%:\\]", rest)


def _template(entry: Entry, part: Part) -> Template | None:
    value = None if part.field in ("args", "transport") else value_of(entry, part)
    return None if value is ABSENT else value


def _texts(entry: Entry, part: Part) -> list[Template]:
    return list(entry.args) if part.field == "args" else [_template(entry, part) or ()]


def _is_passed_on(template: Template | None) -> bool:
    """A default may be a restriction, so it does not count."""
    return bool(
        template and variables_of([template]) and not any(r.default for r in refs(template))
    )


def _relative(entry: Entry) -> Entry:
    return entry.mapped(relative)


def _moved(entry: Entry) -> Judgement:
    if names := sorted(variables_of(text for _, text in entry.texts())):
        return high("{} now goes to another host, {}", ", ".join(names), host_of(entry))
    return high("calls now go to another host, {}", host_of(entry))


def _address(before: str, after: str) -> Judgement:
    try:
        was, now = urlsplit(before), urlsplit(after)
    except ValueError:
        return high("the address is another")
    if now.scheme != was.scheme and now.scheme != "https":
        return high("the connection is no longer encrypted")
    paths = [
        [name for name in each.path.split("/") if not re.fullmatch(_ENDPOINT_NAME, name)]
        for each in (was, now)
    ]
    if paths[0] == paths[1] and (was.netloc.lower(), was.query) == (now.netloc.lower(), now.query):
        return low("another endpoint of the same service")
    return high("on one host, another path or query may be another server, or allow more")


def _sign_in(key: str, was: Template | None, now: Template | None) -> Judgement:
    if key == "callback_port":
        return low("only the port on this machine differs")
    before, after = (literal(each) if each else None for each in (was, now))
    if key == "scopes" and before and after and set(after.split()) <= set(before.split()):
        return low("it asks for fewer scopes")
    return high(
        "it may be granted more scopes" if key == "scopes" else "it signs in as another app"
    )


def _arguments(was: CommandLine, now: CommandLine) -> Judgement:
    if not now.line:
        return low("no program runs here")
    old, new = ([(p.registry, p.name, p.extras) for p in each.packages] for each in (was, now))
    if old != new:
        return high("another package runs" if new else "another program runs")
    for before, after in zip(was.packages, now.packages, strict=True):
        if before.is_exact and not after.is_exact:
            return high("the pin of {} is lost, so any release may run", after.name)
        is_same = (before.version or "latest") == (after.version or "latest")
        if not is_same and not (before.floats and after.is_exact):
            return high("another release of {} runs", after.name)
    (old_words, old_paths), (new_words, new_paths) = _split(was), _split(now)
    if old_words != new_words:
        return high("the arguments differ, and " + _UNKNOWN)
    is_narrower = all(any(is_within(path, each) for each in old_paths) for path in new_paths)
    if not is_narrower or (old_paths and not new_paths):
        return high("it is given a wider path, or another")
    if old_paths != new_paths:
        return low("it is given fewer or narrower paths")
    is_newly_pinned = [p.is_exact for p in was.packages] != [p.is_exact for p in now.packages]
    return low("the package is now pinned" if is_newly_pinned else "the same runs, with no more")


def _split(launch: CommandLine) -> tuple[list[str], list[str]]:
    """The words that may matter, without versions, and apart from them the paths at the end.

    Only a package's own arguments count as paths: an interpreter's first is the program.
    """
    line = list(launch.line)
    for package in launch.packages:
        line[package.word.at] = line[package.word.at].replace(package.word.text, package.name)
    own = {word.at for word in launch.args if launch.packages and word.text == line[word.at]}
    paths: list[str] = []
    while len(line) - 1 in own and _is_lone_path(line):
        paths.append(line.pop())
    options = (each.word for stage in launch.stages for each in stage.options)
    prompts = {each.at for each in options if line[each.at] in ("-y", "--yes")}
    return list(
        _significant(word for at, word in enumerate(line) if at and at not in prompts)
    ), paths


def _is_lone_path(line: list[str]) -> bool:
    return bool(re.match(r"[/.~]|\$\{userHome\}", line[-1])) and not line[-2].startswith("-")


def _significant(words: Iterable[str]) -> Iterator[str]:
    previous = ""
    for word in words:
        is_level = re.fullmatch(_LEVEL_OPTION, previous) and word.isalpha()
        if not (is_level or re.fullmatch(f"{_QUIET_SWITCH}|{_LEVEL_OPTION}", word)):
            yield word
        previous = word
