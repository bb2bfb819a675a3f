"""Give each server's resources URIs that no other server's have.

A URI stays as it is unless another server had it first, since tool results and prose mention
URIs too. A claim lasts as long as the gateway, so that no URI ever changes its meaning. Views
are always renamed: a tool names its view before anything is known of the other servers' views.
"""

import re

from mcpglue_cli.protocol.budget import MIB, Budget, weight
from mcpglue_cli.protocol.jsonrpc import Json, table

# Of one server's claims. A template counts for more, since every new URI is compared with it.
CLAIM_BYTES = 8 * MIB
_TEMPLATE_BYTES = CLAIM_BYTES // 1024

_VIEW = "ui://"
_ALIAS = re.compile(r"(mcpglue://|ui://mcpglue\.)([A-Za-z0-9_-]+)/(.*)", re.DOTALL)


class Uris:
    """Maps between the servers' own URIs and those that clients see."""

    def __init__(self, *, renaming: bool) -> None:
        self._renaming = renaming
        self._owners: dict[str, str] = {}
        # A template claims all that begins with the text before its first variable.
        self._prefixes: dict[str, str] = {}
        self._room = Budget(CLAIM_BYTES)

    def public(self, server: str, uri: str) -> str:
        """The URI that clients see. The server claims its own if that is free."""
        if not self._renaming:
            return uri
        if uri not in self._owners and self._may_claim(server, uri):
            self._room.add(weight(uri), server)
            self._owners[uri] = server
        owned = self._owners.get(uri) == server and not uri.startswith(_VIEW)
        return uri if owned else _alias(server, uri)

    def public_template(self, server: str, template: str) -> str:
        """The template that clients see. The server claims its prefix if that is free."""
        if not self._renaming:
            return template
        prefix = template.partition("{")[0]
        if prefix not in self._prefixes and self._may_claim(server, prefix):
            claims = (*self._owners.items(), *self._prefixes.items())
            if not any(uri.startswith(prefix) and owner != server for uri, owner in claims):
                self._room.add(max(weight(prefix), _TEMPLATE_BYTES), server)
                self._prefixes[prefix] = server
        owned = self._prefixes.get(prefix) == server and not template.startswith(_VIEW)
        return template if owned else _alias(server, template)

    def resolve(self, uri: str) -> tuple[str, str] | None:
        """The server's id, and the URI or template as that server knows it."""
        if self._renaming and (alias := _ALIAS.fullmatch(uri)):
            return alias[2], (_VIEW if alias[1].startswith(_VIEW) else "") + alias[3]
        owner = self._owners.get(uri) or self._template_owner(uri)
        return (owner, uri) if owner else None

    def in_view_meta(self, server: str, holder: Json) -> Json:
        """A tool or a result, with the view that it names renamed."""
        if not (meta := dict(table(holder, "_meta"))):
            return holder
        if isinstance(uri := table(meta, "ui").get("resourceUri"), str):
            meta["ui"] = {**meta["ui"], "resourceUri": self.public(server, uri)}
        for key in ("ui/resourceUri", "openai/outputTemplate"):
            if isinstance(meta.get(key), str):
                meta[key] = self.public(server, meta[key])
        return {**holder, "_meta": meta}

    def rename_in_content(self, server: str, blocks: object) -> None:
        """Rename, in place, the resources that content links to or embeds."""
        for block in blocks if isinstance(blocks, list) else [blocks]:
            if isinstance(block, dict) and block.get("type") in ("resource", "resource_link"):
                holder = table(block, "resource") or block
                if isinstance(holder.get("uri"), str):
                    holder["uri"] = self.public(server, holder["uri"])

    def _may_claim(self, server: str, uri: str) -> bool:
        return (
            self._room.has_room(server)
            and not _ALIAS.fullmatch(uri)
            and self._template_owner(uri) in (None, server)
        )

    def _template_owner(self, uri: str) -> str | None:
        return next((owner for p, owner in self._prefixes.items() if uri.startswith(p)), None)


def _alias(server: str, uri: str) -> str:
    if uri.startswith(_VIEW):
        return f"ui://mcpglue.{server}/{uri.removeprefix(_VIEW)}"
    return f"mcpglue://{server}/{uri}"
