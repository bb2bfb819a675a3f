"""Seeded layouts: the user's, the system's and a project's files, as a client may meet them.

Every entry carries a tag of its own, as its last argument or the end of its URL. So the tags that
a client starts say which entries won.
"""

import json
import random
import subprocess
import sys

import tomlkit

from tests.interop.real_clients import PORT, WITNESS

NAMES = ("db", "docs", "Search", "web")


class Layout:
    """A tree under `place`, which also holds the scratch `home` and `system`."""

    def __init__(self, place, seed):
        self.place, self.random, self.count = place, random.Random(seed), 0
        self.home, self.etc, self.variables = place / "home", place / "system/etc", {}
        self.above = self.pick(place, place, self.home) / "work"
        self.main = self.root = self.above / "repo"
        for folder in (self.home, self.etc, self.main):
            folder.mkdir(parents=True, exist_ok=True)
        self.kind = self.pick("git", "git", "git", "worktree", "plain")
        if self.kind != "plain":
            self._git("init", "-q")
        if self.kind == "worktree":
            self.root = self.pick(self.above, self.main) / "tree"
            self._git("commit", "-q", "--allow-empty", "-m", "First")
            self._git("worktree", "add", "-q", self.root)
        nested = [self.root, self.root / "packages", self.root / "packages/api"]
        nested[-1].mkdir(parents=True)
        self.directory = self.pick(self.root, *nested)
        self.folders = [self.above, *nested]

    def _git(self, *words):
        who = {"HOME": self.home, "PATH": "/usr/bin:/bin"}
        names = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
        subprocess.run(["git", *names, *words], cwd=self.main, env=who, check=True)

    def pick(self, *choices):
        return self.random.choice(choices)

    def chance(self, odds):
        return self.random.random() < odds

    def some(self, odds=0.3):
        return [name for name in NAMES if self.chance(odds)]

    def maybe(self, odds, **keys):
        return {key: value for key, value in keys.items() if self.chance(odds)}

    def moved(self, variable, usual):
        """Where a client keeps the user's files: now and then a variable moves them."""
        if not self.chance(0.15):
            return usual
        self.variables[variable] = str(self.place / "moved")
        (self.place / "moved").mkdir(exist_ok=True)
        return self.place / "moved"

    def trusted_folder(self):
        return str(self.pick(*[self.main] * 4, self.root, self.directory, self.above))

    def tag(self, name):
        self.count += 1
        return f"{name}.{self.count}"

    def local(self, name):
        words = [sys.executable, "-S", WITNESS, str(self.place / "log"), self.tag(name)]
        return {"command": "/usr/bin/env", "args": words}

    def remote(self, name):
        return {"url": f"http://127.0.0.1:{PORT}/mcp/{self.tag(name)}"}

    def servers(self, entry, odds=0.45):
        return {name: entry(name) for name in self.some(odds)}

    def write(self, path, data, flaws=0.0):
        """Save a file. With the odds of `flaws`, it has syntax that not every client takes."""
        text = tomlkit.dumps(data) if path.suffix == ".toml" else json.dumps(data, indent=2)
        if data and self.chance(flaws):
            flawed = (f"// Ours\n{text}", f"{text[:-2]},\n}}", f"\ufeff{text}", text[:-1] + "[")
            text = self.pick(*flawed)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def claude(at):
    def entry(name):
        local, remote = at.local(name), at.remote(name)
        odd = (remote, {**local, "env": {"N": 1}}, {"env": {"A": "b"}}, {**local, "disabled": True})
        return (
            at.pick(*odd) if at.chance(0.2) else at.pick(*[local] * 4, {"type": "http", **remote})
        )

    def settings():
        return {
            **at.maybe(0.35, enableAllProjectMcpServers=at.chance(0.85)),
            **at.maybe(0.3, enabledMcpjsonServers=at.some(0.5)),
            **at.maybe(0.2, disabledMcpjsonServers=at.some()),
            **at.maybe(0.08, deniedMcpServers=[{"serverName": name} for name in at.some()]),
            **at.maybe(0.06, allowedMcpServers=[{"serverName": name} for name in at.some(0.6)]),
        }

    for folder in at.folders:
        if at.chance(0.65):
            at.write(folder / ".mcp.json", {"mcpServers": at.servers(entry)}, 0.1)
        for file in ("settings.json", "settings.local.json"):
            if at.chance(0.35):
                at.write(folder / ".claude" / file, settings())
    project = {
        "hasTrustDialogAccepted": at.chance(0.85),
        "mcpServers": at.servers(entry, 0.2),
        **at.maybe(0.25, disabledMcpServers=at.some()),
        **at.maybe(0.15, enabledMcpjsonServers=at.some(), disabledMcpjsonServers=at.some()),
    }
    own = at.moved("CLAUDE_CONFIG_DIR", at.home / ".claude")
    state = {"mcpServers": at.servers(entry), "projects": {at.trusted_folder(): project}}
    at.write((own if at.variables else at.home) / ".claude.json", state)
    at.write(own / "settings.json", settings())
    if at.chance(0.2):
        only = at.maybe(0.4, allowManagedMcpServersOnly=True)
        at.write(at.etc / "claude-code/managed-settings.json", {**settings(), **only})
    if at.chance(0.08):
        at.write(at.etc / "claude-code/managed-mcp.json", {"mcpServers": at.servers(entry)})


