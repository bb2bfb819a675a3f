"""`mcpglue lock`: ask each granted server what it offers, and write that down or compare it."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from mcpglue_cli.declarations.workspace import ADD_ONE
from mcpglue_cli.diagnostics.codes import locking as codes
from mcpglue_cli.diagnostics.masking import printable
from mcpglue_cli.diagnostics.model import Diagnostic, Place, Refusal
from mcpglue_cli.documents.parse import parse
from mcpglue_cli.editing.changes import FileChange
from mcpglue_cli.operations.one_shot import Show, failure, run_once, survey_all
from mcpglue_cli.operations.transaction import transaction
from mcpglue_cli.policy.catalogue import Catalogue, CatalogueChange, differences
from mcpglue_cli.policy.lock import LARGEST_LOCK, Lock, load_lock, read_lock, shown_lock
from mcpglue_cli.policy.lock_format import lock_text, parse_lock
from mcpglue_cli.policy.portable import without_tokens
from mcpglue_cli.policy.snapshot import Snapshot
from mcpglue_cli.protocol.jsonrpc import RpcError
from mcpglue_cli.storage.homes import make_private
from mcpglue_cli.supervisor import notices
from mcpglue_cli.supervisor.driver import Supervisor
from mcpglue_cli.supervisor.eligibility import session_diagnostics
from mcpglue_cli.supervisor.options import as_for_any_client, one_attempt, roots_only
from mcpglue_cli.supervisor.secrets import Secrets
from mcpglue_cli.supervisor.supervised_server import SupervisedServer
from mcpglue_cli.upstream.contract import CallFailed, ConnectionFailed

_ALLOW_THEM = "Review the servers with `mcpglue scan`, then allow them: mcpglue allow --all"


class LockOutcome(NamedTuple):
    """What the servers offer now, beside what the lock held."""

    # The file, as messages name it.
    shown: str
    personal: bool
    before: Mapping[str, Catalogue]
    # Of the servers that were asked.
    offered: Mapping[str, Catalogue]
    # Those in the lock that are no longer declared.
    gone: Sequence[str]
    diagnostics: Sequence[Diagnostic]
    written: bool = False

    @property
    def changes(self) -> list[CatalogueChange]:
        """Every difference, server by server."""
        return [
            change
            for name in sorted({*self.offered, *self.gone})
            for change in differences(
                name, self.before.get(name, Catalogue()), self.offered.get(name, Catalogue())
            )
        ]

    @property
    def has_failed(self) -> bool:
        """Whether something kept a server from being asked that should have been."""
        return any(each.severity == "error" for each in self.diagnostics)


def check_lock(
    snapshot: Snapshot, only: tuple[str, ...], show: Show, *, personal: bool
) -> LockOutcome:
    """Compare the servers with a lock: the project's if there is one, unless `personal`."""
    lock = _usable(snapshot.root, personal) or _usable(snapshot.root, personal=True)
    if lock is None:
        remedy = f"Write one: mcpglue lock{' --personal' * personal}"
        raise Refusal(codes.NO_LOCK("there is no lock to check", remedy))
    return _survey(snapshot, only, lock, show, remembers=False)


def write_lock(
    snapshot: Snapshot, only: tuple[str, ...], show: Show, *, personal: bool
) -> LockOutcome:
    """Lock the servers as they are now. If one fails, nothing is written.

    What the lock holds of a server that was not asked stays.
    """
    lock = _to_update(snapshot.root, personal)
    outcome = _survey(snapshot, only, lock, show, remembers=True)
    if outcome.has_failed:
        return outcome
    with transaction(snapshot.root, snapshot.presets_file, dry_run=False) as work:
        held = _to_update(snapshot.root, personal).servers  # It may have changed meanwhile.
        kept = {name: each for name, each in held.items() if name not in outcome.gone}
        servers = {**kept, **outcome.offered}
        if change := _file_change(snapshot.root, lock, servers):
            work.save_own(change, partial(_usable, snapshot.root, personal))
    return outcome._replace(before=held, written=change is not None)


def _usable(root: Path, personal: bool) -> Lock | None:
    lock = load_lock(root, personal=personal)
    if lock and lock.error:
        raise Refusal(lock.error)
    return lock


def _to_update(root: Path, personal: bool) -> Lock:
    """A new personal lock starts from the project's, since it takes that one's place whole."""
    found = _usable(root, personal) or load_lock(root, personal=False)
    return Lock(shown_lock(root, personal=personal), personal, found.servers if found else {})


