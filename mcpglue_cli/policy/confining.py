"""From a server's rights to its confinement, with the files that no sandbox may change."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from mcpglue_cli.declarations.loading import loading_of
from mcpglue_cli.declarations.sandbox import SandboxRights
from mcpglue_cli.declarations.team import team_locations
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.policy.lock import lock_path
from mcpglue_cli.policy.sandboxes import storage_of
from mcpglue_cli.policy.snapshot import Snapshot
from mcpglue_cli.processes.sandbox.confinement import Confinement
from mcpglue_cli.processes.sandbox.hosts import parse_host
from mcpglue_cli.storage.fence import real_path
from mcpglue_cli.storage.git import common_directory, configured_paths, git_root, user_settings
from mcpglue_cli.storage.homes import config_home, state_home

# Each of these can make git run a program.
_GIT_FILES = ("config", "config.worktree", "commondir", "hooks")


def confinement_of(snapshot: Snapshot, name: str, rights: SandboxRights) -> Confinement:
    """What a server with these resolved rights can reach. mcpglue's own files are never in it."""
    root = snapshot.root
    own = (config_home(), state_home(), *filter(None, [snapshot.presets_file]))
    homes = [each.absolute() for each in own]
    return Confinement(
        storage=real_path(storage_of(root, name)),
        workspace=root,
        read=(root, *map(Path, rights.read)),
        write=tuple(map(Path, rights.write)),
        read_only=(*protected_paths(snapshot, rights), *map(Path, rights.deny_write), *homes[2:]),
        hidden=(*homes[:2], *map(Path, rights.deny_read)),
        hosts=tuple(filter(None, map(parse_host, rights.hosts))),
        denied_hosts=tuple(filter(None, map(parse_host, rights.deny_hosts))),
    )


def protected_paths(snapshot: Snapshot, rights: SandboxRights) -> list[Path]:
    """What decides which programs run, where the rights would let it be written. It may not exist.

    A client's hidden directory counts whole, for its tasks and hooks and for the files to come.
    """
    if not (write := [*map(Path, rights.write)]):
        return []
    root, workspace = snapshot.root, snapshot.workspace
    files = [*(source.location for source in workspace.sources), *_client_settings(snapshot)]
    folders = [root / each.relative_to(root).parts[0] for each in files]
    paths = {
        *files,
        *(each for each in folders if each.name.startswith(".")),
        *team_locations(root),
        lock_path(root, personal=False),
        *filter(None, (each.resolution.env_file_path for each in workspace.servers.values())),
        *_git_paths(root),
    }
    return sorted(each for each in paths if _overlaps(each, write))


def _overlaps(path: Path, write: Iterable[Path]) -> bool:
    forms = (path, real_path(path))
    return any(x.is_relative_to(y) or y.is_relative_to(x) for x in forms for y in write)


def _client_settings(snapshot: Snapshot) -> Iterator[Path]:
    for preset in snapshot.settings.presets:
        yield from (snapshot.root / each for each in preset.files)
        for file in loading_of(preset).settings.values() if "loading" in preset.table else ():
            if file.scope == "project" and isinstance(file.path, str):
                yield snapshot.root / file.path


def _git_paths(root: Path) -> Iterator[Path]:
    top = git_root(root)
    if top is None or not (top / ".git").is_dir():
        yield (top or root) / ".git"
    if top is None:
        return
    # With this, git would take the directory itself for a repository once `.git` is damaged.
    yield top / "HEAD"
    common = top / ".git" if (top / ".git").is_dir() else common_directory(top)
    linked = (
        head.parent for each in ("modules", "worktrees") for head in common.glob(f"{each}/*/HEAD")
    )
    yield from (folder / name for folder in (common, *linked) for name in _GIT_FILES)
    for file in (common / "config", *user_settings()):
        with suppress(Refusal):
            yield from configured_paths("hookspath", top, [file])
            # What it includes.
            yield from configured_paths("path", file.parent, [file])
