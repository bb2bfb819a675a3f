"""Fuzzes the parsers of `add` with atheris, which is not a dependency of the project.

python -m tests.fuzz.sources -max_total_time=600
"""

import sys

import atheris

with atheris.instrument_imports(include=["mcpglue_cli.adding"]):
    from tests.adding.properties import FRAMES, PIECES, check


def check_bytes(data):
    """The first byte picks a form, and half of the others stand for a whole piece of one."""
    text = "".join(chr(b) if b < 128 else PIECES[b % len(PIECES)] for b in data[1:])
    check(FRAMES[data[0] % len(FRAMES) if data else 0].replace("§", text))


if __name__ == "__main__":
    atheris.Setup([sys.argv[0], "-max_len=48", "-timeout=20", *sys.argv[1:]], check_bytes)
    atheris.Fuzz()
