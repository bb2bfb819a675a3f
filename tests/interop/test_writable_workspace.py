"""A sandboxed server may change a writable workspace, but not what decides which programs run."""

import json
import random
import shutil
import subprocess

import pytest

from tests.interop import ordinary_user
from tests.servers.launch import is_running, wait_until

pytestmark = pytest.mark.timeout(600)
programs, project = ordinary_user.programs, ordinary_user.project

REFUSED = {"EROFS", "EACCES", "EBUSY", "EPERM", "EXDEV"}
WAYS_TO_MAKE = (
    "Path('{0}').write_text('x')",
    "os.mkdir('{0}')",
    "os.mkfifo('{0}')",
    "socket.socket(socket.AF_UNIX).bind('{0}')",
    "os.symlink('file', '{0}')",
    "os.link('file', '{0}')",
    "os.rename('file', '{0}')",
    "os.rename('folder', '{0}/')",
    "Path('folder/../{0}').write_text('x')",
    "Path('/proc/self/cwd/{0}').write_text('x')",
    "os.open('../{0}', os.O_CREAT, dir_fd=os.open('folder', os.O_PATH))",
    "(link := Path(os.urandom(8).hex())).symlink_to('{0}') or link.write_text('x')",
)


def outcomes(project, codes, *flags):
    """What becomes of each piece of Python, in one run of the server."""
    project.write("codes.json", json.dumps(codes))
    project.run("allow", "s", *flags)
    each = "[*map(attempt, json.loads(Path('codes.json').read_text()))]"
    return project.attempts(each=each)["each"]


def not_refused(project, codes):
    seen = outcomes(project, codes, "--sandbox", "--write", ".")
    return {code: each for code, each in zip(codes, seen, strict=True) if each not in REFUSED}


def test_protected_files_cannot_be_changed(project):
    kept = (".vscode/tasks.json", ".claude/settings.json", ".git/config", ".git/hooks/pre-commit")
    for name in (*kept, ".mcpglue.toml"):
        project.write(name, "")
    names = (*kept, ".mcp.json", ".mcpglue.toml", ".vscode/mcp.json", ".git/hooks/post-merge")
    codes = [f"Path('{name}').write_text('x')" for name in names]
    codes += [f"os.rename('{name}', 'moved')" for name in (".git", ".vscode", ".mcp.json")]
    codes += ["os.link('.mcp.json', 'second')", "os.chmod('.git/hooks/pre-commit', 0o755)"]
    assert not_refused(project, codes) == {}


def test_protected_files_cannot_be_made(project):
    for name in (".git/config", "file", "folder/file"):
        project.write(name, "")
    names = (".cursor", "opencode.json", ".mcpglue.toml", "mcpglue.lock", ".git/commondir")
    names += (".git/hooks", ".git/config.lock", "HEAD", "OpenCode.json", "opencode.json.1.tmp")
    codes = [way.format(name) for name in names for way in WAYS_TO_MAKE]
    assert not_refused(project, codes) == {}
    assert not [name for name in names if (project.root / name).exists()]


def test_the_way_to_a_protected_file_cannot_be_swapped(project):
    preset = '[[presets]]\nid = "ours"\nextends = "claude"\nfiles = ["etc/mcp/*.json"]\n'
    project.home.mkdir(exist_ok=True)
    (project.home / "config.toml").write_text(preset)
    project.write("folder/mcp/a.json", "")
    expected = {
        "os.rename('folder', 'etc')": "EACCES",
        "os.symlink('folder', 'etc')": "EACCES",
        "os.makedirs('etc/mcp')": None,
        "Path('etc/mcp/notes').write_text('x')": 1,
        "Path('etc/mcp/a.json').write_text('x')": "EACCES",
        "os.rename('etc', 'moved')": "EACCES",
    }
    assert outcomes(project, [*expected], "--sandbox", "--write", ".") == [*expected.values()]


def test_a_replaced_file_is_never_writable_and_the_server_gets_a_new_sandbox(project):
    project.write(".git/config", "")
    ways = ("open('.git/config', 'a').write('x')", "os.truncate('.git/config', 0)")
    ways += ("os.unlink('.git/config')", "os.link('.git/config', '.git/second')")
    loop = f"lambda: [[*map(attempt, {ways})] and Path('tried').touch() for _ in iter(int, 1)]"
    thread = f"__import__('threading').Thread(target={loop}, daemon=True).start()"
    project.declare(s=project.prober(thread))
    project.run("allow", "s", "--sandbox", "--write", ".")
    project.write("draft", "[core]\n")
    session = project.connect()
    first = session.expect("s", "connected")
    wait_until((project.root / "tried").exists)
    (project.root / "draft").replace(project.root / ".git/config")
    assert ".git/config has been saved" in session.expect("s", "reconnecting")["message"]
    session.expect("s", "connected")
    assert not is_running(first["pid"])
    assert (project.root / ".git/config").read_text() == "[core]\n"
    assert not (project.root / ".git/second").exists()


