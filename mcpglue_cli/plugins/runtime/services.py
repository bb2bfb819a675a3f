"""What a plugin's code may call: `fs`, `log` and `mcp:<server>`, for the length of one call."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from typing import Any, NamedTuple, NoReturn

from mcpglue_cli.diagnostics.codes import plugins as codes
from mcpglue_cli.diagnostics.codes.connecting import CALL_TIMEOUT
from mcpglue_cli.diagnostics.model import Diagnostic, Refusal
from mcpglue_cli.diagnostics.suggestions import choices
from mcpglue_cli.gateway.servers import explain
from mcpglue_cli.plugins.runtime import advice, limits
from mcpglue_cli.plugins.runtime.excerpts import shortened
from mcpglue_cli.plugins.runtime.files import Files, ServiceError, too_slow
from mcpglue_cli.plugins.runtime.sandbox import Declined
from mcpglue_cli.plugins.runtime.values import NotJson, TooLarge, as_json
from mcpglue_cli.policy.snapshot import Snapshot
from mcpglue_cli.protocol.jsonrpc import RpcError

MCP = "mcp:"
# These are what the type checker is given, and what the model is shown.
SIGNATURES = {
    "fs_list": 'def fs_list(pattern: str = "**/*") -> list[str]',
    "fs_read": "def fs_read(path: str) -> str",
    "log": "def log(message: object) -> None",
    "mcp_call": "def mcp_call(server: str, tool: str, arguments: dict[str, Any] | None = None) "
    "-> dict[str, Any]",
}

# Server, tool and arguments, to an MCP tool result. Raises `Refusal` or `RpcError`.
CallTool = Callable[[str, str, dict[str, Any]], Awaitable[dict[str, Any]]]


class Injection(NamedTuple):
    """The services of one package."""

    names: tuple[str, ...]
    # From each name and id of its servers to the name.
    servers: Mapping[str, str]

    @property
    def functions(self) -> list[str]:
        """The names of the functions that these services provide."""
        plain = [name for name, service in advice.SERVICE_OF.items() if service in self.names]
        return [*plain, "mcp_call"] if self.servers else plain

    @property
    def stubs(self) -> str:
        """Their signatures, for the type checker."""
        return "\n".join(f"{SIGNATURES[name]}: ..." for name in self.functions)


def injection_of(names: Iterable[str], server_ids: Mapping[str, str]) -> Injection:
    """`server_ids` is by server name. Raises `Refusal` for a service that does not exist."""
    known = {"fs": "", "log": ""}
    known |= {MCP + word: name for name, id in server_ids.items() for word in (id, name)}
    wanted = tuple(dict.fromkeys(names))
    servers: dict[str, str] = {}
    for name in wanted:
        if name not in known:
            function = advice.SERVICE_OF.get(name)
            remedy = f'Name the service: "{function}".' if function else choices(name, known)
            raise Refusal(codes.PLUGIN_NOT_INJECTED(f"there is no service '{name[:80]}'", remedy))
        if name.startswith(MCP):
            servers |= dict.fromkeys((known[name], server_ids[known[name]]), known[name])
    return Injection(wanted, servers)


class Services:
    """The sandbox's `Host` for one call: it runs the injected services within their limits."""

    def __init__(
        self, injection: Injection, snapshot: Callable[[], Awaitable[Snapshot]], call_tool: CallTool
    ) -> None:
        self.functions = injection.functions
        self.logged: list[str] = []
        # Top-level code runs again before each call, and a server's tool must not be replayed.
        self.is_loading = True
        # The latest no, in case the plugin does not catch it.
        self.refused: Diagnostic | None = None
        self._injection, self._snapshot, self._call_tool = injection, snapshot, call_tool
        self._files: Files | None = None
        self._timeout = asyncio.timeout(limits.CALL_SECONDS)
        self._mcp_calls = self._log_calls = 0

    @asynccontextmanager
    async def deadline(self) -> AsyncIterator[None]:
        """For the whole call, since the sandbox's clock stands still while a service works."""
        try:
            async with self._timeout:
                yield
        except TimeoutError:
            message = f"the time limit of {limits.CALL_SECONDS} s with the services was exceeded"
            raise Refusal(codes.PLUGIN_LIMIT(message, "Do less in one call.")) from None

    async def call(self, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        try:
            try:
                answer = getattr(self, f"_{name}")(*args, **kwargs)
            except TypeError:
                raise _misused(f"the arguments do not fit {SIGNATURES[name]}") from None
            return await answer
        except ServiceError as error:
            self.refused = error.diagnostic
            raise Declined(error.kind, error.diagnostic.message) from None

    def deny(self, operation: str) -> NoReturn:
        self.refused = advice.no_direct_access(operation, None)
        raise Declined(PermissionError, self.refused.message)

    async def _fs_list(self, pattern: object = "**/*") -> Any:
        return await self._with_files("fs_list", Files.list, _text("pattern", pattern))

    async def _fs_read(self, path: object) -> Any:
        return await self._with_files("fs_read", Files.read, _text("path", path))

    async def _with_files(self, name: str, action: Callable[[Files, str], Any], text: str) -> Any:
        try:
            async with asyncio.timeout(limits.SERVICE_SECONDS):
                if self._files is None:
                    self._files = await asyncio.to_thread(Files, await self._snapshot())
                return await asyncio.to_thread(action, self._files, text)
        except TimeoutError:
            raise too_slow(name) from None
        except (Refusal, OSError) as error:
            message = f"fs cannot tell which files are ignored or secret: {error}"
            remedy = (
                "Tell the user to check that the workspace and its .gitignore files can be read."
            )
            raise ServiceError(OSError, codes.PLUGIN_SERVICE_FAILED, message, remedy) from None

    async def _log(self, message: object) -> None:
        self._log_calls += 1
        if self._log_calls > limits.LOG_LINES:
            dropped = self._log_calls - limits.LOG_LINES
            self.logged[limits.LOG_LINES :] = [f"[{dropped} more lines are not kept]"]
            return
        try:
            text = message if isinstance(message, str) else str(as_json(message, "it", 10_000))
        except (NotJson, TooLarge) as error:
            text = f"[{error}; log str(...) of it]"
        self.logged.append(shortened(text, limits.LOG_LINE_CHARACTERS))

    async def _mcp_call(self, server: object, tool: object, arguments: object = None) -> Any:
        server, tool = _text("server", server)[:200], _text("tool", tool)[:200]
        if server not in self._injection.servers:
            diagnostic = advice.not_injected("mcp_call", None, MCP + server)
            raise ServiceError(
                PermissionError, codes.PLUGIN_NOT_INJECTED, diagnostic.message, diagnostic.help
            )
        if self.is_loading:
            message = "top-level code runs again before every call, so it cannot use mcp_call"
            remedy = "Move the mcp_call into the tool's function."
            raise ServiceError(PermissionError, codes.PLUGIN_DENIED, message, remedy)
        self._mcp_calls += 1
        if self._mcp_calls > limits.MCP_CALLS:
            message = f"one call may use mcp_call {limits.MCP_CALLS} times"
            raise Refusal(codes.PLUGIN_LIMIT(message, "Do less in one call."))
        passed = {} if arguments is None else arguments
        if not isinstance(passed, dict):
            raise _misused("arguments must be a dict")
        passed = _json(passed, "arguments", limits.ARGUMENT_CHARACTERS)
        subject = f"{server}'s {tool}"
        try:
            with self._off_the_clock():
                result = await self._call_tool(self._injection.servers[server], tool, passed)
        except RpcError as error:
            raise _failed(subject, error.message) from None
        except Refusal as refusal:
            why = refusal.diagnostics[0]
            raise _failed(subject, explain(why), is_late=why.code == CALL_TIMEOUT.name) from None
        return _reply(subject, _json(result, "the reply", limits.REPLY_CHARACTERS))

    @contextmanager
    def _off_the_clock(self) -> Iterator[None]:
        """A person may take minutes at the gate. The server has a deadline of its own."""
        loop = asyncio.get_running_loop()
        left = (self._timeout.when() or 0.0) - loop.time()
        self._timeout.reschedule(None)
        try:
            yield
        finally:
            self._timeout.reschedule(loop.time() + left)


def _reply(subject: str, result: dict[str, Any]) -> dict[str, Any]:
    content = result["content"] if isinstance(result.get("content"), list) else []
    texts = [block.get("text") for block in content if isinstance(block, dict)]
    text = "\n".join(each for each in texts if isinstance(each, str))
    if result.get("isError"):
        raise _failed(subject, text)
    return {"text": text, "content": content, "structuredContent": result.get("structuredContent")}


def _failed(subject: str, text: str, *, is_late: bool = False) -> ServiceError:
    message = f"{subject} failed: {shortened(text, 1200)}"
    remedy = "Act on that message. To go on without the result, catch RuntimeError."
    if is_late:
        remedy = f"No timeout lifts a plugin's {limits.SERVICE_SECONDS} s. Call the tool directly."
    return ServiceError(RuntimeError, codes.PLUGIN_SERVICE_FAILED, message, remedy)


def _text(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise _misused(f"{name} must be a str, not {type(value).__name__}")
    return value


def _json(value: object, name: str, characters: int) -> Any:
    try:
        return as_json(value, name, characters)
    except NotJson as error:
        remedy = "Convert it to dicts, lists, strings, numbers, booleans and None."
        raise ServiceError(TypeError, codes.PLUGIN_NOT_JSON, str(error), remedy) from None
    except TooLarge as error:
        raise ServiceError(ValueError, codes.PLUGIN_LIMIT, str(error), "Ask for less.") from None


def _misused(message: str) -> ServiceError:
    remedy = "Call it as glue_inspect_list shows."
    return ServiceError(TypeError, codes.PLUGIN_SERVICE_FAILED, message, remedy)
