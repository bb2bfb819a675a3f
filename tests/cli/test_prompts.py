"""Questions on a real terminal."""

import json

from tests.cli.terminal import on_terminal

LEFT, UP, START = "\x1b[D", "\x1b[A", "\x01"


def test_an_answer_can_be_edited_and_an_earlier_one_recalled(tmp_path):
    file = tmp_path / ".mcp.json"
    file.write_text('{"mcpServers": {"db": {"command": "x"}}}')
    answers = [
        ("Transport", "\n"),
        ("Command", f"oe{LEFT}d{START}n\n"),
        ("Arguments", f"{UP}.js\n"),
        ("Variable to add", "\n"),
        ("Save? [Y/n]", "sure\n"),
        ("Answer y or n.", "Y\n"),
    ]
    seen = on_terminal("edit", "db", "-C", str(tmp_path), answers=answers)
    assert seen.code == 0
    assert "Command [x]: node" in seen.lines
    saved = json.loads(file.read_text())["mcpServers"]["db"]
    assert saved == {"command": "node", "args": ["node.js"]}
