"""The hosts that a sandbox may reach: `example.com`, `*.example.com:443`, `[::1]:8080` or `*`."""

import re
from typing import NamedTuple

_NAME = r"\*|(?:\*\.)?[\w-]{1,63}(?:\.[\w-]{1,63}){0,126}"
_IPV6 = "[0-9a-f]{0,4}:[0-9a-f:.]{1,44}"
_FORM = rf"(?:({_NAME})\.?|\[({_IPV6})\])"


class HostPattern(NamedTuple):
    """A host in lower case, or a wildcard. Without a port it stands for every port."""

    name: str
    port: int | None = None

    def __str__(self) -> str:
        name = f"[{self.name}]" if ":" in self.name else self.name
        return name if self.port is None else f"{name}:{self.port}"

    @property
    def is_wildcard(self) -> bool:
        """Whether it stands for more than one name."""
        return self.name.startswith("*")

    def covers(self, name: str, port: int | None) -> bool:
        """Whether it stands for this host and port."""
        is_named = name.endswith(self.name[1:]) if self.is_wildcard else name == self.name
        return is_named and self.port in (None, port)


def parse_host(text: str) -> HostPattern | None:
    """Read `HOST[:PORT]`. None for anything else. A name in another script becomes punycode."""
    try:
        text = (text if text.isascii() else text.encode("idna").decode()).lower()
    except UnicodeError:
        return None
    match = re.fullmatch(_FORM + r"(?::([0-9]{1,5}))?", text, re.ASCII)
    if not match or (match[3] and not 0 < int(match[3]) < 65536):
        return None
    return HostPattern(match[1] or match[2], int(match[3]) if match[3] else None)
