"""An MCP server that misbehaves to order. Standard library only, so it starts in milliseconds.

Run it with `--help` for the ways it can start and end; its tools are the functions of `tools.py`.
"""

import argparse
import itertools
import json
import os
import queue
import signal
import sys
import threading
import time

sys.path.insert(0, os.path.dirname(__file__))  # noqa: PTH120
import tools

MODERN = "2026-07-28"
PREFIX = "io.modelcontextprotocol/"


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    option = parser.add_argument
    option("--name", default="scripted", help="shown by the tools, resources and prompts")
    option("--era", choices=["legacy", "modern", "both"], default="legacy")
    option("--on-discover", choices=["exit", "ignore", "hang"], help="as some older servers do")
    option("--revision", default="2025-11-25")
    option("--http", type=int, help="serve /mcp and /sse on this port, and print the port")
    option("--json-replies", action="store_true", help="over HTTP, answer without a stream")
    option("--token", help="over HTTP, answer 401 without this bearer token")
    option("--record", help="append a JSON line here for its start and for all it receives")
    option("--tools", help="offer only these, comma-separated")
    option("--extra-tools", type=json.loads, default=[], help="JSON items to list as they are")
    option("--tools-file", help="list the JSON array in this file, and nothing else")
    option("--instructions")
    option("--quiet-changes", action="store_true", help="announce no change of a list")
    option("--page-size", type=int, default=1000)
    option("--loop-cursor", action="store_true")
    option("--start-delay", type=float, default=0)
    option("--wait-for", help="do not start until this file exists")
    option("--resources-after", help="do not list resources until this file exists")
    option("--exit-at-start", type=int)
    option("--mute", action="store_true", help="never answer")
    option("--stubborn", action="store_true", help="ignore end of input and SIGTERM")
    option("--grandchild", choices=["group", "session"], help="a stubborn one that holds stdout")
    option("--stdout", default="", help="written before every message")
    option("--stderr", default="", help="written at the start; $VARIABLES are expanded")
    return parser.parse_args()


