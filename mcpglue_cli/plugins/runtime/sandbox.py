"""The only module that knows Monty, an interpreter for a subset of Python in worker processes.

Code in it can do nothing but compute. Whenever it wants more, it pauses and this module decides.

Monty reports a limit as an ordinary built-in exception, and its checker gives a rule and a
sentence. Neither has a field for the cause or the name concerned, so those are read from the
words, here and nowhere else.
"""

import asyncio
import json
import re
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Iterable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager, suppress
from importlib import metadata
from pathlib import Path
from typing import Any, Literal, NamedTuple, NoReturn, Protocol, TypeVar

import pydantic_monty as monty

from mcpglue_cli.diagnostics.codes import plugins as codes
from mcpglue_cli.diagnostics.model import Place, Refusal
from mcpglue_cli.plugins.runtime import limits
from mcpglue_cli.plugins.runtime.excerpts import in_code

RESERVED_PREFIX = "glue_"

_LIMITS: monty.ResourceLimits = {
    "max_feed_duration_secs": limits.RUN_SECONDS,
    "max_memory": limits.MEMORY_BYTES,
    "max_recursion_depth": limits.RECURSION_DEPTH,
    "max_suspensions": limits.HOST_CALLS,
    "max_total_sleep_secs": limits.RUN_SECONDS,
}
# Each checkout is a new interpreter. The process around it is replaced this often.
_CHECKOUTS_PER_WORKER = 100
_FIRST_FEED = "<python-input-0>"
_PAUSE = f"{RESERVED_PREFIX}pause"
# The interpreter has these built-ins, although its type checker does not know them.
_STUBS = f"""\
from typing import Any
def {_PAUSE}() -> None: ...
filter: Any
format: Any
getattr: Any
hasattr: Any
issubclass: Any
map: Any
setattr: Any
class ImportError(Exception): ...
class ModuleNotFoundError(ImportError): ...
class UnboundLocalError(NameError): ...
class UnicodeDecodeError(ValueError): ...
class UnicodeEncodeError(ValueError): ...
"""
# `hasattr` raises for a name whose value would come from the system, such as os.environ.
_NAMES_IN = """\
import {module}
def has(name):
    try:
        return hasattr({module}, name)
    except TypeError:
        return True
[name for name in names if has(name)]
"""
_LONGEST_ERROR = 10_000

_T = TypeVar("_T")
# The limits, and then two places where sound Python fails in the subset.
FailureCause = Literal["print", "memory", "time", "recursion", "host calls", "callback", "method"]
_CAUSES: dict[FailureCause, str] = {
    "print": "^MemoryError: print limit",
    "memory": "^MemoryError: .{0,200}memory limit",
    "time": "^TimeoutError: .{0,200}(time|sleep) limit",
    "recursion": "^RecursionError: maximum",
    "host calls": "^RuntimeError: suspension limit",
    "callback": "cannot suspend",
    "method": "AttributeError: ('(dict|list|set|str)'|type) object",
}


class TypeCheckError(NamedTuple):
    """What the type checker says."""

    rule: str
    message: str
    place: Place | None

    @property
    def names(self) -> list[str]:
        """The names and types that it is about, in order."""
        return self.message.split("`")[1::2]

    @property
    def is_about_a_union(self) -> bool:
        """Whether it concerns a value that may have one of several types."""
        return " | " in self.message

    @property
    def lacks_return(self) -> bool:
        """Whether it says that a function can end without its result."""
        return self.rule == "empty-body" or "implicitly return" in self.message


class Raised(Exception):
    """The code, or the sandbox on its behalf, raised an exception."""

    def __init__(self, kind: str, message: str, trail: tuple[Place, ...] = ()) -> None:
        super().__init__(f"{kind}: {message}" if message else kind)
        # The places are in the first feed, innermost first.
        self.kind, self.message, self.trail = kind, message, trail
        self.cause = next((c for c, words in _CAUSES.items() if re.search(words, str(self))), None)
        # The name or module that it is about, if any.
        self.subject = message.split("'")[1] if "'" in message else ""


