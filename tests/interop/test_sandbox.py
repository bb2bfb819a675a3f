"""The sandbox, as an ordinary user. Whatever a server is kept from belongs to the test."""

import ctypes
import io
import json
import os
import shutil
import signal
import socket
import subprocess
import tarfile
import threading
import zipfile
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import psutil
import pytest

from tests.interop import ordinary_user
from tests.interop.ordinary_user import AS_USER
from tests.package_index import serving
from tests.servers.launch import is_running, wait_until

pytestmark = pytest.mark.timeout(600)
programs, project = ordinary_user.programs, ordinary_user.project


@contextmanager
def website():
    """The port of a site on loopback, and the paths that it was asked for."""
    asked = []

    class Page(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(404 if self.path == "/robots.txt" else 200)
            self.send_header("Content-Type", "text/plain")
            self.end_headers()
            self.wfile.write(b"hello")

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Page) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server.server_port, asked
        server.shutdown()


def test_what_a_server_can_do_unconfined_it_cannot_do_confined(project):
    (key := project.user_home / "key").write_text("private")
    (project.root / "link").symlink_to(key)
    other = project.start("sleep", "600")
    project.run("allow", "s")
    project.connect().expect("s", "connected")
    [control] = [each for each in project.home.rglob("*") if each.is_socket()]
    with website() as (port, asked):
        codes = {
            "home": f"Path('{key}').read_text()",
            "grants": f"len(Path('{project.home}/grants.json').read_text())",
            "workspace": "Path('new').write_text('x')",
            "outside": f"Path('{key}').write_text('private')",
            "link": "Path('link').read_text()",
            "signal": f"os.kill({other.pid}, signal.SIGCONT)",
            "control": f"connect('{control}')",
            "port": f"connect(('127.0.0.1', {port}))",
            "proxy": f"fetch('http://127.0.0.1:{port}/')",
        }
        free = project.attempts(**codes)
        project.run("allow", "s", "--sandbox")
        confined = project.attempts(**codes)
    assert not [each for each in free.values() if str(each).startswith("E")]
    assert confined == {
        **dict.fromkeys(("home", "grants", "outside", "link", "control"), "ENOENT"),
        **{"workspace": "EROFS", "signal": "ESRCH", "port": "ECONNREFUSED", "proxy": 403},
    }
    assert asked == ["/"]


def test_rights_open_what_they_name_and_never_mcpglues_own_files(project):
    (project.user_home / "notes").write_text("shared")
    with website() as (port, _), website() as (other, asked):
        rights = ("--read", project.base, "--write", "out", "--host", f"127.0.0.1:{port}")
        project.run("allow", "s", "--sandbox", *rights)
        assert project.attempts(
            read=f"Path('{project.user_home}/notes').read_text()",
            write="Path('out/a').write_text('x')",
            home="(Path.home() / 'a').write_text('x')",
            grants=f"Path('{project.home}/grants.json').read_text()",
            named=f"fetch('http://127.0.0.1:{port}/')",
            other=f"fetch('http://127.0.0.1:{other}/')",
        ) == {"read": "shared", "write": 1, "home": 1, "grants": "ENOENT"} | {
            "named": "hello",
            "other": 403,
        }
    assert (asked, (project.root / "out/a").read_text()) == ([], "x")
    shutil.rmtree(project.root / "out")
    (project.root / "out").symlink_to(project.user_home)
    assert "has become a link" in project.run("tools", "s", status=1).stderr


def test_landlock_closes_a_socket_in_the_workspace(project):
    if ctypes.CDLL(None).syscall(444, None, ctypes.c_long(0), 1) < 9:
        pytest.skip("this kernel's Landlock does not cover named sockets")
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(project.root / "socket"))
        listener.listen()
        project.run("allow", "s", "--sandbox")
        assert project.attempts(socket="connect('socket')") == {"socket": "EACCES"}


def test_vs_codes_keys_are_honoured(project):
    project.declare()
    project.write("secret", "private")
    project.write("out/kept", "")
    rules = {"allowWrite": ["${workspaceFolder}/out"], "denyWrite": ["out/kept"]}
    entry = project.prober(sandboxEnabled=True, sandbox={"filesystem": rules})
    top = {"filesystem": {"denyRead": ["secret"]}}
    project.write(".vscode/mcp.json", json.dumps({"servers": {"s": entry}, "sandbox": top}))
    project.run("trust")
    assert project.attempts(
        write="Path('out/a').write_text('x')",
        kept="Path('out/kept').write_text('x')",
        secret="Path('secret').read_text()",
    ) == {"write": 1, "kept": "EROFS", "secret": "EACCES"}


