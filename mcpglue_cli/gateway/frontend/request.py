"""One request from a client, as the code that answers it sees it: the same in either era.

A 2026-07-28 client cannot be sent a question. It gets the question as a result, and repeats its
request with the answer. The work is parked in between, under a token that is good for one use.
"""

import asyncio
import itertools
import os
from typing import Any, NamedTuple

from mcpglue_cli.gateway.frontend.backlog import RESULT_BYTES, dropped
from mcpglue_cli.gateway.frontend.client import Channel, Client, can_answer, is_logged
from mcpglue_cli.protocol import jsonrpc
from mcpglue_cli.protocol.budget import Budget, weight
from mcpglue_cli.protocol.jsonrpc import Json, RequestId, RpcError, table

ANSWER_SECONDS = 600.0
# Longer, so that an answer that comes too late still learns of that.
PARKED_SECONDS = 2 * ANSWER_SECONDS
# What a parked request counts as, at least.
_PARKED_BYTES = RESULT_BYTES // 1024

_ENVELOPE = (
    jsonrpc.REVISION_KEY,
    jsonrpc.CAPABILITIES_KEY,
    jsonrpc.CLIENT_KEY,
    jsonrpc.LOG_LEVEL_KEY,
)
# Tasks are not offered. The other two belong to the gateway's own questions.
_NOT_FORWARDED = ("task", "requestState", "inputResponses")


class Round(NamedTuple):
    """One message from the client that awaits its response."""

    client: Client
    channel: Channel
    id: RequestId
    params: Json


class ParkedRequests:
    """The requests that wait for their client to come back, and the room that they take."""

    def __init__(self) -> None:
        self.requests: dict[str, Request] = {}
        self.room = Budget(RESULT_BYTES)


