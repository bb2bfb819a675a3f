"""A server at a URL. Each message has a task of its own, so that it fails or ends alone."""

import asyncio
import itertools
from collections.abc import Callable, Coroutine, Mapping
from typing import Any, NamedTuple

import httpx2

from mcpglue_cli.declarations.spec import ServerSpec
from mcpglue_cli.protocol import jsonrpc
from mcpglue_cli.protocol.jsonrpc import Json, RpcError
from mcpglue_cli.upstream.channel import ChangeChannel
from mcpglue_cli.upstream.contract import CallFailed, ConnectionFailed
from mcpglue_cli.upstream.exchange import Exchange
from mcpglue_cli.upstream.http import failures
from mcpglue_cli.upstream.http.client import HttpClient
from mcpglue_cli.upstream.http.failures import BadStatus
from mcpglue_cli.upstream.http.headers import routing_headers
from mcpglue_cli.upstream.http.oauth.client import stored_auth
from mcpglue_cli.upstream.http.session import HttpSession, Post
from mcpglue_cli.upstream.modern import envelope

# Of the messages that the server has not begun to answer. Each also costs a socket and a task.
MAX_QUEUED_BYTES, LEAST_BYTES = 32 << 20, 32 << 10
GOODBYE_SECONDS = 1.0
REFRESH_SECONDS = 10.0
# For the last words on the stream of a settled call, such as the withdrawal of a question.
LINGER_SECONDS = 1.0
# For the server to take a ping, a notification or an answer. Calls have their own timeouts.
DELIVERY_SECONDS = 30.0
CHECK_SECONDS = 1.5
_FIRST_PING_ID = 1_000_000_000


class Context(NamedTuple):
    """What a transport needs of its connection."""

    # Empty until the handshake is done.
    revision: Callable[[], str]
    input_schemas: Mapping[str, Json]
    channel: ChangeChannel
    on_hold: Callable[[float], None] | None


