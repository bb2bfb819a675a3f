"""The package index that the user has configured, for a launcher that runs in a sandbox.

Only the user's own variables and files count. A repository's `.npmrc` or `uv.toml` opens no host.
"""

import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from mcpglue_cli.declarations.scopes import expand_path
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.processes.sandbox.confinement import SCRATCH, SandboxFailure
from mcpglue_cli.processes.sandbox.hosts import HostPattern, parse_host
from mcpglue_cli.storage.fence import read_regular

_LARGEST_FILE = 1024 * 1024
_USER = re.compile(r"(?<=://)([^/\s\"']*)@")
_URL = re.compile(r"(https?)://(?:[^/\s]*@)?([^/\s?#]+)")
_UV_DEFAULT = ("UV_DEFAULT_INDEX", "UV_INDEX_URL")
_UV_MORE = ("UV_INDEX", "UV_EXTRA_INDEX_URL", "UV_FIND_LINKS")
_UV_LISTS = ("index", "extra-index-url", "find-links")


class LauncherSettings(NamedTuple):
    """What a launcher is told: variables, and files in the sandbox's `SCRATCH`."""

    variables: Mapping[str, str]
    files: Mapping[str, bytes]

    def __repr__(self) -> str:
        return "LauncherSettings(...)"


class PackageIndex(NamedTuple):
    """How to download, and how to find the download in the cache afterwards."""

    hosts: tuple[HostPattern, ...]
    # With the index's credentials, and without them.
    online: LauncherSettings
    offline: LauncherSettings
    secrets: tuple[str, ...]
    # Certificates that the settings name.
    read: tuple[Path, ...] = ()

    def __repr__(self) -> str:
        return "PackageIndex(...)"


def npm_index(node_prefix: Path) -> PackageIndex:
    """npm's global file, the user's file and the user's variables, the last the strongest."""
    own = {
        name[11:] if name[11:].startswith("//") else name[11:].lower().replace("_", "-"): value
        for name, value in os.environ.items()
        if name.lower().startswith("npm_config_") and value
    }
    shared = _system("/etc/npmrc") if node_prefix == Path("/usr") else node_prefix / "etc/npmrc"
    settings = {"registry": "https://registry.npmjs.org/"}
    for path in (own.get("globalconfig", shared), own.get("userconfig", Path.home() / ".npmrc")):
        for key, value in re.findall(r"(?m)^[ \t]*([^;#=\s]+)[ \t]*=(.*)", _text(Path(path))):
            expanded = re.sub(r"\$\{(\w+)\??\}", lambda ref: os.environ.get(ref[1], ""), value)
            settings[key] = expanded.strip().strip("\"'")
    settings |= own
    registries = {key: url for key, url in settings.items() if re.fullmatch("(@.+:)?registry", key)}
    hosts = _hosts(" ".join(registries.values()))
    names = {host.name for host in hosts}
    # A login for any other registry has no business here.
    logins = {key: value for key, value in settings.items() if key.startswith(("//", "_"))}
    for key in logins:
        if key.startswith("//") and names.isdisjoint(host.name for host in _hosts(f"https:{key}")):
            del settings[key]
    files = ("userconfig", "globalconfig")
    text = "".join(f"{key}={value}\n" for key, value in settings.items() if key not in files)
    quiet = {f"npm_config_{name}": "false" for name in ("update_notifier", "audit", "fund")}
    online = {**quiet, "npm_config_userconfig": str(SCRATCH / "npmrc"), "npm_config_yes": "true"}
    offline = {f"npm_config_{key}": _USER.sub("", url) for key, url in registries.items()}
    return PackageIndex(
        hosts,
        LauncherSettings(online | {"npm_config_fetch_retries": "0"}, {"npmrc": os.fsencode(text)}),
        LauncherSettings({**quiet, **offline, "npm_config_offline": "true"}, {}),
        (*logins.values(), *_USER.findall(text)),
        tuple(Path(settings[key]) for key in ("cafile",) if Path(settings.get(key, "")).anchor),
    )


def uv_index() -> PackageIndex:
    """uv's system file, the user's file and the user's variables."""
    import tomlkit

    own = {name: value for name, value in os.environ.items() if name.startswith("UV_")}
    settings = _uv_settings(own)
    indexes = [each for each in settings.get("index", []) if isinstance(each, dict)]
    default = [*map(own.get, _UV_DEFAULT), settings.get("index-url")]
    default += [each.get("url") for each in indexes if each.get("default")]
    urls = [next(filter(None, default), "https://pypi.org"), *map(own.get, _UV_MORE)]
    urls += [*settings.get("extra-index-url", []), *settings.get("find-links", [])]
    hosts = _hosts(" ".join(map(str, [*urls, *(each.get("url") for each in indexes)])))
    if HostPattern("pypi.org", 443) in hosts:
        hosts += (HostPattern("files.pythonhosted.org", 443),)
    text = tomlkit.dumps(settings)
    logins = {name: own.pop(name) for name in [*own] if re.search("USERNAME|PASSWORD|TOKEN", name)}
    own |= {"UV_CONFIG_FILE": str(SCRATCH / "uv.toml"), "UV_PYTHON_DOWNLOADS": "never"}
    own |= {"UV_NO_CACHE": "0"}
    offline = {name: _USER.sub("", value) for name, value in own.items()} | {"UV_OFFLINE": "1"}
    online = own | {name: value for name, value in logins.items() if name.startswith("UV_INDEX_")}
    return PackageIndex(
        hosts,
        LauncherSettings(online, {"uv.toml": text.encode()}),
        LauncherSettings(offline, {"uv.toml": _USER.sub("", text).encode()}),
        (*logins.values(), *_USER.findall(" ".join([text, *own.values()]))),
    )


def _uv_settings(variables: Mapping[str, str]) -> dict[str, Any]:
    home = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    chosen = variables.get("UV_CONFIG_FILE")
    settings: dict[str, Any] = {}
    for path in [Path(chosen)] if chosen else [_system("/etc/uv/uv.toml"), home / "uv/uv.toml"]:
        try:
            stronger = tomllib.loads(_text(path))
        except (ValueError, RecursionError):
            raise SandboxFailure(f"{path} is not valid TOML", "Correct it.") from None
        for key, value in stronger.items():
            if key in _UV_LISTS and not isinstance(value, list):
                raise SandboxFailure(f"{key} in {path} is not a list", "Put its value in [ ].")
            weaker = settings.get(key)
            is_lists = isinstance(value, list) and isinstance(weaker, list)
            settings[key] = value + weaker if is_lists else value
    return settings


def _system(path: str) -> Path:
    return expand_path(path, Path("/"))[0]


def _text(path: Path) -> str:
    """A file that cannot be read is an error: another index might hold other code by that name."""
    if path == Path(os.devnull):
        return ""
    try:
        data = read_regular(path, str(path), _LARGEST_FILE, "Make it smaller.")
    except Refusal as refusal:
        reason = f"{path}: {refusal.diagnostics[0].message}"
        raise SandboxFailure(reason, refusal.diagnostics[0].help) from None
    return (data or b"").decode("utf-8-sig", errors="replace")


def _hosts(urls: str) -> tuple[HostPattern, ...]:
    found = ((scheme, parse_host(host)) for scheme, host in _URL.findall(urls))
    return tuple(
        host._replace(port=host.port or (443 if scheme == "https" else 80))
        for scheme, host in found
        if host
    )
