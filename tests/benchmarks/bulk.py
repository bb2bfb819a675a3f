"""Large inputs: `validate` of the corpus ten times over, and `edit` of a megabyte.

Each figure is the median wall time of a whole process, from runs that take turns.
"""

import os
import shutil
import sys
from functools import partial
from pathlib import Path

from tests.benchmarks.commands import BASELINE, LARGE_FILES, interleaved, large_file, timed
from tests.benchmarks.documents import MIB

COPIES = 10
ROUNDS = 9
# Work on two cores varies more than work on one.
SHARED_ROUNDS = 31


def many_workspaces(corpus):
    top = Path("many")
    for workspace in (each for each in corpus.iterdir() if each.is_dir()):
        for copy in range(COPIES):
            shutil.copytree(workspace, top / f"{copy}-{workspace.name}", symlinks=True)
    names = sorted(each.name for each in top.iterdir())
    lines = {
        "agnix PATH...": ["agnix", *names],
        "agnix .": ["agnix", "."],
        "mcpglue validate PATH...": ["mcpglue", "validate", *names],
        "mcpglue validate --recursive": ["mcpglue", "validate", "--recursive"],
    }
    if BASELINE:
        lines["baseline validate PATH..."] = [BASELINE, "validate", *names]
    jobs = {name: partial(timed, words, top, statuses=(0, 1)) for name, words in lines.items()}
    figures = {name: seconds for name, (seconds, _) in interleaved(jobs, SHARED_ROUNDS).items()}
    agnix = min(figures["agnix ."], figures["agnix PATH..."])
    baseline = figures.get("baseline validate PATH...")
    print(f"{f'{len(names)} workspaces':36}{'ms':>6}{'/ agnix':>9}{'/ baseline':>12}")
    for name, seconds in figures.items():
        against = f"{seconds / baseline:12.2f}" if baseline else ""
        print(f"{name:36}{1000 * seconds:6.0f}{seconds / agnix:9.1f}{against}")


def large_edits():
    print(f"\n{'edit, 1 MiB':36}{'ms':>6}{'baseline':>9}{'/ baseline':>12}")
    for format in LARGE_FILES:
        programs = filter(None, ("mcpglue", BASELINE))
        jobs = {program: partial(large_file, MIB, format, program) for program in programs}
        seconds, *baseline = (seconds for seconds, _ in interleaved(jobs, ROUNDS).values())
        against = "".join(f"{1000 * each:9.0f}{seconds / each:12.2f}" for each in baseline)
        print(f"{format:36}{1000 * seconds:6.0f}{against}")


def main():
    if not (corpus := os.environ.get("MCPGLUE_CORPUS")):
        sys.exit("Set MCPGLUE_CORPUS to a directory of workspaces.")
    many_workspaces(Path(corpus))
    large_edits()
