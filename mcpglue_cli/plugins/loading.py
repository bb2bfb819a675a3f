"""Load the plugin host, whose sandbox is an optional extra."""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from functools import partial

from mcpglue_cli.diagnostics.codes.plugins import PLUGINS_UNAVAILABLE
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.gateway.extension import Extension
from mcpglue_cli.gateway.router import Gateway


def load_plugin_host() -> Callable[[Gateway], AbstractAsyncContextManager[Extension]]:
    """Raises `Refusal` without the extra, before any server has started."""
    try:
        from mcpglue_cli.plugins.runtime.sandbox import worker_program

        program = worker_program()
    except ModuleNotFoundError:
        message = "--plugins needs the sandbox pydantic-monty, which is not installed"
        remedy = (
            "Install mcpglue as before, but with its extra: mcpglue[plugins]. "
            "In a clone: uv tool install '.[plugins]'"
        )
        raise Refusal(PLUGINS_UNAVAILABLE(message, remedy)) from None
    from mcpglue_cli.plugins.tools.host import open_plugin_host

    return partial(open_plugin_host, program)
