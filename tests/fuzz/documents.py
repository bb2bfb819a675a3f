"""Fuzzes the parsers and editors with atheris, which is not a dependency of the project.

    python -m tests.fuzz.documents {jsonc,json5,toml,yaml} DIRECTORY -max_total_time=600

DIRECTORY keeps the inputs found so far and is seeded if it is new. Other options are libFuzzer's.
"""

import random
import sys
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["mcpglue_cli"]):
    from mcpglue_cli.documents import (  # noqa: F401 - imported late, they would not be traced
        json_reader,
        toml_editor,
        toml_reader,
        yaml_editor,
    )
    from mcpglue_cli.documents.edit import EditError

from tests.documents import oracles, properties
from tests.documents.texts import random_sample

# Refusals that are the right answer. YAML has more spellings than are worth editing, so there the
# check of the result may refuse too; what it may never do is crash or return other data.
EXPECTED_REFUSALS = {"toml": "only tables", "yaml": ""}


def read(text, format):
    if format == "toml":
        return oracles.check_toml(text)
    if format == "json5":
        return oracles.check_json5(text)
    if format == "jsonc":
        oracles.check_json(text)
    try:
        return oracles.parsed(text, format)
    except RecursionError:
        return None


def check(data, format):
    document = read(data.decode(errors="ignore"), format)
    if document is None or document.duplicates or not isinstance(document.root.value, dict | list):
        return
    if any(len(path) > 50 for path, _ in document.root.walk()):
        return
    rng = random.Random(data)
    properties.check_equal_value_changes_nothing(document)
    try:
        properties.check_exact_data(rng, document, rng.randint(1, 3))
        if format != "yaml":
            properties.check_scalar_change_is_local(rng, document)
    except EditError as error:
        if EXPECTED_REFUSALS.get(format, "\0") not in error.reason:
            raise


def main():
    program, format, directory, *options = sys.argv
    if not Path(directory).exists():
        Path(directory).mkdir(parents=True)
        for seed in range(300):
            text = random_sample(random.Random(seed), format).text
            (Path(directory) / f"seed{seed}").write_bytes(text.encode())
    defaults = ["-max_len=400", "-timeout=20", f"-artifact_prefix={directory}-"]
    atheris.Setup([program, directory, *defaults, *options], lambda data: check(data, format))
    atheris.Fuzz()


if __name__ == "__main__":
    main()
