"""Everything that one directory declares, broken entries too."""

from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from mcpglue_cli.declarations.declaration import Declaration, DeclarationFile
from mcpglue_cli.declarations.files import Reading, declarations, entry_paths, is_current, read_file
from mcpglue_cli.declarations.names import server_id
from mcpglue_cli.declarations.parents import completed
from mcpglue_cli.declarations.presets import Preset
from mcpglue_cli.declarations.resolving import Resolver, Surroundings
from mcpglue_cli.declarations.servers import ConflictPolicy, Server, build_server, restricted
from mcpglue_cli.declarations.sources import Scope, Source, project_sources
from mcpglue_cli.declarations.team import Team, load_team
from mcpglue_cli.diagnostics.codes import reading as codes
from mcpglue_cli.diagnostics.codes.settings import PRESET_NOT_FOUND
from mcpglue_cli.diagnostics.model import Diagnostic, Refusal
from mcpglue_cli.diagnostics.suggestions import choices
from mcpglue_cli.storage.fence import has_name, may_have, real_path
from mcpglue_cli.storage.unfinished import unfinished_edit

# The remedy wherever a workspace turns out to be empty.
ADD_ONE = "To add a server, run `mcpglue add NAME -- COMMAND` or `mcpglue add URL`."


class ReadOptions(NamedTuple):
    """How a workspace is read. All of it comes from the user, and none from the repository."""

    # The enabled presets, in order.
    presets: tuple[Preset, ...]
    surroundings: Surroundings
    conflict_policy: ConflictPolicy = "error"
    file_bytes: int = 1024 * 1024
    most_servers: int = 256
    personal_file_bytes: int = 32 * 1024 * 1024

    def size_limit(self, source: Source) -> int:
        """The most bytes that a source's file may have. A client keeps much else in its own."""
        return self.file_bytes if source.scope == "project" else self.personal_file_bytes

    def resolver(self) -> Resolver:
        """A new resolver, which has read no envFile yet."""
        return Resolver(self.surroundings, self.file_bytes)


class Workspace(NamedTuple):
    """The sources of one directory as they were read, and the servers in them."""

    root: Path
    options: ReadOptions
    # Every place that was looked at, whether or not a file is there.
    sources: tuple[Source, ...]
    # The files that exist, whether or not they could be read.
    files: tuple[DeclarationFile, ...]
    servers: Mapping[str, Server]
    # What is wrong with whole files.
    file_diagnostics: tuple[Diagnostic, ...]
    # The team file that covers the project's servers. It is already applied to `servers`.
    team: Team = Team()
    # Which paths are worth a look, if the directory was listed when it was read.
    is_possible: Callable[[str], bool] | None = None

    @property
    def scopes(self) -> tuple[Scope, ...]:
        """The project's, unless another was asked for. Only a migration's has two."""
        return tuple(dict.fromkeys(source.scope for source in self.sources)) or ("project",)

    @property
    def is_personal(self) -> bool:
        """Whether it holds files from outside the repository. No grant applies to those."""
        # Every call through the gateway asks. The sources of each scope stand together.
        sources = self.sources
        return bool(sources) and not sources[0].scope == sources[-1].scope == "project"

    def within(self, scope: Scope) -> "Workspace":
        """What one of its scopes declares. Nothing is read again."""
        if self.scopes == (scope,):
            return self
        return self._assembled([scope], self.team if scope == "project" else Team())

    def with_team(self, team: Team) -> "Workspace":
        """What the same files declare under another team file. Nothing is read again."""
        return self._assembled(self.scopes, team)

    def _assembled(self, scopes: Sequence[Scope], team: Team) -> "Workspace":
        readings = [
            Reading(file, tuple(self.diagnostics_of(file.path)))
            for file in self.files
            if file.source.scope in scopes
        ]
        sources = [source for source in self.sources if source.scope in scopes]
        return assemble(self.root, self.options, readings, sources, team)

    @property
    def repository_diagnostics(self) -> list[Diagnostic]:
        """What is wrong with the repository, on any machine."""
        return [
            *self.file_diagnostics,
            *(f for server in self.servers.values() for f in server.repository_diagnostics),
        ]

    @property
    def diagnostics(self) -> list[Diagnostic]:
        """Those of the repository, then what this machine lacks: variables, inputs and envFiles."""
        lacking = (server.resolution.machine_diagnostics for server in self.servers.values())
        return [*self.repository_diagnostics, *chain.from_iterable(lacking)]

    @property
    def unread_paths(self) -> list[str]:
        """Files that may declare anything, since they could not be read."""
        return list(dict.fromkeys(file.path for file in self.files if file.broken))

    def has_name(self, path: str) -> bool:
        """Whether anything stands at a path from its root."""
        return (not self.is_possible or self.is_possible(path)) and has_name(self.root, path)

    def diagnostics_of(self, path: str) -> list[Diagnostic]:
        """What is wrong with one file as a whole."""
        return [each for each in self.file_diagnostics if each.place and each.place.path == path]

    def get(self, name: str) -> Server | None:
        """A server by its name or its id."""
        by_id = (server for server in self.servers.values() if server.id == name)
        return self.servers.get(name) or next(by_id, None)

    def copies_of(self, name: str) -> tuple[Declaration, ...]:
        """The copies of this very name, of which there may be none."""
        return self.servers[name].copies if name in self.servers else ()

    def read_by(self, preset: Preset, name: str) -> Declaration | None:
        """The copy of this name that the preset's client reads, if it has one."""
        own = (copy for copy in self.copies_of(name) if copy.preset.id == preset.id)
        return next((copy for copy in own if not copy.file.is_dead), None)

    def find(self, name: str) -> Server:
        """A server by its name or its id. Raises a `Refusal` that suggests the nearest."""
        if server := self.get(name):
            return server
        remedy = choices(name, self.servers) if self.servers else f"There are none. {ADD_ONE}"
        if self.is_personal and not self.servers:
            remedy = f"The {self.scopes[0]} scope has none."
        unread = [
            diagnostic for diagnostic in self.file_diagnostics if diagnostic.severity == "error"
        ]
        raise Refusal(codes.SERVER_NOT_FOUND(f"no server is named '{name}'", remedy), *unread)


