"""One entry in any client's file, and what `validate` says of it."""

import json
import re
import shlex

from mcpglue_cli.declarations.preset_loading import builtin_presets

PRESETS = {preset.id: preset for preset in builtin_presets() if preset.files}
URL = "https://mcp.example.com/mcp"


def toml_value(value):
    if isinstance(value, dict):
        pairs = (f"{json.dumps(key)} = {toml_value(each)}" for key, each in value.items())
        return "{ " + ", ".join(pairs) + " }"
    return json.dumps(value, ensure_ascii=False)


def file_text(preset_id, servers, table=None):
    preset = PRESETS[preset_id]
    table = table or preset.servers_paths[0][0]
    if preset.format != "toml":
        return json.dumps({table: servers}, indent=2) + "\n"
    return "\n".join(
        f"[{table}.{json.dumps(name, ensure_ascii=False)}]\n"
        + "".join(f"{key} = {toml_value(value)}\n" for key, value in entry.items())
        for name, entry in servers.items()
    )


def put(repo, preset_id, text):
    return repo.write(PRESETS[preset_id].files[0], text)


def declare(repo, preset_id, entry, name="a"):
    return put(repo, preset_id, file_text(preset_id, {name: entry}))


def findings(repo, *options):
    return repo.run("validate", "--json", *options).json["diagnostics"]


def verdicts(repo, *options):
    return [f"{each['severity']} {each['code']}" for each in findings(repo, *options)]


def local(*args, **fields):
    return {"command": "server", "args": list(args), **fields}


def remote(url=URL, **fields):
    return {"type": "http", "url": url, **fields}


def opencode(*args, **fields):
    return {"type": "local", "command": ["server", *args], **fields}


def runs(line, **fields):
    command, *args = shlex.split(line)
    return {"command": command, "args": args, **fields}


def follow(repo, hint, index=0):
    """Run a command that a hint suggests, which must succeed."""
    commands = re.findall(r"(?:: |`)mcpglue (.*?)(?:`|$|\. | \(or )", hint)
    return repo.ok(*shlex.split(commands[index]))
