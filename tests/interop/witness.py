"""`witness.py LOG NAME ARG...`: note how a client started this process, then serve MCP."""

import json
import os
import sys
from pathlib import Path

log, name, *args = sys.argv[1:]
launch = {"event": "launch", "name": name, "args": args, "cwd": str(Path.cwd())}
with Path(log).open("ab", buffering=0) as file:
    file.write(json.dumps({**launch, "env": dict(os.environ)}).encode() + b"\n")
server = Path(__file__).parent.parent / "servers" / "scripted.py"
os.execv(sys.executable, [sys.executable, "-S", str(server)])
