"""Fuzzes the parser of command lines with atheris, which is not a dependency of the project.

python -m tests.fuzz.launches -max_total_time=600
"""

import sys

import atheris

with atheris.instrument_imports(include=["mcpglue_cli"]):
    from tests.declarations.launch_properties import STARTS, WORDS, check


def check_bytes(data):
    """The first byte picks a launcher, and half of the others stand for a whole word."""
    start = STARTS[data[0] % len(STARTS)].split() if data else ["npx"]
    text = "".join(chr(b) if b < 128 else f"\0{WORDS[b % len(WORDS)]}" for b in data[1:])
    check([*start, *text.removeprefix("\0").split("\0")])


if __name__ == "__main__":
    atheris.Setup([sys.argv[0], "-max_len=64", "-timeout=20", *sys.argv[1:]], check_bytes)
    atheris.Fuzz()
