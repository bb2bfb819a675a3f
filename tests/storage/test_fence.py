import os
import sys
from contextlib import suppress
from pathlib import Path
from random import Random

import pytest

from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.storage.fence import (
    may_have,
    read_inside,
    read_regular,
    real_path,
    real_path_below,
)


@pytest.mark.skipif(sys.platform != "linux", reason="it needs a file that hides its size")
def test_a_file_that_is_longer_than_it_says_is_read_whole_and_within_the_limit():
    file = Path("/proc/self/cmdline")
    data = file.read_bytes()
    assert file.stat().st_size == 0 and len(data) > 2
    assert read_regular(file, "x", len(data)) == data
    with pytest.raises(Refusal, match="larger than the limit"):
        read_regular(file, "x", len(data) - 1)


@pytest.mark.parametrize(
    "path",
    ["", "a", "a/file", "a/none/x", "out", "out/x", "a/up", "a/up/a", "a/../a", "../root2", "loop"],
)
def test_a_path_below_a_canonical_root_is_resolved_as_any_other(tmp_path, path):
    (root := tmp_path.resolve() / "root").joinpath("a").mkdir(parents=True)
    (root / "a/file").touch()
    for link, target in {"out": tmp_path, "a/up": "..", "loop": "loop", "../root2": "root"}.items():
        (root / link).symlink_to(target)
    assert real_path_below(root, root / path) == Path(os.path.realpath(root / path))


def test_a_listing_rules_out_only_what_cannot_be_there(tmp_path):
    (tmp_path / ".VSCode").mkdir()
    paths = (".vscode/mcp.json", "*.json", "é/mcp.json", ".cursor/mcp.json", ".mcp.json")
    assert [*map(may_have(tmp_path), paths)] == [True, True, True, False, False]
    assert may_have(tmp_path / "unreadable")(".mcp.json")


LOOPS = {
    "loop": "loop",
    "out": "../private",
    "here": ".",
    "again": "loop/../out",
    "ring": "loop/../file",
    "growing": "growing/more",
    "winding": "loop/../here/winding/more",
}


@pytest.mark.parametrize(
    "start", ["loop/../out", "none/../loop/../out", "loop/../again", "ring", "growing", "winding"]
)
def test_a_loop_of_links_is_no_way_out(tmp_path, start):
    (root := tmp_path.resolve() / "root").mkdir()
    (tmp_path / "private").write_text("not the repository's")
    for link, target in {**LOOPS, "file": start}.items():
        (root / link).symlink_to(target)
    for path in (start, "file"):
        with pytest.raises(Refusal):
            read_inside(root, path, 100)


def test_nothing_can_be_made_through_a_loop_of_links(tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    (tmp_path / "here").symlink_to(".")
    with pytest.raises(NotADirectoryError):
        real_path(tmp_path / "none/../loop/../here").open("x")


@pytest.mark.parametrize("seed", range(5))
def test_no_tangle_of_links_is_a_way_out(tmp_path, seed):
    random = Random(seed)
    (tmp_path / "private").write_text("not the repository's")
    for round in range(60):
        (root := tmp_path.resolve() / str(round)).mkdir()
        (root / "own").write_text("the repository's")
        (root / "out").symlink_to("../private")
        for link in "abcd":
            steps = random.choices([*"abcd.", "..", "..", "none", "out", "own"], k=3)
            (root / link).symlink_to("/".join(steps[random.randrange(3) :]))
        for link in "abcd":
            with suppress(Refusal):
                assert read_inside(root, link, 100) in (None, b"the repository's")
