"""Real git, in a scratch workspace."""

import subprocess

IDENTITY = ("-c", "user.name=Test", "-c", "user.email=test@example.com")


def git(directory, *arguments):
    done = subprocess.run(
        ["git", *IDENTITY, *map(str, arguments)], cwd=directory, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def commit(repo):
    """Commit all that is there, in a new repository if need be."""
    if not (repo.root / ".git").exists():
        git(repo.root, "init", "-q", "-b", "main")
    git(repo.root, "add", "-A")
    git(repo.root, "commit", "-q", "--allow-empty", "-m", "A change")