def load_workspace(root: Path, options: ReadOptions, *, briefly: bool = False) -> Workspace:
    """Read what the project in the canonical `root` declares. Nothing is started or contacted.

    `briefly` is quicker, and leaves sources with no file out of `sources`. That will do for
    checking the files, but not for editing or watching them.
    """
    is_possible = may_have(root) if briefly else None
    workspace = read_sources(root, options, project_sources(root, options.presets, is_possible))
    diagnostics = (*unfinished_edit(root), *workspace.file_diagnostics)
    return workspace._replace(file_diagnostics=diagnostics, is_possible=is_possible)


def load_scopes(root: Path, options: ReadOptions, scopes: Sequence[Scope]) -> Workspace:
    """Read what these scopes declare for a client started in `root`. Refuses an unknown one."""
    if set(scopes) == {"project"}:
        return load_workspace(root, options)
    from mcpglue_cli.declarations.scopes import scope_sources

    sources: list[Source] = []
    for scope in dict.fromkeys(scopes):
        if not (found := scope_sources(root, options.presets, scope)):
            message = f"no enabled preset has a file in the {scope} scope"
            raise Refusal(PRESET_NOT_FOUND(message, "See `mcpglue presets list`."))
        sources += found
    return read_sources(root, options, sources)


def read_sources(root: Path, options: ReadOptions, sources: Sequence[Source]) -> Workspace:
    """Read these sources as peers: the entries of one name are copies of one server."""
    readings = filter(None, (read_file(source, options.size_limit(source)) for source in sources))
    is_personal = bool(sources) and all(source.scope != "project" for source in sources)
    team = Team() if is_personal else load_team(root, options.file_bytes)
    return assemble(root, options, list(readings), sources, team)


def reload(workspace: Workspace) -> Workspace:
    """The workspace as its files now stand. They are parsed again only if one differs."""
    sources = tuple(each._replace(real_path=real_path(each.location)) for each in workspace.sources)
    known = {file.source: file.data for file in workspace.files}
    if sources == workspace.sources and all(
        is_current(each, known.get(each), workspace.options.size_limit(each)) for each in sources
    ):
        return workspace
    return read_sources(workspace.root, workspace.options, sources)


def assemble(
    root: Path,
    options: ReadOptions,
    readings: list[Reading],
    sources: Sequence[Source] = (),
    team: Team = Team(),  # noqa: B008 (it is immutable)
) -> Workspace:
    """Group the entries of `readings` into servers. `sources` are the project's by default."""
    copies: dict[str, list[Declaration]] = {}
    diagnostics = [team.error] if team.error else []
    for file, file_diagnostics in readings:
        diagnostics += file_diagnostics
        paths, beyond = [], []
        for path in entry_paths(file):
            if path[-1] in copies or len(copies) < options.most_servers:
                copies.setdefault(path[-1], [])
                paths.append(path)
            else:
                beyond.append(path)
        for declaration in completed(declarations(file, paths), options.file_bytes):
            copies[declaration.name].append(declaration)
        if beyond:
            diagnostics.append(_too_many(declarations(file, beyond[:1])[0], len(beyond), options))
    resolver, policy = options.resolver(), options.conflict_policy
    hashed = {id: name for name in copies if (id := server_id(name)) != name}
    servers = {
        name: restricted(build_server(_unless_taken(found, hashed), resolver, policy), team)
        for name, found in copies.items()
    }
    looked_at = tuple(sources) or project_sources(root, options.presets)
    files = tuple(file for file, _ in readings)
    return Workspace(root, options, looked_at, files, servers, tuple(diagnostics), team)


def _too_many(first: Declaration, count: int, options: ReadOptions) -> Diagnostic:
    return codes.SERVER_LIMIT_EXCEEDED(
        f"the limit is {options.most_servers} servers, so '{first.name}' and what follows it "
        f"in this file ({count} in all) are not read",
        "Declare fewer, or raise the limit: mcpglue config set limits.servers N",
        first.origin,
    )


def _unless_taken(copies: list[Declaration], hashed: Mapping[str, str]) -> list[Declaration]:
    """A name that is another server's id could receive that server's calls."""
    if (name := copies[0].name) not in hashed:
        return copies
    message = f"this name is the id of the server '{hashed[name]}'"
    marked = []
    for copy in copies:
        error = codes.INVALID_SERVER(message, "Rename it.", copy.origin, server=name)
        marked.append(copy._replace(diagnostics=(*copy.diagnostics, error)))
    return marked
