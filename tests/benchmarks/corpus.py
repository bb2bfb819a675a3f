"""What `validate` costs: `MCPGLUE_CORPUS=DIR python -m tests.benchmarks.corpus`.

Each figure is the median wall time of a whole process, from runs that take turns.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROUNDS = 7
EXAMPLE = Path(__file__).parents[2] / "examples" / "shop"
# Most rules have something to say of this entry.
FAULTY = {
    "command": "npx",
    "args": ["-y", "server", "${env:HOST}", "/home/sam/project"],
    "env": {"PORT": 1, "API_KEY": "Zq8vN2xLr7TkW4pY9mHc"},
    "disabled": True,
    "typo": 1,
}


def workspace(parent, count):
    root = parent / str(count)
    root.mkdir()
    servers = {f"s{number}": FAULTY for number in range(count)}
    (root / ".mcp.json").write_text(json.dumps({"mcpServers": servers}, indent=2))
    return root


def seconds(arguments, home):
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-m", "mcpglue_cli", *arguments],
        env={**os.environ, "MCPGLUE_HOME": str(home)},
        capture_output=True,
    )
    assert done.returncode in (0, 1), done.stderr
    assert b"server" in done.stdout, done.stderr
    return time.perf_counter() - start


def main():
    if not (corpus := os.environ.get("MCPGLUE_CORPUS")):
        sys.exit("Set MCPGLUE_CORPUS to a directory of workspaces.")
    workspaces = sorted(path for path in Path(corpus).iterdir() if path.is_dir())
    with tempfile.TemporaryDirectory() as directory:
        home = Path(directory)
        (home / "config.toml").write_text("[limits]\nservers = 2000\n")
        runs = {
            "scan, five files": ["scan", "-C", EXAMPLE],
            "validate, five files": ["validate", "-C", EXAMPLE],
            f"validate, {len(workspaces)} workspaces": ["validate", *workspaces],
            "validate, 200 faulty servers": ["validate", workspace(home, 200)],
            "validate, 2000 faulty servers": ["validate", workspace(home, 2000)],
        }
        rounds = [[seconds(arguments, home) for arguments in runs.values()] for _ in range(ROUNDS)]
    medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
    for name, median in zip(runs, medians, strict=True):
        print(f"{name:32}{median:7.3f} s{median / medians[0]:7.2f}x scan")
    _, start_up, _, few, many = medians
    print(
        f"Beyond start-up, 10 times the servers cost {(many - start_up) / (few - start_up):.1f}x."
    )


if __name__ == "__main__":
    main()