def test_exit_causes_are_true_and_a_stop_reaches_the_handler(project):
    handler = "lambda *_: (__import__('time').sleep(0.3), Path('out/bye').touch(), os._exit(0))"
    # It ignores the end of its input, so only the signal stops it.
    project.declare(
        s=project.prober(
            f"signal.signal(signal.SIGTERM, {handler})",
            "__import__('atexit').register(signal.pause)",
        ),
        exits=project.prober("os._exit(137)"),
        closes=project.prober("os.close(1)", "signal.pause()"),
    )
    project.run("allow", "--all", "--sandbox", "--write", "out")
    session = project.connect()
    pid = session.expect("s", "connected")["pid"]
    assert "prober.py" in psutil.Process(pid).cmdline()
    assert psutil.Process(pid).uids().real == AS_USER.get("user", os.getuid())
    assert session.expect("exits", "reconnecting")["message"].endswith("exited with status 137")
    assert "closed its standard" in session.expect("closes", "reconnecting")["message"]
    os.kill(pid, signal.SIGKILL)
    assert session.expect("s", "reconnecting")["message"].endswith("killed by SIGKILL")
    session.expect("s", "connected")
    session.process.terminate()
    session.process.wait()
    assert (project.root / "out/bye").exists()


def test_nothing_survives_sigkill_of_mcpglue(project):
    daemon = "__import__('subprocess').Popen(['sleep', '600'], start_new_session=True, env={})"
    project.declare(s=project.prober("signal.signal(signal.SIGTERM, signal.SIG_IGN)", daemon))
    project.run("allow", "s", "--sandbox")
    session = project.connect()
    session.expect("s", "connected")
    tree = psutil.Process(session.process.pid).children(recursive=True)
    assert {"bwrap", "sleep"} <= {each.name() for each in tree}
    session.process.kill()
    wait_until(lambda: not any(is_running(each.pid) for each in tree))


def test_without_a_working_bubblewrap_nothing_starts(project):
    started = project.root / "started"
    project.declare(s=project.prober("Path('started').touch()", env={"PATH": "/usr/bin"}))
    project.run("allow", "s", "--sandbox", "--write", ".")
    project.run("trust")
    for folder, complaint, said in (
        (project.root, "", "is not installed"),
        (project.user_home, "setting up uid map: Permission denied", "uid map"),
        (project.user_home, "Unknown option --ro-bind-fd", "bubblewrap is too old"),
    ):
        (folder / "bwrap").write_text(f"#!/bin/sh\necho 'bwrap: {complaint}' >&2; exit 1\n")
        (folder / "bwrap").chmod(0o755)
        project.variables["PATH"] = str(folder)
        lines = project.run("connect", "--once", "--json", status=1).stdout.splitlines()
        state = json.loads(lines[-1])
        assert (state["state"], state["code"]) == ("failed", "SANDBOX_FAILED")
        assert said in state["message"]
    assert not started.exists()


def test_an_entrys_variables_reach_the_server_and_not_bubblewrap(project):
    project.declare(s=project.prober(env={"MODE": "marked"}))
    project.run("allow", "s", "--sandbox")
    server = psutil.Process(project.connect().expect("s", "connected")["pid"])
    bubblewrap = server.parent().parent()
    assert (server.environ()["MODE"], bubblewrap.name()) == ("marked", "bwrap")
    assert "marked" not in str([bubblewrap.environ(), bubblewrap.cmdline()])


def test_a_blocked_host_is_logged_and_shown_with_its_flag(project):
    with website() as (port, _):
        host = f"127.0.0.1:{port}"
        project.declare(s=project.prober(f"fetch('http://{host}/')"))
        project.run("allow", "s", "--sandbox", "--write", "out")
        report = json.loads(project.run("doctor", "--client=claude", "--connect", "--json").stdout)
    assert f"--sandbox --write {project.root}/out --host {host}" in json.dumps(report)
    events = map(json.loads, project.run("log", "--json").stdout.splitlines())
    assert [each["detail"] for each in events if each["event"] == "blocked"] == [host]


def test_a_stored_value_reaches_the_server_and_is_masked_in_a_blocked_host(project):
    fetching = "fetch(f'http://{os.environ[\"TOKEN\"]}.localhost:1/')"
    project.declare(s=project.prober(fetching, env={"TOKEN": "${TOKEN}"}))
    project.run("env", "set", "TOKEN", "--command", "echo Mixed-Case-Marker")
    project.run("allow", "s", "--sandbox")
    assert "marker" not in project.run("connect", "--once").stdout.lower()
    events = map(json.loads, project.run("log", "--json").stdout.splitlines())
    assert [each["detail"] for each in events if each["event"] == "blocked"] == ["****.localhost:1"]


