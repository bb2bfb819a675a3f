"""A server that tells what it was given. With `--family FILE` it also leaves a child running."""

import json
import os
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2] / "examples/shop/tools"))
from mcp_stdio import serve


def arguments():
    """Its arguments."""
    return json.dumps(sys.argv[1:])


def variables():
    """Its environment."""
    return json.dumps(dict(os.environ))


def echo(text):
    """The text."""
    return text


if sys.argv[1:2] == ["--family"]:
    child = subprocess.Popen(
        [sys.executable, "-S", "-c", "import time; time.sleep(600)"],
        stdin=subprocess.DEVNULL,
        creationflags=subprocess.DETACHED_PROCESS | subprocess.CREATE_NEW_PROCESS_GROUP,
    )
    Path(sys.argv[2]).write_text(json.dumps([os.getpid(), child.pid]))
serve("windows", [arguments, variables, echo])
