"""What parsing and editing cost in each format.

Times are CPU seconds, the best of three, and the ratios come from the same run.
"""

import json
import time

from mcpglue_cli.documents.edit import Delete, Set, edit
from mcpglue_cli.documents.parse import parse

MIB = 1 << 20
SERVER = {"command": "npx", "args": ["-y", "package"], "env": {"TOKEN": "${TOKEN}"}}
# What opens the file, one server with its number, and what closes the file.
LAYOUTS = {
    "jsonc": (
        '{\n  "servers": {\n',
        '    // Server %d\n    "s%d": {\n      "command": "npx",\n'
        '      "args": ["-y", "package"],\n      "env": { "TOKEN": "${TOKEN}" }\n    },\n',
        "  }\n}\n",
    ),
    "json": ('{"servers":{', '"s%d":' + json.dumps(SERVER, separators=",:") + ",", '"z":{}}}'),
    "toml": (
        "",
        '# Server %d\n[servers.s%d]\ncommand = "npx"\nargs = ["-y", "package"]\n'
        'env = { TOKEN = "${TOKEN}" }\n\n',
        "",
    ),
    "yaml": (
        "servers:\n",
        "  # Server %d\n  s%d:\n    command: npx\n    args: [-y, package]\n"
        "    env:\n      TOKEN: ${TOKEN}\n",
        "",
    ),
}
EDITS = {
    "change one": [Set(("servers", "s5", "args", 1), "other")],
    "add one": [Set(("servers", "new"), SERVER)],
    "remove one": [Delete(("servers", "s5"))],
    "add 250": [Set(("servers", f"new{number}"), SERVER) for number in range(250)],
    "extend 250": [Set(("servers", f"s{number}", "cwd"), "tools") for number in range(250)],
}


def sample(format, size):
    head, server, tail = LAYOUTS[format]
    count = size // len(server.replace("%d", "0000"))
    return (head + "".join(server.replace("%d", f"{n}") for n in range(count)) + tail).encode()


def seconds(function, *arguments):
    times = []
    for _ in range(3):
        start = time.process_time()
        function(*arguments)
        times.append(time.process_time() - start)
    return min(times)


def main():
    print(f"{'':18}{'1 MiB':>8}{'parses':>8}{'against 0.1 MiB':>17}")
    for format in LAYOUTS:
        costs = []
        for size in (MIB // 10, MIB):
            data = sample(format, size)
            costs.append({"parse": seconds(parse, data, format)})
            document = parse(data, format)
            costs[-1] |= {name: seconds(edit, document, ops) for name, ops in EDITS.items()}
            del document
        small, large = costs
        for name, cost in large.items():
            ratios = f"{cost / large['parse']:8.1f}{cost / small[name]:16.1f}x"
            print(f"{format:6}{name:12}{cost:7.2f}s{ratios}")
