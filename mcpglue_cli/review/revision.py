"""The files of one commit, read from git's objects.

Only `rev-parse`, `ls-tree` and `cat-file` are run. They read no index and convert nothing, so no
hook, filter or file monitor starts. With no transport allowed, neither does a lazy fetch.
"""

import asyncio
import os
import posixpath
import sys
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from mcpglue_cli.diagnostics.codes import reading
from mcpglue_cli.diagnostics.codes.team import REVISION_UNREADABLE
from mcpglue_cli.diagnostics.masking import mask
from mcpglue_cli.diagnostics.model import Diagnostic, Place, Refusal
from mcpglue_cli.processes.capture import Captured, capture
from mcpglue_cli.processes.program import find_program, search_path_outside
from mcpglue_cli.processes.tree import ExitStatus, Invocation, UnsafeLaunch
from mcpglue_cli.storage.fence import RAISE_LIMIT, path_from
from mcpglue_cli.storage.git import git_root

_OPTIONS = ("--no-pager", "--no-replace-objects", "-c", "core.fsmonitor=false")
_SETTINGS = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "", "GIT_TERMINAL_PROMPT": "0"}
# A hook that runs mcpglue sets these for its own repository, which need not be this one.
_DROPPED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE")
_LINK, _MOST_LINKS, _LINK_BYTES = "120000", 40, 4096
_SECONDS = 60


class Revision:
    """A commit of the repository that holds `directory`. Refuses, with a remedy, if it has none."""

    def __init__(self, directory: Path, name: str) -> None:
        if (top := git_root(directory)) is None:
            remedy = "Run it in a checkout. To check the files as they are: mcpglue validate"
            raise Refusal(REVISION_UNREADABLE(f"{directory} is not in a git repository", remedy))
        self.top, self.name = top, mask(name)
        environment = {key: value for key, value in os.environ.items() if key not in _DROPPED}
        self._environment = {**environment, **_SETTINGS, "PATH": search_path_outside(top)}
        if (program := find_program("git", top, self._environment)) is None:
            raise Refusal(REVISION_UNREADABLE("git is not on the PATH", "Install git."))
        self._program = program
        done = self._git(
            "rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}"
        )
        self.commit = done.stdout.decode(errors="replace").strip()
        if done.status != ExitStatus(0) or not self.commit.isalnum():
            raise self._unknown(name)

    @cached_property
    def paths(self) -> dict[str, tuple[str, str]]:
        """The mode and the object of each file and link, by its path from the top."""
        listing = self._output("ls-tree", "-r", "-z", "--full-tree", self.commit)
        rows = (os.fsdecode(row).partition("\t") for row in listing.split(b"\0") if row)
        split = ((path, *about.split()) for about, _, path in rows)
        return {path: (mode, name) for path, mode, kind, name in split if kind == "blob"}

    def has(self, location: Path) -> bool:
        """Whether the commit has a file or a link at this place of the checkout."""
        return location.is_relative_to(self.top) and self._path(location) in self.paths

    def matching(self, root: Path, pattern: str) -> list[str]:
        """The commit's files for a path from `root` that has a `*` in its last name."""
        folder, _, name = pattern.rpartition("/")
        real = self.resolved(root / folder)
        names = self._folders.get(self._path(real), ()) if real else ()
        return sorted(posixpath.join(folder, each) for each in names if fnmatchcase(each, name))

    @cached_property
    def _folders(self) -> dict[str, list[str]]:
        folders: dict[str, list[str]] = {}
        for folder, _, name in (path.rpartition("/") for path in self.paths):
            folders.setdefault(folder or ".", []).append(name)
        return folders

    def resolved(self, location: Path) -> Path | None:
        """Where the commit's own links lead. None if that is out of the repository, or nowhere."""
        ahead, links = self._path(location).split("/")[::-1], 0
        walked: list[str] = []
        # Name by name, since a `..` after a link goes up from where the link leads.
        while ahead:
            name = ahead.pop()
            path = "/".join([*walked, name])
            if name == "..":
                if not walked:
                    return None
                walked.pop()
            elif self.paths.get(path, ("",))[0] == _LINK:
                target, links = os.fsdecode(self._blob(path, path, _LINK_BYTES)), links + 1
                if links > _MOST_LINKS or target.startswith("/"):
                    return None
                ahead += target.split("/")[::-1]
            elif name not in ("", "."):
                walked.append(name)
        return self.top / "/".join(walked)

    def read(self, location: Path, shown: str, limit: int) -> bytes | None:
        """The bytes that the commit has at this place of the checkout, or None."""
        real = self.resolved(location)
        return self._blob(self._path(real), shown, limit) if real and self.has(real) else None

    def _path(self, location: Path) -> str:
        return path_from(self.top, location)

    def _blob(self, path: str, shown: str, limit: int) -> bytes:
        data = self._output("cat-file", "blob", self.paths[path][1], limit=limit)
        if len(data) > limit:
            message = f"the file is larger than the limit of {limit:,} bytes"
            raise Refusal(reading.FILE_READ_FAILED(message, RAISE_LIMIT, Place(shown)))
        return data

    def _output(self, *arguments: str, limit: int = sys.maxsize) -> bytes:
        done = self._git(*arguments, limit=limit)
        if done.status and done.status.code != 0:
            raise GitFailed(
                REVISION_UNREADABLE(
                    f"this clone lacks some files of '{self.name}', and mcpglue never fetches",
                    "In a partial clone, have git fetch them, as `git diff "
                    f"{self.commit[:12]}` does, or clone without --filter. Otherwise: git fsck",
                )
            )
        return done.stdout

    def _git(self, *arguments: str, limit: int = sys.maxsize) -> Captured:
        invocation = Invocation(self._program, [*_OPTIONS, *arguments], self.top, self._environment)
        try:
            done = asyncio.run(capture(invocation, limit, seconds=_SECONDS))
        except UnsafeLaunch as error:
            message = f"git could not be run: {error}"
            raise GitFailed(REVISION_UNREADABLE(message, "Put git.exe on the PATH.")) from None
        except OSError as error:
            cause = error.strerror
        else:
            if not done.is_late:
                return done
            cause = f"no answer in {_SECONDS} s"
        message = f"git could not be run: {cause}"
        raise GitFailed(REVISION_UNREADABLE(message, "Try `git status` here."))

    def _unknown(self, name: str) -> Refusal:
        asked = self._git("rev-parse", "--is-shallow-repository")
        message = f"git knows no commit '{self.name}' here"
        remedy = "Give a branch, a tag or a commit. If it is a remote's, run `git fetch` first."
        if asked.status != ExitStatus(0):
            cause = asked.stderr.decode(errors="replace").strip().partition("\n")[0]
            message, remedy = f"git cannot open the repository: {mask(cause)}", "See `git status`."
        elif ".." in name:
            remedy = "Give one revision, since the other side is the working tree."
        elif asked.stdout.strip() == b"true":
            message += ", and the clone is shallow"
            remedy = (
                "Fetch the history: git fetch --unshallow origin '+refs/heads/*:refs/remotes/"
                "origin/*'. In GitHub Actions, give actions/checkout `fetch-depth: 0`."
            )
        elif name == "HEAD":
            message, remedy = "the repository has no commit yet", "Commit first."
        return Refusal(REVISION_UNREADABLE(message, remedy))


class GitFailed(Exception):
    """Not a `Refusal`, so that it is never taken for a file that was broken in the commit."""

    def __init__(self, diagnostic: Diagnostic) -> None:
        super().__init__(diagnostic.message)
        self.diagnostic = diagnostic
