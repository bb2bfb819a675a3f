"""Clients that do as little as they can, so that the time measured is the gateway's."""

import http.client
import itertools
import json
import time

TOKEN = "token-of-the-benchmark"


class Client:
    def __init__(self, process, port):
        self.process, self.port, self._ids = process, port, itertools.count(1)

    def request(self, method, params):
        id = next(self._ids)
        for line in self.send({"jsonrpc": "2.0", "id": id, "method": method, "params": params}):
            line = line.removeprefix(b"data: ")
            message = json.loads(line) if line.startswith(b"{") else {}
            if message.get("id") == id and "method" not in message:
                return message["result"]
        raise ConnectionError(f"no answer to {method}")

    def initialize(self):
        identity = {"name": "benchmark", "version": "1"}
        params = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": identity}
        self.request("initialize", params)
        self.send({"jsonrpc": "2.0", "method": "notifications/initialized"})

    def connect(self):
        deadline = time.monotonic() + 60
        while True:
            try:
                connection = http.client.HTTPConnection("127.0.0.1", self.port)
                connection.connect()
                return connection
            except ConnectionRefusedError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.005)

    def wake(self):
        """Servers close a connection that was idle while the others had their turn."""


class StdioClient(Client):
    def send(self, message):
        self.process.stdin.write(json.dumps(message).encode() + b"\n")
        self.process.stdin.flush()
        return self.process.stdout


class HttpClient(Client):
    path = "/mcp"

    def initialize(self):
        self.headers = {
            "Authorization": f"Bearer {TOKEN}",
            "Accept": "application/json, text/event-stream",
            "Content-Type": "application/json",
        }
        self.wake()
        super().initialize()

    def wake(self):
        self.connection = self.connect()

    def send(self, message):
        self.connection.request("POST", self.path, json.dumps(message).encode(), self.headers)
        response = self.connection.getresponse()
        if session := response.getheader("Mcp-Session-Id"):
            self.headers["Mcp-Session-Id"] = session
        return response.read().splitlines()


class SseClient(HttpClient):
    def initialize(self):
        while True:  # It listens before it is ready to serve.
            stream = self.connect()
            stream.request("GET", "/mcp", headers={"Accept": "text/event-stream"})
            self.events = stream.getresponse()
            if self.events.status == 200:
                break
            time.sleep(0.005)
        self.path = (
            next(line for line in self.events if line.startswith(b"data: "))[6:].decode().strip()
        )
        super().initialize()

    def send(self, message):
        super().send(message)
        return self.events
