"""Text is measured in a terminal's cells, whatever its script."""

import pytest

from mcpglue_cli.cli.render.text import clip, fit, paint, width_of, wrap

TEXTS = ["plain words here", "日本語 のサーバー", "e\u0301" * 9, "a\x1b[2Jb", "x" * 30]


def plain(line):
    return paint(line, colour=False)


@pytest.mark.parametrize("text", TEXTS, ids=ascii)
def test_text_fits_any_room_exactly(text):
    assert [width_of(fit(text, room)) for room in range(35)] == list(range(35))


@pytest.mark.parametrize("text", TEXTS, ids=ascii)
def test_chopping_loses_nothing_and_overruns_nowhere(text):
    for room in range(2, 35):
        lines = [plain(line) for line in wrap([text], room, chop=True)]
        assert "".join(lines).replace(" ", "") == plain([text]).replace(" ", "")
        assert max(width_of(line.rstrip()) for line in lines) <= room


def test_a_cut_keeps_the_tones():
    line = clip(["ab", ("cdefg", "error"), "h"], 5)
    assert paint(line, colour=True) == "ab\x1b[31mcd…\x1b[0m"
