"""Requests in flight on one connection, in both directions, with their deadlines."""

import asyncio
import itertools
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from mcpglue_cli.declarations.spec import ServerSpec
from mcpglue_cli.diagnostics.codes.connecting import CALL_TIMEOUT, INVALID_REPLY
from mcpglue_cli.protocol import jsonrpc
from mcpglue_cli.protocol.budget import MIB, Budget, weight
from mcpglue_cli.protocol.jsonrpc import Json, RequestId, RpcError, table
from mcpglue_cli.upstream.contract import Caller, CallFailed, ConnectionFailed, Hooks
from mcpglue_cli.upstream.transport import diagnose

MAX_OPEN_QUESTIONS = 256
OPEN_QUESTION_BYTES = 32 * MIB
NOBODY = Caller()


class Clock:
    """The time that a call has left. It stands still between `stop` and `start`."""

    def __init__(self, seconds: float | None) -> None:
        self.seconds = self._left = seconds
        self.on_expiry: Callable[[], None] = lambda: None
        self._timer: asyncio.TimerHandle | None = None

    def start(self) -> None:
        """Run the clock. `on_expiry` is called when no time is left."""
        if self._left is not None:
            self._timer = asyncio.get_running_loop().call_later(self._left, self.on_expiry)

    def stop(self) -> None:
        """Pause the clock, and keep the time that is left."""
        if self._timer:
            self._left = self._timer.when() - time.monotonic()
            self._timer.cancel()
            self._timer = None


class _Call:
    def __init__(self, method: str, caller: Caller, clock: Clock, progress_token: Any) -> None:
        self.method, self.caller, self.clock = method, caller, clock
        self.progress_token = progress_token
        self.answer: asyncio.Future[Json] = asyncio.get_running_loop().create_future()
        self.open_questions = 0

    def fail(self, error: Exception) -> None:
        if not self.answer.done():
            self.answer.set_exception(error)


