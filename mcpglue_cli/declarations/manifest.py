"""The packages that a workspace's package.json installs, and so decides the version of."""

import json
from collections.abc import Collection

from mcpglue_cli.declarations.packages import PackageSpec
from mcpglue_cli.declarations.workspace import Workspace
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.storage.fence import read_inside


def project_dependencies(workspace: Workspace) -> set[str]:
    """Their names. There are none for personal servers, which start in other projects too."""
    if workspace.is_personal or not workspace.has_name("package.json"):
        return set()
    try:
        data = read_inside(workspace.root, "package.json", workspace.options.file_bytes)
        manifest = json.loads((data or b"{}").decode("utf-8-sig", "replace"))
        return {*manifest.get("dependencies", ()), *manifest.get("devDependencies", ())}
    except (Refusal, ValueError, AttributeError, TypeError, RecursionError):
        return set()  # npm could install nothing from it either.


def is_installed(package: PackageSpec, dependencies: Collection[str]) -> bool:
    """Whether the launcher runs the project's own install, and fetches nothing."""
    prefers_local = package.runner in ("npx", "bunx") and not package.version
    return prefers_local and package.name in dependencies
