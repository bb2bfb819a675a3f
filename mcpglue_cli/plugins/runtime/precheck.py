"""Everything that can be said of a plugin's code before any of it runs."""

import ast
import asyncio
from collections.abc import Collection, Iterator, Mapping

from mcpglue_cli.diagnostics.codes import plugins as codes
from mcpglue_cli.diagnostics.model import Diagnostic, Place, Refusal
from mcpglue_cli.plugins.runtime import advice
from mcpglue_cli.plugins.runtime.module_names import ModuleUse, missing_names, module_uses
from mcpglue_cli.plugins.runtime.outline import (
    Definition,
    Function,
    Outline,
    bound_name,
    own_nodes,
    too_nested,
)
from mcpglue_cli.plugins.runtime.sandbox import RESERVED_PREFIX, Sandbox, TypeCheckError
from mcpglue_cli.plugins.runtime.services import Injection

_REPAIRS = {
    "unresolved-reference": "Define or import that name. The sandbox also lacks some built-ins, "
    "such as super, callable and bytearray.",
    "invalid-parameter-default": "Make the annotation admit it, as in `x: int | None = None`.",
    "invalid-return-type": "Make the returned value and the annotation agree.",
    "unresolved-attribute": "Check the name. If it is a module's, do without: the sandbox has only "
    "a part of that module.",
    "invalid-await": "Remove the `await`: services are plain synchronous functions.",
}
_ANY_REPAIR = "Correct it. If the checker is wrong, end the line with `# type: ignore`."
# Sound code draws these, as `sum(row["n"] for row in rows)` does.
_PEDANTIC = ("no-matching-overload", "unused-type-ignore-comment")
# These compare the code with its own annotations, so they hold for a union too.
_DECLARED = ("invalid-parameter-default", "invalid-return-type")


async def precheck(sandbox: Sandbox, code: str, injection: Injection) -> tuple[Function, ...]:
    """The code's tools. Raises `Refusal`."""
    try:
        outline = Outline(code)
        tools, uses = await asyncio.to_thread(_read, outline, injection)
    except RecursionError:
        raise too_nested() from None
    findings = await sandbox.check_syntax(code)
    findings = findings or [*filter(_is_certain, await sandbox.check_types(code, injection.stubs))]
    missing = await missing_names(sandbox, outline, uses)
    if findings:
        repairs = {diagnostic.place: diagnostic.help for diagnostic in missing}
        raise Refusal(*(_explained(finding, repairs) for finding in findings))
    if missing:
        raise Refusal(*missing)
    return tools


def _read(outline: Outline, injection: Injection) -> tuple[tuple[Function, ...], list[ModuleUse]]:
    if diagnostics := [*_collisions(outline, injection.functions), *_reaches(outline, injection)]:
        raise Refusal(*sorted(diagnostics, key=lambda diagnostic: diagnostic.place or ()))
    return outline.tools(), module_uses(outline)


def _is_certain(finding: TypeCheckError) -> bool:
    """What is wrong for only some of a value's possible types is left to run time.

    Otherwise `row["n"] + 1` would be refused wherever a row also holds a string.
    """
    is_doubt = finding.is_about_a_union and finding.rule not in _DECLARED
    return not is_doubt and finding.rule not in _PEDANTIC


def _collisions(outline: Outline, services: Collection[str]) -> Iterator[Diagnostic]:
    tools = {n.name for n in outline.tree.body if isinstance(n, Definition) and n.name[0] != "_"}
    first: dict[str, int] = {}
    for node in own_nodes(outline.tree):
        if not (name := bound_name(node)) or not isinstance(node, ast.stmt | ast.expr | ast.alias):
            continue
        if name in services:
            message = f"the name '{name}' collides with the injected service function {name}()"
        elif name.startswith(RESERVED_PREFIX):
            message = f"the name '{name}' collides with the gateway's own, {RESERVED_PREFIX}*"
        elif name in tools and name in first:
            message = (
                f"the name '{name}' collides with the one already defined at line {first[name]}"
            )
        else:
            first.setdefault(name, node.lineno)
            continue
        remedy = "Rename it, or remove it if it is a duplicate."
        yield codes.PLUGIN_NAME_COLLISION(message, remedy, outline.place(node))


def _reaches(outline: Outline, injection: Injection) -> Iterator[Diagnostic]:
    """The sandbox stops all of these anyway. Saying so now saves the model a round."""
    nodes = list(ast.walk(outline.tree))
    bound = set(map(bound_name, nodes))
    for node in nodes:
        match node:
            case ast.Import(names=aliases):
                for alias in aliases:
                    if alias.name not in advice.MODULES:
                        yield advice.missing_module(alias.name, outline.place(alias))
            case ast.ImportFrom(module=module, level=level):
                if level or module not in advice.MODULES:
                    yield advice.missing_module("." * level + (module or ""), outline.place(node))
            case ast.Name(id="open") if "open" not in bound:
                yield advice.no_direct_access("open()", outline.place(node))
            case ast.Call(func=ast.Name(id="mcp_call"), args=[ast.Constant(value=str(server)), *_]):
                if "mcp_call" not in bound and server not in injection.servers:
                    yield advice.not_injected("mcp_call", outline.place(node), f"mcp:{server}")


def _explained(finding: TypeCheckError, repairs: Mapping[Place | None, str]) -> Diagnostic:
    rule, message, place = finding
    subject, attribute, *_ = (*finding.names, "", "")
    if rule == "unresolved-reference" and subject in advice.SERVICE_OF:
        return advice.not_injected(subject, place)
    if rule == "unresolved-attribute" and subject == "os":
        return advice.no_direct_access(f"os.{attribute}", place)
    if finding.lacks_return:
        return advice.no_return(None, place)
    if rule == "invalid-syntax":
        remedy = f"Write it another way. The sandbox has no {advice.UNSUPPORTED}."
        return codes.PLUGIN_SYNTAX(message, remedy, place)
    return codes.PLUGIN_TYPES(message, repairs.get(place) or _REPAIRS.get(rule, _ANY_REPAIR), place)
