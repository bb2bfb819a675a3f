"""A server that offers what the JSON file named by its argument holds, at each request.

`$NAME` in the file is that variable, and `$CWD` its directory. A tool with `needs` is listed only
for a client with that capability. Each call announces that the tools have changed.
"""

import json
import os
import sys
from pathlib import Path
from string import Template

offered = {}
for line in sys.stdin:
    message = json.loads(line)
    if "id" not in message or "method" not in message:
        continue
    method, params = message["method"], message.get("params", {})
    text = Template(Path(sys.argv[1]).read_text()).safe_substitute(os.environ, CWD=Path.cwd())
    held = json.loads(text)
    if method == "initialize":
        offered = params["capabilities"]
    if method == "tools/call":
        print(json.dumps({"jsonrpc": "2.0", "method": "notifications/tools/list_changed"}))
    tools = [tool for tool in held["tools"] if tool.get("needs", "roots") in offered]
    results = {
        "initialize": {
            "protocolVersion": "2025-11-25",
            "capabilities": {"tools": {"listChanged": True}, "prompts": {}},
            "instructions": held.get("instructions"),
        },
        "tools/list": {"tools": tools},
        "tools/call": {"content": [{"type": "text", "text": f"ran {params.get('name')}"}]},
        "prompts/list": {"prompts": held.get("prompts", [])},
        "prompts/get": {"messages": []},
    }
    results.pop(held.get("refuses"), None)
    error = {"error": {"code": -32603, "message": "Not now"}}
    answer = {"result": results[method]} if method in results else error
    print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **answer}), flush=True)
