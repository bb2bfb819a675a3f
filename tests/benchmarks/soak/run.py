"""Rounds of faults in a seeded order, and what must hold after each."""

import itertools
import queue
import random
import re
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import psutil

from tests.benchmarks.soak.servers import start_servers
from tests.gateway.peers import Failure
from tests.gateway.projects import Project
from tests.servers.launch import PATIENCE, is_running, text_of, wait_until

SLOW = "trigger-long-running-operation"
# Longer than a proof of life lasts, and than idle connections are kept.
SHORT_IDLE = 6
LONG_IDLES = (SHORT_IDLE, 20, 45)
CANCELLED_AT_ONCE = 8
# Time for a call of 1 s to be fetched by a later resumption of its stream.
CALL_SECONDS = 10
# The longest backoff, and a start.
RECOVERY_SECONDS = 90
# A probe may be under way as the descriptors are counted.
SPARE_DESCRIPTORS = 3
SPARE_MEGABYTES = 8

_TOKEN = re.compile(rb"soak-\d+-call")
_CAUSE = re.compile(r"mcpglue ([A-Z_]+): ")


class Footprint(NamedTuple):
    descriptors: int
    megabytes: float


class Soak:
    """Every call carries a token, by which the servers' side shows how often it arrived."""

    def __init__(self, client, servers):
        self.client, self.servers = client, servers
        self.outcomes, self.answered = Counter(), set()
        self._gateway = psutil.Process(client.process.pid)
        self._numbers = itertools.count()
        self.seen = set()

    def send(self, server, tool="echo", **arguments):
        token = f"soak-{next(self._numbers)}-call"
        params = {"name": f"{server}__{tool}", "arguments": {"message": token, **arguments}}
        return server, token, self.client.send("tools/call", params)

    def finish(self, call, *, may_fail=False):
        """Whether it succeeded. It may fail only after a fault, and only with a stated cause."""
        server, token, id = call
        try:
            result = self.client.result(id)
        except queue.Empty:
            raise AssertionError(f"{server} left {token} unanswered for {PATIENCE} s") from None
        except Failure as failure:
            raise AssertionError(f"{server} failed {token} with a bare error: {failure}") from None
        text = text_of(result)
        if result.get("isError"):
            assert may_fail, f"{server} lost {token} although nothing was wrong: {text}"
            cause = _CAUSE.match(text)
            assert cause, f"{server} lost {token} without a cause: {text}"
            self.outcomes[cause[1]] += 1
            return False
        assert text == f"Echo: {token}" or text.startswith("Long running"), f"{token} got {text}"
        self.answered.add(token.encode())
        self.outcomes["answered"] += 1
        return True

    def burst(self, each=10):
        for _ in range(each):
            for call in [self.send(server) for server in self.servers]:
                self.finish(call)

    def in_flight(self, seconds, each=1):
        """Slow calls that have reached their servers."""
        names = [*self.servers] * each
        calls = [self.send(name, SLOW, duration=seconds, steps=1) for name in names]
        for name, token, _ in calls:
            wait_until(lambda n=name, t=token: t.encode() in self.servers[n].received())
        return calls

    def cancel(self):
        for _, _, id in self.in_flight(3600, CANCELLED_AT_ONCE):
            self.client.cancel(id)
            self.outcomes["cancelled"] += 1

    def disturb(self, fault):
        """Reset or restart every server in the middle of a call, and wait until all are back."""
        calls = self.in_flight(1)
        with ThreadPoolExecutor() as pool:
            hit = list(pool.map(lambda server: getattr(server, fault)(), self.servers.values()))
        for call, may_fail in zip(calls, hit, strict=True):
            self.finish(call, may_fail=may_fail)
        deadline = time.monotonic() + RECOVERY_SECONDS
        for server in itertools.compress(self.servers, hit):
            while not self.finish(self.send(server), may_fail=True):
                assert time.monotonic() < deadline, f"{server} did not come back after a {fault}"
                time.sleep(0.2)

    def rest(self, seconds):
        """Idle, call each server, and measure the gateway."""
        time.sleep(seconds)
        self.burst(1)
        time.sleep(0.2)
        self.seen |= {child.pid for child in self._gateway.children(recursive=True)}
        return Footprint(self._gateway.num_fds(), self._gateway.memory_info().rss / 1e6)

    def round(self, chance):
        faults = ["cancel", "reset", "reset", "restart"]
        chance.shuffle(faults)
        for fault in faults:
            self.cancel() if fault == "cancel" else self.disturb(fault)
            self.burst()
        self.cancel()  # Last too, since any other fault would close what it leaks.
        return faults

    def check_arrivals(self):
        arrivals = Counter(_TOKEN.findall(b"\n".join(s.received() for s in self.servers.values())))
        assert not (twice := [t for t, count in arrivals.items() if count > 1]), f"resent: {twice}"
        assert self.answered <= arrivals.keys(), "the record of what arrived has gaps"


def soak(folder, node, node_modules, *, seconds, seed, idles=LONG_IDLES):
    """Run whole rounds, at least one, for `seconds`. Raises `AssertionError`, or gives counts."""
    chance, began = random.Random(seed), time.monotonic()
    with Project(folder) as project:
        project.environment["HOME"] = str(project.home)
        servers = start_servers(project, folder, node, node_modules)
        project.declare(**{name: server.declaration for name, server in servers.items()})
        limits = f"startup_seconds = 60\ncall_seconds = {CALL_SECONDS}\n"
        project.configure(f'trust_mode = "all"\n[limits]\n{limits}')
        run = Soak(project.serve(), servers)
        wait_until(lambda: {f"{name}__echo" for name in servers} <= {*run.client.tools()})
        run.burst()
        first = run.rest(SHORT_IDLE)
        print(f"at the start: {first.descriptors} descriptors, {first.megabytes:.1f} MB")
        while True:
            faults, idle = run.round(chance), chance.choice(idles)
            now, elapsed = run.rest(idle), time.monotonic() - began
            print(
                f"{elapsed:4.0f} s, after {', '.join(faults)} and {idle} s idle: "
                f"{now.descriptors} descriptors, {now.megabytes:.1f} MB"
            )
            run.check_arrivals()
            assert now.descriptors <= first.descriptors + SPARE_DESCRIPTORS, "descriptors leak"
            assert now.megabytes <= first.megabytes + SPARE_MEGABYTES, "memory grows"
            if elapsed >= seconds:
                break
    assert not any(map(is_running, run.seen)), "a process outlived the session"
    return run.outcomes
