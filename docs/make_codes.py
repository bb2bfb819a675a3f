"""Write codes.md from the catalogue: `python docs/make_codes.py`."""

import re
from pathlib import Path

from mcpglue_cli.diagnostics.catalogue import sections

PAGE = Path(__file__).with_name("codes.md")
OPENING = """\
# Diagnostic codes

<!-- Written by `python docs/make_codes.py` from mcpglue_cli/diagnostics/codes. -->

`mcpglue explain CODE` prints any of these. The table gives each code's usual severity. \
A finding may be milder when less is at stake, or when the client's behaviour is less certain. \
Errors fail `validate`, warnings fail it with \
`--strict`, and notes never do.
"""


def cell(text):
    """Outside code spans, `<name>` would be taken for HTML and `$a$` for mathematics."""
    pieces = text.replace("|", "\\|").split("`")
    pieces[::2] = [re.sub(r"[<$*]", r"\\\g<0>", piece) for piece in pieces[::2]]
    return "`".join(pieces)


def page():
    lines = [OPENING]
    for title, codes in sections().items():
        lines += [f"## {title}", "", "| Code | Severity | Meaning |", "|---|---|---|"]
        lines += [
            f"| `{code.name}` | {code.severity} | {cell(f'{code.summary}. {code.explanation}')} |"
            for code in codes
        ]
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