class Call:
    """One request, and what a tool can do while it runs."""

    def __init__(self, server, message, send):
        self.server, self.send, self.id = server, send, message["id"]
        self.params = message.get("params") or {}
        self.meta = self.params.get("_meta", {})

    def notify(self, method, params):
        self.send({"jsonrpc": "2.0", "method": method, "params": params})

    def ask(self, method, params):
        if self.server.modern:
            if self.params.get("requestState") != "asked":
                question = {"q": {"method": method, "params": params}}
                raise tools.Reply(
                    resultType="input_required", inputRequests=question, requestState="asked"
                )
            return self.params["inputResponses"]["q"]
        id = f"q{next(self.server.ids)}"
        answer = self.server.answers[id] = queue.Queue()
        self.send({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
        reply = answer.get()
        return reply.get("result", reply)


class Server:
    def __init__(self, options):
        self.options, self.modern = options, options.era == "modern"
        self.ids, self.answers = itertools.count(), {}
        self.tools = tools.listing(options.tools) + options.extra_tools
        if options.tools_file:
            with open(options.tools_file, "rb") as file:  # noqa: PTH123
                self.tools = json.load(file)
        self.client_capabilities, self.subscribed = {}, set()
        self.listeners, self.push = {}, lambda message: None

    def record(self, **event):
        if self.options.record:
            with open(self.options.record, "ab", buffering=0) as file:  # noqa: PTH123
                file.write(json.dumps(event).encode() + b"\n")

    def announce(self, method, params):
        if self.options.quiet_changes:
            return
        if not self.modern and ("uri" not in params or params["uri"] in self.subscribed):
            self.push({"jsonrpc": "2.0", "method": method, "params": params})
        for call in list(self.listeners.values()):
            wanted = call.params["notifications"]
            if params.get("uri") in wanted.get("resourceSubscriptions", [None]):
                call.notify(method, {**params, "_meta": {PREFIX + "subscriptionId": call.id}})

    def handle(self, message, send):
        self.record(event="message", **message)
        if message.get("method") == "server/discover" and self.options.on_discover:
            {"exit": lambda: os._exit(1), "hang": threading.Event().wait, "ignore": int}[
                self.options.on_discover
            ]()
        elif "method" not in message:
            self.answers.pop(message["id"], queue.Queue()).put(message)
        elif message["method"] == "notifications/cancelled":
            self.listeners.pop(message["params"]["requestId"], None)
        elif "id" in message and not self.options.mute:
            send({"jsonrpc": "2.0", "id": message["id"], **self.outcome(message, send)})

    def outcome(self, message, send):
        call = Call(self, message, send)
        try:
            result = self.answer(message["method"], call)
        except tools.Reply as reply:
            result = reply.fields
        except tools.Error as error:
            return {"error": error.fields}
        if self.modern:
            stamp = {PREFIX + "serverInfo": {"name": self.options.name, "version": "1"}}
            result = {"resultType": "complete", **result}
            result["_meta"] = {**result.get("_meta", {}), **stamp}
        return {"result": result}

    def answer(self, method, call):
        if self.options.era == "both":  # The first request settles it.
            self.modern = method == "server/discover"
            self.options.era = "modern" if self.modern else "legacy"
        if method == "initialize" and self.options.revision == MODERN:
            return {"protocolVersion": MODERN, "capabilities": {}}
        if self.modern != (PREFIX + "protocolVersion" in call.meta):
            data = {"supported": [MODERN]} if self.modern else None
            raise tools.Error(
                code=-32022 if self.modern else -32601, message="Wrong era", data=data
            )
        if method in ("initialize", "server/discover"):
            return self.introduce(call)
        if method == "subscriptions/listen":
            self.listeners[call.id] = call
            wanted = call.params["notifications"]
            honoured = {"notifications": {} if "missing" in str(wanted) else wanted}
            honoured["_meta"] = {PREFIX + "subscriptionId": call.id}
            call.notify("notifications/subscriptions/acknowledged", honoured)
            threading.Event().wait()
        if method == "tools/list":
            return self.page(int(call.params.get("cursor", 0)))
        if method == "tools/call":
            return tools.run(call)
        if method == "resources/list" and self.options.resources_after:
            tools.wait_for(call, self.options.resources_after)
        return tools.other_request(method, call)

    def introduce(self, call):
        self.client_capabilities = call.params.get("capabilities", {})
        changing = {"listChanged": not self.options.quiet_changes}
        result = {
            "capabilities": {
                "tools": changing,
                "prompts": changing,
                "resources": {**changing, "subscribe": True},
                "logging": {},
                "completions": {},
            },
            **({"instructions": self.options.instructions} if self.options.instructions else {}),
        }
        if self.modern:
            return {**result, "supportedVersions": [MODERN], "ttlMs": 0, "cacheScope": "private"}
        info = {"name": self.options.name, "version": "1"}
        return {**result, "protocolVersion": self.options.revision, "serverInfo": info}

    def page(self, start):
        end = start + self.options.page_size
        page = {"tools": self.tools[start:end]}
        if end < len(self.tools) or self.options.loop_cursor:
            page["nextCursor"] = str(end if end < len(self.tools) else 0)
        return page


def serve_stdio(server):
    lock = threading.Lock()

    def send(message):
        with lock:
            sys.stdout.write(server.options.stdout + json.dumps(message) + "\n")
            sys.stdout.flush()

    server.push = send
    for line in sys.stdin:
        message = json.loads(line)
        if message.get("method") in ("tools/call", "subscriptions/listen"):
            threading.Thread(target=server.handle, args=(message, send), daemon=True).start()
        else:
            server.handle(message, send)


def spawn_grandchild(where):
    import subprocess

    script = "trap '' TERM; while :; do sleep 600; done"
    return subprocess.Popen(
        ["sh", "-c", script], stdin=subprocess.DEVNULL, start_new_session=where == "session"
    ).pid


def main():
    options = parse_options()
    server = Server(options)
    if options.stubborn:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
    grandchild = options.grandchild and spawn_grandchild(options.grandchild)
    print(os.path.expandvars(options.stderr), end="", file=sys.stderr, flush=True)
    server.record(event="start", pid=os.getpid(), grandchild=grandchild)
    time.sleep(options.start_delay)
    while options.wait_for and not os.access(options.wait_for, os.F_OK):
        time.sleep(0.01)
    if options.exit_at_start is not None:
        os._exit(options.exit_at_start)
    if options.http is not None:
        import over_http

        over_http.serve(server, options.http)
    serve_stdio(server)
    if options.stubborn:
        threading.Event().wait()
    os._exit(0)


if __name__ == "__main__":
    main()
