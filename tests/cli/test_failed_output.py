"""A failure is told in the format that was asked for, or on stderr if stdout cannot take it."""

import subprocess
import sys
from pathlib import Path

import pytest

FULL = Path("/dev/full")
needs_full = pytest.mark.skipif(not FULL.exists(), reason="there is no /dev/full")


def run(command, **streams):
    return subprocess.run([sys.executable, "-m", "mcpglue_cli", *command.split()], **streams)


@needs_full
@pytest.mark.parametrize("command", ["scan", "scan --json", "scan --json --server no", "explain"])
def test_a_full_disk_under_stdout(repo, command):
    repo.declare(s={"command": "x"})
    with FULL.open("w") as full:
        done = run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr.count("SYSTEM_ERROR")) == (1, 1), done.stderr
    assert "Traceback" not in done.stderr and "Exception" not in done.stderr


@needs_full
def test_a_full_disk_under_both_streams(repo):
    repo.declare(s={"command": "x"})
    with FULL.open("w") as full:
        assert run("scan", stdout=full, stderr=full).returncode == 1


@pytest.mark.parametrize("words", ["--arg --json", "--arg --format=json", "--command --json"])
def test_a_value_that_looks_like_a_format_is_none(repo, words):
    result = repo.run("edit", "--server", "nope", *words.split())
    assert (result.code, result.out, "SERVER_NOT_FOUND" in result.err) == (1, "", True)


@pytest.mark.parametrize("words", ["--presets absent.toml", "-C absent"])
def test_a_refusal_still_gives_a_sarif_log(repo, words):
    result = repo.run("validate", "--format", "sarif", *words.split())
    (log,) = result.json["runs"]
    assert (result.code, log["invocations"]) == (1, [{"executionSuccessful": False}])
    assert log["results"][0]["ruleId"] in result.err


def test_braces_are_doubled_in_sarif(repo):
    repo.declare(s={"command": "x", "args": ["${env:HOST}"]})
    (log,) = repo.run("validate", "--format", "sarif").json["runs"]
    texts = [each["message"]["text"] for each in log["results"]]
    assert "${{HOST}}" in " ".join(texts)
    texts += [rule["help"]["text"] for rule in log["tool"]["driver"]["rules"]]
    assert not {"{", "}"} & set(" ".join(texts).replace("{{", "").replace("}}", ""))
