"""What people guess to be a setting or a presets file, and the way that mcpglue has instead."""

import re
from pathlib import Path

_WAYS = {
    "trustedworkspaces trustedworkspace trustedfolders trusteddirectories trusteddirs trustedpaths "
    "trustedprojects trusted trust workspaces projects": (
        "Trust is a grant, not a setting. In the workspace, run: mcpglue trust"
    ),
    "allowmcp allowedmcp allowservers allowedservers allow allowed allowlist autoconnect": (
        "A grant is not a setting. In the workspace, run: mcpglue allow --server NAME"
    ),
    "allowtools allowedtools autoapprove alwaysallow": (
        "A grant is not a setting. In the workspace, run: mcpglue allow --server NAME --tool TOOL"
    ),
    "sandbox": "A sandbox is part of a server's grant: mcpglue allow --server NAME --sandbox",
    "mcpservers servers mcp": "Servers are declared in the clients' files. See: mcpglue add --help",
    "env environment variables secrets": (
        "To pass on variables of your own, list them in pass_env. "
        "To store a value, run: mcpglue env set NAME"
    ),
    "clients severity ignore": "That belongs in the repository's .mcpglue.toml. See: mcpglue init",
    "disabledpresets enabledpresets": "Switch a preset off with: mcpglue presets disable ID",
    "custompresets preset presetsfile": "Write a [[presets]] table, or run: mcpglue presets add",
    "timeout timeoutms calltimeout calltimeoutms tooltimeout tooltimeoutms toolcalltimeoutms": (
        "The setting is limits.call_seconds, in seconds."
    ),
    "startuptimeout startuptimeoutms": "The setting is limits.startup_seconds, in seconds.",
    "maxservers": "The setting is limits.servers.",
    "maxfilebytes maxconfigbytes": "The setting is limits.file_bytes.",
    "language locale lang": "The language follows your environment. Set $LANGUAGE or $LANG.",
    "color colour nocolor": "To turn colour off, set $NO_COLOR.",
    "proxy httpproxy httpsproxy": "The proxy follows your environment. Set $HTTPS_PROXY.",
    "plugins": "Plugins are turned on for one session: mcpglue serve --plugins",
}
PRESETS_FORM = (
    'Give each preset a [[presets]] table, with lines such as id = "team" and '
    'files = [".team/mcp.yaml"]. Or keep it in your settings: mcpglue presets add --help'
)


def way_instead(key: str) -> str | None:
    """What to do in place of a setting that does not exist, in snake_case or camelCase."""
    word = re.sub(r"[_-]", "", key.lower())
    return next((way for words, way in _WAYS.items() if word in words.split()), None)


def other_format(path: Path, text: str) -> str | None:
    """Give "YAML" or "JSON" if a file that is not TOML is named so, or starts so."""
    suffix = path.suffix.lower()
    if suffix.startswith(".json") or re.match(r"\s*(\[\s*)?\{", text):
        return "JSON"
    is_yaml = suffix in (".yaml", ".yml") or re.search(r"^(\w+:(\s|$)|- )", text, re.MULTILINE)
    return "YAML" if is_yaml else None
