"""Hold back the signals that would end the process in the middle of a write."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# These cannot be caught, do not end a process, or mean that it cannot go on.
_LEFT_ALONE = "KILL STOP TSTP TTIN TTOU CONT CHLD URG WINCH INFO SEGV BUS FPE ILL"


@contextmanager
def signals_held() -> Iterator[Callable[[], None]]:
    """Give a function that raises if a signal has come. It is also called on the way out.

    Ctrl-C raises KeyboardInterrupt, and any other SystemExit with the shell's code for it. A
    signal that the program ignores or handles itself is not touched.
    """
    received: list[int] = []

    def stop_if_signalled() -> None:
        if received:
            number = received[0]
            raise KeyboardInterrupt if number == signal.SIGINT else SystemExit(128 + number)

    previous = {
        number: signal.signal(number, lambda number, _: received.append(number))
        for number in _fatal_signals()
    }
    try:
        yield stop_if_signalled
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
    stop_if_signalled()


def _fatal_signals() -> list[int]:
    if threading.current_thread() is not threading.main_thread():
        return []
    left_alone = {getattr(signal, f"SIG{name}", None) for name in _LEFT_ALONE.split()}
    fatal = (signal.SIG_DFL, signal.default_int_handler)
    return [
        number
        for number in signal.valid_signals()
        if number not in left_alone and signal.getsignal(number) in fatal
    ]
