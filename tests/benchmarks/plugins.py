"""Measure `mcpglue serve --plugins` over stdio: python -m tests.benchmarks.plugins"""

import statistics
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path

from mcpglue_cli.plugins.runtime import guide
from tests.gateway.projects import Project
from tests.plugins.models import Model

GATEWAYS, ROUNDS, CALLS, FILES = 5, 8, 20, 200

FIRST = "define plus run, a gateway's first"
LATER = "define plus run, later"
TRIVIAL = "a trivial call"
PROXIED = "a trivial call to a proxied server"
REPORT = f"count a word in {FILES} files"
TARGETS = {FIRST: 300, LATER: 300, TRIVIAL: 20}

samples = defaultdict(list)


@contextmanager
def timed(name):
    started = time.perf_counter()
    yield
    samples[name].append(1000 * (time.perf_counter() - started))


def measure(project):
    for number in range(FILES):
        (project.root / f"module{number}.py").write_text("result = old_call(argument)\n" * 180)
    project.trust(db=project.server("db"))
    model = Model(project.serve("--plugins"))
    model.peer.text("glue_inspect_list")
    for round in range(ROUNDS):
        with timed(LATER if round else FIRST):
            counter = model.start(f"# Version {round}\n{guide.EXAMPLE}", "fs")
        trivial = model.start()
        for _ in range(CALLS):
            with timed(TRIVIAL):
                assert model.peer.text(f"{trivial}__answer") == "42"
            with timed(PROXIED):
                assert model.peer.text("db__echo", {"text": "42"}) == "42"
        with timed(REPORT):
            assert model.data(f"{counter}__count_word", word="old_call")["total"] == FILES * 180


def main():
    for _ in range(GATEWAYS):
        with tempfile.TemporaryDirectory() as folder, Project(Path(folder)) as project:
            measure(project)
    for name, times in samples.items():
        p95 = statistics.quantiles(times, n=20, method="inclusive")[-1]
        target = f" (target {TARGETS[name]})" if name in TARGETS else ""
        figures = (
            f"p50 {statistics.median(times):.1f} ms, p95 {p95:.1f} ms, max {max(times):.1f} ms"
        )
        print(f"{name}: {figures}, n={len(times)}{target}")
    ratio = statistics.median(samples[TRIVIAL]) / statistics.median(samples[PROXIED])
    print(f"a trivial call takes {ratio:.1f} times as long as a proxied one")


if __name__ == "__main__":
    main()
