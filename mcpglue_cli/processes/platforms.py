"""Choose the kind of process tree that this system has."""

from mcpglue_cli.processes.posix.handover import SHELL as SHELL
from mcpglue_cli.processes.posix.handover import hand_over as hand_over
from mcpglue_cli.processes.posix.tree import PosixTree
from mcpglue_cli.processes.tree import ProcessTree


def new_tree() -> ProcessTree:
    """A tree with no process yet."""
    return PosixTree()
