"""Run mcpglue and its peers interleaved, and print ratios.

    python -m tests.benchmarks [--baseline REVISION] [NAME...]

With `--baseline`, `commands` and `bulk` also run that revision of this repository.

It needs Linux, Node 22, iproute2 and bubblewrap. This checkout and the peers are installed in the
user's cache directory. They run with a scratch home, in a network namespace that has only loopback,
because mcp-hub listens on every interface and goes online.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from platformdirs import user_cache_path

CHECKOUT = Path(__file__).parents[2]
CACHE = user_cache_path("mcpglue-benchmarks")
BENCHMARKS = (
    "commands",
    "corpus",
    "bulk",
    "documents",
    "supervisor",
    "gateway",
    "lazy",
    "plugins",
    "search",
)
BENCHMARKS += ("sandbox",)
NPM_PEERS = ("add-mcp@2.4.0", "mcp-hub@4.2.1", "@modelcontextprotocol/server-everything@2026.8.31")
PYPI_PEERS = {"agnix": "0.59.3", "mcp-proxy": "0.13.0", "fastmcp": "4.2.10"}


def run(*command, **options):
    subprocess.run(list(map(str, command)), check=True, **options)


def install_python(name, *requirement):
    """Each in its own environment, since they pin other versions of the SDK."""
    if not (CACHE / name).exists():
        run(sys.executable, "-m", "venv", CACHE / name)
    run(CACHE / name / "bin/pip", "install", "-q", *requirement)
    return CACHE / name / "bin"


def install():
    """The directories for the PATH. mcpglue is installed as a user's is, with its bytecode."""
    folders = [install_python("mcpglue", f"{CHECKOUT}[test]")]
    folders += [install_python(name, f"{name}=={pin}") for name, pin in PYPI_PEERS.items()]
    run("npm", "install", "--silent", "--ignore-scripts", "--prefix", CACHE / "npm", *NPM_PEERS)
    return [*folders, CACHE / "npm/node_modules/.bin"]


def install_baseline(revision):
    """The program of an earlier revision, installed as this checkout's is."""
    with tempfile.TemporaryDirectory() as directory:
        archive = Path(directory, "mcpglue.tar")
        run("git", "archive", "--prefix=mcpglue/", "-o", archive, revision, cwd=CHECKOUT)
        run("tar", "-xf", archive, cwd=directory)
        return install_python("baseline", Path(directory, "mcpglue")) / "mcpglue"


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks")
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
    parser.add_argument("--baseline", metavar="REVISION", help="a revision to compare with")
    arguments = parser.parse_args()
    names = arguments.names or BENCHMARKS
    if not set(names) <= set(BENCHMARKS):
        parser.error(f"choose from: {' '.join(BENCHMARKS)}")
    folders = install()
    baseline = install_baseline(arguments.baseline) if arguments.baseline else ""
    isolated = ("unshare", "-n" if os.geteuid() == 0 else "-rn", "sh", "-c")
    isolated += ('ip link set lo up && exec "$@"', "sh", folders[0] / "python", "-uc")
    for name in names:
        print(f"\n== {name}", flush=True)
        with tempfile.TemporaryDirectory() as home:
            (workspace := Path(home, "workspace")).mkdir()
            environment = {
                "PATH": os.pathsep.join([*map(str, folders), os.environ["PATH"]]),
                "HOME": home,
                "BASELINE_MCPGLUE": str(baseline),
                "DO_NOT_TRACK": "1",
                "LANG": "C.UTF-8",
                "TERM": "xterm",
            }
            for variable in ("MCPGLUE_CORPUS", "MCPGLUE_TOOL_SEARCH"):
                if folder := os.environ.get(variable):
                    environment[variable] = str(Path(folder).resolve())
            # Appended, so that the installed mcpglue is found before the checkout's.
            program = f"import sys; sys.path.append({str(CHECKOUT)!r}); "
            program += f"from tests.benchmarks import {name}; {name}.main()"
            run(*isolated, program, cwd=workspace, env=environment)


main()
