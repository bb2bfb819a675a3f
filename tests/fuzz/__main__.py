"""Runs fuzz targets with atheris, which is not a dependency of the project.

    python -m tests.fuzz documents.toml DIRECTORY -max_total_time=600

A target is a function of bytes in a module's `TARGETS`. Several, joined by commas, share one run.
DIRECTORY keeps the inputs found so far, and other options are libFuzzer's. A file in its place
repeats one input.
"""

import sys
import tempfile
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

import atheris

from tests.fuzz.inputs import first_inputs


def main():
    program, names, directory, *options = sys.argv
    with atheris.instrument_imports(include=["mcpglue_cli"]):
        parts = (name.split(".") for name in names.split(","))
        targets = [import_module(f"tests.fuzz.{module}").TARGETS[name] for module, name in parts]
    if not Path(directory).exists():
        Path(directory).mkdir(parents=True)
        for index, name in enumerate(names.split(",")):
            for number, data in enumerate(first_inputs(name, 300)):
                (Path(directory) / f"{name}{number}").write_bytes(bytes([index]) + data)
    defaults = ["-max_len=400", "-timeout=20", f"-artifact_prefix={directory}-"]

    def run(data):
        targets[sum(data[:1]) % len(targets)](data[1:])

    with tempfile.TemporaryDirectory() as home:
        scratch = ("HOME", "XDG_CONFIG_HOME", "MCPGLUE_HOME", "MCPGLUE_SYSTEM_ROOT")
        with patch.dict("os.environ", dict.fromkeys(scratch, home)):
            atheris.Setup([program, directory, *defaults, *options], run)
            atheris.Fuzz()


main()
