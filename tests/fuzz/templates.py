"""Fuzzes variable templates with atheris, which is not a dependency of the project.

python -m tests.fuzz.templates -max_total_time=600
"""

import sys

import atheris

with atheris.instrument_imports(include=["mcpglue_cli"]):
    from tests.declarations.template_properties import PIECES, check


def check_bytes(data):
    """Half of all bytes stand for a piece of syntax, which random text would seldom spell."""
    check("".join(chr(byte) if byte < 128 else PIECES[byte % len(PIECES)] for byte in data))


if __name__ == "__main__":
    atheris.Setup([sys.argv[0], "-max_len=64", "-timeout=20", *sys.argv[1:]], check_bytes)
    atheris.Fuzz()
