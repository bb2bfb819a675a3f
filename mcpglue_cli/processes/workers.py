"""Share a long list of independent jobs with other processes.

This process works from the front of the list, and the workers from the back, until they meet. It
never waits for a worker: what one has not delivered, for whatever reason, it does itself. So a job
must change nothing, and its exception is raised here, in order.

The pools of the standard library are not used, since their workers outlive a killed parent.
"""

import gc
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from threading import Thread
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# How many results a worker sends at a time.
_BATCH = 8


def shared_map(
    work: Callable[[Item], Result],
    items: Sequence[Item],
    make_work: Callable[[], Callable[[Item], Result]],
    workers: int,
) -> list[Result]:
    """`work` of each item, in order. A worker gets the same function by calling `make_work`.

    That, the items and the results must be fit to pickle.
    """
    delivered: dict[int, Result] = {}
    with ExitStack() as stack:
        for number in range(workers):
            share = [(index, items[index]) for index in range(len(items))[-1 - number :: -workers]]
            with suppress(OSError):  # No more processes can be started.
                stack.enter_context(_worker(pickle.dumps((make_work, share)), delivered))
        return [
            delivered[index] if index in delivered else work(item)
            for index, item in enumerate(items)
        ]


@contextmanager
def _worker(order: bytes, delivered: dict[int, Any]) -> Iterator[None]:
    # Without -P, the current directory could supply the module.
    command = [sys.executable, "-P", "-m", __name__]
    pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
    process: Any = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=nowhere)

    def exchange() -> None:
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            process.stdin.write(order)
            process.stdin.flush()
            while True:
                delivered.update(pickle.load(process.stdout))

    thread = Thread(target=exchange, daemon=True)
    thread.start()
    try:
        yield
    finally:
        process.kill()
        process.wait()
        thread.join()
        process.stdout.close()
        with suppress(OSError):  # It had not read its order.
            process.stdin.close()


def _end_with_parent() -> None:
    """The parent holds our stdin open, and the system closes it however the parent ends."""
    os.read(0, 1)
    os._exit(0)


def _serve() -> None:
    gc.set_threshold(30_000)
    make_work, share = pickle.load(sys.stdin.buffer)
    Thread(target=_end_with_parent, daemon=True).start()
    work = make_work()
    for start in range(0, len(share), _BATCH):
        results = {index: work(item) for index, item in share[start : start + _BATCH]}
        pickle.dump(results, sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve()
