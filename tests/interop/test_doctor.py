"""`doctor` agrees with the real clients. `agreement.py` runs as many layouts as one likes."""

import pytest

from mcpglue_cli.declarations.preset_loading import builtin_presets
from mcpglue_cli.declarations.presets import find_preset
from mcpglue_cli.policy.forwarding import keeps_back
from tests.interop import layouts, real_starts
from tests.interop.agreement import compare

SAMPLE = {
    "claude": (10, 26, 108, 109),
    "codex": (3, 7),
    "gemini": (1,),
    "opencode": (4, 5),
    "copilot": (18, 38),
}


@pytest.mark.parametrize(
    ("client", "seed"), [(client, seed) for client, seeds in SAMPLE.items() for seed in seeds]
)
def test_doctor_names_the_entries_that_the_client_starts(client, seed, tmp_path, node_modules):
    said, seen = compare(client, seed, tmp_path.resolve() / "place")
    assert said == seen
    assert seen, "a layout in which nothing starts proves little"


def test_copilot_keeps_back_the_variables_that_its_preset_says(tmp_path, node_modules):
    place = tmp_path.resolve() / "place"
    layout = layouts.Layout(place, 0)
    layout.write(layout.home / ".copilot/mcp-config.json", {"mcpServers": {"a": layout.local("a")}})
    variables = dict.fromkeys(("PLAIN", "DEMO_TOKEN", "GITHUB_TOKEN"), "value")
    real = real_starts.COPILOT_TURN
    (launch,) = real_starts.start(real, node_modules, place, layout.directory, variables).launches
    client = find_preset(builtin_presets(), "copilot").client
    assert {*variables} - {*launch["env"]} == {v for v in variables if keeps_back(client, v)}
