"""Just enough of MCP over stdio to offer functions of text as tools."""

import inspect
import json
import sys

REVISIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")


def serve(name, tools):
    for line in filter(bytes.strip, sys.stdin.buffer):
        request = json.loads(line)
        if "id" in request and "method" in request:
            outcome = answer(name, tools, request["method"], request.get("params") or {})
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **outcome}), flush=True)


def answer(name, tools, method, params):
    if method == "initialize":
        wanted = params.get("protocolVersion")
        result = {
            "protocolVersion": wanted if wanted in REVISIONS else REVISIONS[-1],
            "capabilities": {"tools": {}},
            "serverInfo": {"name": name, "version": "1.0.0"},
        }
    elif method == "ping":
        result = {}
    elif method == "tools/list":
        result = {"tools": [describe(tool) for tool in tools]}
    elif method == "tools/call":
        tool = next((tool for tool in tools if tool.__name__ == params.get("name")), None)
        if tool is None:
            return {"error": {"code": -32602, "message": f"unknown tool: {params.get('name')}"}}
        result = call(tool, params.get("arguments") or {})
    else:
        return {"error": {"code": -32601, "message": f"unknown method: {method}"}}
    return {"result": result}


def describe(tool):
    names = list(inspect.signature(tool).parameters)
    properties = {name: {"type": "string"} for name in names}
    return {
        "name": tool.__name__,
        "description": tool.__doc__,
        "inputSchema": {"type": "object", "properties": properties, "required": names},
        "annotations": {"readOnlyHint": True},
    }


def call(tool, arguments):
    try:
        return {"content": [{"type": "text", "text": tool(**arguments)}]}
    except Exception as error:  # The model can correct its call once it sees why it failed.
        return {"content": [{"type": "text", "text": str(error)}], "isError": True}
