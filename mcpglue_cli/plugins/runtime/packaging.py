"""Turn a definition into a package, or say what is wrong with it. None of its code runs."""

from collections.abc import Mapping
from typing import Any

from mcpglue_cli.diagnostics.codes import plugins as codes
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.plugins.runtime import limits
from mcpglue_cli.plugins.runtime.excerpts import normalised
from mcpglue_cli.plugins.runtime.precheck import precheck
from mcpglue_cli.plugins.runtime.registry import Package
from mcpglue_cli.plugins.runtime.sandbox import Sandbox
from mcpglue_cli.plugins.runtime.services import injection_of

_LONGEST = {"code": limits.CODE_CHARACTERS, "view": limits.VIEW_CHARACTERS}


async def build_package(
    sandbox: Sandbox, definition: Mapping[str, Any], server_ids: Mapping[str, str]
) -> Package:
    """From the arguments of `glue_define`. Raises `Refusal`."""
    for part in ("name", "purpose"):
        if not definition[part].strip():
            remedy = "Write a few words, by which the user can tell what the plugin does."
            raise Refusal(codes.PLUGIN_ARGUMENTS(f"the {part} is empty", remedy))
    for part, longest in _LONGEST.items():
        if len(definition.get(part, "")) > longest:
            message = f"the {part} is longer than the limit of {longest:,} characters"
            raise Refusal(codes.PLUGIN_LIMIT(message, "Shorten it, or split it into two plugins."))
    code, view = normalised(definition["code"]), normalised(definition.get("view", ""))
    injection = injection_of(definition.get("inject", ()), server_ids)
    functions = await precheck(sandbox, code, injection)
    name, purpose = definition["name"], definition["purpose"]
    return Package(name, purpose, code, view if view.strip() else None, injection, functions)
