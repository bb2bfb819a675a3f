"""A resolved launch: the only holder of expanded secrets. Never print or store one."""

from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from mcpglue_cli.declarations.entry import Transport
from mcpglue_cli.diagnostics.masking import redact

Store = Literal["keyring", "file", "command"]


class StoredValue(NamedTuple):
    """Where a variable's value is kept for one workspace. It does not hold the value."""

    name: str
    root: Path
    store: Store
    # It changes with each `env set`. For a command, it is the command line.
    revision: str

    def __repr__(self) -> str:
        return f"StoredValue({self.name!r}, {self.store!r})"


@dataclass(frozen=True, repr=False)
class OAuthClient:
    """An entry's sign-in settings, expanded."""

    client_id: str | None = None
    client_secret: str | None = None
    scopes: tuple[str, ...] = ()
    callback_port: int | None = None


@dataclass(frozen=True, repr=False)
class ServerSpec:
    """Two specs are equal when a running server needs no restart to go from one to the other."""

    name: str
    transport: Transport
    cwd: Path
    # As expanded. One with a slash is relative to `cwd`; any other is looked up on the PATH.
    command: str = ""
    args: tuple[str, ...] = ()
    # Only what is declared, the envFile included. None withholds an inherited variable.
    env: Mapping[str, str | None] = field(default_factory=dict)
    url: str = ""
    headers: Mapping[str, str] = field(default_factory=dict)
    oauth: OAuthClient | None = None
    # By header, the names of the variables and inputs in it.
    header_sources: Mapping[str, tuple[str, ...]] = field(default_factory=dict, compare=False)
    # The entry's own client tries legacy SSE when Streamable HTTP is refused.
    sse_fallback: bool = field(default=False, compare=False)
    # Every expanded value and inline credential, to be struck from the server's own output.
    secrets: frozenset[str] = field(default=frozenset(), compare=False)
    # The latest OAuth tokens, which the login's store adds as it hands them to a connection.
    tokens: deque[str] = field(default_factory=lambda: deque(maxlen=8), compare=False)
    # Stored values that it needs. Each stands in the text as `${NAME}`, so it cannot be launched.
    unread: tuple[StoredValue, ...] = ()
    # Given those by name, the launch itself. Raises `Refusal` if one does not fit its place.
    with_values: "Callable[[Mapping[str, str]], ServerSpec] | None" = field(
        default=None, compare=False
    )

    def __repr__(self) -> str:
        return f"ServerSpec({self.name!r}, {self.transport!r})"

    @property
    def known_secrets(self) -> tuple[str, ...]:
        """Its own secrets and its latest tokens."""
        return (*self.secrets, *self.tokens)

    def redact(self, text: str) -> str:
        """Make text from this server, or about it, safe to show."""
        return redact(text, self.known_secrets)