class Exchange:
    """Matches responses to requests, and routes the server's own messages."""

    def __init__(self, spec: ServerSpec, hooks: Hooks, send: Callable[[Json], None]) -> None:
        self.last_heard = 0.0
        self.failure: ConnectionFailed | None = None
        self.ended = asyncio.Event()
        self._spec, self._hooks, self._send = spec, hooks, send
        self._ids = itertools.count(1)
        self._calls: dict[int, _Call] = {}
        self._questions: dict[RequestId, asyncio.Task[None]] = {}
        self._question_room = Budget(OPEN_QUESTION_BYTES)

    async def request(self, method: str, params: Json, clock: Clock, caller: Caller) -> Json:
        """Send a request and await its result. Cancelling it tells the server."""
        if self.failure:
            raise self._own_failure(self.failure)
        id = next(self._ids)
        token = table(params, "_meta").get("progressToken")
        if token is not None:  # Two clients may have chosen the same token.
            params = jsonrpc.with_meta(params, {"progressToken": id})
        call = self._calls[id] = _Call(method, caller, clock, token)
        clock.on_expiry = partial(self._expire, id, call)
        try:
            self._send(jsonrpc.request(id, method, params))
            clock.start()
            return await call.answer
        except asyncio.CancelledError as cancellation:
            # A reason given to `Task.cancel` in a dictionary is the client's own.
            given = [item for item in cancellation.args if isinstance(item, dict)]
            self._cancel(id, call, given[0] if given else {})
            raise
        finally:
            clock.stop()
            clock.on_expiry = lambda: None
            # Its failure's traceback holds this frame. As a cycle, that would keep the params.
            del self._calls[id], call

    def receive(self, message: Json, during: int | None = None) -> None:
        """Take a message. `during` is the request on whose HTTP response it came."""
        if self.failure:
            return
        self.last_heard = time.monotonic()
        if "method" not in message:
            self._settle(message)
        elif "id" in message:
            self._take_question(message, self._candidates(during))
        else:
            self._take_notification(message["method"], table(message, "params"), during)

    def fail(self, id: int | None, error: CallFailed) -> None:
        """Fail one request, or with None all that are in flight."""
        for call_id, call in self._calls.items():
            if id is None or id == call_id:
                call.fail(CallFailed(error.diagnostic))

    def lose(self, failure: ConnectionFailed) -> None:
        """End the connection, and fail all requests in flight."""
        if self.failure:
            return
        self.failure = failure
        self.ended.set()
        for call in self._calls.values():
            call.fail(self._own_failure(failure))
        for question in self._questions.values():
            question.cancel()

    def invalid_reply(self, method: str, flaw: str) -> CallFailed:
        """The failure for an answer that breaks the protocol."""
        message, remedy = f"the server's answer to {method} {flaw}", "Report this to its authors."
        return CallFailed(diagnose(self._spec, INVALID_REPLY, message, remedy))

    @staticmethod
    def _own_failure(failure: ConnectionFailed) -> ConnectionFailed:
        """An exception that is raised again and again would keep every caller's frames alive."""
        return ConnectionFailed(failure.diagnostic, permanent=failure.permanent)

    def _settle(self, response: Json) -> None:
        call = self._call_named(response.get("id"))
        if call is None or call.answer.done():
            return
        if response.get("error") is not None:
            call.fail(jsonrpc.error_of(response))
        elif isinstance(response.get("result"), dict):
            call.answer.set_result(response["result"])
        else:
            call.fail(self.invalid_reply(call.method, "is not an object"))

    def _expire(self, id: int, call: _Call) -> None:
        if not call.answer.done():
            message = f"the {call.method} request timed out after {call.clock.seconds:g} s"
            remedy = (
                "The call may have taken effect. If it needs longer, raise the entry's timeout. "
                "For entries without one: mcpglue config set limits.call_seconds N"
            )
            call.fail(CallFailed(diagnose(self._spec, CALL_TIMEOUT, message, remedy)))
            self._cancel(id, call, {"reason": "timed out"})

    def _cancel(self, id: int, call: _Call, params: Json) -> None:
        if not self.failure and call.method != "initialize":
            self._send(jsonrpc.notification(jsonrpc.CANCELLED, {**params, "requestId": id}))

    def _candidates(self, during: int | None) -> list[_Call]:
        """The calls that may have caused a message, newest first; none if they differ in owner."""
        if during in self._calls:
            return [self._calls[during]]
        calls = [
            call
            for call in reversed(self._calls.values())
            if call.caller.on_request and not call.answer.done()
        ]
        return calls if all(call.caller.owner == calls[0].caller.owner for call in calls) else []

    def _take_notification(self, method: str, params: Json, during: int | None) -> None:
        listener = self._hooks.on_notification
        if method == jsonrpc.CANCELLED:
            self._take_cancellation(params.get("requestId"))
            return
        if method == jsonrpc.PROGRESS:
            call = self._call_named(params.get("progressToken"))
            if call is None or call.progress_token is None:
                return
            listener = call.caller.on_notification
            params = {**params, "progressToken": call.progress_token}
        elif method == jsonrpc.ACKNOWLEDGED:
            call = self._call_named(table(params, "_meta").get(jsonrpc.SUBSCRIPTION_KEY, during))
            listener = call.caller.on_notification if call else None
        elif method == jsonrpc.LOG and (candidates := self._candidates(during)):
            listener = candidates[0].caller.on_notification or listener
        if listener:
            listener(method, jsonrpc.without_meta(params, jsonrpc.SUBSCRIPTION_KEY))

    def _take_cancellation(self, id: Any) -> None:
        """The server withdraws its question or, under 2026-07-28, ends a subscription."""
        call = self._call_named(id)
        if call and call.method == jsonrpc.LISTEN:
            self._settle(jsonrpc.success(id, {}))
        elif jsonrpc.is_id(id) and id in self._questions:
            self._questions[id].cancel()

    def _call_named(self, id: object) -> _Call | None:
        return self._calls.get(jsonrpc.own_number(id))

    def _take_question(self, message: Json, candidates: list[_Call]) -> None:
        id, size = message["id"], weight(message)
        if message["method"] == "ping":
            self._send(jsonrpc.success(id, {}))
        elif (
            id in self._questions
            or len(self._questions) >= MAX_OPEN_QUESTIONS
            or not self._question_room.take(size)
        ):
            error = RpcError(jsonrpc.INVALID_REQUEST, "Too many open requests, or a repeated id")
            self._send(jsonrpc.failure(id, error))
        else:
            task = self._questions[id] = asyncio.create_task(self._answer(message, candidates))
            task.add_done_callback(lambda _: self._questions.pop(id))
            task.add_done_callback(lambda _: self._question_room.give_back(size))

    async def _answer(self, message: Json, candidates: list[_Call]) -> None:
        asked = min(candidates, key=lambda call: call.open_questions, default=None)
        respond = (asked and asked.caller.on_request) or self._hooks.on_request
        for call in candidates:
            call.open_questions += 1
            call.clock.stop()
        try:
            if respond is None:
                raise jsonrpc.method_not_found(message["method"])
            result = await respond(message["method"], table(message, "params"))
            self._send(jsonrpc.success(message["id"], result))
        except RpcError as error:
            self._send(jsonrpc.failure(message["id"], error))
        finally:
            for call in candidates:
                call.open_questions -= 1
                if not call.open_questions and not call.answer.done():
                    call.clock.start()
