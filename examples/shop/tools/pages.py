"""An MCP server over a folder of Markdown: python3 tools/pages.py FOLDER"""

import sys
from pathlib import Path

from mcp_stdio import serve

FOLDER = Path(sys.argv[1])
PAGES = {path.stem: path.read_text("utf-8") for path in sorted(FOLDER.glob("*.md"))}


def list_pages():
    """List the pages."""
    return "\n".join(PAGES)


def read_page(name):
    """Read one page."""
    if name not in PAGES:
        raise ValueError(f"no page is named {name!r}; there are: {', '.join(PAGES)}")
    return PAGES[name]


def search(text):
    """Find the lines that contain some text."""
    hits = [
        f"{name}:{number}: {line}"
        for name, page in PAGES.items()
        for number, line in enumerate(page.splitlines(), 1)
        if text.casefold() in line.casefold()
    ]
    return "\n".join(hits) or "nothing found"


print(f"read {len(PAGES)} pages from {FOLDER}/", file=sys.stderr)
serve(FOLDER.name, [list_pages, read_page, search])
