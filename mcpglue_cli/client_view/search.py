"""Find and parse the files of one client's stack. All of a view's reading is done here."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from mcpglue_cli.client_view.acceptance import file_verdict
from mcpglue_cli.client_view.stack import LOADS, Layer, Stack, Verdict
from mcpglue_cli.client_view.trust import (
    distrust_of,
    trust_paths,
    trusted_settings,
    unguarded_servers,
)
from mcpglue_cli.declarations.fields import split_path
from mcpglue_cli.declarations.files import read_file
from mcpglue_cli.declarations.loading import (
    ProjectFiles,
    SettingsFile,
    loading_of,
    searched_folders,
)
from mcpglue_cli.declarations.presets import Keys, Preset
from mcpglue_cli.declarations.scopes import expand_path, personal_sources
from mcpglue_cli.declarations.sources import Scope, Source, project_sources
from mcpglue_cli.declarations.workspace import ReadOptions
from mcpglue_cli.diagnostics.codes import loading as codes
from mcpglue_cli.diagnostics.model import Place
from mcpglue_cli.storage.fence import path_from, real_path
from mcpglue_cli.storage.git import git_root, main_checkout

_TRUE = ("1", "true")


def read_stack(preset: Preset, directory: Path, options: ReadOptions) -> Stack:
    """Read what a preset's main client would if it were started in the canonical `directory`."""
    rules, environment = loading_of(preset), options.surroundings.environ
    root, checkout = git_root(directory), main_checkout(directory)
    stack = Stack(preset, rules, directory, root, checkout, options.most_servers)
    reader = _Reader(stack, options)
    personal = list(reader.personal())
    # The user's files may say where a project ends, so they are read first.
    stack = reader.stack = _with_marked_root(stack._replace(layers=tuple(personal)))
    taken = {layer.file.source.location for layer in personal}
    found = list(personal)
    for name, files in rules.project.items():
        found += reader.project(name, files, taken)
    for name, file in rules.settings.items():
        read = reader.settings(name, file, taken)
        found += map(_unless_refused, read) if file.strict else read
    rank = {name: index for index, name in enumerate((*rules.order, *rules.settings))}
    layers = sorted(found, key=lambda layer: rank.get(layer.name, len(rank)))
    variables = frozenset(filter(environment.get, environment))
    stack = stack._replace(layers=tuple(layers), variables=variables)
    stack = stack._replace(distrust=distrust_of(stack, directory, environment))
    return stack._replace(
        layers=tuple(_with_trust(stack, layer, environment) for layer in layers),
        trusted_settings=frozenset(trusted_settings(stack, environment)),
        unguarded=unguarded_servers(stack),
    )


def _unless_refused(layer: Layer) -> Layer:
    verdict = file_verdict(layer)
    return layer._replace(read=verdict) if verdict.loads == "no" else layer


def _with_marked_root(stack: Stack) -> Stack:
    rules = stack.rules
    setting = rules.root_markers and next(stack.settings(rules.order, rules.root_markers), None)
    if not setting:
        return stack
    markers = [item.value for item in setting.node.items if isinstance(item.value, str)]
    upward = (stack.directory, *stack.directory.parents)
    marked = (each for each in upward if any(os.path.lexists(each / name) for name in markers))
    return stack._replace(root=next(marked, None))


def _with_trust(stack: Stack, layer: Layer, environment: Mapping[str, str]) -> Layer:
    rule = stack.rules.trust
    if not (rule and layer.folder and "project" in rule.stops and layer.read == LOADS):
        return layer
    distrust = distrust_of(stack, layer.folder, environment) if rule.per_file else stack.distrust
    return layer._replace(read=Verdict("no", distrust)) if distrust else layer


