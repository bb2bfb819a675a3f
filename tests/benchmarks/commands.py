"""Whole commands against their peers, and how they grow with the number of servers."""

import itertools
import json
import os
import shutil
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import median

from tests.benchmarks.documents import MIB, sample

EXAMPLE = Path(__file__).parents[2] / "examples/shop"
ON_TERMINAL = "mcpglue scan, on a terminal"
ROUNDS = 31
# The program of an earlier revision, if one is to be compared.
BASELINE = os.environ.get("BASELINE_MCPGLUE")
TEAM_PRESET = '[[presets]]\nid = "team"\nfiles = ["team.yaml"]\nservers_paths = ["/mcp"]\n'
# A format's preset and file, and what adds a table with one server to other text.
LARGE_FILES = {
    "jsonc": (
        "vscode",
        ".vscode/mcp.json",
        lambda text: b'{"servers": {"s": {"command": "x"}},' + text[1:],
    ),
    "toml": ("codex", ".codex/config.toml", lambda text: text + b'[mcp_servers.s]\ncommand="x"'),
    "yaml": ("team", "team.yaml", lambda text: text + b"mcp:\n  s:\n    command: x\n"),
}


def timed(words, directory, *, terminal=False, statuses=(0,)):
    """Seconds, and peak resident megabytes."""
    reader, writer = os.openpty() if terminal else os.pipe()
    # The baseline must not meet state that a later version wrote.
    own = {**os.environ, "MCPGLUE_HOME": str(Path.home() / "baseline")}
    environment = own if words[0] == BASELINE else None
    began = time.perf_counter()
    process = subprocess.Popen(
        words,
        cwd=directory,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=writer,
        stderr=writer,
    )
    os.close(writer)
    output = b""
    with suppress(OSError):  # A terminal's end is an error.
        while data := os.read(reader, 65536):
            output += data
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - began
    process.returncode = os.waitstatus_to_exitcode(status)
    os.close(reader)
    assert process.returncode in statuses, f"{words}: {output.decode()}"
    return seconds, usage.ru_maxrss / 1024


def interleaved(jobs, rounds):
    """Each job's median time and memory. The first round warms the caches."""
    samples = defaultdict(list)
    for _, (name, job) in itertools.product(range(rounds + 1), jobs.items()):
        samples[name].append(job())
    return {name: [*map(median, zip(*found[1:], strict=True))] for name, found in samples.items()}


def five_files():
    workspace = shutil.copytree(EXAMPLE, "shop")
    numbers = itertools.count()
    commands = {
        "python -c pass": [sys.executable, "-c", "pass"],
        **{
            line: line.split()
            for line in (
                *("agnix .", "add-mcp list", "mcpglue scan", "mcpglue scan --json"),
                *("mcpglue validate", "mcpglue status"),
            )
        },
    }
    jobs = {name: lambda words=words: timed(words, workspace) for name, words in commands.items()}
    jobs[ON_TERMINAL] = lambda: timed(["mcpglue", "scan"], workspace, terminal=True)
    jobs["mcpglue edit, five files"] = lambda: timed(
        ["mcpglue", "edit", "--server", "db", "--env", f"N={next(numbers)}"], workspace
    )
    if BASELINE:
        copy = shutil.copytree(EXAMPLE, "baseline")
        for command in ("scan", "validate"):
            jobs[f"baseline {command}"] = partial(timed, [BASELINE, command], copy)
        jobs["baseline edit, five files"] = lambda: timed(
            [BASELINE, "edit", "--server", "db", "--env", f"N={next(numbers)}"], copy
        )
    figures = {name: seconds for name, (seconds, _) in interleaved(jobs, ROUNDS).items()}
    print(f"{'Five files':30}{'ms':>6}{'/ python':>10}{'/ add-mcp':>11}")
    for name, seconds in figures.items():
        python, peer = (seconds / figures[base] for base in ("python -c pass", "add-mcp list"))
        print(f"{name:30}{1000 * seconds:6.0f}{python:10.1f}{peer:11.2f}")


def many_servers(count, command):
    """`sync` fills four empty files. The others read all five, full."""
    workspace = Path(f"{command}{count}")
    sync = ["mcpglue", "sync", *(f"--to={to}" for to in ("vscode", "codex", "cursor", "gemini"))]
    if command == "sync" or not workspace.exists():
        shutil.rmtree(workspace, ignore_errors=True)
        workspace.mkdir()
        entry = {"type": "stdio", "command": "uvx", "env": {"TOKEN": "${TOKEN}"}}
        servers = {f"s{n}": {**entry, "args": [f"package{n}==1.0"]} for n in range(count)}
        (workspace / ".mcp.json").write_text(json.dumps({"mcpServers": servers}, indent=2))
        if command != "sync":
            timed(sync, workspace)
    return timed(sync if command == "sync" else ["mcpglue", command], workspace)