def codex(at):
    remote_names = at.some(0.15)

    def entry(name):
        is_remote = (name in remote_names) != at.chance(0.02)
        whole = at.remote(name) if is_remote else at.local(name)
        partial = {key: value for key, value in whole.items() if key != "command"}
        if at.chance(0.1):
            return at.pick({"enabled": False}, {"enabled": True}, {"tool_timeout_sec": 9}, partial)
        invalid = at.maybe(0.015, env={"N": 1})
        return {**whole, **at.maybe(0.2, enabled=at.chance(0.3)), **invalid}

    for folder in at.folders:
        if at.chance(0.65):
            at.write(folder / ".codex/config.toml", {"mcp_servers": at.servers(entry)}, 0.02)
    levels = {
        at.trusted_folder() + "/" * at.chance(0.05): {"trust_level": level}
        for level in at.pick(*[["trusted"]] * 5, [], ["trusted", "untrusted"], ["trusted"] * 2)
    }
    user = {"mcp_servers": at.servers(entry, 0.6), "projects": levels}
    if at.chance(0.12):
        user["project_root_markers"] = at.pick([], [".top"], [".top", ".git"])
        (at.pick(*at.folders) / ".top").touch()
    at.write(at.moved("CODEX_HOME", at.home / ".codex") / "config.toml", user)
    for file in ("config.toml", "managed_config.toml"):
        if at.chance(0.2):
            at.write(at.etc / "codex" / file, {"mcp_servers": at.servers(entry, 0.3)})
    if at.chance(0.12):
        commands = {name: at.pick("/usr/bin/env", "/usr/bin/env", "node") for name in at.some(0.7)}
        listed = {name: {"identity": {"command": each}} for name, each in commands.items()}
        at.write(at.etc / "codex/requirements.toml", {"mcp_servers": listed})


