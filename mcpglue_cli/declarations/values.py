"""What the operating system and HTTP can carry. Checked as written, and again once expanded."""

import re
from urllib.parse import urlsplit

from mcpglue_cli.diagnostics.codes import reading as codes
from mcpglue_cli.diagnostics.model import Code

Problem = tuple[Code, str, str]

CODES = {
    "command": codes.INVALID_COMMAND,
    "args": codes.INVALID_ARGS,
    "cwd": codes.INVALID_STRING,
    "env_file": codes.INVALID_STRING,
    "env": codes.INVALID_ENV,
    "url": codes.INVALID_URL,
    "headers": codes.INVALID_HEADERS,
    "oauth": codes.INVALID_OAUTH,
}
_OTHER_SCHEMES = ("ws", "wss", "unix", "pipe")


def is_header_name(name: str) -> bool:
    """Whether HTTP allows a header of this name."""
    return bool(re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII))


def is_variable_name(name: object) -> bool:
    """Whether a process can be given a variable of this name."""
    if not isinstance(name, str) or not name or "=" in name:
        return False
    return text_problem("env", name, whole=False) is None


def is_loopback(host: str) -> bool:
    """Whether a URL's host is this machine, judged without a look-up."""
    from ipaddress import ip_address

    try:
        address = ip_address(host)
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"
    return address.is_loopback or address.is_unspecified


def ends_in_sse(url: str) -> bool:
    """Whether a URL's path ends in /sse, as that of a legacy SSE server usually does."""
    return bool(re.search(r"/sse/?(\?|$)", url))


def text_problem(field: str, text: str, *, whole: bool) -> Problem | None:
    """Why `text` cannot be used. Unless it is `whole`, references have been left out of it."""
    if not text.isprintable():
        if "\0" in text:
            return CODES[field], "holds a NUL character", "Remove it."
        if re.search("[\ud800-\udfff]", text):
            return CODES[field], "holds half of a surrogate pair", "Write the whole character."
        if field in ("headers", "url") and re.search(r"[\x01-\x08\n-\x1f\x7f]", text):
            return (
                CODES[field],
                "holds a newline or another control character",
                "Keep it to one line.",
            )
    if whole and field in ("command", "env_file") and not text.strip():
        return CODES[field], "is empty", "Give it a value."
    return _url_problem(text) if whole and field == "url" else None


def _url_problem(url: str) -> Problem | None:
    remedy = "Write an absolute URL, such as https://example.com/mcp."
    try:
        parts = urlsplit(url)
        _ = parts.port
    except ValueError:
        return codes.INVALID_URL, "has a malformed host or port", remedy
    if parts.scheme in _OTHER_SCHEMES:
        reason = f"uses {parts.scheme}://, which mcpglue does not speak"
        return codes.UNSUPPORTED_TRANSPORT, reason, "Use this server from its own client."
    if parts.scheme not in ("http", "https"):
        return codes.INVALID_URL, "does not start with http:// or https://", remedy
    if not parts.hostname or " " in parts.hostname:
        return codes.INVALID_URL, "has no valid host", remedy
    if "@" in parts.netloc:
        remedy = "Send the credential in an Authorization header, from a variable."
        return codes.UNSUPPORTED_URL, "holds a user name or a password", remedy
    return None
