import sys
from pathlib import Path

import pytest

from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.storage.fence import read_regular


@pytest.mark.skipif(sys.platform != "linux", reason="it needs a file that hides its size")
def test_a_file_that_is_longer_than_it_says_is_read_whole_and_within_the_limit():
    file = Path("/proc/self/cmdline")
    data = file.read_bytes()
    assert file.stat().st_size == 0 and len(data) > 2
    assert read_regular(file, "x", len(data)) == data
    with pytest.raises(Refusal, match="larger than the limit"):
        read_regular(file, "x", len(data) - 1)