class _Reader:
    """Reads the layers of one stack. Of a file that is not for servers, it keeps only switches."""

    def __init__(self, stack: Stack, options: ReadOptions) -> None:
        self.stack, self._options = stack, options
        self._environment = options.surroundings.environ
        self._repository = stack.root
        gates = stack.rules.gates
        paths = [path for gate in gates for path in (gate.all_key, gate.only_key, gate.key) if path]
        paths += (path for gate in gates for path in gate.keys.values())
        paths += filter(None, [stack.rules.root_markers])
        self._switches: tuple[Keys, ...] = (*map(stack.keys, paths), *trust_paths(stack))

    def personal(self) -> Iterator[Layer]:
        for source in personal_sources(self.stack.preset, self.stack.directory, self._environment):
            assert source.personal
            yield from self._read(source.personal.name, self._keeping(source))

    def project(self, name: str, rule: ProjectFiles, taken: set[Path]) -> Iterator[Layer]:
        stack = self.stack
        if not (preset := self._preset_of(rule)):
            return
        searched = searched_folders(rule.search, stack.directory, stack.root)
        searched = searched[::-1] if rule.farthest_first else searched
        # The repository's other files are read too, to say why their servers are missing.
        nearby = searched_folders("repository", stack.directory, self._repository)
        for folder in dict.fromkeys((*searched, *nearby)):
            first = None
            for source in project_sources(folder, [preset]):
                if source.location in taken:
                    continue
                for layer in self._read(name, self._placed(source, folder), folder):
                    read = self._reach(rule, layer, first, is_searched=folder in searched)
                    first = first or layer
                    yield layer._replace(read=read)

    def settings(self, name: str, rule: SettingsFile, taken: set[Path]) -> Iterator[Layer]:
        stack = self.stack
        if rule.scope != "project":
            scope: Scope = "system" if rule.scope == "system" else "user"
            for path in expand_path(rule.path, stack.directory, self._environment):
                taken.add(path)
                yield from self._read(name, self._settings_source(rule, scope, path))
            return
        reach = (stack.directory, stack.root, stack.checkout)
        for folder in dict.fromkeys(f for s in rule.search for f in searched_folders(s, *reach)):
            for path in expand_path(rule.path, folder, self._environment):
                if path not in taken:
                    source = self._placed(self._settings_source(rule, "project", path), folder)
                    yield from self._read(name, source, folder)

    def _read(self, name: str, source: Source, folder: Path | None = None) -> Iterator[Layer]:
        if reading := read_file(source, self._options.size_limit(source)):
            yield Layer(name, reading.file, reading.diagnostics, folder)

    def _keeping(self, source: Source) -> Source:
        return source._replace(kept=(*(source.kept or ()), *self._switches))

    def _settings_source(self, rule: SettingsFile, scope: Scope, path: Path) -> Source:
        stack = self.stack
        tables = stack.preset.servers_paths[:1]
        client = stack.preset.client._replace(
            refuses=("comments", "trailing_commas") if rule.strict else (),
            bad_file="ignores this file",
            reads=None,
            needs_table=False,
        )
        preset = stack.preset._replace(bare_map=False, clients=(client,))
        here = stack.directory
        source = Source(scope, preset, here, str(path), path, real_path(path), here, tables)
        return self._keeping(source._replace(kept=((),) if rule.switches_only else tables))

    def _preset_of(self, rule: ProjectFiles) -> Preset | None:
        """The preset of some project files, as this client alone reads them."""
        own = self.stack.preset
        wanted = rule.preset or own.id
        preset = next((each for each in (own, *self._options.presets) if each.id == wanted), None)
        client = preset and next((c for c in preset.clients if c.name == own.client.name), None)
        if not (preset and client):
            return None
        files = rule.files or preset.files
        if len(self.stack.rules.project) == 1:
            # The user may have given the preset more files.
            files = (*files, *own.files)
        preset = preset._replace(
            files=tuple(dict.fromkeys(files)), clients=(client._replace(reads=None),)
        )
        if client.tables is None:
            return preset
        tables = tuple(split_path(table) for table in client.tables if table)
        return preset._replace(servers_paths=tables or ((),), bare_map="" in client.tables)

    def _placed(self, source: Source, folder: Path) -> Source:
        """A project's source as it is seen from the directory."""
        stack, repository = self.stack, self._repository
        if repository and folder.is_relative_to(repository):
            fence = repository
        else:
            # No repository brings a file above itself, and the user's may be a dotfile's link.
            is_above = repository and repository.is_relative_to(folder)
            fence = Path(folder.anchor) if is_above else folder
        return source._replace(
            root=fence,
            path=path_from(stack.directory, source.location),
            base=stack.directory if stack.rules.starts_in == "directory" else source.base,
        )

    def _reach(
        self, rule: ProjectFiles, layer: Layer, first: Layer | None, *, is_searched: bool
    ) -> Verdict:
        """Whether the client reads a project's file. `first` is the first found in its folder."""
        client, place = self.stack.client_name, Place(layer.file.path)
        if rule.off_variable and self._environment.get(rule.off_variable, "").lower() in _TRUE:
            message = f"{client} reads no project file while {rule.off_variable} is set"
            remedy = f"Unset {rule.off_variable}."
        elif layer.file.is_dead:
            message, remedy = f"{client} does not read this file", layer.file.dead_file_remedy
        elif not is_searched:
            remedy = f"Start it in {layer.folder}, or declare the server here too."
            if rule.search == "unknown":
                message = f"it is not known how far up {client} looks for this file"
                return Verdict("unknown", codes.LOADING_UNKNOWN(message, remedy, place))
            message = f"{client} does not look this far up from the directory that it starts in"
        elif first and rule.first_only:
            message = f"{client} does not read this file while {first.file.path} exists"
            remedy = f"Move the server into {first.file.path}."
        else:
            return LOADS
        return Verdict("no", codes.FILE_NOT_READ(message, remedy, place))
