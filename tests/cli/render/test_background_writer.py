"""What waits for a reader that has stalled is bounded, and a gap is owned up to."""

import os
from concurrent.futures import ThreadPoolExecutor

from mcpglue_cli.cli.render.background_writer import MAX_UNWRITTEN_BYTES, BackgroundWriter


def test_lines_past_the_bound_are_dropped_and_counted():
    reading, writing = os.pipe()
    with os.fdopen(reading) as reader, ThreadPoolExecutor() as pool, os.fdopen(writing, "w") as out:
        writer = BackgroundWriter(out, "{} missing\n".format)
        for _ in range(20_000):
            writer.write("x" * 999 + "\n")
        lines = pool.submit(reader.readlines)
        writer.close(None)
    kept = [line for line in lines.result() if line.startswith("x")]
    gaps = [int(line.split()[0]) for line in lines.result() if line.endswith("missing\n")]
    assert MAX_UNWRITTEN_BYTES <= len(kept) * 1000 < 1.5 * MAX_UNWRITTEN_BYTES
    assert sum(gaps) == writer.dropped_lines == 20_000 - len(kept)
