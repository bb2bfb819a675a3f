"""Share a long list of independent jobs with copies of this process.

This process works from the front of the list, and the workers from the back, until they meet. It
never waits for a worker: what one has not delivered, for whatever reason, it does itself. So a job
must change nothing, and its exception is raised here, in order.

The pools of the standard library are not used, since their workers outlive a killed parent.
"""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from typing import IO, Any, TypeVar

from mcpglue_cli.processes import platforms

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_WORKERS = 7
# How many results a worker sends at a time.
_BATCH = 4


def shared_map(
    work: Callable[[Item], Result], items: Sequence[Item], per_worker: int
) -> list[Result]:
    """`work` of each item, in order. The results must be fit to pickle.

    A worker is started for each `per_worker` items, as far as there are cores for them.
    """
    delivered: dict[int, Result] = {}
    with ExitStack() as stack:
        if wanted := min(len(items) // per_worker, _MOST_WORKERS):
            count = min(wanted, platforms.forking.spare_cores())
            shares = (range(len(items))[-1 - number :: -count] for number in range(count))
            _start([partial(_serve, work, items, each) for each in shares], delivered, stack)
        return [
            delivered[index] if index in delivered else work(item)
            for index, item in enumerate(items)
        ]


def _start(
    workers: list[Callable[[IO[bytes]], None]], delivered: dict[int, Any], stack: ExitStack
) -> None:
    import pickle
    from threading import Thread

    def receive(results: IO[bytes]) -> None:
        with results, suppress(OSError, EOFError, pickle.UnpicklingError):
            while True:
                delivered.update(pickle.load(results))

    # No thread starts before the last copy is made, and each ends after its worker.
    threads, pipes = stack.enter_context(ExitStack()), []
    with suppress(OSError):  # No more processes can be started.
        for worker in workers:
            pipes.append(stack.enter_context(platforms.forking.forked(worker)))
    for pipe in pipes:
        (thread := Thread(target=receive, args=(pipe,), daemon=True)).start()
        threads.callback(thread.join)


def _serve(
    work: Callable[[Item], Result], items: Sequence[Item], share: range, results: IO[bytes]
) -> None:
    import pickle

    for start in range(0, len(share), _BATCH):
        pickle.dump({each: work(items[each]) for each in share[start : start + _BATCH]}, results)
        results.flush()
