"""The lists that switch servers on and off, wherever a client keeps them."""

from collections.abc import Iterator
from typing import NamedTuple

from mcpglue_cli.client_view.stack import LOADS, Setting, Stack, Verdict
from mcpglue_cli.declarations.declaration import Declaration
from mcpglue_cli.declarations.fields import split_path
from mcpglue_cli.declarations.loading import Gate
from mcpglue_cli.declarations.templates import show
from mcpglue_cli.diagnostics.codes import loading as codes
from mcpglue_cli.diagnostics.model import Code, Diagnostic, Place
from mcpglue_cli.documents.tree import Node


class NameList(NamedTuple):
    """One file's list."""

    setting: Setting
    items: dict[str, Node]
    # It also has items that match by something other than a name.
    has_patterns: bool


class GateCheck:
    """One gate, with its lists as they stand in one stack."""

    def __init__(self, stack: Stack, gate: Gate) -> None:
        self.gate, self._client = gate, stack.client_name
        files = gate.files
        if gate.needs_trust and stack.distrust:
            own = {each.name for each in stack.layers if each.folder} - stack.trusted_settings
            files = tuple(name for name in files if name not in own and name not in gate.keys)
        if gate.only_key and _is_true(stack.settings(files[:1], gate.only_key)):
            files = files[:1]
        self._lists = [
            _list_of(gate, setting)
            for name in files
            for setting in stack.settings([name], gate.keys.get(name, gate.key))
        ]
        self._passes_all = bool(gate.all_key) and _is_true(stack.settings(files, gate.all_key))
        self._passes_all |= bool(gate.variable) and gate.variable not in stack.variables
        if gate.intersects and self._lists:
            self._passes_all = not set.intersection(*(set(each.items) for each in self._lists))

    def verdict(self, server: Declaration) -> Verdict:
        """What this gate makes of an entry."""
        gate, client = self.gate, self._client
        if server.file.source.scope not in gate.scopes or self._passes_all:
            return LOADS
        if gate.kind == "unknown":
            message = f"{client} decides by {gate.depends_on}, which mcpglue does not see"
            return Verdict("unknown", self._reason(codes.LOADING_UNKNOWN, message, server, None))
        name = server.name.lower() if gate.lower_case else server.name
        naming = [each for each in self._lists if name in each.items]
        key = self._key
        if gate.kind == "approve":
            message = f"{client} has no approval for this, and will ask for one"
            asks = Verdict("asks", self._reason(codes.AWAITS_APPROVAL, message, server, None))
            return LOADS if naming else asks
        if gate.kind == "deny" and naming:
            item = naming[0].items[name]
            place = naming[0].setting.file.place(item.key or item.span)
            message = f"{key or 'this file'} switches it off in {client}"
            return Verdict("no", self._reason(codes.SWITCHED_OFF, message, server, place))
        if gate.kind == "allow":
            lacking = [each for each in self._lists if name not in each.items]
            if naming and not (gate.intersects and lacking):
                return self._identity(naming[0], name, server)
            if lacking and not any(each.has_patterns for each in self._lists):
                message = f"{client} loads only the servers in {key}"
                place = lacking[0].setting.place
                return Verdict("no", self._reason(codes.NOT_ON_ALLOW_LIST, message, server, place))
        if unread := next((each for each in self._lists if each.has_patterns), None):
            message = f"{key} has items that {client} matches by more than a name"
            remedy = "Compare them with the server's command or URL."
            return Verdict("unknown", codes.LOADING_UNKNOWN(message, remedy, unread.setting.place))
        return LOADS

    @property
    def _key(self) -> str:
        return self.gate.key.rpartition("}.")[2]

    def _identity(self, found: NameList, name: str, server: Declaration) -> Verdict:
        """A list may also say what a server of that name must run or contact."""
        if not self.gate.identity:
            return LOADS
        field = "command" if server.entry.transport == "stdio" else "url"
        item, actual = found.items[name], server.entry.command or server.entry.url or ()
        wanted = item.find(split_path(self.gate.identity.get(field, field)))
        place = Setting(found.setting.file, item).place
        if wanted and not isinstance(wanted.value, str):
            message = f"{self._client} matches its {field} against a pattern"
            return Verdict("unknown", self._reason(codes.LOADING_UNKNOWN, message, server, place))
        if wanted and wanted.value == show(actual):
            return LOADS
        message = f"{self._client} allows this name only with another {field}"
        return Verdict("no", self._reason(codes.NOT_ON_ALLOW_LIST, message, server, place))

    def _reason(
        self, code: Code, message: str, server: Declaration, place: Place | None
    ) -> Diagnostic:
        remedy = self.gate.remedy.replace("{key}", self._key).replace("{name}", server.name)
        return code(message, remedy, place)


def _is_true(settings: Iterator[Setting]) -> bool:
    """Whether the strongest file that has a flag sets it."""
    return next((each.node.value is True for each in settings), False)


def _list_of(gate: Gate, setting: Setting) -> NameList:
    node = setting.node
    named = [(item.members.get(gate.item) if gate.item else item, item) for item in node.items]
    items = {name.value: item for name, item in named if name and isinstance(name.value, str)}
    for key, member in node.members.items():
        switch = member.members.get(gate.switch)
        if not gate.switch or (switch and switch.value is False):
            items[key] = member
    return NameList(setting, items, any(name is None for name, _ in named))
