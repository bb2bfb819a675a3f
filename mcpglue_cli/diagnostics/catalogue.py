"""Every code, gathered from the modules of `codes`."""

import importlib
import pkgutil

from mcpglue_cli.diagnostics import codes
from mcpglue_cli.diagnostics.model import Code


def sections() -> dict[str, list[Code]]:
    """The codes under the title (the docstring) of the module that defines them."""
    modules = (
        importlib.import_module(f"{codes.__name__}.{found.name}")
        for found in pkgutil.iter_modules(codes.__path__)
    )
    return {
        str(module.__doc__).rstrip("."): [
            value for value in vars(module).values() if isinstance(value, Code)
        ]
        for module in modules
    }


def catalogue() -> dict[str, Code]:
    return {code.name: code for section in sections().values() for code in section}
