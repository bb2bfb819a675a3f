"""The gateway's entry, as one client needs it."""

import os
import sys
import sysconfig
from pathlib import Path

from mcpglue_cli.declarations.entry import Entry
from mcpglue_cli.declarations.gateways import FOLLOW_WORKTREE, ONLY_INSIDE
from mcpglue_cli.declarations.presets import Preset
from mcpglue_cli.declarations.setup_rules import setup_rules_of
from mcpglue_cli.declarations.templates import Ref, Template, refs
from mcpglue_cli.declarations.workspace import Workspace
from mcpglue_cli.policy.forwarding import keeps_back
from mcpglue_cli.policy.snapshot import Snapshot
from mcpglue_cli.processes.platforms import conventions
from mcpglue_cli.processes.program import find_program
from mcpglue_cli.storage.homes import HOME_VARIABLE

# They say where the grants are, so the gateway must have the values that this command has.
_HOMES = (HOME_VARIABLE, "XDG_CONFIG_HOME", "XDG_STATE_HOME")
# The gateway itself needs these to reach a remote server, and the keyring.
_OWN = (
    *("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"),
    *("http_proxy", "https_proxy", "all_proxy", "no_proxy"),
    *("SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR"),
)


def gateway_entry(snapshot: Snapshot, root: Path, preset: Preset, *, search: bool) -> Entry:
    """It has full paths, and names the variables that the client would keep back."""
    rules, client = setup_rules_of(preset), preset.client
    words = [*_own_command(), "serve", "--lazy", *(["--search"] if search else []), "-C", str(root)]
    if rules.starts_in_project:
        words.append(FOLLOW_WORKTREE if rules.scope == "local" else ONLY_INSIDE)
    if rules.wait_seconds:
        words += ["--wait", f"{rules.wait_seconds:g}"]
    if snapshot.presets_file:
        words += ["--presets", str(snapshot.presets_file.absolute())]
    env: dict[str, Template] = {
        name: (value,)
        for name in _HOMES
        if (value := os.environ.get(name))
        and (keeps_back(client, name) or not rules.starts_in_project)
    }
    own = map(conventions.variable_key, _OWN)
    needed = (*wanted_variables(snapshot), *filter(os.environ.get, own))
    env |= {name: (Ref("env", name),) for name in needed if keeps_back(client, name)}
    args = tuple((word,) for word in words[1:])
    return Entry("stdio", (words[0],), args, env=env, call_timeout=rules.call_seconds)


def wanted_variables(snapshot: Snapshot) -> list[str]:
    """Those that the workspace's servers take from the gateway's environment."""
    entries = (server.entry for server in snapshot.workspace.servers.values())
    names = (
        ref.name
        for entry in entries
        for _, text in (entry.texts() if entry.enabled else ())
        for ref in refs(text)
        # A client may pass an unset variable on as an empty one, which would hide the default.
        if ref.kind == "env" and (ref.default is None or ref.name in os.environ)
    )
    # It would hide a stored value too.
    stored = only_stored(snapshot.workspace)
    wanted = (name for name in names if name not in stored)
    return list(dict.fromkeys((*wanted, *snapshot.settings.pass_env)))


def only_stored(workspace: Workspace) -> set[str]:
    """The variables that the gateway finds among the stored values, wherever they are used."""
    resolver = workspace.options.resolver()
    uses = [use for server in workspace.servers.values() for use in resolver.uses(server.source)]
    return {use.name for use in uses} - {use.name for use in uses if use.source != "stored"}


def _own_command() -> list[str]:
    """A link is not followed, since an upgrade may move what it leads to."""
    started = Path(sys.argv[0]).absolute()
    folder = str(started.parent) if started.stem == "mcpglue" else sysconfig.get_path("scripts")
    program = find_program("mcpglue", Path(folder), {"PATH": folder})
    # Without -P, a repository's own `mcpglue_cli` would be found first.
    return [program] if program else [sys.executable, "-P", "-m", "mcpglue_cli"]
