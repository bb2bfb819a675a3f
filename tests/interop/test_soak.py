"""One round of the soak. `python -m tests.benchmarks.soak` runs it for ten minutes."""

import pytest

from tests.benchmarks.soak.run import SHORT_IDLE, soak


@pytest.mark.timeout(300)
def test_a_round_of_faults_loses_and_leaks_nothing(tmp_path, node, node_modules):
    outcomes = soak(tmp_path, node, node_modules, seconds=0, seed=1, idles=[SHORT_IDLE])
    assert outcomes["answered"] > 250 and outcomes["cancelled"] == 80
    assert outcomes["CONNECTION_LOST"] >= 2, "the faults hit no call"
    assert not outcomes["CALL_TIMEOUT"], "a call waited out its timeout after a fault"
