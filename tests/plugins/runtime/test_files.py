"""What the `fs` service gives, and what it never does."""

import os
import random
import shutil
import subprocess

import pytest

from mcpglue_cli.plugins.runtime import limits
from mcpglue_cli.plugins.runtime.files import Files, ServiceError
from tests.plugins.models import returning

KEY = "-----BEGIN OPENSSH " + "PRIVATE KEY-----\nb3BlbnNzaA==\n"


@pytest.fixture(autouse=True)
def no_git_settings(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)


def refusal(action, path):
    with pytest.raises(ServiceError) as caught:
        action(path)
    return caught.value.diagnostic.message


def test_paths_and_links_out_are_stopped_and_the_next_call_works(project, model):
    (outside := project.root.parent / "outside.txt").write_text("private")
    (project.root / "inside.txt").write_text("public")
    (project.root / "link.txt").symlink_to(outside)
    (project.root / "up").symlink_to("..")
    (project.root / "alias.txt").symlink_to("inside.txt")
    tool = model.start("def read(path: str): return fs_read(path)", "fs") + "__read"
    for path in ("../outside.txt", "a/../../outside.txt", outside, "link.txt", "up/outside.txt"):
        assert model.peer.refusal(tool, {"path": str(path)}).startswith("PLUGIN_DENIED")
        assert model.peer.text(tool, {"path": "alias.txt"}) == "public"
    assert model.value(returning("fs_list()"), "fs") == ["alias.txt", "inside.txt"]
    assert "outside the workspace" in model.failure(returning("fs_list('../*')"), "fs")


def test_an_env_file_is_withheld_as_soon_as_it_is_declared(project, model):
    (project.root / "values.txt").write_text("A=b")
    assert model.value(returning("fs_read('values.txt')"), "fs") == "A=b"
    project.declare(db={"command": "db", "envFile": "values.txt", "disabled": True})
    assert "withheld" in model.failure(returning("fs_read('values.txt')"), "fs")


@pytest.mark.parametrize(
    ("path", "reason"),
    [
        (".git/config", "version control"),
        ("vendor/lib/.git/HEAD", "version control"),
        (".env", "dotenv"),
        ("api/.ENV.local", "dotenv"),
        ("prod.env", "dotenv"),
        ("certs/server.pem", "key"),
        ("id_ed25519", "key"),
        (".ssh/config", "key"),
        (".mcp.json", "declaration"),
        (".codex/config.toml", "declaration"),
        ("service/.vscode/mcp.json", "declaration"),
        ("build/deep/out.txt", "ignored by git"),
    ],
)
def test_withheld_files_are_neither_listed_nor_read(repo, path, reason):
    repo.write(".gitignore", "\ufeffbuild/\r\n")
    (repo.root / "link.txt").symlink_to(repo.write(path, ""))
    files = Files(repo.snapshot())
    for spelling in (path, f"./x/../{path}", "link.txt"):
        assert reason in refusal(files.read, spelling)
    assert files.list("**") == [".gitignore"] and files.list(path) == []


def test_a_secret_is_withheld_under_another_name(repo):
    os.link(repo.write(".env", "A=b"), repo.root / "hard.txt")
    (repo.root / ".env.local").symlink_to(repo.write("target.txt", "A=b"))
    repo.write("notes.md", f"My key:\n{KEY}")
    repo.write("values.txt", "A=b")
    repo.write(".mcp.json", '{"mcpServers": {"db": {"envFile": "values.txt", broken')
    files = Files(repo.snapshot())
    for path in ("hard.txt", "target.txt", "notes.md", "values.txt"):
        assert "withheld" in refusal(files.read, path)


def test_mcpglues_own_files_are_withheld_inside_a_workspace(repo, monkeypatch):
    monkeypatch.setenv("MCPGLUE_HOME", str(repo.root / "home"))
    repo.write("home/config.toml", "")
    repo.write("home/token", "secret")
    files = Files(repo.snapshot())
    assert files.list("**") == [] and "mcpglue's own" in refusal(files.read, "home/token")


def test_patterns(repo):
    for path in ("a.py", "b.txt", "src/c.py", "src/deep/数 d.py"):
        repo.write(path, "")
    (repo.root / "src/loop").symlink_to(repo.root)
    files = Files(repo.snapshot())
    assert files.list("*.py") == ["a.py"]
    assert files.list("**/*.py") == ["a.py", "src/c.py", "src/deep/数 d.py"]
    assert files.list("./src/**") == ["src/c.py", "src/deep/数 d.py"]
    assert files.list("[ab].???") == ["b.txt"]
    assert files.list("**/" * 300 + "c.py") == ["src/c.py"]
    assert "alternatives" in refusal(files.list, "*.{py,txt}")


def test_files_as_people_save_them(repo):
    repo.write("windows.txt", "\ufeffa\r\nb\r\n")
    repo.write("empty.txt", "")
    repo.write("wide.txt", "a".encode("utf-16"))
    repo.write("large.txt", b"x" * (limits.FILE_BYTES + 1))
    os.mkfifo(repo.root / "pipe")
    (repo.root / "loop").symlink_to("loop")
    files = Files(repo.snapshot())
    assert (files.read("windows.txt"), files.read("empty.txt")) == ("a\nb\n", "")
    for path, cause in [
        ("wide.txt", "not UTF-8"),
        ("large.txt", "larger than"),
        ("pipe", "not a regular file"),
        ("", "not a regular file"),
        ("loop", "symbolic links"),
        ("a\0b", "no NUL"),
    ]:
        assert cause in refusal(files.read, path)
    assert files.list("*") == ["empty.txt", "large.txt", "wide.txt", "windows.txt"]


@pytest.mark.skipif(not shutil.which("git"), reason="git is the oracle")
@pytest.mark.parametrize("seed", range(25))
def test_git_agrees_on_what_is_ignored(repo, seed):
    draw = random.Random(seed)
    folders, names = ["a", "b", "ab"], ["x.py", "y.log", "z1", "#c", "d e", "!f"]
    parts = [*folders, *names, "*", "**", "*.py", "?1", "[ab]", "[^a]*", "z[[:digit:]]", "\\#c"]

    def rules():
        bodies = ("/".join(draw.choices(parts, k=draw.choice([1, 1, 2, 3]))) for _ in range(4))
        starts, ends = ["", "", "/", "!", "!/"], ["", "", "/", " "]
        return "".join(f"{draw.choice(starts)}{body}{draw.choice(ends)}\n" for body in bodies)

    def git(*words):
        return subprocess.run(["git", *words], capture_output=True, check=True, text=True).stdout

    git("init")
    for _ in range(60):
        repo.write("/".join([*draw.choices(folders, k=draw.randrange(4)), draw.choice(names)]), "")
    for path in (".gitignore", "a/.gitignore", ".git/info/exclude", "../.config/git/ignore"):
        repo.write(path, rules())
    expected = git("ls-files", "-z", "--others", "--exclude-standard").split("\0")[:-1]
    assert Files(repo.snapshot()).list("**") == sorted(expected)
