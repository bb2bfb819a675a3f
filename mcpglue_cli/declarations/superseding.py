"""Copies that are not peers: those that their client merges, and those that no client reads."""

from collections.abc import Sequence

from mcpglue_cli.declarations.declaration import Declaration


def settled(copies: Sequence[Declaration]) -> Sequence[Declaration]:
    """The copies of one name, with those that have no say of their own marked as superseded.

    Within a preset, the copy that has the say comes first.
    """
    if len(copies) < 2:
        return copies
    groups: dict[tuple[str, str], list[Declaration]] = {}
    has_live = any(copy.usable and not copy.file.is_dead for copy in copies)
    for copy in copies:
        marked = copy._replace(superseded=True) if copy.file.is_dead and has_live else copy
        groups.setdefault((copy.preset.id, copy.file.source.scope), []).append(marked)
    return [copy for group in groups.values() for copy in _merged(group)]


def merged_into(copy: Declaration, copies: Sequence[Declaration]) -> list[Declaration]:
    """The other copies that the client merges into this one, and so go wherever it goes."""
    return [
        each
        for each in copies
        if each.superseded and each is not copy and not each.file.is_dead
        if (each.preset.id, each.file.source.scope) == (copy.preset.id, copy.file.source.scope)
    ]


def _merged(copies: list[Declaration]) -> list[Declaration]:
    """The strongest whole entry takes the meaning of all."""
    if len(copies) == 1:
        return copies
    # A preset lists a project's files weakest first, and personal ones strongest first.
    layers = copies if copies[0].file.source.scope == "project" else copies[::-1]
    whole = [each for each in layers if each.usable]
    paths = {each.file.real_path for each in layers}
    is_sound = whole and all(each.valid for each in layers) and 1 < len(paths) == len(layers)
    is_read = all(each.preset.client.reads_file(each.file.path) for each in layers)
    if not (is_sound and is_read and layers[0].preset.merges_entries):
        return copies
    from mcpglue_cli.declarations.merging import merged

    switched = [each for each in layers if each.fields.keys() & {"enabled", "disabled"}]
    enabled = switched[-1].entry.enabled if switched else True
    joined = merged(whole[::-1])
    # Layers that are each sound may still add up to no server. Then the strongest stands alone.
    entry = (joined if joined.usable else whole[-1]).entry._replace(enabled=enabled)
    others = (
        each._replace(superseded=True, entry=each.entry._replace(enabled=enabled))
        for each in layers
        if each is not whole[-1]
    )
    return [whole[-1]._replace(entry=entry), *others]
