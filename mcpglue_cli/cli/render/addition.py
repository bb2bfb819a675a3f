"""Show what `add` wrote and what is left to do, and the results of `add --search`."""

import os
import shlex
import sys
from collections.abc import Mapping, Sequence

from mcpglue_cli.cli.options import Common
from mcpglue_cli.cli.render import output
from mcpglue_cli.cli.render.changes import changes_json, print_changes
from mcpglue_cli.cli.render.diagnostics import report_diagnostics
from mcpglue_cli.cli.render.hints import hint
from mcpglue_cli.cli.render.tables import print_table
from mcpglue_cli.declarations.entry import Entry
from mcpglue_cli.declarations.launches import line_of
from mcpglue_cli.declarations.templates import show
from mcpglue_cli.diagnostics.masking import mask, mask_args
from mcpglue_cli.operations.add import AddResult
from mcpglue_cli.operations.variables import names_with_values


def print_addition(addition: AddResult, common: Common, *, written: bool) -> None:
    """Print the changes, what each server runs or contacts, and the variables to set."""
    changes = addition.plan.changes
    is_set = {*os.environ, *names_with_values(addition.plan.after)}
    variables = [
        {**each._asdict(), "server": server, "set": each.name in is_set}
        for server, needed in addition.variables.items()
        for each in needed
    ]
    if common.as_json:
        body = changes_json(changes, written=written, diagnostics=addition.diagnostics)
        output.print_json({**body, "servers": list(addition.entries), "variables": variables})
        return
    print_changes(changes._replace(notes=()), written=written, as_json=False)
    for name, entry in addition.entries.items():
        output.print_out((name, "strong"), f" {_target(entry)}")
    if variables:
        output.print_out("Set these in the environment that your client starts in:")
    for each in variables:
        about = f": {each['description']}" if each["description"] else ""
        about += " (set already, and the server will get that value)" if each["set"] else ""
        output.write_wrapped(sys.stdout, ["  ", (str(each["name"]), "strong"), about], 4)
    if variables and not addition.plan.after.is_personal:
        first, *rest = dict.fromkeys(str(each["name"]) for each in variables)
        which, name = ("each one", "NAME") if rest else ("it", first)
        output.print_out(f"Or store {which}: {hint('env', 'set', name)}")
    report_diagnostics(addition.diagnostics, group=True)
    output.report_notes(*changes.notes)
    if written and changes.files and not addition.plan.after.is_personal:
        names = (word for name in addition.entries for word in ("--server", name))
        output.print_err(f"Nothing was started. To allow that: {hint('allow', *names)}")


def _target(entry: Entry) -> str:
    if entry.url:
        return f"is at {mask(show(entry.url))}"
    return f"runs {shlex.join(mask_args(line_of(entry)))}"


def print_search(found: Sequence[Mapping[str, str]], common: Common, *, has_more: bool) -> None:
    """Print the servers that the registry lists."""
    if common.as_json:
        output.print_json({"servers": found, "more": has_more, "diagnostics": []})
        return
    if not found:
        output.print_err("No name in the registry holds that word.")
        return
    print_table(
        ["NAME", "VERSION", "DESCRIPTION"],
        [[(each["name"], "strong"), each["version"], _described(each)] for each in found],
        elastic=[1],
        beneath=2,
    )
    output.report_notes(*["there are more; search for a longer word"] * has_more)
    output.print_err(f"Anyone can publish there. See one first: {hint('add')} NAME --dry-run")


def _described(server: Mapping[str, str]) -> str:
    status = "" if server["status"] == "active" else f"({server['status']}) "
    return f"{status}{server['description']}"
