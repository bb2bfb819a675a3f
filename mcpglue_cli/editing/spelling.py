"""Write a template in the words of a preset's client, or say why it has none for it."""

from collections.abc import Collection
from typing import NamedTuple

from mcpglue_cli.declarations import meaning, templates
from mcpglue_cli.declarations.presets import Preset
from mcpglue_cli.declarations.rebasing import WORKSPACE, anchored
from mcpglue_cli.declarations.templates import Ref, Template
from mcpglue_cli.diagnostics.masking import mask


class Unspellable(NamedTuple):
    """Why a client has no way to write a template."""

    reason: str
    # The reference that the client lacks, when that is the trouble.
    ref: Ref | None = None


def means(text: str, template: Template, field: str, preset: Preset) -> bool:
    """Whether mcpglue and the client would both read `text` as `template`."""
    return all(
        templates.parse(text, syntaxes, escapes=field in preset.escapes) == template
        for syntaxes in (preset.syntaxes, preset.client.syntaxes_in(field))
    )


def spell(
    template: Template,
    field: str,
    preset: Preset,
    *,
    in_workspace: bool,
    bridged: Collection[str] = (),
) -> str | Unspellable:
    """The text that the client reads as `template`. It leaves `bridged` names to mcp-remote."""
    client = preset.client
    if bridged:
        return _for_bridge(template, preset, bridged)
    syntaxes = client.syntaxes_in(field)
    if templates.spell(WORKSPACE, syntaxes) is None:
        if in_workspace or field in ("cwd", "env_file"):
            template = meaning.relative(template)
    elif field == "env_file":
        template = anchored(template)  # Clients do not say what such a path is relative to.
    text = ""
    for part in template:
        spelt = part if isinstance(part, str) else templates.spell(part, syntaxes)
        if spelt is None and isinstance(part, Ref):
            # Only the key that it stands under could tell whether a default is a secret.
            shown = mask(templates.show((part._replace(default=part.default and "..."),)))
            return Unspellable(f"{client.name} has no way to write {shown} there", part)
        if isinstance(part, Ref) and part.name in client.withholds and field in ("url", "headers"):
            return Unspellable(f"{client.name} never sends {part.name} to a remote server", part)
        text += spelt or ""
    if not means(text, template, field, preset):
        return Unspellable(
            f"its literal '$', '%' or '{{' would be read as a variable in {preset.files[0]}"
        )
    return text


def _for_bridge(template: Template, preset: Preset, bridged: Collection[str]) -> str | Unspellable:
    text = ""
    for part in template:
        if isinstance(part, Ref) and part.name in bridged and part == Ref("env", part.name):
            if "${NAME}" not in preset.syntaxes:
                reason = f"mcp-remote fills {part.name} in, which cannot be said in that file"
                return Unspellable(reason, part)
            text += templates.show((part,))
        elif isinstance(spelt := spell((part,), "args", preset, in_workspace=False), Unspellable):
            return spelt
        else:
            text += spelt
    return text
