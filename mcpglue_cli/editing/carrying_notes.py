"""What a new copy will do otherwise, because another client runs it or it overwrites another."""

from collections.abc import Iterator

from mcpglue_cli.declarations.declaration import Declaration, DeclarationFile
from mcpglue_cli.declarations.entry import Entry, argument_part
from mcpglue_cli.declarations.launches import bridged_names, launch_of
from mcpglue_cli.declarations.templates import show
from mcpglue_cli.declarations.values import ends_in_sse
from mcpglue_cli.editing.parts import ABSENT, FILTER_PARTS, field_name, value_of
from mcpglue_cli.policy.forwarding import declaring, keeps_back, undeclared


def behaviour_notes(source: Declaration, entry: Entry, target: DeclarationFile) -> Iterator[str]:
    """Notes on `entry`, which is carried from `source` into `target`."""
    origin, client = source.preset.client, target.preset.client
    for word in undeclared(entry, launch_of(entry))[:20]:
        if keeps_back(client, word.text):
            yield (
                f"{client.name} keeps {word.text} from the container of '{source.name}', since "
                f"the entry does not declare it. Run: {declaring(source, word.text)}"
            )
    for index, names in bridged_names(entry).items():
        written = source.parts.get(argument_part(index))
        for name in (n for n in names if written and f"${{{n}}}" not in written.node.value):
            yield f"mcp-remote will take {name} from the 'env' of '{source.name}', not yours"
    is_sse = entry.transport == "http" and ends_in_sse(show(entry.url or ()))
    if (
        is_sse
        and origin.tries_sse(is_typed=source.is_typed)
        and not client.tries_sse(is_typed=True)
    ):
        way = "If it speaks SSE, give the new copy --transport sse with `mcpglue edit`"
        yield (
            f"{origin.name} falls back to SSE by itself, but {client.name} will try only "
            f"Streamable HTTP at the URL of '{source.name}', which ends in /sse. "
            + (way if "sse" in client.types else "Use the server's Streamable HTTP address")
        )


def lost_filters(old: Declaration, entry: Entry) -> Iterator[str]:
    """Name each tool filter that goes when `entry` overwrites `old`."""
    for part in FILTER_PARTS:
        if value_of(old.entry, part) not in (ABSENT, value_of(entry, part)):
            yield f"'{old.name}' had {field_name(part)} in {old.file.path}, which is replaced too"
