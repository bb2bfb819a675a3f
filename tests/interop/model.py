"""`model.py PORT LOG PATIENCE`: a model's API that refuses every request, and any remote server.

It keeps a request waiting until no server has started for PATIENCE seconds, since some clients
ask their model first and exit on its answer.
"""

import json
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

port, log, patience = int(sys.argv[1]), Path(sys.argv[2]), float(sys.argv[3])
asked = []


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.path.startswith("/mcp/"):
            with log.open("a") as file:
                print(json.dumps({"event": "http", "path": self.path}), file=file)
        elif self.command == "POST":
            asked.append(time.time())
            while time.time() < max(asked[0], log.stat().st_mtime) + patience:
                time.sleep(0.05)
        body = b'{"error": {"type": "invalid_request_error", "message": "no model is here"}}'
        self.send_response(400)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = answer  # noqa: N815 (the base class names them)


server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
print("listening", flush=True)
server.serve_forever()
