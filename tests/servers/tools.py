"""The tools, prompts and resources of the scripted server."""

import json
import os
import sys
import time

TOOLS = {}
VIEW = "ui://panel/main.html"
_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", dict: "object"}


class Reply(Exception):
    def __init__(self, **fields):
        self.fields = fields


class Error(Exception):
    def __init__(self, **fields):
        self.fields = fields


def tool(function):
    TOOLS[function.__name__] = function
    return function


def listing(only):
    listed = []
    for name in only.split(",") if only else TOOLS:
        hints = TOOLS[name].__annotations__
        schema = {
            "type": "object",
            "properties": {k: {"type": _TYPES[v]} for k, v in hints.items()},
        }
        listed.append({"name": name, "description": TOOLS[name].__doc__, "inputSchema": schema})
    return listed


def run(call):
    """A tool that was listed but has no function says who it is."""
    function = TOOLS.get(call.params["name"], whoami)
    value = function(call, **({} if function is whoami else call.params.get("arguments") or {}))
    text = value if isinstance(value, str) else json.dumps(value)
    return {"content": [{"type": "text", "text": text}]}


@tool
def echo(call, text: str = ""):
    """Return the text."""
    return text


@tool
def whoami(call):
    """Describe the process and the request."""
    offered = call.meta.get("io.modelcontextprotocol/clientCapabilities")
    return {
        "server": call.server.options.name,
        "pid": os.getpid(),
        "cwd": os.getcwd(),  # noqa: PTH109
        "params": call.params,
        "capabilities": call.server.client_capabilities if offered is None else offered,
    }


@tool
def getenv(call, name: str):
    """Return a variable, or null."""
    return [os.environ.get(name)]


@tool
def sleep(call, seconds: float, text: str = "slept"):
    """Wait, then return the text."""
    time.sleep(seconds)
    return text


@tool
def wait_for(call, path: str):
    """Return once a file exists."""
    while not os.access(path, os.F_OK):
        time.sleep(0.01)
    return "found"


@tool
def fail(call, text: str = "it failed"):
    """Return a tool error."""
    raise Reply(content=[{"type": "text", "text": text}], isError=True)


@tool
def reply(call, result: dict):
    """Return exactly this result."""
    raise Reply(**result)


@tool
def error(call, error: dict):
    """Return exactly this JSON-RPC error."""
    raise Error(**error)


@tool
def crash(call, status: int = 1):
    """Exit without answering."""
    os._exit(status)


@tool
def big(call, size: int):
    """Return this many characters."""
    return "x" * size


@tool
def flood(call, size: int):
    """Write this many bytes to stderr."""
    sys.stderr.write(("flood " * 16 + "...\n") * (size // 100) + "the end\n")
    sys.stderr.flush()
    return "flooded"


@tool
def progress(call, steps: int):
    """Report each step."""
    for step in range(steps):
        token = call.meta["progressToken"]
        call.notify("notifications/progress", {"progressToken": token, "progress": step, "x": 1})
    return "done"


@tool
def log(call, level: str, text: str):
    """Send a log message."""
    call.notify("notifications/message", {"level": level, "data": text})
    return "logged"


@tool
def chatter(call, count: int, size: int):
    """Send many log messages."""
    for _ in range(count):
        call.notify("notifications/message", {"level": "info", "data": "x" * size})
    call.server.record(event="chattered")
    return "done"


@tool
def ask(call, method: str, params: dict):
    """Put a request to the client, and return its answer."""
    return call.ask(method, params)


@tool
def add_tool(call, name: str):
    """List one more tool, and announce it."""
    call.server.tools.append({"name": name, "inputSchema": {"type": "object"}})
    call.server.announce("notifications/tools/list_changed", {})
    return "added"


@tool
def announce(call, method: str, params: dict):
    """Send a change notification to whoever listens for it."""
    call.server.announce(method, params)
    return "announced"


@tool
def ask_all(call, questions: dict):
    """Under 2026-07-28, ask until all of these are answered in one round."""
    answers = call.params.get("inputResponses", {})
    if answers.keys() != questions.keys():
        raise Reply(resultType="input_required", inputRequests=questions)
    return answers


@tool
def send_raw(call, text: str):
    """Send this JSON in place of an answer, with the request's id for ID."""
    call.send(json.loads(text.replace("ID", str(call.id))))
    time.sleep(600)


@tool
def end_subscriptions(call):
    """Under 2026-07-28, cancel every `subscriptions/listen`."""
    while call.server.listeners:
        id, listener = call.server.listeners.popitem()
        listener.notify("notifications/cancelled", {"requestId": id})
    return "ended"


def other_request(method, call):
    name, params = call.server.options.name, call.params
    if method == "resources/subscribe":
        call.server.subscribed.add(params["uri"])
    if method == "resources/unsubscribe":
        call.server.subscribed.discard(params["uri"])
    uri = params.get("uri", "")
    if method == "resources/read" and "missing" in uri:
        raise Error(code=-32002, message="Resource not found")
    said = {"type": "text", "text": f"{name} {params.get('name')} {params.get('arguments')}"}
    uris = ("note://shared", f"note://{name}", VIEW)
    results = {
        **dict.fromkeys(("ping", "logging/setLevel"), {}),  # noqa: RUF024
        **dict.fromkeys(("resources/subscribe", "resources/unsubscribe"), {}),  # noqa: RUF024
        "prompts/list": {"prompts": [{"name": "greet", "arguments": [{"name": "who"}]}]},
        "prompts/get": {"messages": [{"role": "user", "content": said}]},
        "resources/list": {"resources": [{"uri": uri, "name": uri} for uri in uris]},
        "resources/templates/list": {
            "resourceTemplates": [{"uriTemplate": "row://table/{id}", "name": "row"}]
        },
        "resources/read": {"contents": [{"uri": uri, "text": f"{name} {uri}"}]},
        "completion/complete": {"completion": {"values": [name, *params.get("ref", {}).values()]}},
    }
    if method not in results:
        raise Error(code=-32601, message="Method not found")
    return results[method]