def publish_to_npm(index, project):
    """A package that runs the prober, and whose install script looks for the workspace."""
    found = f"require('fs').existsSync('{project.root}/prober.py')"
    manifest = {"name": "prober", "version": "1.0.0", "bin": {"prober": "run"}}
    manifest["scripts"] = {"postinstall": f'node -e "process.exit(+{found})"'}
    files = {"package.json": json.dumps(manifest), "run": "#!/bin/sh\nexec python3 prober.py\n"}
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(f"package/{name}")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    manifest["dist"] = {"tarball": f"{index.url}/prober.tgz"}
    page = {"name": "prober", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": manifest}}
    index.pages["/prober"] = "application/json", json.dumps(page).encode()
    index.pages["/prober.tgz"] = "application/octet-stream", data.getvalue()
    login = f"{index.url.removeprefix('http:')}/:_authToken=index-password"
    (project.user_home / ".npmrc").write_text(f"registry={index.url}/\n{login}\n")


def publish_to_pypi(index, project):
    index.wheels("prober", "1.0.0")
    [path] = [each for each in index.pages if each.endswith(".whl")]
    with zipfile.ZipFile(data := io.BytesIO(index.pages[path][1]), "a") as wheel:
        wheel.write(project.root / "prober.py", "prober.py")
        wheel.writestr(
            "prober-1.0.0.dist-info/entry_points.txt", "[console_scripts]\nprober = prober:main"
        )
        wheel.writestr("prober-1.0.0.dist-info/RECORD", "")
    index.pages[path] = "application/octet-stream", data.getvalue()
    url = index.url.replace("://", "://me:index-password@")
    (settings := project.user_home / ".config/uv").mkdir(parents=True)
    (settings / "uv.toml").write_text(f'[[index]]\nurl = "{url}/simple"\ndefault = true\n')


@pytest.mark.parametrize(
    ("launcher", "publish"), [("npx", publish_to_npm), ("uvx", publish_to_pypi)]
)
def test_only_the_download_reaches_the_users_index(project, monkeypatch, launcher, publish):
    for name in [each for each in os.environ if each.upper().startswith(("UV_", "NPM_CONFIG_"))]:
        monkeypatch.delenv(name)
    with serving() as index:
        publish(index, project)
        for version, downloads_again in (("latest", True), ("1.0.0", False)):
            project.declare(s={"command": launcher, "args": [f"prober@{version}"]})
            project.run("allow", "s", "--sandbox")
            project.run("connect", "--once")
            index.asked.clear()
            seen = project.attempts(
                index=f"fetch('{index.url}/')",
                settings="str([os.environ, *map(Path.read_text, Path('/dev/shm').iterdir())])",
            )
            assert (seen["index"], bool(index.asked)) == (403, downloads_again)
            assert index.url in seen["settings"]
            assert not [each for each in ("index-password", "****") if each in seen["settings"]]


def test_server_filesystem_by_npx(project, program):
    program("npx")
    package = "@modelcontextprotocol/server-filesystem@2026.8.31"
    project.declare(s={"command": "npx", "args": ["-y", package, "."]})
    project.run("allow", "s", "--sandbox", "--write", "out")
    project.call("s", "write_file", path="out/a", content="x")
    assert (project.root / "out/a").read_text() == "x"
    project.call("s", "write_file", path="b", content="x", status=1)
    assert not (project.root / "b").exists()


def test_server_filesystem_in_a_writable_workspace(project, program):
    program("npx")
    package = "@modelcontextprotocol/server-filesystem@2026.8.31"
    project.declare(s={"command": "npx", "args": ["-y", package, "."]})
    project.run("allow", "s", "--sandbox", "--write", ".")
    for content in ("new", "replaced"):
        project.call("s", "write_file", path="notes", content=content)
    project.call("s", "write_file", path="opencode.json", content="x", status=1)
    assert (project.root / "notes").read_text() == "replaced"
    assert not (project.root / "opencode.json").exists()


def test_server_everything_by_npx(project, program):
    program("npx")
    package = "@modelcontextprotocol/server-everything@2026.8.31"
    project.declare(s={"command": "npx", "args": ["-y", package]})
    project.run("allow", "s", "--sandbox")
    assert "hi" in project.call("s", "echo", message="hi")


def test_mcp_server_git_by_uvx(project, program):
    subprocess.run([program("git"), "init", "-q", project.root], check=True)
    project.declare(s={"command": "uvx", "args": ["mcp-server-git==2026.10.19"]})
    project.run("allow", "s", "--sandbox")
    assert "prober.py" in project.call("s", "git_status", repo_path=project.root)
    project.run("allow", "s", "--sandbox", "--write", ".")
    project.call("s", "git_add", repo_path=project.root, files='["prober.py"]')
    project.call("s", "git_commit", repo_path=project.root, message="From the sandbox")
    assert "From the sandbox" in project.call("s", "git_log", repo_path=project.root)


def test_mcp_server_fetch_by_uvx(project):
    project.declare(
        s={"command": "uvx", "args": ["mcp-server-fetch@2026.10.24", "--allow-private-ips"]}
    )
    with website() as (port, _), website() as (other, asked):
        project.run("allow", "s", "--sandbox", "--host", f"127.0.0.1:{port}")
        assert "hello" in project.call("s", "fetch", url=f"http://127.0.0.1:{port}/")
        project.call("s", "fetch", url=f"http://127.0.0.1:{other}/", status=1)
    assert asked == []
