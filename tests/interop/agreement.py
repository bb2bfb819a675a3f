"""Compare `doctor` with a real client on seeded layouts.

    python -m tests.interop.agreement CLIENT FIRST_SEED COUNT

Each side gives, by tag, "yes" for a server that starts and "asks" for one that awaits approval.
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.interop import layouts, real_starts
from tests.interop.conftest import NODE_MODULES
from tests.interop.real_clients import CLAUDE, OPENCODE

_LISTED = re.compile(r"(?m)^\w+: .*[ /](\w+\.\d+)(?: \(HTTP\))? - (.*)")


def predicted(client, layout):
    """What `doctor` says. An `unknown` stays in the answer, and so is a disagreement."""
    environment = {
        "PATH": "/usr/bin:/bin",
        "HOME": layout.home,
        "MCPGLUE_SYSTEM_ROOT": layout.etc.parent,
        **layout.variables,
    }
    command = [sys.executable, "-m", "mcpglue_cli", "doctor", "--json", "--client", client]
    done = subprocess.run(command, cwd=layout.directory, env=environment, capture_output=True)
    assert done.returncode in (0, 1), done.stderr
    (view,) = json.loads(done.stdout)["clients"]
    return {
        (server["url"] or server["args"][-1]).rpartition("/")[2]: server["loads"]
        for server in view["servers"]
        if server["loads"] != "no"
    }


def observed(client, seed, place, patience):
    """What the real client does. Each start gets the layout anew, since clients rewrite files."""

    def start(real, **how):
        shutil.rmtree(place, ignore_errors=True)
        layout = layouts.build(client, seed, place)
        where = (NODE_MODULES, place, layout.directory, layout.variables)
        return real_starts.start(real, *where, patience=patience, **how)

    if client == "claude":
        # Only its list shows what it would ask about, and only a turn proves what it starts.
        listed = {
            tag: "asks" if "Pending" in state else "yes"
            for tag, state in _LISTED.findall(start(CLAUDE).out)
            if "Disabled" not in state and "Rejected" not in state
        }
        started = {tag.partition(".")[0] for tag in start(real_starts.CLAUDE_TURN).tags}
        # A turn starts what awaits approval. If it does not, the list hides that it is off too.
        listed = {k: v for k, v in listed.items() if v == "yes" or k.partition(".")[0] in started}
        names = {tag.partition(".")[0] for tag in listed}
        return listed if started == names else {"listed": listed, "started": sorted(started)}
    if client == "copilot":
        # With -p it prefers the user's entry to a parent folder's, so a terminal is the judge.
        turn = real_starts.COPILOT_TURN
        run = start(turn._replace(command=turn.command[:1]), ready="folder trust|Interactive")
        run = start(turn) if "folder trust" in run.out else run
    else:
        turns = {"codex": real_starts.CODEX_ANYWHERE, "gemini": real_starts.GEMINI_TURN}
        run = start(turns.get(client, OPENCODE))
    return dict.fromkeys(run.tags, "yes")


def compare(client, seed, place):
    """Both answers. On a busy machine a server may start late, so a mismatch is tried again."""
    said = predicted(client, layouts.build(client, seed, place))
    seen = observed(client, seed, place, patience=1.5)
    return said, (seen if seen == said else observed(client, seed, place, patience=8))


def main(client, first, count):
    wrong = 0
    with tempfile.TemporaryDirectory() as scratch:
        for seed in range(int(first), int(first) + int(count)):
            said, seen = compare(client, seed, Path(scratch).resolve() / str(seed))
            wrong += said != seen
            print(
                seed, f"agree on {seen}" if said == seen else f"DIFFER: {said} {seen}", flush=True
            )
    print(f"{client}: {wrong} of {count} layouts disagree")
    return bool(wrong)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
