"""Share a long list of independent jobs with copies of this process.

This process works from the front of the list, and the workers from the back, until they meet. It
never waits for a worker: what one has not delivered, for whatever reason, it does itself. So a job
must change nothing, and its exception is raised here, in order.

The pools of the standard library are not used, since their workers outlive a killed parent.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from typing import IO, Any, TypeVar

from mcpglue_cli.processes import platforms

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_WORKERS = 7
# How many results a worker sends at a time, and how many bytes give their size.
_BATCH, _HEADER = 4, 8


def shared_map(
    work: Callable[[Item], Result], items: Sequence[Item], per_worker: int
) -> list[Result]:
    """`work` of each item, in order. The results must be fit to pickle.

    A worker is started for each `per_worker` items, as far as there are cores for them.
    """
    wanted = min(len(items) // per_worker, _MOST_WORKERS)
    count = wanted and min(wanted, platforms.forking.spare_cores())
    delivered: dict[int, Result] = {}
    results, deliveries = [], []
    with ExitStack() as stack:
        with suppress(OSError):  # No more processes can be started.
            for number in range(count):
                job = partial(_serve, work, items, range(len(items))[-1 - number :: -count])
                deliveries.append(_deliveries(stack.enter_context(platforms.forking.forked(job))))
        for index, item in enumerate(items):
            for each in () if index in delivered else deliveries:
                delivered |= next(each)
            results.append(delivered[index] if index in delivered else work(item))
    return results


def _serve(
    work: Callable[[Item], Result], items: Sequence[Item], share: range, results: IO[bytes]
) -> None:
    import pickle

    for start in range(0, len(share), _BATCH):
        batch = pickle.dumps({each: work(items[each]) for each in share[start : start + _BATCH]})
        results.write(len(batch).to_bytes(_HEADER) + batch)
        results.flush()


def _deliveries(arrived: Callable[[], bytes]) -> Iterator[dict[int, Any]]:
    """At each step, the results that a worker has sent since the last."""
    import pickle

    pending = bytearray()
    while True:
        pending += arrived()
        found: dict[int, Any] = {}
        while len(pending) >= (end := _HEADER + int.from_bytes(pending[:_HEADER])):
            found |= pickle.loads(pending[_HEADER:end])
            del pending[:end]
        yield found
