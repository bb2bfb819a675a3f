"""The scripted server over Streamable HTTP (/mcp) and legacy SSE (/sse).

`PUT /forget` drops its sessions, `PUT /status/503?BODY` makes the next POST fail that way, and
`/redirect?URL` answers 307.
"""

import json
import threading
import uuid
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def start(self, status, kind=None, **headers):
        self.send_response(status)
        for name, value in {"Content-Type": kind, **headers}.items():
            if value:
                self.send_header(name.replace("_", "-"), value)
        self.end_headers()

    def event(self, message):
        with suppress(OSError):
            self.wfile.write(f"event: message\ndata: {json.dumps(message)}\n\n".encode())

    def admit(self):
        mcp = self.server.mcp
        headers = {name.lower(): value for name, value in self.headers.items()}
        mcp.record(event="http", verb=self.command, path=self.path, headers=headers)
        session = headers.get("mcp-session-id") or self.path.partition("?session=")[2]
        is_forgotten = session and session not in self.server.sessions
        if self.path.startswith("/redirect?"):
            self.start(307, Location=self.path.partition("?")[2])
        elif mcp.options.token and headers.get("authorization") != f"Bearer {mcp.options.token}":
            self.start(401)
        elif self.command == "POST" and self.server.statuses:
            status, _, body = self.server.statuses.pop(0).partition("?")
            self.start(int(status))
            self.wfile.write(unquote(body).encode())
        elif (self.command, self.path) == ("POST", "/sse"):
            self.start(405)
        elif is_forgotten or self.path.partition("?")[0] not in ("/mcp", "/sse", "/messages"):
            self.start(404)
        else:
            return True
        return False

    def do_DELETE(self):
        if self.admit():
            self.start(200)

    def do_PUT(self):
        if self.path == "/forget":
            self.server.sessions.clear()
        else:
            self.server.statuses.append(self.path.removeprefix("/status/"))
        self.start(204)

    def do_GET(self):
        if not self.admit():
            return
        self.server.mcp.push = self.event
        self.start(200, "text/event-stream")
        if self.path.startswith("/sse"):
            session = uuid.uuid4().hex
            self.server.sessions[session] = self.event
            self.wfile.write(f"event: endpoint\ndata: /messages?session={session}\n\n".encode())
        self.server.mcp.record(event="stream")
        threading.Event().wait()

    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if not self.admit():
            return
        mcp, session = self.server.mcp, None
        if self.path.startswith("/messages") or not {"id", "method"} <= message.keys():
            self.start(202, Content_Length="0")
            mcp.handle(message, self.server.sessions.get(self.path.partition("?session=")[2]))
            return
        if message["method"] == "initialize" and not mcp.modern:
            self.server.sessions[session := uuid.uuid4().hex] = None
        if mcp.options.json_replies and message["method"] != "subscriptions/listen":
            sent = []
            mcp.handle(message, sent.append)
            self.start(200, "application/json", Mcp_Session_Id=session)
            with suppress(OSError):
                self.wfile.write(json.dumps(sent[-1]).encode())
        else:
            self.start(200, "text/event-stream", Mcp_Session_Id=session)
            mcp.handle(message, self.event)


def serve(mcp, port):
    ThreadingHTTPServer.request_queue_size = 512
    server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
    server.mcp, server.sessions, server.statuses = mcp, {}, []
    print(server.server_port, flush=True)
    server.serve_forever()
