"""The supervised servers as the gateway uses them: finding one, listing it, forwarding to it."""

import asyncio
import math
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from mcpglue_cli.declarations.names import served_name
from mcpglue_cli.diagnostics.codes.connecting import SERVER_BUSY
from mcpglue_cli.diagnostics.model import Diagnostic, Refusal
from mcpglue_cli.gateway.frontend.client import LOG_LEVELS
from mcpglue_cli.gateway.frontend.request import Request
from mcpglue_cli.gateway.log_levels import LogLevels
from mcpglue_cli.protocol import jsonrpc
from mcpglue_cli.protocol.budget import MIB, Budget, weight
from mcpglue_cli.protocol.jsonrpc import VIEWS_EXTENSION, Json, RpcError, table
from mcpglue_cli.protocol.listing import SHAPES, Listing
from mcpglue_cli.supervisor.driver import Supervisor
from mcpglue_cli.supervisor.secrets import Secrets
from mcpglue_cli.supervisor.supervised_server import SupervisedServer
from mcpglue_cli.upstream.contract import REQUEST_ERRORS, Caller, CallFailed

# Of one client's open requests to one server, each counted as at least `_REQUEST_BYTES`.
OPEN_REQUEST_BYTES = 32 * MIB
_REQUEST_BYTES = OPEN_REQUEST_BYTES // 4096


