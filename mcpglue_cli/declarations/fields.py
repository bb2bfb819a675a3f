"""The canonical fields, which a preset maps to its own keys, and the syntax of those keys."""

from functools import lru_cache

STDIO_FIELDS = ("command", "command_line", "args", "cwd", "env", "env_vars", "env_file")
OAUTH_FIELDS = ("oauth_client_id", "oauth_client_secret", "oauth_scopes", "oauth_callback_port")
REMOTE_FIELDS = (
    *("url", "http_url", "headers", "env_headers", "bearer_token_env", "oauth"),
    *OAUTH_FIELDS,
)
# Each timeout's fields with their unit in seconds. The first that is present holds.
TIMEOUT_FIELDS: dict[str, dict[str, float]] = {
    "call_timeout": {"timeout_ms": 0.001, "timeout_seconds": 1},
    "startup_timeout": {"startup_timeout_seconds": 1, "startup_timeout_ms": 0.001},
}
# Fields that hold the names of variables and not text, under the field that they add to.
NAMING_FIELDS = {"env": ("env_vars",), "headers": ("bearer_token_env", "env_headers")}
FIELDS = (
    "transport",
    *STDIO_FIELDS,
    *REMOTE_FIELDS,
    *(field for units in TIMEOUT_FIELDS.values() for field in units),
    *("include_tools", "exclude_tools", "required", "enabled", "disabled"),
)


def unused_fields(transport: str | None) -> tuple[str, ...]:
    """The fields that have no effect on a server of this transport."""
    return REMOTE_FIELDS if transport == "stdio" else STDIO_FIELDS


# Each preset has the same few dozen.
@lru_cache(maxsize=256)
def split_path(path: str) -> tuple[str, ...]:
    """Keys from a dotted path or an RFC 6901 pointer. The empty path is the root."""
    if path.startswith("/"):
        return tuple(key.replace("~1", "/").replace("~0", "~") for key in path.split("/")[1:])
    return tuple(path.split(".")) if path else ()


def dotted(path: tuple[str | int, ...]) -> str:
    """A path of keys as text, with dots between them."""
    return ".".join(map(str, path))
