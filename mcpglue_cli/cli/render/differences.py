"""How the copies of a server differ. Each value is shown whole."""

from collections.abc import Iterator

from mcpglue_cli.cli.render.text import Piece, StyledLine
from mcpglue_cli.declarations.servers import Server
from mcpglue_cli.diagnostics.masking import mask_tokens


def difference_lines(server: Server) -> Iterator[StyledLine]:
    """Each field in which the copies differ, with each copy's place and value under it."""
    for field, values in server.differences:
        yield ["  ", (mask_tokens(field), "warning")]
        places = [str(place._replace(column=None)) for place, _ in values]
        width = max(map(len, places))
        for place, (_, text) in zip(places, values, strict=True):
            shown: Piece = ("(not set)", "faint") if text is None else text
            yield ["    ", (place.ljust(width), "faint"), "  ", shown]