class Servers:
    """A session's servers, by the ids and prefixed names that clients use."""

    def __init__(self, supervisor: Supervisor, *, prefixed: bool) -> None:
        self.supervisor, self.prefixed = supervisor, prefixed
        self.has_settled = False
        self.log_levels = LogLevels()
        self._by_id: dict[str, SupervisedServer] = {}
        self._surveyed: set[tuple[str, str | None]] = set()
        # How long the first lists have waited, as of the latest bound that has passed.
        self._waited = 0.0
        self._timers: list[asyncio.TimerHandle] = []
        self._background: set[asyncio.Task[Any]] = set()
        self._open = Budget(OPEN_REQUEST_BYTES)
        self.settle_anew()

    def settle_anew(self) -> None:
        """Have the next lists wait for servers that are starting, each within its bound."""
        timing, loop = self.supervisor.options.timing, asyncio.get_running_loop()
        for timer in self._timers:
            timer.cancel()
        bounds = timing.known_patience, timing.lazy_patience
        self._timers = [loop.call_later(bound, self._note_waited, bound) for bound in bounds]
        self.has_settled, self._waited = False, 0.0
        self.refresh()

    def _note_waited(self, seconds: float) -> None:
        self._waited = seconds
        if not self.has_settled:
            self.supervisor.tell_watchers()

    def _holds_up(self, member: SupervisedServer) -> bool:
        options = self.supervisor.options
        bound = options.timing.lazy_patience if options.lazy else math.inf
        if member.offering.record:
            bound = options.timing.known_patience
        return member.awaited and self._waited < bound

    def refresh(self) -> None:
        """Take the supervisor's present servers, and note whether the first lists still wait."""
        self._by_id = {member.server.id: member for member in self.supervisor.members}
        self.has_settled |= not any(map(self._holds_up, self._by_id.values()))

    def selected(self) -> list[SupervisedServer]:
        """One that is down stays listed, so that a call to it can say why."""
        return [member for member in self._by_id.values() if member.state.selected]

    def with_id(self, id: str) -> SupervisedServer | None:
        """The server with this id, if there is one."""
        return self._by_id.get(id)

    def public_name(self, member: SupervisedServer, name: str) -> str:
        """The name by which clients know a server's tool or prompt."""
        if not self.prefixed:
            return name
        return served_name(member.server.id, name)

    def owner_of(self, public_name: str) -> SupervisedServer | None:
        """The server that a public name belongs to, whether or not it lists that name."""
        if not self.prefixed:
            return next(iter(self._by_id.values()), None)
        id, separator, _ = public_name.partition("__")
        return self._by_id.get(id) if separator else None

    async def first_settled(self) -> None:
        """Only the first lists wait for servers that are starting; later ones are announced."""
        if not self.has_settled:
            await self.supervisor.until(lambda: self.has_settled)

    async def listing(self, member: SupervisedServer, method: Listing) -> list[Json]:
        """Asked afresh, without what the lock withholds.

        A server that is idle or down, or that fails to list, keeps its last listing. An idle one
        without any is started, and one that is being reconnected is waited for.
        """
        patience = self.supervisor.options.timing.lazy_patience
        with suppress(TimeoutError, *REQUEST_ERRORS):
            known = member.offering.inventory
            if member.state.phase == "idle" and method not in known.lists:
                await asyncio.wait_for(self.supervisor.started(member), patience)
            elif method not in known.lists and SHAPES[method].capability in known.capabilities:
                await self.supervisor.started(member)
            if member.connection:
                await member.relist(method)
        return member.offering.admitted(method)

    def survey(self, member: SupervisedServer) -> None:
        """Ask a new connection for the lists that the store lacks, for a lazy session to show.

        Only once, since a server may crash on a question that no client would have put.
        """
        if (declared := (member.server.name, member.server.fingerprint)) not in self._surveyed:
            self._surveyed.add(declared)
            self.in_background(member.survey())

    async def forward(
        self, member: SupervisedServer, request: Request, method: str, params: Json
    ) -> Json:
        """Send a client's request on to a server. A tool call goes through `call_tool` instead."""
        with (
            self.serving(member, request, params),
            await self.supervisor.borrow(member.server.name) as connection,
        ):
            caller, seconds = await self.caller(member, request), member.call_seconds
            return await connection.request(method, params, seconds=seconds, caller=caller)

    @contextmanager
    def serving(self, member: SupervisedServer, request: Request, params: Json) -> Iterator[None]:
        """Hold a request for a server, through any waiting. Raises `CallFailed` without room.

        Each pair of a client and a server has its own room, so that none can starve another.
        """
        size = max(weight(params), _REQUEST_BYTES)
        pair = member, None if request.client.anonymous else request.client
        if not self._open.take(size, pair):
            name = member.server.name
            message = f"too many of this client's requests are waiting for '{name}' already"
            remedy = "This one was not sent. Try again when the others are answered."
            raise CallFailed(SERVER_BUSY(message, remedy, server=name))
        member.begin_use()
        try:
            yield
        except RpcError as error:
            if error.code == jsonrpc.URL_ELICITATION_REQUIRED and isinstance(error.data, dict):
                pages = error.data.get("elicitations")
                for page in pages if isinstance(pages, list) else ():
                    request.client.note_page(member.server.id, page)
            raise
        finally:
            member.end_use()
            self._open.give_back(size, pair)

    async def caller(self, member: SupervisedServer, request: Request) -> Caller:
        """Link the server's questions and notifications to a request, at its log level."""
        if request.log_level and member.connection:
            self.log_levels.want([request.log_level, self.log_levels.level])
            await self.log_levels.tell(member.connection)
        return Caller(
            request.client,
            partial(self._answer_server, member, request),
            partial(self._pass_on, member, request),
            offer(request.capabilities),
            partial(self._answer_round, request),
        )

    def in_background(self, work: Coroutine[Any, Any, object]) -> None:
        """Run work that nobody waits for."""
        task = asyncio.create_task(work)
        self._background.add(task)
        task.add_done_callback(self._background.discard)

    def attributed(self, member: SupervisedServer, method: str, params: Json) -> Json:
        """A log message names its server, and holds no secret, since clients store it."""
        if method != jsonrpc.LOG:
            return params
        level = {"level": params["level"]} if params.get("level") in LOG_LEVELS else {}
        try:
            said = Secrets(member).in_data(params)
        except Refusal as refused:
            said = {"data": refused.diagnostics[0].message}
        return {**({"logger": member.server.id} if self.prefixed else {}), **said, **level}

    def _pass_on(
        self, member: SupervisedServer, request: Request, method: str, params: Json
    ) -> None:
        request.notify(method, self.attributed(member, method, params))

    async def _answer_server(
        self, member: SupervisedServer, request: Request, method: str, params: Json
    ) -> Json:
        if request.can_ask(method, params):
            request.client.note_page(member.server.id, params)
            return await request.ask(method, params)
        return answer_unaided(self.supervisor.snapshot.workspace.root, method)

    async def _answer_round(self, request: Request, questions: dict[str, Json]) -> Json:
        answers, for_client = {}, {}
        for key, question in questions.items():
            method = str(question.get("method"))
            # Where both speak 2026-07-28, a client that has roots is asked as it would be directly.
            has_roots = request.modern and request.capabilities.get("roots") is not None
            is_its_own = method == jsonrpc.ROOTS and has_roots
            if isinstance(early := request.early_answers.pop(key, None), dict):
                answers[key] = early
            elif is_its_own or request.can_ask(method, table(question, "params")):
                for_client[key] = question
            elif method in (jsonrpc.ROOTS, jsonrpc.ELICIT):
                answers[key] = answer_unaided(self.supervisor.snapshot.workspace.root, method)
            else:  # In this era no error can be given as an answer.
                raise jsonrpc.missing_capability(method)
        return {**answers, **await request.ask_all(for_client)}


def offer(client_capabilities: Json) -> Json:
    """What to tell a server that its client can do. The gateway answers for the roots itself."""
    offered: Json = {"roots": {}}
    for name in ("elicitation", "sampling"):
        if client_capabilities.get(name) is not None:
            offered[name] = table(client_capabilities, name)
    if views := table(table(client_capabilities, "extensions"), VIEWS_EXTENSION):
        offered["extensions"] = {VIEWS_EXTENSION: views}
    return offered


def answer_unaided(root: Path, method: str) -> Json:
    """The answer to a server's request that no client takes."""
    if method == jsonrpc.ROOTS:
        return jsonrpc.roots_result(root)
    if method == jsonrpc.ELICIT:
        return {"action": "decline"}
    raise RpcError(jsonrpc.METHOD_NOT_FOUND, f"No client of the gateway can answer {method}")


def explain(diagnostic: Diagnostic) -> str:
    """For a model to read, and to tell the user."""
    return f"mcpglue {diagnostic.code}: {diagnostic.message.rstrip('.')}. {diagnostic.help}"