def _file_change(root: Path, lock: Lock, servers: Mapping[str, Catalogue]) -> FileChange | None:
    path, old = read_lock(root, personal=lock.personal)
    text = lock_text(servers)
    if old is not None and lock_text(parse_lock(old, lock.shown)) == text:
        return None
    new = (text.replace("\n", "\r\n") if old and b"\r\n" in old else text).encode()
    if len(new) > LARGEST_LOCK:
        message = f"the lock would be larger than the limit of {LARGEST_LOCK:,} bytes"
        raise Refusal(codes.INVALID_LOCK(message, "Exclude some tools.", Place(lock.shown)))
    parse_lock(new, lock.shown)  # It has other limits too.
    if lock.personal:
        make_private(make_private(path.parent.parent) / path.parent.name)
    before = None if old is None else parse(old, "toml")
    return FileChange(
        lock.shown, path, before, parse(new, "toml"), mode=0o600 if lock.personal else None
    )


def _survey(
    snapshot: Snapshot, only: tuple[str, ...], lock: Lock, show: Show, *, remembers: bool
) -> LockOutcome:
    # A server in a file that cannot be read would be taken for one that is gone.
    if not only and (errors := session_diagnostics(snapshot)):
        raise Refusal(*errors)

    async def ask_each(supervisor: Supervisor, _: Show) -> LockOutcome:
        offered: dict[str, Catalogue] = {}
        diagnostics: list[Diagnostic] = []
        for member in supervisor.members:
            name = member.server.name
            if member.status.selected:
                try:
                    offered[name] = await _catalogue(supervisor, member, lock.of(name))
                except Refusal as refusal:
                    diagnostics += refusal.diagnostics
                else:
                    diagnostics += filter(None, [notices.hidden(member.server, offered[name])])
            elif member.status.state == "unauthorized":
                diagnostics.append(_not_granted(member, lock))
        declared = snapshot.workspace.servers
        gone = [] if only else [name for name in lock.servers if name not in declared]
        outcome = LockOutcome(lock.shown, lock.personal, lock.servers, offered, gone, diagnostics)
        if not (offered or gone or outcome.has_failed) and (diagnostics or not lock.servers):
            remedy = _ALLOW_THEM if declared else ADD_ONE
            message = "no server is allowed to start"
            nothing = codes.SERVER_NOT_LOCKED(message, remedy, severity="error")
            return outcome._replace(diagnostics=[nothing])
        if remembers and not outcome.has_failed:
            await survey_all(map(supervisor.member, offered))
            for name in offered:
                supervisor.member(name).offering.mark_reviewed()
        return outcome

    hooks = as_for_any_client(roots_only(snapshot.root))
    options = one_attempt(only)._replace(hooks=lambda _: hooks, remembers=remembers)
    return run_once(snapshot, only, ask_each, show, options)


async def _catalogue(
    supervisor: Supervisor, member: SupervisedServer, locked: Catalogue
) -> Catalogue:
    name, why = member.server.name, None
    try:
        await member.relist("prompts/list")
    except (ConnectionFailed, CallFailed, RpcError) as error:
        why = f"did not list its prompts: {printable(member.redact(str(error)))[:300]}"
    # Some servers add tools, and say so, just after the handshake.
    if not await supervisor.caught_up(member):
        why = "did not list its tools again after it said that they had changed"
    if not member.status.up:
        raise Refusal(failure(member))
    if why:
        remedy = "See its own log, or name the other servers with --server."
        raise Refusal(
            codes.SERVER_NOT_LOCKED(f"'{name}' {why}", remedy, server=name, severity="error")
        )
    catalogue, secrets = member.offering.as_locked(locked), Secrets(member)
    # One with a secret in its name is locked under another, and so stays withheld.
    tools, prompts = (
        {without_tokens(secrets.in_name(key)): item for key, item in items.items()}
        for items in catalogue[:2]
    )
    return Catalogue(tools, prompts, catalogue.instructions)


def _not_granted(member: SupervisedServer, lock: Lock) -> Diagnostic:
    name = member.server.name
    fate = "stays as it is locked" if name in lock.servers else "is withheld until it is locked"
    message = f"it is not allowed to start, so it was not asked, and {fate}"
    return codes.SERVER_NOT_LOCKED(message, _ALLOW_THEM, server=name)
