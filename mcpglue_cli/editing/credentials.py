"""Find the credentials that a write would put into a file."""

import re

from mcpglue_cli.declarations import templates
from mcpglue_cli.declarations.entry import Entry, Part, name_in
from mcpglue_cli.diagnostics.masking import secret_ranges
from mcpglue_cli.diagnostics.placeholders import is_placeholder
from mcpglue_cli.editing.parts import comparable

_SWITCHES = ("true", "false", "0", "1")
# As in `X-Team: docs`: too short and plain for a key, and release 1 carried it without a flag.
_LABEL = re.compile(r"[a-z]{1,6}")


def inline_credentials(entry: Entry, written: list[Part]) -> list[Part]:
    """Those of the `written` parts that may hold one: those that are masked on screen.

    Unlike `validate`, this errs towards yes. Only a plain placeholder is let through.
    """
    args = [templates.show(arg) for arg in entry.args]
    wanted = set(map(comparable, written)) - {Part("oauth", "client_id")}
    texts = [(part, templates.show(template)) for part, template in entry.texts()]
    texts += [(Part("unsupported", key), str(data)) for key, data in entry.unsupported.items()]
    return [
        part
        for part, text in texts
        if comparable(part) in wanted
        and text.lower() not in _SWITCHES
        and not all(
            is_placeholder(text[start:end])
            for start, end in secret_ranges(
                text,
                name_in(args, *part),
                header=part.field == "headers" and not _LABEL.fullmatch(text),
            )
        )
    ]
