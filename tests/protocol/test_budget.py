"""What is held for a peer is counted in bytes."""

import pytest

from mcpglue_cli.protocol.budget import weight


@pytest.mark.parametrize(("character", "size"), [("a", 1), ("я", 2), ("中", 3), ("\ud800", 3)])
def test_text_in_any_script_weighs_its_bytes(character, size):
    assert weight({"text": character * 1000}) - weight({"text": ""}) == 1000 * size
