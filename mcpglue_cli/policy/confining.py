"""From a server's rights to its confinement, with the files that no sandbox may change."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from mcpglue_cli.declarations.loading import loading_of
from mcpglue_cli.declarations.presets import Preset
from mcpglue_cli.declarations.sandbox import SandboxRights
from mcpglue_cli.declarations.scopes import expand_path
from mcpglue_cli.declarations.team import TEAM_FILE, team_locations
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.policy.lock import lock_path
from mcpglue_cli.policy.sandboxes import storage_of
from mcpglue_cli.policy.snapshot import Snapshot
from mcpglue_cli.processes.sandbox.confinement import Confinement
from mcpglue_cli.processes.sandbox.hosts import parse_host
from mcpglue_cli.storage.fence import is_above, real_path
from mcpglue_cli.storage.git import common_directory, configured_paths, git_root, user_settings
from mcpglue_cli.storage.homes import config_home, state_home


def confinement_of(snapshot: Snapshot, name: str, rights: SandboxRights) -> Confinement:
    """What a server with these resolved rights can reach. mcpglue's own files are never in it."""
    root = snapshot.root
    homes = [each.absolute() for each in (config_home(), state_home())]
    presets = [snapshot.presets_file.absolute()] if snapshot.presets_file else []
    return Confinement(
        storage=real_path(storage_of(root, name)),
        workspace=root,
        read=(root, *map(Path, rights.read)),
        write=tuple(map(Path, rights.write)),
        read_only=(*protected_paths(snapshot, rights), *map(Path, rights.deny_write), *presets),
        hidden=(*homes, *map(Path, rights.deny_read)),
        hosts=tuple(filter(None, map(parse_host, rights.hosts))),
        denied_hosts=tuple(filter(None, map(parse_host, rights.deny_hosts))),
    )


def protected_paths(snapshot: Snapshot, rights: SandboxRights) -> list[Path]:
    """What decides which programs run, where the rights would let it be written. It may not exist.

    A client's hidden directory counts whole, for its tasks and hooks and for the files to come.
    """
    if not (write := [*map(Path, rights.write)]):
        return []
    root, workspace, presets = snapshot.root, snapshot.workspace, snapshot.settings.presets
    # Clients and git look in the directories above the workspace too.
    tops = [root, *(each for each in root.parents if any(map(each.is_relative_to, write)))]
    own = [source.path for source in workspace.sources]
    files = [top / name for name in {*own, *_client_files(presets)} for top in tops]
    files += _git_paths(root, tops)
    personal = (each for p in presets for f in p.personal for each in (f.path, *f.instead))
    paths = {
        *files,
        *(_hidden_folder(file, tops) for file in files),
        *(path for each in personal for path in expand_path(each, root)),
        *(top / TEAM_FILE for top in tops),
        *team_locations(root),
        lock_path(root, personal=False),
        *filter(None, (each.resolution.env_file_path for each in workspace.servers.values())),
    }
    return sorted(
        each for each in paths if _overlaps(each, write) or _overlaps(real_path(each), write)
    )


def _overlaps(path: Path, write: Iterable[Path]) -> bool:
    return any(is_above(each, path) or is_above(path, each) or each == path for each in write)


def _hidden_folder(file: Path, tops: Iterable[Path]) -> Path:
    """The hidden directory that holds a file, in the nearest of `tops`, or else the file."""
    top = next((each for each in tops if is_above(each, file)), None)
    name = file.parts[len(top.parts)] if top else ""
    # git must write its own, and all programs share the other.
    is_whole = name.startswith(".") and name not in ("..", ".git", ".config")
    return top / name if top and is_whole else file


def _client_files(presets: Iterable[Preset]) -> Iterator[str]:
    for preset in presets:
        yield from preset.files
        has_settings = "settings" in preset.table.get("loading", ())
        for file in loading_of(preset).settings.values() if has_settings else ():
            if file.scope == "project" and isinstance(file.path, str):
                yield file.path


def _git_paths(root: Path, tops: Iterable[Path]) -> Iterator[Path]:
    top = git_root(root)
    for each in {*tops, top or root}:
        # With this, git would take the directory itself for a repository.
        yield each / "HEAD"
        if not (each / ".git").is_dir():
            yield each / ".git"
    settings = user_settings()
    hooks: list[Path] = []
    for checkout in dict.fromkeys(filter(None, [top, *map(git_root, tops)])):
        common = common_directory(checkout)
        # All of it, since the server could hide a submodule's directory from any search.
        yield common / "modules"
        for folder in (common, *common.glob("worktrees/*")):
            yield folder / "commondir"
            settings += (folder / "config", folder / "config.worktree")
            hooks.append(folder / "hooks")
    # The list grows by what each includes, and they may include each other.
    read = set()
    for file in settings:
        if real_path(file) not in read:
            read.add(real_path(file))
            with suppress(Refusal):
                hooks += configured_paths("hookspath", top or root, [file])
                settings += configured_paths("path", file.parent, [file])
    yield from (*settings, *hooks)
    yield from (
        real_path(each) for folder in hooks for each in folder.glob("*") if each.is_symlink()
    )
