"""Every code, gathered from the modules of `codes`."""

import importlib
import pkgutil

from mcpglue_cli.diagnostics import codes
from mcpglue_cli.diagnostics.codes.checking import UNKNOWN_CODE
from mcpglue_cli.diagnostics.model import Code, Refusal
from mcpglue_cli.diagnostics.suggestions import nearest

# What people meet first comes first. The other modules follow in alphabetical order.
_LEADING = ("checking", "reading")


def sections() -> dict[str, list[Code]]:
    """The codes under the title (the docstring) of the module that defines them."""
    found = sorted(module.name for module in pkgutil.iter_modules(codes.__path__))
    names = dict.fromkeys((*_LEADING, *found))
    modules = (importlib.import_module(f"{codes.__name__}.{name}") for name in names)
    return {
        str(module.__doc__).rstrip("."): [
            value for value in vars(module).values() if isinstance(value, Code)
        ]
        for module in modules
    }


def catalogue() -> dict[str, Code]:
    """Every code, by its name."""
    return {code.name: code for section in sections().values() for code in section}


def find_code(typed: str) -> Code:
    """Look a code up, in any letter case and with hyphens or underscores."""
    known = catalogue()
    name = typed.strip().upper().replace("-", "_")
    if name in known:
        return known[name]
    near = nearest(name, known)
    remedy = f"Did you mean '{near}'?" if near else "List the codes: mcpglue explain"
    raise Refusal(UNKNOWN_CODE(f"there is no code '{typed}'", remedy))
