"""Keys that stand one level too deep in an entry."""

from collections.abc import Collection, Iterator

from mcpglue_cli.checks.finding import Finding, Fix, found_in, quoted
from mcpglue_cli.declarations.clients import ClientProfile
from mcpglue_cli.declarations.declaration import Declaration, Written
from mcpglue_cli.diagnostics.codes import checking, launching


def buried_keys(
    declaration: Declaration, written: Written, own: Collection[str]
) -> tuple[str, Fix | None] | None:
    """The remedy for an unknown key that wraps keys of the entry, as `transport` often does."""
    members = written.node.members
    wanted = [key for key in members if key in own]
    # Beside a connection of its own, a second one may be another server.
    if not wanted or (
        declaration.entry.transport
        and {"command", "url"} & set(members) - _same(declaration, written)
    ):
        return None
    remedy = f"Move {', '.join(quoted((key,)) for key in wanted)} up, into the entry itself."
    is_certain = len(wanted) == len(members)
    return remedy, _lift(declaration, written, {key: key for key in wanted}) if is_certain else None


def check_form(declaration: Declaration, client: ClientProfile) -> Iterator[Finding]:
    """Find a command that is nested as the client once had it, and variables in its settings."""
    command, members = declaration.fields.get("command"), declaration.node.members
    if not command or not (flat := declaration.preset.fields["command"][0]):
        return
    if len(command.path) == 2 and len(flat) == 1:
        holder = Written(command.path[:1], members[str(command.path[0])])
        names = {key: flat[0] if key == command.path[1] else key for key in holder.node.members}
        finding = found_in(
            declaration,
            holder.node.key,
            launching.OLD_FORM,
            f"{client.name} has replaced this nested form of {quoted(holder.path)}",
            f"Make {quoted(holder.path)} the program itself, with 'args' and 'env' beside it.",
        )
        yield finding._replace(fix=_lift(declaration, holder, names))
    settings = members.get("settings") if "settings" in client.stub_keys else None
    if settings and settings.members:
        yield found_in(
            declaration,
            settings.key,
            checking.IGNORED_KEY,
            f"{client.name} gives 'settings' only to an extension's server, so this one gets none",
            "Move its variables to 'env'.",
            "warning",
        )


def _same(declaration: Declaration, holder: Written) -> set[str]:
    """The keys that the holder only repeats."""
    outer, inner = declaration.node.members, holder.node.members
    return {key for key in inner if key in outer and outer[key].data() == inner[key].data()}


def _lift(declaration: Declaration, holder: Written, names: dict[str, str]) -> Fix | None:
    """None when a value would be overwritten, or a comment lost."""
    others = set(declaration.node.members) - {holder.path[0]} - _same(declaration, holder)
    content, (start, end) = declaration.file.content, holder.node.span
    if not content or others & set(names.values()):
        return None
    text = content.text[start:end]
    for _, node in sorted(holder.node.walk(()), key=lambda each: -each[1].span.start):
        if isinstance(node.value, str):
            text = text[: node.span.start - start] + text[node.span.end - start :]
    has_comment = "/" in text or "#" in text or not text.startswith("{")
    return None if has_comment else Fix("lift", (*declaration.path, *holder.path), names)
