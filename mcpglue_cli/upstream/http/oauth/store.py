"""The SDK's store, over the file of one login.

The SDK's own `FileOAuthStore` has no format version, and writes down the server's URL, which may
hold an expanded secret.
"""

import json
from contextlib import suppress

import anyio.to_thread
import httpx2
from mcp.client.oauth import InMemoryOAuthStore, StoreKey

from mcpglue_cli.declarations.spec import ServerSpec
from mcpglue_cli.storage.locks import locked
from mcpglue_cli.upstream.http.oauth.files import login_path, read_login, write_login


class LoginStore:
    """Keeps tokens in the login's file, and the SDK's other records in memory."""

    def __init__(self, spec: ServerSpec) -> None:
        self._spec = spec
        # A login in progress lasts no longer than its command.
        self._passing = InMemoryOAuthStore()
        resource = httpx2.URL(spec.url).copy_with(userinfo=b"", fragment=None)
        # Each spelling of the URL that a record can hold, by what stands for it in the file.
        forms = {"url": spec.url, "resource": resource, "path": resource.copy_with(query=None)}
        self._stand_ins = {
            f'"<{name}>"': json.dumps(str(form), ensure_ascii=False) for name, form in forms.items()
        }

    async def get(self, key: StoreKey, /) -> str | None:
        """The stored record, if there is one."""
        return self._read() if key.kind == "tokens" else await self._passing.get(key)

    async def compare_and_set(
        self, key: StoreKey, expected: str | None, value: str | None, ttl: int | None, /
    ) -> bool:
        """Replace the record if it is still `expected`, and say whether it was."""
        if key.kind != "tokens":
            return await self._passing.compare_and_set(key, expected, value, ttl)
        return await anyio.to_thread.run_sync(self._swap, expected, value)

    def _read(self) -> str | None:
        if (record := read_login(self._spec)) is None:
            return None
        for stand_in, form in self._stand_ins.items():
            record = record.replace(stand_in, form)
        self._note_tokens(record)
        return record

    def _note_tokens(self, record: str) -> None:
        """A server may quote the token that it was sent."""
        with suppress(ValueError, RecursionError):  # The SDK reports a damaged record.
            match json.loads(record):
                case {"tokens": {"access_token": access, **others}}:
                    for token in (access, others.get("refresh_token")):
                        if isinstance(token, str) and token not in self._spec.tokens:
                            self._spec.tokens.append(token)

    def _swap(self, expected: str | None, record: str | None) -> bool:
        path = login_path(self._spec)
        with locked(path):
            if self._read() != expected:
                return False
            if record is None:
                path.unlink(missing_ok=True)
                return True
            self._note_tokens(record)
            for stand_in, form in self._stand_ins.items():
                record = record.replace(form, stand_in)
            write_login(self._spec, record)
            return True
