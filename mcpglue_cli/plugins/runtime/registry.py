"""The plugins of a running gateway: their versions, who owns them, and which version serves.

It is all in memory. A client without a session owns nothing, so its plugin's id is made
unguessable, and whoever knows that id may use the plugin.
"""

import base64
import os
import time
from collections import Counter
from collections.abc import Container, Hashable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from mcpglue_cli.declarations.names import served_name
from mcpglue_cli.diagnostics.codes import plugins as codes
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.diagnostics.suggestions import choices
from mcpglue_cli.plugins.runtime import limits
from mcpglue_cli.plugins.runtime.outline import Function
from mcpglue_cli.plugins.runtime.services import Injection

PackageState = Literal["defined", "awaiting-approval", "running", "stopped", "failed", "rejected"]

MOST_FAILURES = 10
_HANDLE_CHARACTERS = 20  # 100 bits


class Package(NamedTuple):
    """One version. It never changes."""

    name: str
    purpose: str
    code: str
    view: str | None
    injection: Injection
    functions: tuple[Function, ...]
    # Given by the registry.
    id: str = ""

    @property
    def sources(self) -> dict[str, str]:
        """The code and the view, by the names that places use."""
        return {"code": self.code, "view": self.view or ""}

    @property
    def size(self) -> int:
        """The characters that count against the storage limit."""
        return len(self.code) + len(self.view or "")


class Failure(NamedTuple):
    """An error of one version, kept for `glue_inspect_self`."""

    package: str
    phase: Literal["load", "call", "view"]
    text: str


@dataclass(eq=False)
class Plugin:
    """A plugin's versions and their states."""

    id: str
    # None for a client without a session.
    owner: Hashable | None
    packages: dict[str, Package] = field(default_factory=dict)
    states: dict[str, PackageState] = field(default_factory=dict)
    # The last version that started. It stays current while the plugin is stopped.
    current: Package | None = None
    # The ids of the packages that have served, which for a view means that the user agreed.
    started: set[str] = field(default_factory=set)
    future_approved: bool = False
    # How often each happened, oldest first.
    failures: dict[Failure, int] = field(default_factory=dict)
    # What has happened since the owner's last call, and how often.
    notices: Counter[str] = field(default_factory=Counter)
    last_output: str = ""
    # Goes up with each run and stop, so that a slower start knows it was overtaken.
    turn: int = 0
    used: float = field(default_factory=time.monotonic)

    @property
    def serving(self) -> Package | None:
        """The version that is running, if one is."""
        return self.current if self.current and self.states[self.current.id] == "running" else None

    @property
    def latest(self) -> Package:
        """The version that was defined last."""
        return next(reversed(self.packages.values()))

    def package(self, id: str | None) -> Package:
        """By default the latest. Raises `Refusal`."""
        if id is not None and id not in self.packages:
            remedy = f"Its packages are: {', '.join(self.packages)}."
            raise Refusal(codes.PLUGIN_NOT_FOUND(f"{self.id} has no package '{id[:80]}'", remedy))
        return self.latest if id is None else self.packages[id]

    def tools(self, package: Package) -> dict[str, Function]:
        """By the names that clients see."""
        return {served_name(self.id, function.name): function for function in package.functions}

    def mode_for(self, package: Package) -> Literal["run", "update"]:
        """The mode that `glue_run` needs to start this version."""
        return "run" if self.current is None or self.current is package else "update"

    def needs_approval(self, package: Package) -> bool:
        """Whether the version has a view that the user has not agreed to."""
        return bool(package.view) and not self.future_approved and package.id not in self.started

    def mark(self, package: Package, state: PackageState) -> None:
        """A failed or refused start takes nothing from a version that is serving."""
        if package is not self.serving:
            self.states[package.id] = state

    def serve(self, package: Package | None) -> None:
        """Stop the running version, and run this one if one is given."""
        if self.serving:
            self.states[self.serving.id] = "stopped"
        if package:
            self.current, self.states[package.id] = package, "running"
            self.started.add(package.id)

    def record(self, failure: Failure) -> None:
        """Count a failure, and keep only the most recent kinds."""
        self.failures[failure] = self.failures.pop(failure, 0) + 1
        if len(self.failures) > MOST_FAILURES:
            del self.failures[next(iter(self.failures))]

    def report(self, failure: Failure, notice: str) -> None:
        """Record a failure that no result carries. The owner hears of it once."""
        is_news = failure not in self.failures and len(self.notices) < MOST_FAILURES
        if is_news or notice in self.notices:
            self.notices[notice] += 1
        self.record(failure)


