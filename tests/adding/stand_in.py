"""An MCP registry on loopback, and the server.json files that $MCPGLUE_SERVER_JSON names."""

import json
import os
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

import pytest


def published_files():
    """Like the corpus, they are missed in CI unless the run is told that it has none."""
    named = os.environ.get("MCPGLUE_SERVER_JSON")
    if named and (found := sorted(Path(named).resolve().glob("*.json"))):
        return [each for each in found if not each.name.endswith(".schema.json")]
    if "none" in (named, os.environ.get("MCPGLUE_CORPUS")) or not (named or os.environ.get("CI")):
        pytest.skip("this run has no server.json files")
    pytest.fail("Set MCPGLUE_SERVER_JSON to a directory of server.json files, or to `none`.")


class Registry(ThreadingHTTPServer):
    """Gives two rows a page. `answer`, if set, is the status and body of every reply."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.rows, self.asked, self.answer = [], [], None
        self.trickles, self.closing = False, threading.Event()

    def publish(self, server, status="active"):
        meta = {"io.modelcontextprotocol.registry/official": {"status": status}}
        self.rows.append({"server": server, "_meta": meta})

    def reply(self, target):
        path, query = urlsplit(target).path, dict(parse_qsl(urlsplit(target).query))
        if path == "/v0.1/servers":
            rows = [row for row in self.rows if query["search"] in row["server"]["name"]]
            start = int(query.get("cursor", "a&0")[2:])
            more = {"nextCursor": f"a&{start + 2}"} if rows[start + 2 :] else {}
            return 200, {"servers": rows[start : start + 2], "metadata": more}
        name, _, version = map(unquote, path.removeprefix("/v0.1/servers/").split("/"))
        for row in reversed(self.rows):
            if row["server"]["name"] == name and version in ("latest", row["server"]["version"]):
                return 200, row
        return 404, {"title": "Not Found", "status": 404, "detail": "Server not found"}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        status, body = self.server.answer or self.server.reply(self.path)
        if not status:
            return  # The connection is cut.
        self.send_response(status)
        self.send_header("Location", f"{self.server.url}/elsewhere")
        self.end_headers()
        try:
            while self.server.trickles and not self.server.closing.wait(0.02):
                self.wfile.write(b" ")
            self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())
        except OSError:
            pass  # The client has had enough.

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    with Registry() as registry:
        threading.Thread(target=registry.serve_forever, args=(0.01,), daemon=True).start()
        yield registry
        registry.closing.set()
        registry.shutdown()
