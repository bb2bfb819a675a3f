"""Sweeps: tests that repeat one check over many cases.

An ordinary run takes a seeded sample of each. `pytest --whole` runs every case. Mark a parametrized
test `sweep` to sample its cases, or ask for the `sweep` fixture to sample a loop.

A test that is marked `heavy`, such as a flood, runs only with `--whole` or when it is asked for by
name. Mark one only if other tests of its feature remain in the ordinary run.
"""

import math
import random
from collections import defaultdict
from typing import NamedTuple

import pytest

SHARE = 0.2


class Sweep(NamedTuple):
    share: float
    seed: str

    def of(self, cases):
        """This run's share of the cases, in their order. It is never none of them."""
        cases = list(cases)
        count = math.ceil(len(cases) * self.share)
        return [cases[i] for i in sorted(random.Random(self.seed).sample(range(len(cases)), count))]


@pytest.fixture
def sweep(request):
    return Sweep(1 if request.config.option.whole else SHARE, request.node.name)


def pytest_configure(config):
    config.addinivalue_line("markers", "sweep(share): without --whole, run this share of its cases")
    config.addinivalue_line("markers", "heavy: run only with --whole, or when asked for by name")


@pytest.hookimpl(trylast=True)  # After -k, so that a case that is asked for by name is run.
def pytest_collection_modifyitems(config, items):
    if not config.option.whole:
        dropped = {*_left_out_of_samples(items), *_too_heavy(items)}
        config.hook.pytest_deselected(items=list(dropped))
        items[:] = [item for item in items if item not in dropped]


def _too_heavy(items):
    heavy = [item for item in items if item.get_closest_marker("heavy")]
    return heavy if heavy != items else []


def _left_out_of_samples(items):
    tests = defaultdict(list)
    for item in items:
        if marker := item.get_closest_marker("sweep"):
            share = marker.args[0] if marker.args else SHARE
            tests[Sweep(share, item.nodeid.partition("[")[0])].append(item)
    for sample, cases in tests.items():
        yield from set(cases) - set(sample.of(cases))
