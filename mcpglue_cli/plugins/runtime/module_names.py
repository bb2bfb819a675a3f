"""Find the names that a plugin takes from a module, and that the sandbox's module lacks.

The type checker knows more of each module than the interpreter has, so the interpreter is asked.
"""

import ast
import importlib
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from mcpglue_cli.diagnostics.model import Diagnostic
from mcpglue_cli.plugins.runtime import advice
from mcpglue_cli.plugins.runtime.outline import Outline, bound_name
from mcpglue_cli.plugins.runtime.sandbox import Sandbox

_CATCHERS = {"ImportError", "AttributeError"}
_GUARDS = {"hasattr", "TYPE_CHECKING"}


class ModuleUse(NamedTuple):
    """One `from module import name`, or one `module.name`."""

    module: str
    name: str
    node: ast.alias | ast.Attribute


def module_uses(outline: Outline) -> list[ModuleUse]:
    """The uses that would fail if the name were missing. Guarded ones are left out."""
    modules, uses = _imported(outline.tree), []
    for node in _unguarded(outline.tree):
        match node:
            case ast.ImportFrom(module=str(module), names=aliases):
                uses += [ModuleUse(module, a.name, a) for a in aliases if a.name != "*"]
            case ast.Attribute(value=value, attr=name, ctx=ast.Load()):
                if owner := _module_of(value, modules):
                    uses.append(ModuleUse(owner, name, node))
    return [use for use in uses if use.module in advice.MODULES and not outline.ignores(use.node)]


async def missing_names(
    sandbox: Sandbox, outline: Outline, uses: list[ModuleUse]
) -> list[Diagnostic]:
    """An error for the first use of each missing name. None of the plugin's code runs."""
    diagnostics = []
    for module in dict.fromkeys(use.module for use in uses):
        first = {use.name: use for use in reversed(uses) if use.module == module}
        if missing := first.keys() - await sandbox.names_in(module, first):
            # The sandbox cannot list a module, so it is asked for each name of Python's own.
            usual = [name for name in dir(importlib.import_module(module)) if name[0] != "_"]
            present = await sandbox.names_in(module, usual)
            diagnostics += [
                advice.missing_name(module, name, present, outline.place(first[name].node))
                for name in missing
            ]
    return sorted(diagnostics, key=lambda diagnostic: diagnostic.place or ())


def _imported(tree: ast.Module) -> dict[str, str]:
    """From a name to its module, if the code never gives that name another meaning."""
    modules: dict[ast.AST, str] = {}
    meanings: dict[str, set[str]] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            modules |= {a: a.name if a.asname else a.name.partition(".")[0] for a in node.names}
        if name := bound_name(node):
            meanings.setdefault(name, set()).add(modules.get(node, ""))
    return {name: each.pop() for name, each in meanings.items() if len(each) == 1}


def _module_of(node: ast.expr, modules: Mapping[str, str]) -> str | None:
    match node:
        case ast.Name(id=name):
            return modules.get(name)
        case ast.Attribute(value=ast.Name(id=name), attr=inner) if modules.get(name):
            return f"{modules[name]}.{inner}"
    return None


def _unguarded(tree: ast.Module) -> Iterator[ast.AST]:
    """In source order. Annotations are never evaluated."""
    pending: list[ast.AST] = [tree]
    while pending:
        yield (node := pending.pop())
        skipped = {getattr(node, "annotation", None), getattr(node, "returns", None)}
        match node:
            case ast.Try(body=body, handlers=handlers):
                if any(each.type and _mentions(each.type, _CATCHERS) for each in handlers):
                    skipped.update(body)
            case ast.If(test=test) | ast.IfExp(test=test) if _mentions(test, _GUARDS):
                continue
        pending += [child for child in ast.iter_child_nodes(node) if child not in skipped][::-1]


def _mentions(node: ast.expr, names: set[str]) -> bool:
    return any(getattr(n, "id", getattr(n, "attr", None)) in names for n in ast.walk(node))
