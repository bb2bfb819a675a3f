"""Choose this system's side of the package: `posix` or `windows`.

Both have the modules named here, with the same names in them. Each is loaded when it is first
imported from here, since `scan` and `status` must not wait for asyncio.
"""

import importlib
import sys
from typing import TYPE_CHECKING

__all__ = [
    "console",
    "control",
    "conventions",
    "forking",
    "handover",
    "listening",
    "output",
    "signals",
    "streams",
    "tree",
]

if TYPE_CHECKING:
    from mcpglue_cli.processes.sandbox.confinement import Confinement, SandboxEvents
    from mcpglue_cli.processes.tree import ProcessTree

    if sys.platform == "win32":
        from mcpglue_cli.processes.windows import (
            console,
            control,
            conventions,
            forking,
            handover,
            listening,
            output,
            signals,
            streams,
            tree,
        )
    else:
        from mcpglue_cli.processes.posix import (
            console,
            control,
            conventions,
            forking,
            handover,
            listening,
            output,
            signals,
            streams,
            tree,
        )
else:

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(name)
        side = "windows" if sys.platform == "win32" else "posix"
        return importlib.import_module(f"{__package__}.{side}.{name}")


def new_confined_tree(confinement: "Confinement", events: "SandboxEvents") -> "ProcessTree":
    """A tree whose program will run in a sandbox. Raises `SandboxFailure` where there is none."""
    if sys.platform == "linux":
        from mcpglue_cli.processes.sandbox.tree import SandboxTree

        return SandboxTree(confinement, events)
    from mcpglue_cli.processes.sandbox.confinement import linux_only

    raise linux_only()
