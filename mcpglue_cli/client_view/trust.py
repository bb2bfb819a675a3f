"""Whether a client trusts a folder, and the programs of a system-wide file."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from mcpglue_cli.client_view.stack import Setting, Stack, Verdict
from mcpglue_cli.declarations.files import declarations, entry_paths
from mcpglue_cli.declarations.launches import line_of
from mcpglue_cli.declarations.loading import TrustRule, searched_folders
from mcpglue_cli.declarations.presets import Keys
from mcpglue_cli.diagnostics.codes import loading as codes
from mcpglue_cli.diagnostics.model import Diagnostic, Place
from mcpglue_cli.storage.fence import real_path
from mcpglue_cli.storage.ownership import open_to_others


def trust_paths(stack: Stack) -> Iterator[Keys]:
    """The paths within the client's files that bear on its trust in this directory."""
    if not (rule := stack.rules.trust):
        return
    if rule.switch:
        yield stack.keys(rule.switch)
    if rule.value:
        # The other folders' records hold much else.
        folders = (stack.directory, *stack.directory.parents, stack.checkout or stack.directory)
        texts = (text for each in folders for text in _spellings(each))
        yield from ((*stack.keys(rule.key), text, rule.value) for text in texts)
    elif rule.key:
        yield stack.keys(rule.key)


def distrust_of(stack: Stack, folder: Path, environment: Mapping[str, str]) -> Diagnostic | None:
    """Why the client does not trust a folder. None if it does, or has no notion of trust."""
    if not (rule := stack.rules.trust):
        return None
    client, forced = stack.client_name, environment.get(rule.variable)
    if forced == "false":
        message = f"{client} trusts no folder while {rule.variable} is false"
        return codes.FOLDER_NOT_TRUSTED(message, f"Unset {rule.variable}.")
    switch = next(stack.settings(rule.switch_files, rule.switch), None)
    if forced == "true" or (switch and switch.node.value is False):
        return None
    reach = (folder, stack.root, stack.checkout)
    folders = [each for search in rule.search for each in searched_folders(search, *reach)]
    records = _records(stack, rule)
    found = [
        (each, *records[key]) for each in folders if (key := os.path.normcase(each)) in records
    ]
    if any(is_trusted for _, is_trusted, _ in (found if rule.any_trusts else found[:1])):
        return None
    wanted = stack.checkout if stack.checkout in folders else stack.root
    named, place = (found[0][0], found[0][2]) if found else (wanted or folder, None)
    message = f"{client} {'is told not to' if found else 'does not'} trust {named}"
    quoted = json.dumps(str(named), ensure_ascii=False)[1:-1]  # It stands in JSON or TOML.
    return codes.FOLDER_NOT_TRUSTED(message, rule.remedy.replace("{folder}", quoted), place)


def trusted_settings(stack: Stack, environment: Mapping[str, str]) -> Iterator[str]:
    """The names of the files of settings that are trusted by a wider search of their own."""
    for name, file in stack.rules.settings.items():
        if stack.rules.trust and file.trusted_from:
            rules = stack.rules._replace(trust=stack.rules.trust._replace(search=file.trusted_from))
            if not distrust_of(stack._replace(rules=rules), stack.directory, environment):
                yield name


def _records(stack: Stack, rule: TrustRule) -> dict[str, tuple[bool, Place]]:
    """Each folder that has a verdict: whether it is trusted, and where that stands."""
    records = {}
    for file, node in stack.settings([rule.file], rule.key):
        for item in node.items:
            if isinstance(item.value, str):
                records[os.path.normcase(_canonical(item.value))] = True, file.place(item.span)
        # Of two rules for one folder, the one that names the longer path holds.
        for path, member in sorted(node.members.items(), key=lambda each: len(each[0])):
            verdict = member.members.get(rule.value) if rule.value else member
            if verdict is None or not isinstance(verdict.value, str | bool):
                continue
            word = verdict.value if isinstance(verdict.value, str) else json.dumps(verdict.value)
            folder = str(Path(path).parent) if word in rule.trusting_parent else path
            is_trusted = word in (*rule.trusting, *rule.trusting_parent)
            # A table of records is looked up by the exact text.
            key = folder if rule.value else _canonical(folder)
            records[os.path.normcase(key)] = is_trusted, Setting(file, verdict).place
    return records


def _spellings(folder: Path) -> Iterable[str]:
    """On Windows, clients differ in their slashes and their case."""
    return dict.fromkeys((folder.as_posix(), str(folder), os.path.normcase(folder)))


def _canonical(path: str) -> str:
    return path if "\0" in path else real_path(Path(path)).as_posix()


def unguarded_servers(stack: Stack) -> dict[str, Verdict]:
    """The servers of the guarded files whose programs or scripts others could replace."""
    found = {}
    for layer in stack.layers:
        entries = entry_paths(layer.file) if layer.name in stack.rules.guarded else []
        for each in declarations(layer.file, entries[: stack.most_servers]):
            paths = [(at, Path(word)) for at, word in enumerate(line_of(each.entry))]
            loose = (at for at, path in paths if path.is_absolute() and open_to_others(path))
            if (position := next(loose, None)) is None:
                continue
            remedy = "Ask the administrator to install it where only root can write."
            skips = f"{stack.client_name} skips"
            if position:
                message = f"argument {position} is a path that users other than root can change, "
                message += f"and {skips} the server if it takes it for a script"
                verdict = Verdict("unknown", codes.LOADING_UNKNOWN(message, remedy, each.origin))
            else:
                message = f"{skips} a program that users other than root can change"
                verdict = Verdict("no", codes.UNSAFE_SYSTEM_COMMAND(message, remedy, each.origin))
            found[each.name] = verdict
    return found