class HttpTransport:
    """The `MessageTransport` for Streamable HTTP and legacy SSE."""

    def __init__(self, spec: ServerSpec, exchange: Exchange, context: Context) -> None:
        self.pid: int | None = None
        self._spec, self._exchange, self._context = spec, exchange, context
        try:
            auth = stored_auth(spec)
            self._client = HttpClient(spec, auth, context.on_hold)
        except Exception as error:
            raise failures.failure_from(spec, error) from None
        self._is_logged_in = auth is not None
        self._session = HttpSession(spec, self._client, context.revision, self._deliver)
        self._tasks: set[asyncio.Task[Any]] = set()
        self._requests: dict[int, tuple[Post, asyncio.Task[Any]]] = {}
        self._queued: dict[Post, asyncio.Task[None]] = {}
        self._queued_bytes = 0
        # What must be done before any later message goes: the stream, or `initialized`.
        self._prelude: asyncio.Task[None] | None = None
        self._ping: asyncio.Task[Exception | None] | None = None
        self._ping_id, self._ping_ids = 0, itertools.count(_FIRST_PING_ID)
        self._pong = asyncio.Event()
        self._is_over = False

    async def start(self) -> None:
        if self._spec.transport == "sse":
            self._prelude = self._spawn(self._or_lose(self._open_legacy_sse))

    def send(self, message: Json) -> None:
        method = message.get("method")
        if method == jsonrpc.CANCELLED and not self._withdraw(message["params"]["requestId"]):
            return
        if self._is_over or not (post := self._admit(message)):
            return
        task = self._queued[post] = self._spawn(self._carry(post, self._prelude))
        self._queued_bytes += max(len(post.body), LEAST_BYTES)
        task.add_done_callback(lambda _: self._forget(post))
        if post.id is not None:
            self._requests[post.id] = post, task
        elif method == "notifications/initialized":
            self._prelude = task
            if not self._session.is_legacy_sse:
                self._spawn(self._or_lose(self._listen))

    async def probe(self, seconds: float) -> bool | None:
        outcome = None if self._is_over or self._client.hold else await self._pinged(seconds)
        if self._is_over:
            return False
        # A proxy answers so for a server that is busy, as well as for one that is gone.
        is_unanswered = isinstance(outcome, BadStatus) and outcome.status in (502, 503, 504)
        if is_unanswered or isinstance(outcome, TimeoutError | httpx2.TimeoutException):
            return None
        return not isinstance(outcome, httpx2.HTTPError)

    async def close(self, *, politely: bool) -> bool:
        self._stop_requests()
        if politely:
            await asyncio.wait([self._spawn(self._say_goodbye())], timeout=GOODBYE_SECONDS)
        if tasks := list(self._tasks):
            for task in tasks:
                _cancel_once(task)
            # A token refresh outlasts its cancellation. Its token works once: cutting it logs out.
            await asyncio.wait(tasks, timeout=REFRESH_SECONDS if self._is_logged_in else 1)
        await self._client.close()
        return True

    def _spawn(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    def _admit(self, message: Json) -> Post | None:
        """The message ready to go, unless it has been refused."""
        id = message.get("id") if "method" in message else None
        try:
            routing = routing_headers(message, self._context.input_schemas)
        except ValueError:
            error = RpcError(jsonrpc.INVALID_PARAMS, "Not valid Unicode, so it fits no header")
            self._exchange.receive(jsonrpc.failure(id, error))
            return None
        post = Post(message.get("method"), id, jsonrpc.encode(message), routing)
        if id is None:
            # Cancellations and answers have nobody to fail, so they get room beyond the calls'.
            if self._queued_bytes < MAX_QUEUED_BYTES + jsonrpc.MAX_MESSAGE_BYTES:
                return post
            self._lose(failures.backlog(self._spec, MAX_QUEUED_BYTES))
        elif hold := self._client.hold:
            self._exchange.fail(id, failures.held(self._spec, hold))
        elif self._queued_bytes >= MAX_QUEUED_BYTES:
            self._exchange.fail(id, failures.backlog(self._spec, MAX_QUEUED_BYTES))
        else:
            return post
        return None

    def _dequeue(self, post: Post) -> None:
        if self._queued.pop(post, None):
            self._queued_bytes -= max(len(post.body), LEAST_BYTES)

    def _forget(self, post: Post) -> None:
        self._dequeue(post)
        self._requests.pop(post.id or 0, None)

    def _withdraw(self, id: int) -> bool:
        """End a cancelled call's exchange. False where that is all that the protocol asks for."""
        is_modern = self._context.revision() == jsonrpc.MODERN_REVISION
        if id in self._requests:
            post, task = self._requests[id]
            is_modern = post.routing is not None
            self._settle(post, task, at_once=is_modern or not post.is_accepted)
        return not is_modern

    @staticmethod
    def _settle(post: Post, task: asyncio.Task[Any], *, at_once: bool = False) -> None:
        if at_once:
            _cancel_once(task)
        elif not post.is_settled:
            timer = asyncio.get_running_loop().call_later(LINGER_SECONDS, _cancel_once, task)
            task.add_done_callback(lambda _: timer.cancel())
        post.is_settled = True

    def _deliver(self, message: Json, during: int | None) -> None:
        if "method" not in message:
            id = jsonrpc.own_number(message.get("id"))
            if id in self._requests:
                self._settle(*self._requests[id])
            if id == self._ping_id:
                self._pong.set()
        self._exchange.receive(message, during)

    async def _carry(self, post: Post, prelude: asyncio.Task[None] | None) -> None:
        if prelude and not prelude.done():
            await asyncio.wait([prelude])
        try:
            async with asyncio.timeout(None if post.id else DELIVERY_SECONDS):
                await self._round_trip(post)
        except Exception as error:
            self._dequeue(post)
            if not post.is_settled:
                await self._report(post, error)

    async def _round_trip(self, post: Post) -> None:
        try:
            response = await self._session.post(post)
        except BadStatus as refusal:
            may_fall_back = post.method == "initialize" and not self._session.is_legacy_sse
            if not (may_fall_back and await self._session.falls_back(refusal)):
                raise
            self._spawn(self._or_lose(self._follow_legacy_sse))
            response = await self._session.post(post)
        self._dequeue(post)
        await self._session.read_answer(post, response)

    async def _report(self, post: Post, error: Exception) -> None:
        """A failure costs only its own message, unless it shows that the next would fail too."""
        if isinstance(error, BadStatus) and error.answer and not self._is_forgotten(error):
            self._exchange.receive({**error.answer, "id": post.id})
            return
        failure = self._explain(error)
        if isinstance(failure, ConnectionFailed) and await self._is_fatal(error, failure):
            self._lose(failure)
        elif post.id is not None:
            self._exchange.fail(post.id, CallFailed(failure.diagnostic))

    async def _is_fatal(self, error: Exception, failure: ConnectionFailed) -> bool:
        if not self._context.revision():
            return failure.permanent or isinstance(
                error, httpx2.ConnectError | httpx2.ConnectTimeout
            )
        if failures.lacks_scope(error):
            return False
        if failures.is_forbidden(error):  # A firewall or a role may forbid just this request.
            return failures.is_forbidden(await self._pinged(CHECK_SECONDS))
        if failure.permanent or self._is_forgotten(error):
            return True
        if isinstance(error, httpx2.HTTPError):
            return await self.probe(CHECK_SECONDS) is False
        return False

    def _is_forgotten(self, error: Exception) -> bool:
        return isinstance(error, BadStatus) and error.blames_session(self._session.is_legacy_sse)

    def _explain(self, error: Exception) -> ConnectionFailed | CallFailed:
        if self._is_forgotten(error):
            return failures.session_expired(self._spec)
        if isinstance(error, BadStatus):
            return failures.status_error(self._spec, error, self._client.hold)
        return error if isinstance(error, CallFailed) else failures.failure_from(self._spec, error)

    async def _pinged(self, seconds: float) -> Exception | None:
        """What went wrong with a ping, if anything. A busy server is sent only one at a time."""
        if self._ping is None or self._ping.done():
            self._ping = self._spawn(self._send_ping())
        ping = self._ping
        await asyncio.wait([ping], timeout=seconds)
        return ping.result() if ping.done() and not ping.cancelled() else TimeoutError()

    async def _send_ping(self) -> Exception | None:
        id = self._ping_id = next(self._ping_ids)
        message = jsonrpc.request(id, "ping", {})
        if self._context.revision() == jsonrpc.MODERN_REVISION:  # It has no ping.
            message = jsonrpc.request(id, "server/discover", {"_meta": envelope({})})
        post = Post(message["method"], id, jsonrpc.encode(message), routing_headers(message, {}))
        self._pong.clear()
        exchange = self._spawn(self._attempt(post))
        self._requests[id] = post, exchange
        pong = self._spawn(self._pong.wait())
        try:
            async with asyncio.timeout(DELIVERY_SECONDS):
                await asyncio.wait([exchange, pong], return_when=asyncio.FIRST_COMPLETED)
                error = None if post.is_settled or exchange.cancelled() else exchange.result()
                if error is None:
                    await pong  # Under legacy SSE, only the answer shows that the stream works.
        except TimeoutError as timeout:
            error = timeout
            _cancel_once(exchange)
        finally:
            pong.cancel()
            del self._requests[id]
        if error and not failures.is_forbidden(error):
            failure = self._explain(error)
            is_permanent = isinstance(failure, ConnectionFailed) and failure.permanent
            if is_permanent or self._is_forgotten(error):
                self._lose(failure)
        return error

    async def _attempt(self, post: Post) -> Exception | None:
        try:
            await self._round_trip(post)
        except Exception as error:
            return error
        return None

    async def _open_legacy_sse(self) -> None:
        await self._session.open_legacy_sse()
        self._spawn(self._or_lose(self._follow_legacy_sse))

    async def _follow_legacy_sse(self) -> None:
        self._context.channel.opened()
        await self._session.follow_legacy_sse()
        raise failures.stream_ended(self._spec)

    async def _listen(self) -> None:
        if self._prelude:
            await asyncio.wait([self._prelude])
        try:
            await self._session.listen(self._context.channel)
        except BadStatus as refusal:
            if refusal.status == 401:
                raise
            raise failures.session_expired(self._spec) from None
        self._context.channel.withdrawn()

    async def _or_lose(self, work: Callable[[], Coroutine[Any, Any, None]]) -> None:
        try:
            await work()
        except Exception as error:
            self._lose(self._explain(error))

    def _lose(self, failure: ConnectionFailed | CallFailed) -> None:
        is_permanent = isinstance(failure, ConnectionFailed) and failure.permanent
        self._exchange.lose(ConnectionFailed(failure.diagnostic, permanent=is_permanent))
        self._stop_requests()

    def _stop_requests(self) -> None:
        """Their callers have been told that they failed, so none may still go out."""
        self._is_over = True
        for _, task in self._requests.values():
            _cancel_once(task)

    async def _say_goodbye(self) -> None:
        if notices := [task for post, task in self._queued.items() if post.id is None]:
            await asyncio.wait(notices, timeout=GOODBYE_SECONDS / 2)
        await self._session.delete()


def _cancel_once(task: asyncio.Task[Any]) -> None:
    """A second cancellation would interrupt the closing of its socket."""
    if not task.cancelling():
        task.cancel()