def large_file(size, format, program="mcpglue"):
    preset, path, table = LARGE_FILES[format]
    file = Path("large", path)
    shutil.rmtree("large", ignore_errors=True)
    file.parent.mkdir(parents=True)
    # All but one of the entries lie outside the server table, which takes 256 at most.
    filler = sample(format, size - 2000).replace(b"servers", b"other__")
    file.write_bytes(table(filler))
    words = [program, "edit", "--server", "s", "--preset", preset, "--arg", "b"]
    if preset == "team":
        Path("large/presets.toml").write_text(TEAM_PRESET)
        words += ["--presets", "presets.toml"]
    return timed(words, "large")


def growth():
    pairs = {
        f"{command}, 250 and 25 servers": [(many_servers, count, command) for count in (250, 25)]
        for command in ("scan", "validate", "sync")
    }
    for format in LARGE_FILES:
        pairs[f"edit, 1 and 0.1 MiB of {format}"] = [
            (large_file, size, format) for size in (MIB, MIB // 10)
        ]
    print(f"\n{'Ten times the input':32}{'ms':>6}{'MB':>6}{'time':>8}{'memory':>8}")
    for name, calls in pairs.items():
        jobs = {i: lambda call=call: call[0](*call[1:]) for i, call in enumerate(calls)}
        (seconds, memory), (small_seconds, small_memory) = interleaved(jobs, 5).values()
        ratios = f"{seconds / small_seconds:7.1f}x{memory / small_memory:7.1f}x"
        print(f"{name:32}{1000 * seconds:6.0f}{memory:6.0f}{ratios}")


def write_personal_file(workspace):
    """A 5 MB `~/.claude.json`, shaped like one that has been in use: most of it is `projects`."""
    history = [{"display": f"prompt {n}, café " * 8, "pastedContents": {}} for n in range(10)]
    project = {"allowedTools": [], "history": history, "mcpServers": {}, "lastCost": 0.25}
    projects = {f"/home/sam/project{n}": project for n in range(2400)}
    servers = {"mine": {"type": "stdio", "command": "x"}}
    projects[str(Path(workspace).resolve())] = {**project, "mcpServers": servers}
    state = {"numStartups": 1, "projects": projects, "mcpServers": servers}
    file = Path.home() / ".claude.json"
    size = file.write_bytes(json.dumps(state, indent=2, ensure_ascii=False).encode())
    assert 5e6 <= size < 5.5e6, size
    return file


def personal_file():
    workspace = shutil.copytree(EXAMPLE, "personal")
    file, numbers = write_personal_file(workspace), itertools.count()
    lines = ["scan", "scan --scope user", "scan --scope local"]
    lines += [f"edit --scope {scope} --server mine --env N={{}}" for scope in ("user", "local")]
    lines += [f"{lines[-1]} --json"]

    def job(line):
        return lambda: timed(["mcpglue", *line.format(next(numbers)).split()], workspace)

    figures = interleaved({line: job(line) for line in lines}, ROUNDS)
    file.unlink()
    print(f"\n{'With a 5 MB ~/.claude.json':32}{'ms':>6}{'MB':>6}{'/ scan':>8}")
    for line, (seconds, memory) in figures.items():
        name = line.replace(" --server mine --env N={}", "")
        print(f"{name:32}{1000 * seconds:6.0f}{memory:6.0f}{seconds / figures['scan'][0]:7.1f}x")


def doctor():
    """With every client trusting the project, so that each server's launch is checked too."""
    workspace, home = Path(shutil.copytree(EXAMPLE, "doctor")).resolve(), Path.home()
    os.environ["MCPGLUE_SYSTEM_ROOT"] = str(home / "system")
    own = {
        ".claude/settings.json": '{"enableAllProjectMcpServers": true}',
        ".codex/config.toml": f'[projects."{workspace}"]\ntrust_level = "trusted"\n',
        ".gemini/trustedFolders.json": json.dumps({str(workspace): "TRUST_FOLDER"}),
    }
    for path, text in own.items():
        (home / path).parent.mkdir(exist_ok=True)
        (home / path).write_text(text)
    # It exits 1 here, since the example's variables are not set.
    jobs = {
        name: lambda name=name: timed(["mcpglue", name], workspace, statuses=(0, 1))
        for name in ("scan", "doctor")
    }
    figures = {"five files": interleaved(jobs, ROUNDS)}
    file = write_personal_file(workspace)
    figures["and a 5 MB ~/.claude.json"] = interleaved(jobs, ROUNDS)
    for path in (file, *(home / path for path in own)):
        path.unlink()
    print(f"\n{'doctor':32}{'ms':>6}{'MB':>6}{'/ scan':>8}")
    for name, each in figures.items():
        seconds, memory = each["doctor"]
        print(f"{name:32}{1000 * seconds:6.0f}{memory:6.0f}{seconds / each['scan'][0]:7.1f}x")


def main():
    five_files()
    personal_file()
    doctor()
    growth()
