"""`doctor` agrees with the real clients. `agreement.py` runs as many layouts as one likes."""

import pytest

from tests.interop.agreement import compare

SAMPLE = {
    "claude": (10, 11, 21),
    "codex": (3, 7),
    "gemini": (1,),
    "opencode": (4, 5),
    "copilot": (18,),
}


@pytest.mark.parametrize(
    ("client", "seed"), [(client, seed) for client, seeds in SAMPLE.items() for seed in seeds]
)
def test_doctor_names_the_entries_that_the_client_starts(client, seed, tmp_path, node_modules):
    said, seen = compare(client, seed, tmp_path.resolve() / "place")
    assert said == seen
    assert seen, "a layout in which nothing starts proves little"
