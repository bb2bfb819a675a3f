"""A server for the sandbox's tests. Its one tool runs the test's own Python."""

import errno
import json
import os
import signal
import socket
import sys
import urllib.request
from pathlib import Path


def connect(address):
    with socket.socket(socket.AF_UNIX if isinstance(address, str) else socket.AF_INET) as client:
        client.settimeout(5)
        client.connect(address)


def fetch(url):
    try:
        return urllib.request.urlopen(url, timeout=10).read().decode()
    except urllib.error.HTTPError as error:
        return error.code


def attempt(code):
    try:
        return eval(code, {**globals(), "os": os, "Path": Path, "signal": signal})
    except OSError as error:
        return errno.errorcode.get(error.errno, str(error))


def result_of(method, params):
    if method == "initialize":
        identity = {"name": "prober", "version": "1"}
        revision = params["protocolVersion"]
        return {"protocolVersion": revision, "capabilities": {"tools": {}}, "serverInfo": identity}
    if method == "tools/list":
        return {"tools": [{"name": "try", "inputSchema": {"type": "object"}}]}
    if method == "tools/call":
        outcomes = {name: attempt(code) for name, code in params["arguments"].items()}
        return {"content": [{"type": "text", "text": json.dumps(outcomes)}]}
    return {}


def main():
    for code in sys.argv[1:]:
        attempt(code)
    for line in sys.stdin:
        if "id" in (message := json.loads(line)):
            result = result_of(message.get("method"), message.get("params"))
            print(json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result}), flush=True)


if __name__ == "__main__":
    main()
