"""Ignore rules and a commit's links, against git and the file system."""

import re
import subprocess
import tempfile
from pathlib import Path

from mcpglue_cli.review.revision import Revision
from mcpglue_cli.storage.ignores import Ignores
from tests.fuzz.inputs import Choices, spelt
from tests.git import git

NAMES = ["a", "b", "ab", "A", "1", "-", "]", "[", "!", "^", "#", "*", "\\", "a b", "a ", ".a", ":"]
PATHS = [*NAMES, *(f"d/{name}" for name in NAMES), "d/e/a", "d/a.d/b", "e/d/a"]
RULES = [*"abde**?[]!^-\\/ \n#", "**", "**/", "/**", "[:alpha:]", "[[:digit:]]", "[[:punct:]]"]
STEPS = ["..", ".", "d", "f", "k", "l", "e"]


def check_ignores(data):
    rules = spelt(data[:20], RULES).replace("\0", "")
    if re.search(r"[^/*\n]\*\*+(?:\\?/|\s|$)", rules):
        return  # Against its manual, git may take the stars of `a**/b` for a whole name's.
    with tempfile.TemporaryDirectory() as name:
        root = Path(name).resolve()
        for folder in ("objects", "refs"):
            (root / ".git" / folder).mkdir(parents=True)
        (root / ".git/HEAD").write_text("ref: refs/heads/main\n")
        (root / ".gitignore").write_text(rules, newline="")
        asked = "".join(f"./{path}\0" for path in PATHS).encode()
        line = ["git", "check-ignore", "--no-index", "--stdin", "-z"]
        theirs = subprocess.run(line, cwd=root, input=asked, capture_output=True).stdout.decode()
        ignores = Ignores(root)

        def is_ignored(path):
            folders = (root / each for each in path.parents[:-1])
            return ignores.covers(root / path, is_directory=False) or any(
                ignores.covers(each, is_directory=True) for each in folders
            )

        assert "".join(f"./{p}\0" for p in PATHS if is_ignored(Path(p))) == theirs, rules


def check_links(data):
    """A commit's file is the one that a checkout of it would open, under any name."""
    choices = Choices(data)
    with tempfile.TemporaryDirectory() as name:
        root = Path(name).resolve() / "repo"
        (root / "d/e").mkdir(parents=True)
        odd = "x" + choices.text([*'\t\n" é']).replace("/", "").replace("\0", "")
        for path in ("f", "d/f", "d/e/f", odd):
            (root / path).write_text(path, newline="")
        links = ("k", "l", "d/k", "d/e/l")
        for path in links:
            steps = [choices.among(STEPS) for _ in range(1 + choices.below(3))]
            (root / path).symlink_to("/".join(steps))
        git(root, "init", "-q", "--template=")
        git(root, "add", "-A")
        git(root, "commit", "-q", "-m", "Links")
        revision = Revision(root, "HEAD")
        for path in (root / each for each in (odd, *links, *(f"{link}/f" for link in links))):
            if path.is_file() and path.resolve().is_relative_to(root):
                assert revision.read(path, "file", 100) == path.read_bytes(), path


TARGETS = {"ignores": check_ignores, "links": check_links}
