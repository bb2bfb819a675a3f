"""Draw docs/picture.svg from real output: python -m docs.make_picture

Needs the `test` extra. The commands run in a copy of examples/shop, on a pseudo-terminal.
"""

import os
import re
import shutil
import signal
import sys
import tempfile
import time
from html import escape
from itertools import groupby
from pathlib import Path

import pyte

from tests.cli.live.viewer import Viewer
from tests.supervisor.project import EXAMPLE, Project

PICTURE = Path(__file__).with_name("picture.svg")
DOCTOR = "mcpglue doctor --client claude --client codex"
COLUMNS, VIEW_LINES = 80, 20
# In pixels.
CELL, LINE, MARGIN, TITLE, GAP = 9, 20, 16, 36, 14
FONTS = "ui-monospace, SFMono-Regular, Menlo, Consolas, 'DejaVu Sans Mono', monospace"
# By pyte's names, in which yellow is brown. It gives any other colour in hexadecimal.
COLOURS = {
    "default": "e6edf3",
    "brightblack": "8b949e",
    "red": "ff7b72",
    "green": "56d364",
    "brown": "e3b341",
    "magenta": "d2a8ff",
    "cyan": "56d4dd",
}


def doctor_after_a_slip(project):
    """Claude Code's file has a trailing comma, and Codex trusts the folder."""
    original = (project.root / ".mcp.json").read_text()
    project.write(".mcp.json", original.replace('"tools/db.py"]', '"tools/db.py"],'))
    trust = f'[projects."{project.root}"]\ntrust_level = "trusted"\n'
    project.write("../.codex/config.toml", trust)
    viewer = Viewer(project, *DOCTOR.split()[1:])
    viewer.process.wait()
    project.write(".mcp.json", original)
    rows = capture(viewer)
    while not any(cell.data.strip() for cell in rows[-1]):
        rows.pop()
    return rows


def view_after_a_change_and_a_kill(project):
    """One server has changed since it was allowed, and another has just been killed."""
    project.run("allow", "--all")
    viewer = Viewer(project, "connect")
    viewer.sees("3/3 connected")
    viewer.resize(VIEW_LINES, COLUMNS)
    viewer.press("j")
    time.sleep(8)  # For some uptime to show.
    project.run("edit", "runbooks", "--set", "args.1=ops")
    viewer.sees("Press A")
    time.sleep(3)
    [session] = project.sessions()
    os.kill(session["servers"][-1]["pid"], signal.SIGKILL)
    viewer.sees("db", "↻ reconnecting")
    viewer.sees("q quit")
    return capture(viewer)


def capture(viewer):
    """pyte knows no faint text, so the output is played again with grey in its place."""
    viewer.text()
    screen = pyte.Screen(COLUMNS, viewer.screen.lines)
    pyte.ByteStream(screen).feed(viewer.raw.replace(b"\x1b[2m", b"\x1b[90m"))
    return [[screen.buffer[y][x] for x in range(COLUMNS)] for y in range(screen.lines)]


def words(row, y):
    """Each word is pinned to its cells, so that columns line up in whichever font is found."""
    column = 0
    for (colour, bold), cells in groupby(row, lambda cell: (cell.fg, cell.bold)):
        text, fill = "".join(cell.data for cell in cells), COLOURS.get(colour, colour)
        for word in re.finditer(r"─+|[^ ─]+(?: [^ ─]+)*", text):
            x, width = MARGIN + CELL * (column + word.start()), CELL * len(word[0])
            if word[0].startswith("─"):
                yield f'<path d="M{x} {y - 5}h{width}" stroke="#{fill}" opacity=".5"/>'
            else:
                style = f'fill="#{fill}"' + (' font-weight="bold"' if bold else "")
                yield f'<text x="{x}" y="{y}" textLength="{width}" {style}>{escape(word[0])}</text>'
        column += len(text)


def draw(windows):
    width, top, parts = COLUMNS * CELL + 2 * MARGIN, 0, []
    for command, rows in windows.items():
        height = TITLE + LINE * len(rows) + MARGIN + 4
        parts += [
            f'<rect y="{top}" width="{width}" height="{height}" rx="8" fill="#0d1117"/>',
            f'<path d="M0 {top + TITLE}h{width}" stroke="#30363d"/>',
            f'<text x="{MARGIN}" y="{top + 23}" fill="#79c0ff">$ {command}</text>',
        ]
        for number, row in enumerate(rows, 1):
            parts += words(row, top + TITLE + 4 + LINE * number)
        top += height + GAP
    size = f'width="{width}" height="{top - GAP}" viewBox="0 0 {width} {top - GAP}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="{FONTS}" font-size="15">'
    return "\n".join([head, f"<title>{' and '.join(windows)}</title>", *parts, "</svg>\n"])


def main():
    with tempfile.TemporaryDirectory() as base, Project(Path(base)) as project:
        project.root = shutil.copytree(EXAMPLE, project.base / "shop")
        path = os.pathsep.join([str(Path(sys.executable).parent), os.defpath])
        project.variables |= {"HOME": str(project.base), "PATH": path, "COLUMNS": str(COLUMNS)}
        project.variables["MCPGLUE_SYSTEM_ROOT"] = str(project.base / "system")
        windows = {
            DOCTOR: doctor_after_a_slip(project),
            "mcpglue connect": view_after_a_change_and_a_kill(project),
        }
    PICTURE.write_text(draw(windows), "utf-8")


if __name__ == "__main__":
    main()
