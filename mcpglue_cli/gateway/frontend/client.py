"""One client of the gateway: what it can do, and how to reach it."""

import asyncio
import itertools
from collections import deque
from collections.abc import Callable
from typing import Protocol

from mcpglue_cli.gateway.frontend.eras import legacy_question
from mcpglue_cli.protocol import jsonrpc
from mcpglue_cli.protocol.jsonrpc import Json, Payload, RequestId, RpcError, table
from mcpglue_cli.upstream.contract import Listener

LOG_LEVELS = ("debug", "info", "notice", "warning", "error", "critical", "alert", "emergency")
MAX_NOTICES = 20
MAX_OPEN_PAGES = 256


class Channel(Protocol):
    """Standard output, or one HTTP response."""

    def send(self, message: Payload) -> None:
        """Queue a message for the client, without blocking. A question may raise `RpcError`."""

    def finish(self) -> None:
        """The request that came this way is over."""


class Client:
    """The peer on stdio, or an HTTP session. It can be a dictionary's key."""

    def __init__(
        self, channel: Channel | None = None, *, anonymous: bool = False, alone: bool = False
    ) -> None:
        # 2026-07-28 over HTTP has no session, so there each request is a client of its own.
        self.anonymous = anonymous
        # For messages that belong to no request.
        self.channel = channel
        # These four are from the `initialize` revisions; 2026-07-28 has them in each request.
        self.revision: str | None = None
        self.capabilities: Json = {}
        self.log_level: str | None = None
        self.info: Json = {}
        # How to cancel each of its open requests.
        self.open_requests: dict[RequestId, Callable[[Json], None]] = {}
        # Its `subscriptions/listen` streams.
        self.streams: list[Listener] = []
        # The ids of the servers whose views it has opened.
        self.opened_views: set[str] = set()
        # On stdio there is no other client whose news it could get.
        self._alone = alone
        # The URL questions that it was sent, as hashes of the server and the question's id.
        self._open_pages: deque[int] = deque(maxlen=MAX_OPEN_PAGES)
        self._missed: set[str] = set()
        self._notices: dict[str, int] = {}
        self._ids = itertools.count(1)
        self._answers: dict[RequestId, asyncio.Future[Json]] = {}
        self._gone = False

    def announce(self, method: str) -> None:
        """Tell it that a list has changed, in whichever way it listens."""
        if self.channel is None:
            self._missed.add(method)
        self.notify(method, {})
        for stream in self.streams:
            stream(method, {})

    def attach(self, channel: Channel) -> None:
        """A new stream takes the old one's place, which may be dead without our knowing."""
        if self.channel:
            self.channel.finish()
        self.channel = channel
        while self._missed:
            self.notify(self._missed.pop(), {})

    def notify(self, method: str, params: Json) -> None:
        """Send a notification outside any request, which only the `initialize` revisions allow."""
        wanted = method != jsonrpc.LOG or is_logged(params, self.log_level)
        if self.revision and self.channel and wanted:
            self.channel.send(jsonrpc.notification(method, params))

    def note_page(self, server: str, question: object) -> None:
        """Remember a server's question that sends the user to a URL."""
        if isinstance(question, dict) and "elicitationId" in question:
            self._open_pages.append(hash((server, str(question["elicitationId"]))))

    def was_sent_to_page(self, server: str, id: object) -> bool:
        """Whether the news that this question is settled is for this client."""
        return self._alone or hash((server, str(id))) in self._open_pages

    def add_notice(self, text: str) -> None:
        """Append text to its next tool result, once. Repeats are folded."""
        if text in self._notices or len(self._notices) < MAX_NOTICES:
            self._notices[text] = self._notices.get(text, 0) + 1

    def with_notices(self, result: Json) -> Json:
        """The tool result with the waiting notices appended, which uses them up."""
        if not self._notices or not isinstance(content := result.get("content", []), list):
            return result
        notices, self._notices = self._notices, {}
        texts = (text if n == 1 else f"{text} ({n} times)" for text, n in notices.items())
        return {**result, "content": [*content, *({"type": "text", "text": t} for t in texts)]}

    async def ask(self, channel: Channel | None, method: str, params: Json) -> Json:
        """Send a request, as the `initialize` revisions allow. Raises `RpcError`."""
        if channel is None or self._gone:
            raise RpcError(jsonrpc.INTERNAL_ERROR, "The client cannot be reached")
        id = next(self._ids)
        answer: asyncio.Future[Json] = asyncio.get_running_loop().create_future()
        self._answers[id] = answer
        try:
            channel.send(jsonrpc.request(id, method, legacy_question(method, params)))
            return await answer
        except asyncio.CancelledError:
            channel.send(jsonrpc.notification(jsonrpc.CANCELLED, {"requestId": id}))
            raise
        finally:
            del self._answers[id]

    def take_response(self, response: Json) -> None:
        """Hand the client's response to the `ask` that awaits it."""
        answer = self._answers.get(jsonrpc.own_number(response.get("id")))
        if answer is None or answer.done():
            return
        if response.get("error") is not None:
            answer.set_exception(jsonrpc.error_of(response))
        else:
            answer.set_result(table(response, "result"))

    def stop_asking(self) -> None:
        """No answer can come any more."""
        self._gone = True
        for answer in self._answers.values():
            if not answer.done():
                answer.set_exception(RpcError(jsonrpc.INTERNAL_ERROR, "The client has gone"))


def is_logged(message: Json, threshold: str | None) -> bool:
    """Whether a log message is at or above the level that a client asked for."""
    level = message.get("level")
    if threshold is None or level not in LOG_LEVELS:
        return True
    return LOG_LEVELS.index(level) >= LOG_LEVELS.index(threshold)


def can_answer(capabilities: Json, method: str, params: Json) -> bool:
    """Whether a client with these capabilities can take a server's request."""
    if method == jsonrpc.SAMPLE:
        has_means = not params.get("tools") or "tools" in table(capabilities, "sampling")
        return has_means and capabilities.get("sampling") is not None
    if method != jsonrpc.ELICIT or capabilities.get("elicitation") is None:
        return False
    modes = table(capabilities, "elicitation")
    return "url" in modes if params.get("mode") == "url" else "form" in modes or "url" not in modes
