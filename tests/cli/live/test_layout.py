"""How the view breaks and shortens a line."""

from mcpglue_cli.cli.live.layout import shortened, wrapped
from mcpglue_cli.cli.render.text import paint

LINE = ["  ", ("runs: ", "faint"), "some rather long words"]


def plain(lines):
    return [paint(line, colour=False) for line in lines]


def test_a_line_breaks_between_words_and_keeps_its_indent():
    assert plain(wrapped(LINE, 20, 2)) == ["   runs: some", "     rather long", "     words"]


def test_a_line_is_cut_between_words_and_only_if_it_must_be():
    assert plain(shortened(LINE, 25)) == ["   runs: some rather …"]
    assert plain(shortened(LINE, 32)) == ["   runs: some rather long words"]
