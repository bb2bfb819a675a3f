"""Which hosts the user's NO_PROXY keeps from their proxy, for mcpglue and for a sandbox."""

from contextlib import suppress
from ipaddress import ip_address, ip_network
from urllib.request import getproxies, proxy_bypass


def is_exempt(host: str, with_port: str) -> bool:
    """Whether it is reached directly. Python alone would miss `*.example.com` and `10.0.0.0/8`."""
    for exempt in map(str.strip, getproxies().get("no", "").split(",")):
        with suppress(ValueError):
            if exempt == "*" or ip_address(host) in ip_network(exempt, strict=False):
                return True
        if exempt.startswith("*.") and host.endswith(exempt[1:]):
            return True
    return bool(proxy_bypass(with_port))
