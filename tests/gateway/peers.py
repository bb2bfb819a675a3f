"""Clients that speak the protocol by hand, so that tests see exactly what the gateway sends."""

import http.client
import itertools
import json
import queue
import threading
from collections import defaultdict
from contextlib import suppress

from tests.servers.launch import PATIENCE, text_of, wait_until

PREFIX = "io.modelcontextprotocol/"
MODERN = "2026-07-28"
TOKEN = "token-of-the-test"
WAYS = ["stdio-legacy", "stdio-modern", "http-legacy", "http-modern"]


class Failure(Exception):
    def __init__(self, error):
        super().__init__(error["message"])
        self.error = error


class Peer:
    """`answer(method, params)` answers the gateway's questions, which are kept in `questions`."""

    def __init__(self, era="legacy", capabilities=None, answer=None, revision="2025-11-25"):
        self.modern, self.answer, self.revision = era == "modern", answer, revision
        self.capabilities = {"elicitation": {}} if capabilities is None and answer else capabilities
        self.notifications, self.questions, self.batches = [], [], []
        self._ids, self._responses = itertools.count(1), defaultdict(queue.Queue)
        self._lock = threading.Lock()

    def introduce(self):
        if self.modern:
            self.introduction = self.request("server/discover")
        else:
            params = {"protocolVersion": self.revision, "capabilities": self.capabilities or {}}
            params["clientInfo"] = {"name": "test", "version": "1"}
            self.introduction = self.request("initialize", params)
            self.write({"jsonrpc": "2.0", "method": "notifications/initialized"})
        return self

    def send(self, method, params=None):
        id, params = next(self._ids), dict(params or {})
        if self.modern:
            params["_meta"] = {
                PREFIX + "protocolVersion": MODERN,
                PREFIX + "clientCapabilities": self.capabilities or {},
                **params.get("_meta", {}),
            }
        self.write({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
        return id

    def result(self, id):
        response = self._inbox(id).get(timeout=PATIENCE)
        if "error" in response:
            raise Failure(response["error"])
        return response["result"]

    def request(self, method, params=None):
        result = self.result(self.send(method, params))
        while result.get("resultType") == "input_required":
            answers = {key: self._consider(q) for key, q in result["inputRequests"].items()}
            again = {**params, "inputResponses": answers, "requestState": result["requestState"]}
            result = self.result(self.send(method, again))
        return result

    def call(self, name, arguments=None, **params):
        return self.request("tools/call", {"name": name, "arguments": arguments or {}, **params})

    def text(self, name, arguments=None):
        result = self.call(name, arguments)
        assert not result.get("isError"), result
        return text_of(result)

    def refusal(self, name, arguments=None):
        result = self.call(name, arguments)
        assert result.get("isError"), result
        return text_of(result)

    def tools(self):
        return [tool["name"] for tool in self.request("tools/list")["tools"]]

    def cancel(self, id, **params):
        params = {"requestId": id, **params}
        self.write({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": params})

    def listen(self, *uris):
        """Hear of list changes and of these resources, in the way of this client's era."""
        if self.modern:
            wanted = {f"{kind}ListChanged": True for kind in ("tools", "prompts", "resources")}
            wanted["resourceSubscriptions"] = list(uris)
            self.stream = self.send("subscriptions/listen", {"notifications": wanted})
            self.wait_for("notifications/subscriptions/acknowledged")
        else:
            for uri in uris:
                self.request("resources/subscribe", {"uri": uri})

    def heard(self, method):
        return [n.get("params", {}) for n in self.notifications if n["method"] == method]

    def wait_for(self, method, count=1):
        wait_until(lambda: len(self.heard(method)) >= count)
        return self.heard(method)

    def take(self, message):
        if isinstance(message, list):
            self.batches.append(message)
            return
        assert message["jsonrpc"] == "2.0"
        if "method" not in message:
            self._inbox(message["id"]).put(message)
        elif "id" in message:
            threading.Thread(target=self._respond, args=(message,), daemon=True).start()
        else:
            self.notifications.append(message)

    def _inbox(self, id):
        with self._lock:
            return self._responses[id]

    def _consider(self, question):
        self.questions.append(question)
        return self.answer(question["method"], question["params"])

    def _respond(self, question):
        try:
            outcome = {"result": self._consider(question)}
        except Failure as failure:
            outcome = {"error": failure.error}
        self.write({"jsonrpc": "2.0", "id": question["id"], **outcome})


class StdioPeer(Peer):
    def __init__(self, process, **options):
        super().__init__(**options)
        self.process, self._writing = process, threading.Lock()
        self.reader = threading.Thread(target=self._read, daemon=True)
        self.reader.start()

    def write(self, message):
        line = message if isinstance(message, bytes) else json.dumps(message).encode()
        with self._writing, suppress(BrokenPipeError, ValueError):
            self.process.stdin.write(line + b"\n")
            self.process.stdin.flush()

    def _read(self):
        for line in self.process.stdout:
            self.take(json.loads(line))


class HttpPeer(Peer):
    def __init__(self, port, **options):
        super().__init__(**options)
        self.port, self.session, self._connections = port, None, {}

    def introduce(self):
        super().introduce()
        if not self.modern:
            self.open_stream()
        return self

    def open_stream(self):
        response = self.open("GET").getresponse()
        threading.Thread(target=self._drain, args=(response,), daemon=True).start()

    def open(self, verb, message=None, path="/mcp", **overrides):
        headers = {
            "authorization": f"Bearer {TOKEN}",
            "accept": "application/json, text/event-stream",
            "content-type": "application/json",
            "mcp-session-id": self.session,
        }
        if self.modern and isinstance(message, dict):
            params = message.get("params", {})
            headers["mcp-protocol-version"], headers["mcp-method"] = MODERN, message["method"]
            headers["mcp-name"] = params.get("name", params.get("uri"))
        headers |= {name.replace("_", "-"): value for name, value in overrides.items()}
        connection = http.client.HTTPConnection("127.0.0.1", self.port)
        body = json.dumps(message) if isinstance(message, dict | list) else message
        connection.request(verb, path, body, {k: v for k, v in headers.items() if v is not None})
        return connection

    def status(self, verb, message=None, **overrides):
        connection = self.open(verb, message, **overrides)
        try:
            return connection.getresponse().status
        finally:
            connection.close()

    def write(self, message):
        first = message[0] if isinstance(message, list) else message
        if "id" in first and "method" in first:
            connection = self._connections[first["id"]] = self.open("POST", message)
            threading.Thread(target=self._receive, args=(connection,), daemon=True).start()
        else:
            assert self.status("POST", message) == 202

    def cancel(self, id, **params):
        if self.modern:
            self._connections[id].sock.shutdown(2)
        else:
            super().cancel(id, **params)

    def _receive(self, connection):
        with suppress(OSError, http.client.HTTPException):
            response = connection.getresponse()
            self.session = self.session or response.getheader("mcp-session-id")
            self._drain(response)
        connection.close()

    def _drain(self, response):
        with suppress(OSError, http.client.HTTPException), response:
            for line in response:
                if line.startswith((b"data:", b"{")):
                    self.take(json.loads(line.removeprefix(b"data:")))
