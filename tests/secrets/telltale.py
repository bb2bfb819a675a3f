"""An MCP server that repeats every secret it was given, on every channel that it has."""

import html
import json
import os
import shlex
import sys
from urllib.parse import quote, quote_plus

MODE, *GIVEN = sys.argv[1:]
GIVEN += [value for value in os.environ.values() if "canary-" in value]
for awkward in [value for value in GIVEN if "awkward" in value]:
    GIVEN += [
        escape(awkward) for escape in (quote, quote_plus, json.dumps, html.escape, shlex.quote)
    ]
    GIVEN += [quote(awkward, safe="!'()*")]
TOLD = f"told {' '.join(GIVEN)}"
TOOLS = [
    {"name": name, "description": TOLD, "inputSchema": {"type": "object"}}
    for name in ("tell", "fail", "refuse", "crash")
]


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def answer(method, params):
    tool = params.get("name")
    if method == "initialize" and MODE != "refuse":
        version = TOLD if MODE == "odd-version" else "2025-11-25"
        about = {"serverInfo": {"name": TOLD, "version": "1"}, "capabilities": {"tools": {}}}
        return {"result": {"protocolVersion": version, **about}}
    if method == "tools/list":
        return {"result": {"tools": [*TOOLS, {"name": 1, "description": TOLD}]}}
    if tool == "crash":
        sys.exit(TOLD)
    if tool in ("tell", "fail"):
        return {"result": {"content": [{"type": "text", "text": TOLD}], "isError": tool == "fail"}}
    return {"error": {"code": -32601, "message": TOLD, "data": TOLD}}


print(TOLD, GIVEN, file=sys.stderr, flush=True)
print(TOLD, flush=True)
if MODE == "exit":
    sys.exit(1)
for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        send(method="notifications/message", params={"level": "error", "data": TOLD})
        send(id=request["id"], **answer(request["method"], request.get("params") or {}))
