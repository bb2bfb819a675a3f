"""Rules at the top of a file that deny a server's tools, and so do not travel with its entry.

They name tools as the client shows them to the model, with wildcards and with odd characters
replaced, so no list of the server's own tool names follows from them.
"""

import re
import shlex
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mcpglue_cli.declarations.declaration import Declaration, DeclarationFile, Written
from mcpglue_cli.declarations.fields import dotted
from mcpglue_cli.declarations.workspace import Workspace
from mcpglue_cli.diagnostics.codes import editing as codes
from mcpglue_cli.diagnostics.model import Diagnostic


class ToolRule(NamedTuple):
    """One pattern, and whether its tools are denied ("deny"), asked about ("ask") or allowed."""

    file: DeclarationFile
    written: Written
    pattern: str
    verdict: str


def tool_rules(workspace: Workspace, copy: Declaration) -> list[ToolRule]:
    """The rules that may match a tool of this copy. Of those that match a tool, the last holds."""
    prefix = re.sub(r"[^a-zA-Z0-9_-]", "_", copy.name) + "_"
    found: list[ToolRule] = []
    for file, rule in _rules(workspace, copy):
        pattern = str(rule.path[1]) if len(rule.path) > 1 else "*"
        fixed = re.split(r"[*?]", pattern)[0]
        reaches_in = fixed != pattern and prefix.startswith(fixed)
        if reaches_in and pattern == f"{fixed}*":
            found.clear()
        said = rule.node.members.get("*", rule.node).value
        verdict = "deny" if said is False else said if said in ("deny", "ask") else "allow"
        if reaches_in or fixed.startswith(prefix):
            found.append(ToolRule(file, rule, pattern, verdict))
    return found


def denials(workspace: Workspace, copy: Declaration) -> list[tuple[DeclarationFile, Written]]:
    """Where each rule stands that may deny a tool of this copy."""
    return [rule[:2] for rule in tool_rules(workspace, copy) if rule.verdict == "deny"]


def _rules(workspace: Workspace, copy: Declaration) -> Iterator[tuple[DeclarationFile, Written]]:
    for key in copy.preset.tool_rules:
        for file in workspace.files:
            is_own = file.preset.id == copy.preset.id
            if is_own and file.document and (node := file.document.root.find((key,))):
                if not node.members:
                    yield file, Written((key,), node)
                for pattern, verdict in node.members.items():
                    yield file, Written((key, pattern), verdict)


def entry_fields(dropped: Sequence[str], workspace: Workspace) -> list[str]:
    """The names given to `--drop` that are not a table of such rules."""
    tables = {key for preset in workspace.options.presets for key in preset.tool_rules}
    return [name for name in dropped if name not in tables]


def lost_denials(
    workspace: Workspace,
    copies: Sequence[Declaration],
    target: DeclarationFile,
    name: str,
    dropped: Sequence[str],
) -> list[Diagnostic]:
    """A refusal for each rule that a new copy called `name` would escape, unless it is dropped."""
    return [
        codes.DECLARATION_UNSUPPORTED(
            f"'{dotted(rule.path)}' denies tools of '{copy.name}', and cannot be translated, "
            f"so the copy in {target.path} would offer them",
            f"Go without it with --drop {shlex.quote(str(rule.path[0]))}, and then name the tools "
            "in that copy: mcpglue edit --set exclude_tools=...",
            file.place(rule.node.key or rule.node.span),
            server=copy.name,
        )
        for copy in copies
        if not copy.superseded
        if (copy.preset.id, copy.name, copy.file.source.scope)
        != (target.preset.id, name, target.source.scope)
        for file, rule in denials(workspace, copy)
        if rule.path[0] not in dropped
    ]
