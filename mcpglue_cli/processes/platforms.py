"""Choose the kind of process tree that this system has."""

from mcpglue_cli.processes.posix.handover import SHELL as SHELL
from mcpglue_cli.processes.posix.handover import hand_over as hand_over
from mcpglue_cli.processes.posix.tree import PosixTree
from mcpglue_cli.processes.sandbox.confinement import Confinement, SandboxEvents, require_linux
from mcpglue_cli.processes.tree import ProcessTree


def new_tree() -> ProcessTree:
    """A tree with no process yet."""
    return PosixTree()


def new_confined_tree(confinement: Confinement, events: SandboxEvents) -> ProcessTree:
    """A tree whose program will run in a sandbox. Raises `SandboxFailure` where there is none."""
    require_linux()
    from mcpglue_cli.processes.sandbox.tree import SandboxTree

    return SandboxTree(confinement, events)