class Request:
    """A client's request, with the means to notify and question that client meanwhile."""

    def __init__(self, method: str, first: Round, modern: bool, parking: ParkedRequests) -> None:
        self.method, self.modern, self.client, self.id = method, modern, first.client, first.id
        self.params = jsonrpc.without_meta(first.params, *_ENVELOPE)
        if not self.params.keys().isdisjoint(_NOT_FORWARDED):
            self.params = {k: v for k, v in self.params.items() if k not in _NOT_FORWARDED}
        meta = table(first.params, "_meta")
        self.capabilities: Json = (
            meta[jsonrpc.CAPABILITIES_KEY] if modern else first.client.capabilities
        )
        name = (table(meta, jsonrpc.CLIENT_KEY) if modern else first.client.info).get("name")
        self.client_name = name if isinstance(name, str) else None
        self.log_level: str | None = meta.get(jsonrpc.LOG_LEVEL_KEY) if modern else None
        # A server that keeps no state may be answered unasked. The gate never looks at these.
        self.early_answers = dict(table(first.params, "inputResponses")) if modern else {}
        self.task: asyncio.Task[None] | None = None
        self._parking = parking
        self._parked_bytes = 0
        self._token = ""
        self._expiry: asyncio.TimerHandle | None = None
        self._round: Round | None = None
        self._outcome: Json | RpcError | None = None
        self._keys = itertools.count(1)
        self._questions: dict[str, tuple[Json, asyncio.Future[Json | None]]] = {}
        self._shown: list[str] = []
        self._begin(first)

    def text(self, key: str) -> str:
        """A parameter that must be a string."""
        if not isinstance(value := self.params.get(key), str):
            raise RpcError(jsonrpc.INVALID_PARAMS, f"params.{key} must be a string")
        return value

    def notify(self, method: str, params: Json) -> None:
        """Send a notification that belongs to this request."""
        if self._round is None:
            return
        if method == jsonrpc.PROGRESS:  # Each round may bring a token of its own.
            token = table(self._round.params, "_meta").get("progressToken")
            if token is None:
                return
            params = {**params, "progressToken": token}
        elif method == jsonrpc.LOG:
            threshold = self.log_level if self.modern else self.client.log_level
            if (self.modern and threshold is None) or not is_logged(params, threshold):
                return
        self._round.channel.send(jsonrpc.notification(method, params))

    def can_ask(self, method: str = jsonrpc.ELICIT, params: Json | None = None) -> bool:
        """By default: can the user be shown a form?"""
        has_way = not self.modern or self.method in jsonrpc.SUBJECTS
        return has_way and can_answer(self.capabilities, method, params or {})

    async def ask(self, method: str, params: Json) -> Json:
        """The client's answer, unchecked. Raises `RpcError`, also when none comes in time."""
        key = f"question-{next(self._keys)}"
        answers = await self.ask_all({key: {"method": method, "params": params}})
        if key not in answers:
            raise RpcError(jsonrpc.INVALID_PARAMS, "No answer was given")
        return table(answers, key)

    async def ask_all(self, questions: dict[str, Json]) -> Json:
        """The answers by key. A 2026-07-28 client gets all in one round, and may skip some."""
        try:
            async with asyncio.timeout(ANSWER_SECONDS):
                if self.modern and questions:
                    return await self._ask_by_result(questions)
                channel = self._round.channel if self._round else self.client.channel
                return {
                    key: await self.client.ask(channel, asked["method"], table(asked, "params"))
                    for key, asked in questions.items()
                }
        except TimeoutError:
            message = f"No answer came within {ANSWER_SECONDS:g} s"
            raise RpcError(jsonrpc.INTERNAL_ERROR, message) from None

    def conclude(self, outcome: Json | RpcError) -> None:
        """Respond with a result or an error, as soon as a round is open."""
        if self._parked_bytes:  # The client may never come back for it.
            size = weight(
                [outcome.message, outcome.data] if isinstance(outcome, RpcError) else outcome
            )
            if self._parking.room.take(size):
                self._parked_bytes += size
            else:
                outcome = dropped()
        self._outcome = outcome
        self._respond()

    def cancel(self, notification: Json) -> None:
        """No response follows. The server is told, with the client's own reason."""
        self._unpark()
        self._end_round()
        self._abandon_questions()
        if self.task:
            self.task.cancel(notification)

    def is_continued_by(self, method: str, later: Round) -> bool:
        """Whether a later message repeats this request, from the same client."""
        same_client = later.client is self.client or (
            later.client.anonymous and self.client.anonymous
        )
        return (
            same_client
            and method == self.method
            and _identity(later.params) == _identity(self.params)
        )

    def resume(self, later: Round) -> None:
        """Go on with the answers that a repeated request brings."""
        self._unpark()
        self._begin(later)
        answers = table(later.params, "inputResponses")
        for key in self._shown:
            _, answer = self._questions.pop(key, (None, None))
            if answer and not answer.done():
                answer.set_result(answers[key] if isinstance(answers.get(key), dict) else None)
        self._respond()

    async def _ask_by_result(self, questions: dict[str, Json]) -> Json:
        if not self._parking.room.has_room() or (self.task and self.task.done()):
            raise RpcError(jsonrpc.INTERNAL_ERROR, "The client cannot be asked now")
        waiting = {}
        for key, question in questions.items():
            shown = key
            while shown in self._questions:  # A plugin may have several servers asking at once.
                shown = f"{key}-{next(self._keys)}"
            answer: asyncio.Future[Json | None] = asyncio.get_running_loop().create_future()
            self._questions[shown], waiting[key] = (question, answer), answer
        try:
            self._respond()
            answers = await asyncio.gather(*waiting.values())
        finally:
            own = set(waiting.values())
            self._questions = {k: q for k, q in self._questions.items() if q[1] not in own}
        return {k: answer for k, answer in zip(waiting, answers, strict=True) if answer is not None}

    def _respond(self) -> None:
        if self._round is None:
            return
        if isinstance(self._outcome, RpcError):
            response = jsonrpc.failure(self._round.id, self._outcome)
        elif self._outcome is not None:
            response = jsonrpc.success(self._round.id, self._outcome)
        elif self._questions:
            response = jsonrpc.success(self._round.id, self._park())
        else:
            return
        self._round.channel.send(response)
        self._end_round()
        if self._outcome is not None:
            self._abandon_questions()

    def _park(self) -> Json:
        self._token, self._shown = os.urandom(24).hex(), list(self._questions)
        questions = {key: question for key, (question, _) in self._questions.items()}
        self._parked_bytes = max(
            weight([self.params, self.early_answers, questions]), _PARKED_BYTES
        )
        self._parking.room.add(self._parked_bytes)
        self._parking.requests[self._token] = self
        self._expiry = asyncio.get_running_loop().call_later(PARKED_SECONDS, self.cancel, {})
        return {
            "resultType": "input_required",
            "inputRequests": questions,
            "requestState": self._token,
        }

    def _unpark(self) -> None:
        self._parking.requests.pop(self._token, None)
        self._parking.room.give_back(self._parked_bytes)
        self._parked_bytes = 0
        if self._expiry:
            self._expiry.cancel()

    def _abandon_questions(self) -> None:
        for _, answer in self._questions.values():
            if not answer.done():
                answer.set_exception(RpcError(jsonrpc.INTERNAL_ERROR, "The call has ended"))

    def _begin(self, round: Round) -> None:
        self._round = round
        round.client.open_requests[round.id] = self.cancel

    def _end_round(self) -> None:
        if self._round:
            del self._round.client.open_requests[self._round.id]
            self._round.channel.finish()
            self._round = None


def _identity(params: Json) -> tuple[Any, ...]:
    return params.get("name"), params.get("uri"), params.get("arguments") or {}