class Host(Protocol):
    """What is outside. It says no with `Declined`, which the code may catch."""

    @property
    def functions(self) -> Collection[str]:
        """The names that the code may call."""

    async def call(self, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Run one of those functions for the code."""

    def deny(self, operation: str) -> NoReturn:
        """Refuse an operation on the system."""


class Declined(Exception):
    """Raised by a host, to raise a built-in exception in the sandbox."""

    def __init__(self, kind: type[Exception], message: str) -> None:
        self.inside: Any = {"exc_type": kind.__name__, "message": message}


Feed = Callable[[str, dict[str, Any]], Awaitable[Any]]


class Sandbox:
    """Checks and runs code in a pool of workers."""

    def __init__(self, pool: monty.AsyncMonty) -> None:
        self._pool = pool

    async def check_syntax(self, code: str) -> list[TypeCheckError]:
        """The code's syntax errors, without running it."""
        return await _check(self._pool.checkout(limits=_LIMITS), code)

    async def check_types(self, code: str, stubs: str) -> list[TypeCheckError]:
        """The code's type errors, given the services' stubs, without running it."""
        checkout = self._pool.checkout(
            limits=_LIMITS,
            type_check=True,
            type_check_stubs=f"{_STUBS}\n{stubs}\n",
            type_check_format="json",
        )
        return await _check(checkout, code)

    async def names_in(self, module: str, names: Iterable[str]) -> list[str]:
        """Those of the names that one of the interpreter's own modules has."""
        async with _entered(self._pool.checkout(limits=_LIMITS)) as session:
            asked = list(names)
            try:
                code = _NAMES_IN.format(module=module)
                return list(await session.feed_run(code, inputs={"names": asked}))
            except monty.MontyError:  # Nothing is known to be missing, so run time decides.
                return asked

    @asynccontextmanager
    async def interpreter(self, host: Host, printed: list[str]) -> AsyncIterator[Feed]:
        """A new interpreter. Feeding it code and inputs gives the last expression, or `Raised`."""
        room = limits.PRINT_CHARACTERS

        def on_print(stream: str, text: str) -> None:
            nonlocal room
            if room >= 0:
                printed.append(text[:room])
                room -= len(text)
                if room < 0:  # An exception from here would wait for the code to end.
                    loop.call_soon_threadsafe(interrupt)

        def interrupt() -> None:
            with suppress(RuntimeError):  # The block has ended already.
                flooded.reschedule(loop.time())

        async def feed(code: str, inputs: dict[str, Any]) -> Any:
            try:
                step = await session.feed_start(code, inputs=inputs, print_callback=on_print)
                while not isinstance(step, monty.MontyComplete):
                    step = await _answer(step, host)
                return step.output
            except monty.MontyError as error:
                raise _raised(error) from None

        loop, flooded = asyncio.get_running_loop(), asyncio.timeout(None)
        async with _entered(self._pool.checkout(limits=_LIMITS)) as session:
            try:
                async with flooded:
                    yield feed
            except TimeoutError:
                if not flooded.expired():
                    raise
        if room < 0:
            raise Raised("MemoryError", "print limit exceeded")


@asynccontextmanager
async def open_sandbox(program: Path) -> AsyncIterator[Sandbox]:
    """Keep a pool of workers for the length of the block. Raises `Refusal`."""
    pool = monty.AsyncMonty(
        binary_path=program,
        max_processes=limits.WORKERS,
        max_checkouts_per_worker=_CHECKOUTS_PER_WORKER,
        checkout_timeout=limits.QUEUE_SECONDS,
        request_timeout=2 * limits.RUN_SECONDS,
    )
    async with _entered(pool):
        yield Sandbox(pool)


def worker_program() -> Path:
    """The installed one. Monty's own search would also obey MONTY_BIN and the PATH."""
    with suppress(metadata.PackageNotFoundError):
        for file in metadata.files("pydantic-monty-runtime") or ():
            if file.name in ("monty", "monty.exe") and (path := Path(file.locate())).is_file():
                return path
    raise ModuleNotFoundError(name="pydantic_monty")


@asynccontextmanager
async def _entered(manager: AbstractAsyncContextManager[_T]) -> AsyncIterator[_T]:
    """The pool or a checkout. Raises `Refusal` when no worker can be had."""
    async with AsyncExitStack() as stack:
        try:
            entered = await stack.enter_async_context(manager)
        except TimeoutError:
            message = f"all {limits.WORKERS} workers have been busy for {limits.QUEUE_SECONDS} s"
            raise Refusal(codes.PLUGIN_LIMIT(message, "Let the other plugin calls end.")) from None
        except (monty.MontyError, OSError, RuntimeError) as error:
            message = f"the sandbox cannot start: {error}"
            remedy = "Try again. If that fails too, reinstall mcpglue[plugins]."
            raise Refusal(codes.PLUGINS_UNAVAILABLE(message, remedy)) from None
        yield entered


async def _check(checkout: monty.AsyncMontySession, code: str) -> list[TypeCheckError]:
    """Monty has no call that only checks, so the code is given a first line that pauses."""
    try:
        async with _entered(checkout) as session:
            step = await session.feed_start(
                f"{_PAUSE}()\n{code}", print_callback=monty.CollectString(0)
            )
            while getattr(step, "function_name", None) == "import_stubs":
                assert isinstance(step, monty.AsyncFunctionSnapshot)
                step = await step.resume_auto()
    except monty.MontyTypingError as error:
        return [_finding(item) for item in json.loads(error.display())]
    except monty.MontyError as error:
        raised = _raised(error, shift=1)
        return [TypeCheckError("invalid-syntax", raised.message, next(iter(raised.trail), None))]
    return []


async def _answer(step: Any, host: Host) -> Any:
    if isinstance(step, monty.AsyncNameLookupSnapshot) and step.variable_name in host.functions:
        return await step.resume(value=_stand_in(step.variable_name))
    if not isinstance(step, monty.AsyncFunctionSnapshot):
        return await step.resume_auto()
    name = str(step.function_name)
    if step.is_os_function and name in ("system.sleep", "system.async_sleep"):
        await asyncio.sleep(step.args[0])  # The pool has already charged it to the limit.
        return await step.resume({"return_value": None})
    is_reach = step.is_os_function and name != "import"
    if not is_reach and name not in host.functions:
        return await step.resume_auto()  # With no handler, mount or lookup, this only fails it.
    try:
        if is_reach:
            host.deny(name)
        value = await host.call(name, step.args, step.kwargs)
    except Declined as declined:
        return await step.resume(declined.inside)
    return await step.resume({"return_value": value})


def _stand_in(name: str) -> Callable[[], None]:
    """For `read = fs_read`. Only its name goes in, and a call to it pauses like any other."""

    def function() -> None: ...

    function.__name__ = function.__qualname__ = name
    return function


def _finding(item: dict[str, Any]) -> TypeCheckError:
    start, end = item["location"], item["end_location"]
    width = end["column"] - start["column"] if end["row"] == start["row"] else sys.maxsize
    return TypeCheckError(
        item["code"], item["message"], in_code(start["row"] - 1, start["column"], width)
    )


def _raised(error: monty.MontyError, shift: int = 0) -> Raised:
    if isinstance(error, monty.MontyCrashedError):
        if error.timed_out:
            return Raised("TimeoutError", "time limit exceeded")
        return Raised("SandboxCrash", "the sandbox's worker ended")
    if not isinstance(error, monty.MontyRuntimeError | monty.MontySyntaxError):
        return Raised("SandboxError", str(error))
    trail = tuple(
        in_code(
            frame.line - shift,
            frame.column,
            frame.end_column - frame.column if frame.end_line == frame.line else sys.maxsize,
        )
        for frame in reversed(error.traceback())
        if frame.filename == _FIRST_FEED
    )
    kind, _, message = error.display("type-msg")[:_LONGEST_ERROR].partition(": ")
    return Raised(kind, message, trail)
