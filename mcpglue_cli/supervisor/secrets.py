"""Keep what a server was given out of what it says. What only looks like a secret is data."""

from typing import TYPE_CHECKING, Any

from mcpglue_cli.declarations.spec import ServerSpec
from mcpglue_cli.diagnostics.codes.connecting import INVALID_REPLY
from mcpglue_cli.diagnostics.masking import MASK, known_ranges, mask_ranges
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.protocol.jsonrpc import Json

if TYPE_CHECKING:
    from mcpglue_cli.supervisor.supervised_server import SupervisedServer

# Anything shorter would be found all over innocent text, or in the names that must be typed.
_SHORTEST_IN_TEXT, _SHORTEST_IN_NAME = 4, 12
# Their values are names too: of a tool, a parameter, or a type of the protocol or the schema.
_NAMING_KEYS = frozenset(("type", "mimeType", "resultType", "$ref", "required"))


class Secrets:
    """Masks the values that a server's latest connection was given."""

    def __init__(self, owner: "SupervisedServer | ServerSpec") -> None:
        if isinstance(owner, ServerSpec):
            self._server, self._values = owner.name, owner.known_secrets
        else:
            self._server = owner.server.name
            self._values = owner.attempt.spec.known_secrets if owner.attempt else ()

    def in_text(self, text: str) -> str:
        """The text, masked."""
        return self._mask(text, _SHORTEST_IN_TEXT)

    def in_name(self, name: str) -> str:
        """A name, masked only where a long secret stands in it."""
        return self._mask(name, _SHORTEST_IN_NAME)

    def in_tool(self, tool: Json) -> Json:
        """A tool's definition, masked so that its name can still be typed."""
        return {**self.in_data(tool), "name": self.in_name(tool["name"])}

    def in_definition(self, value: Any) -> Any:
        """A listed item, a part of one or a text, masked. Listing has bounded its depth."""
        if not self._values:
            return value
        is_named = isinstance(value, dict) and "name" in value and "uri" not in value
        return self.in_tool(value) if is_named else self._walk(value, _SHORTEST_IN_TEXT)

    def in_data(self, data: Json) -> Json:
        """A masked copy. Raises `Refusal` if it is nested too deeply."""
        try:
            return dict(self._walk(data, _SHORTEST_IN_TEXT))
        except RecursionError:
            message, remedy = "the server's answer is nested too deeply to show", "Ask it for less."
            raise Refusal(INVALID_REPLY(message, remedy, server=self._server)) from None

    def _walk(self, value: Any, shortest: int) -> Any:
        if isinstance(value, list):
            return [self._walk(item, shortest) for item in value]
        if type(value) is int and len(digits := str(value)) >= shortest and digits in self._values:
            return MASK
        if not isinstance(value, dict):
            return self._mask(value, shortest) if isinstance(value, str) else value
        # A short value turns up in base64 by chance.
        encoded = "data" if value.get("type") in ("image", "audio") else "blob"
        return {
            self._mask(key, _SHORTEST_IN_NAME): self._walk(
                item,
                _SHORTEST_IN_NAME if key in _NAMING_KEYS or key == encoded else _SHORTEST_IN_TEXT,
            )
            for key, item in value.items()
        }

    def _mask(self, text: str, shortest: int) -> str:
        values = [value for value in self._values if len(value) >= shortest]
        return mask_ranges(text, known_ranges(text, values)) if values else text