def gemini(at):
    def entry(name):
        local = at.local(name)
        odd = ({"env": {"A": "b"}}, {**local, "disabled": True}, {**local, "env": {"N": 1}})
        return at.pick(*odd) if at.chance(0.2) else at.pick(*[local] * 4, at.remote(name))

    def settings(odds=0.45):
        cased = [at.pick(name, name, name.lower()) for name in at.some()]
        lists = at.maybe(0.2, allowed=at.some(at.pick(0, 0.6, 0.6)), excluded=cased)
        return {"mcpServers": at.servers(entry, odds), "mcp": lists}

    for folder in at.folders:
        if at.chance(0.75):
            at.write(folder / ".gemini/settings.json", settings(), 0.15)
    own = at.moved("GEMINI_CLI_HOME", at.home) / ".gemini"
    security = {
        "auth": {"selectedType": "gemini-api-key"},
        **at.maybe(0.1, folderTrust={"enabled": False}),
    }
    at.write(own / "settings.json", {**settings(), "security": security})
    rules = {at.trusted_folder(): "TRUST_FOLDER"}
    if at.chance(0.35):
        rules[str(at.pick(*at.folders))] = at.pick("DO_NOT_TRUST", "TRUST_PARENT")
    at.write(own / "trustedFolders.json", rules)
    at.variables |= at.maybe(0.12, GEMINI_CLI_TRUST_WORKSPACE=at.pick("true", "true", "false"))
    if at.chance(0.25):
        switches = {name.lower(): {"enabled": at.chance(0.2)} for name in at.some()}
        at.write(own / "mcp-server-enablement.json", switches)
    if at.chance(0.2):
        extension = {"name": "extra", "version": "1.0.0", "mcpServers": at.servers(at.local)}
        at.write(own / "extensions/extra/gemini-extension.json", extension)

    def system_entry(name):
        """Here it runs no program that a user could change, as one in a scratch folder is."""
        (at.place / "env").unlink(missing_ok=True)
        (at.place / "env").symlink_to("/usr/bin/env")
        loose = {**at.local(name), "command": str(at.place / "env")}
        return at.pick(at.remote(name), at.remote(name), loose)

    for file in ("settings.json", "system-defaults.json"):
        if at.chance(0.25):
            servers = at.servers(system_entry, 0.3)
            at.write(at.etc / "gemini-cli" / file, {**settings(), "mcpServers": servers})


def opencode(at):
    remote_names = at.some(0.15)

    def entry(name):
        local = at.local(name)
        whole = {"type": "local", "command": [local["command"], *local["args"]]}
        if (name in remote_names) != at.chance(0.05):
            whole = {"type": "remote", "oauth": False, **at.remote(name)}
        if at.chance(0.15):
            return {"enabled": at.chance(0.5), **at.maybe(0.3, command=whole.get("command", []))}
        if at.chance(0.015):
            return {"environment": {"A": "b"}}
        return {**whole, **at.maybe(0.2, enabled=at.chance(0.3))}

    own = at.moved("XDG_CONFIG_HOME", at.home / ".config") / "opencode"
    files = ("opencode.json", "opencode.jsonc")
    paths = [own / file for file in ("config.json", *files)]
    paths += [top / sub / file for top in at.folders for sub in ("", ".opencode") for file in files]
    paths += [at.home / ".opencode/opencode.json", at.etc / "opencode/opencode.json"]
    for path in paths:
        if at.chance(0.3):
            at.write(path, {"mcp": at.servers(entry)}, 0.08)
    if at.chance(0.15):
        at.variables["OPENCODE_CONFIG"] = str(at.place / "extra.json")
        at.write(at.place / "extra.json", {"mcp": at.servers(entry)})
    if at.chance(0.15):
        at.variables["OPENCODE_CONFIG_DIR"] = str(at.place / "extra")
        at.write(at.place / "extra/opencode.json", {"mcp": at.servers(entry)})
    at.variables |= at.maybe(0.08, OPENCODE_DISABLE_PROJECT_CONFIG="1")


def copilot(at):
    def entry(name):
        local = at.local(name)
        odd = ({"env": {"A": "b"}}, {**local, "disabled": True}, {**local, "env": {"N": 1}})
        return at.pick(*odd) if at.chance(0.25) else at.pick(*[local] * 4, at.remote(name))

    for folder in at.folders:
        for file in (".mcp.json", ".github/mcp.json"):
            if at.chance(0.45):
                servers = at.servers(entry)
                at.write(folder / file, at.pick(*[{"mcpServers": servers}] * 5, servers), 0.1)
        if at.chance(0.2):
            at.write(folder / ".github/copilot/settings.json", {"disabledMcpServers": at.some()})
    own = at.moved("COPILOT_HOME", at.home / ".copilot")
    at.write(own / "mcp-config.json", {"mcpServers": at.servers(entry)}, 0.1)
    at.write(own / "config.json", {"trustedFolders": [at.trusted_folder()] * at.chance(0.9)})
    if at.chance(0.3):
        at.write(own / "settings.json", {"disabledMcpServers": at.some()})


BUILDERS = {build.__name__: build for build in (claude, codex, gemini, opencode, copilot)}


def build(client, seed, place):
    """Write the layout that this seed gives for this client."""
    layout = Layout(place, f"{client} {seed}")
    BUILDERS[client](layout)
    return layout