def test_other_files_behave_as_they_do_without_a_sandbox(project):
    chance = random.Random(1)
    names = ("a", "b", "c", "a/", "a/b", "a/c", "b/a", "a/../c", "a/.", "é", "")
    flags = ("O_CREAT", "O_EXCL", "O_TRUNC", "O_APPEND", "O_NOFOLLOW")
    ways = (
        *["os.write(os.open({0}, os.O_WRONLY | {flags}, {mode}), b'x')"] * 3,
        "os.get_inheritable(os.open({0}, os.O_RDWR))",
        "os.write(os.open({2}, os.O_RDWR | os.O_CREAT, dir_fd=os.open('w', os.O_PATH)), b'y')",
        "__import__('ctypes').CDLL(None).creat({0}.encode(), {mode}) > 0",
        "__import__('subprocess').call(['sh', '-c', 'echo z >>' + {0}], stderr=-3)",
        "__import__('tempfile').TemporaryFile(dir='w').write(b'x')",
        *("os.mkdir({0}, {mode})", "os.rmdir({0})", "os.unlink({0})", "os.truncate({0}, 3)"),
        *("os.rename({0}, {1})", "os.link({0}, {1})", "os.symlink({2}, {1})"),
        "os.link({0}, {1}, src_dir_fd=os.open('.', os.O_PATH))",
        "os.umask({mode} & 0o077) and None",
    )
    listing = "sorted(f'{p} {p.lstat().st_mode} {p.is_file() and p.read_bytes()}' for p in {})"
    listing = listing.replace("{}", "Path('w').rglob('*')")
    codes = []
    for _ in range(60):
        codes += ["os.mkdir('w')"]
        for _ in range(25):
            first, second = chance.choices(names[:3] + names[:-1], k=2)
            options = {
                "flags": " | ".join(f"os.{each}" for each in chance.sample(flags, 2)),
                "mode": chance.choice((0o777, 0o750, 0o700)),
            }
            paths = (f"w/{first}", f"w/{second}", chance.choice(names))
            codes += [chance.choice(ways).format(*map(repr, paths), **options)]
        codes += [listing, "__import__('shutil').rmtree('w')"]
    free = outcomes(project, codes)
    shutil.rmtree(project.root / "w", ignore_errors=True)
    confined = outcomes(project, codes, "--sandbox", "--write", ".")
    assert [each for each in zip(codes, free, confined, strict=True) if each[1] != each[2]] == []
    assert {"EEXIST", "ENOENT", "ENOTDIR", "EISDIR", "ELOOP", "None", "1"} <= {*map(str, free)}


def test_private_directories_descriptors_and_similar_names_stay_writable(project):
    codes = [f"Path('{each}').expanduser().write_text('x')" for each in ("~/a", "/tmp/a")]
    codes += [f"open('{each}', 'w').write('x')" for each in ("/dev/null", "/dev/shm/a")]
    codes += ["socket.socket(socket.AF_UNIX).bind(os.environ['TMPDIR'] + '/socket') or 1"]
    codes += ["open(f'/dev/fd/{os.open(\"a\", os.O_CREAT)}', 'w').write('x')"]
    codes += [f"Path('{each}').write_text('x')" for each in ("head.tmpl", "claude.md.1.tmp")]
    assert outcomes(project, codes, "--sandbox", "--write", ".") == [1] * len(codes)


def test_a_system_that_cannot_protect_them_starts_nothing(project, program):
    project.declare(s=project.prober("Path('started').touch()"))
    project.run("allow", "s", "--sandbox", "--write", ".")
    as_32_bits = (program("setarch"), "linux32", project.command, "connect", "--once", "--json")
    said, _ = project.start(*as_32_bits, stdout=subprocess.PIPE).communicate()
    state = json.loads(said.splitlines()[-1])
    assert (state["state"], state["code"]) == ("failed", "SANDBOX_FAILED")
    assert "cannot be kept read-only here" in state["message"]
    assert "subdirectory" in state["help"]
    assert not (project.root / "started").exists()
