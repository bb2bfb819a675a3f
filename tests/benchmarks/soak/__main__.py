"""Keep real servers connected through `serve` under faults: `python -m tests.benchmarks.soak`.

server-everything (stdio, HTTP, SSE) and a Python SDK server (stdio, HTTP) go through idle spells,
cancellations, resets and restarts. It fails if a call is lost without a cause or sent twice, if
the gateway's descriptors or memory grow, or if a process is left. It needs Node, and the packages
of tests/interop.
"""

import argparse
import random
import shutil
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.soak.run import soak

NODE_MODULES = Path(__file__).parents[2] / "interop/node_modules"


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks.soak", description=__doc__)
    parser.add_argument("--seconds", type=float, default=600, help="start no round after this")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    options = parser.parse_args()
    if not (node := shutil.which("node")) or not NODE_MODULES.is_dir():
        sys.exit("Install Node, and run in tests/interop: npm install --ignore-scripts")
    sys.stdout.reconfigure(line_buffering=True)
    print(f"seed {options.seed}")
    with tempfile.TemporaryDirectory() as folder:
        outcomes = soak(Path(folder), node, NODE_MODULES, **vars(options))
    print("calls:", ", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common()))


main()