class Registry:
    """All plugins, by owner and id."""

    def __init__(self) -> None:
        # For each owner, so that an id says nothing of what other clients do, and is never reused.
        self._minted: dict[Hashable, int] = {}
        self._owned: dict[Hashable | None, dict[str, Plugin]] = {}

    def owned_by(self, owner: Hashable | None) -> list[Plugin]:
        """Those without an owner are never listed."""
        return [] if owner is None else list(self._owned.get(owner, {}).values())

    def get(self, owner: Hashable | None, id: str) -> Plugin | None:
        """The owner's plugin, if it exists. Finding it counts as a use."""
        if plugin := self._owned.get(owner, {}).get(id):
            plugin.used = time.monotonic()
        return plugin

    def find(self, owner: Hashable | None, id: str) -> Plugin:
        """Raises `Refusal`. Another client's plugin reads as missing."""
        if plugin := self.get(owner, id):
            return plugin
        own = [plugin.id for plugin in self.owned_by(owner)]
        remedy = "Use the id that glue_define returned. After a restart, define the plugin again."
        message = f"you have no plugin '{id[:80]}'"
        raise Refusal(codes.PLUGIN_NOT_FOUND(message, choices(id, own) if own else remedy))

    def create(
        self, owner: Hashable | None, prefix: str, package: Package, taken: Container[str]
    ) -> Plugin:
        """`taken` holds the servers' ids, which share the names of tools with plugins."""
        most = limits.UNOWNED_PLUGINS if owner is None else limits.PLUGINS_PER_CLIENT
        if len(self._owned.get(owner, ())) >= most:
            message = f"the limit of {most} plugins is reached"
            raise Refusal(codes.PLUGIN_LIMIT(message, "Remove one with glue_undefine."))
        self._require_room(package)
        while (id := f"{prefix}-{self._suffix(owner)}") in taken:
            pass
        plugin = self._owned.setdefault(owner, {})[id] = Plugin(id, owner)
        self.add(plugin, package)
        return plugin

    def add(self, plugin: Plugin, package: Package) -> None:
        """Store a new version. Raises `Refusal` at a limit."""
        if len(plugin.packages) >= limits.PACKAGES_PER_PLUGIN:
            message = f"{plugin.id} has reached the limit of {limits.PACKAGES_PER_PLUGIN} packages"
            remedy = "Define a new plugin with `prefix`, and remove this one with glue_undefine."
            raise Refusal(codes.PLUGIN_LIMIT(message, remedy))
        self._require_room(package)
        id = f"pkg-{len(plugin.packages) + 1}"
        plugin.packages[id], plugin.states[id] = package._replace(id=id), "defined"

    def remove(self, plugin: Plugin) -> None:
        """Forget a plugin and all its versions."""
        del self._owned[plugin.owner][plugin.id]

    def forget(self, owner: Hashable) -> list[Plugin]:
        """Remove all that it owned, and give that."""
        self._minted.pop(owner, None)
        return list(self._owned.pop(owner, {}).values())

    def abandoned(self) -> list[Plugin]:
        """Those without an owner that nobody has used for long."""
        since = time.monotonic() - limits.UNOWNED_IDLE_SECONDS
        return [plugin for plugin in self._owned.get(None, {}).values() if plugin.used < since]

    def _suffix(self, owner: Hashable | None) -> str:
        if owner is None:
            return base64.b32encode(os.urandom(15)).decode().lower()[:_HANDLE_CHARACTERS]
        self._minted[owner] = self._minted.get(owner, 0) + 1
        return str(self._minted[owner])

    def _require_room(self, package: Package) -> None:
        plugins = (plugin for owned in self._owned.values() for plugin in owned.values())
        stored = sum(each.size for plugin in plugins for each in plugin.packages.values())
        if stored + package.size > limits.STORED_CHARACTERS:
            message = f"the gateway's limit of {limits.STORED_CHARACTERS:,} characters is reached"
            raise Refusal(codes.PLUGIN_LIMIT(message, "Remove a plugin with glue_undefine."))
