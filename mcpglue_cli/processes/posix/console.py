"""On POSIX: a terminal's single keys, its size, and its job control."""

import os
import signal
import sys
import termios
import tty
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import contextmanager, suppress

import anyio


def is_ours() -> bool:
    """A job in the background would be stopped the moment it touched the terminal."""
    try:
        return os.tcgetpgrp(sys.stdin.fileno()) == os.getpgrp()
    except OSError:  # It is not the controlling terminal, so there is no job control to mind.
        return True


def size() -> os.terminal_size:
    """Raises `OSError` once the terminal has hung up."""
    return os.get_terminal_size(sys.stdin.fileno())


def take_keys() -> Callable[[], None]:
    """Have each key arrive at once, without an echo. Gives the function that undoes it."""
    keyboard = sys.stdin.fileno()
    saved = termios.tcgetattr(keyboard)
    tty.setcbreak(keyboard, termios.TCSANOW)

    def restore() -> None:
        with suppress(termios.error):  # It may have hung up.
            termios.tcsetattr(keyboard, termios.TCSANOW, saved)

    return restore


async def read_keys() -> str:
    """Wait for what is typed next. Empty once the terminal has hung up."""
    await anyio.wait_readable(sys.stdin.fileno())
    try:
        return os.read(sys.stdin.fileno(), 4096).decode(errors="replace")
    except OSError:
        return ""


@contextmanager
def disturbances() -> Iterator[AsyncIterator[Callable[[], None] | None]]:
    """None for each resize. For Ctrl-Z, the function that suspends this process."""
    with anyio.open_signal_receiver(signal.SIGWINCH, signal.SIGTSTP) as numbers:
        yield (_suspend if number == signal.SIGTSTP else None async for number in numbers)


def _suspend() -> None:
    os.kill(os.getpid(), signal.SIGSTOP)
