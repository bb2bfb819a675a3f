"""What an entry means, whichever client's file it stands in. Nothing here is expanded."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

from mcpglue_cli.declarations.templates import Ref, Template, refs
from mcpglue_cli.diagnostics.masking import flag_before

Transport = Literal["stdio", "http", "sse"]

_EMPTY: Mapping[str, Any] = MappingProxyType({})


class Part(NamedTuple):
    """A field of `Entry`, or one key or index in it: `Part("url")`, `Part("env", "TOKEN")`."""

    field: str
    key: str = ""

    @property
    def folded(self) -> "Part":
        """The part as copies are compared: header names ignore letter case."""
        return Part(self.field, self.key.lower()) if self.field == "headers" else self


def name_in(args: Sequence[str], field: str, key: str) -> str:
    """What a part's value goes under: its key or, for one of `args`, the flag before it."""
    return flag_before(args, int(key)) if field == "args" else key


COMMAND, CWD, ENV_FILE, URL = map(Part, ("command", "cwd", "env_file", "url"))
TRANSPORT, ARGS = Part("transport"), Part("args")


@lru_cache(maxsize=64)
def argument_part(index: int) -> Part:
    """The part for the argument at this index."""
    return Part("args", str(index))


class ToolFilter(NamedTuple):
    """`include` is None when there is no include list. An empty one admits nothing."""

    include: tuple[str, ...] | None = None
    exclude: tuple[str, ...] = ()

    def admits(self, tool: str) -> bool:
        """Whether a tool may be listed and called."""
        return tool not in self.exclude and (self.include is None or tool in self.include)

    def strictest(self, other: "ToolFilter") -> "ToolFilter":
        """The filter that admits only what both do."""
        include = self.include if other.include is None else other.include
        if self.include is not None and other.include is not None:
            shared = set(other.include)
            include = tuple(tool for tool in self.include if tool in shared)
        return ToolFilter(include, tuple(dict.fromkeys((*self.exclude, *other.exclude))))

    def within(self, other: "ToolFilter") -> bool:
        """Whether `other` admits every tool that this does."""
        if self.include is None:
            return other.include is None and set(other.exclude) <= set(self.exclude)
        return all(other.admits(tool) for tool in self.include if self.admits(tool))


class Entry(NamedTuple):
    """A field that could not be read is left at its default. Timeouts are in seconds."""

    # "ws" is read so that it can be shown, and is never connected.
    transport: Transport | Literal["ws"] | None = None
    command: Template | None = None
    args: tuple[Template, ...] = ()
    cwd: Template | None = None
    env: Mapping[str, Template | None] = _EMPTY
    env_file: Template | None = None
    url: Template | None = None
    headers: Mapping[str, Template] = _EMPTY
    # By `client_id`, `client_secret`, `scopes` (spaced) and `callback_port`.
    oauth: Mapping[str, Template] = _EMPTY
    # The data of each key for authentication or isolation. mcpglue honours only a sandbox's.
    unsupported: Mapping[str, Any] = _EMPTY
    enabled: bool = True
    required: bool = False
    call_timeout: float | None = None
    startup_timeout: float | None = None
    tools: ToolFilter = ToolFilter()

    def texts(self) -> list[tuple[Part, Template]]:
        """Every template, under its field and its key or index there."""
        found = []
        command, cwd, env_file, url = self.command, self.cwd, self.env_file, self.url
        for part, text in ((COMMAND, command), (CWD, cwd), (ENV_FILE, env_file), (URL, url)):
            if text is not None:
                found.append((part, text))
        for index, text in enumerate(self.args):
            found.append((argument_part(index), text))
        for field, table in (("env", self.env), ("headers", self.headers), ("oauth", self.oauth)):
            if table:
                found += [(Part(field, k), text) for k, text in table.items() if text is not None]
        return found

    def references(self) -> list[Ref]:
        """The references in all its templates, in the order of `texts`."""
        keyed = (*self.env.values(), *self.headers.values(), *self.oauth.values())
        single = (self.command, self.cwd, self.env_file, self.url)
        return refs(chain.from_iterable(filter(None, (*single, *self.args, *keyed))))

    def mapped(self, change: Callable[[Template], Template]) -> "Entry":
        """The entry with `change` applied to each of its templates."""
        return self._replace(
            command=self.command and change(self.command),
            args=tuple(map(change, self.args)),
            cwd=self.cwd and change(self.cwd),
            env={name: text and change(text) for name, text in self.env.items()},
            env_file=self.env_file and change(self.env_file),
            url=self.url and change(self.url),
            headers={name: change(text) for name, text in self.headers.items()},
            oauth={name: change(text) for name, text in self.oauth.items()},
        )
