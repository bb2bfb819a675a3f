"""`env` against a real Secret Service: gnome-keyring on a D-Bus of the test's own."""

import os
import signal
import subprocess
import tempfile
from contextlib import closing, contextmanager
from typing import NamedTuple

import pytest
import secretstorage

from tests.repository import Repository
from tests.servers.launch import listening, wait_until

# It can start no service, so nothing but the test's daemon answers, and no dialog opens.
BUS = """<busconfig><type>session</type><listen>unix:path={folder}/bus</listen>
<policy context="default"><allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/>
</policy></busconfig>"""
SECRET = "kept-in-the-keyring-é"


class Keyring(NamedTuple):
    daemon: subprocess.Popen
    collection: secretstorage.Collection

    def items(self):
        return {
            (each.get_attributes()["service"], each.get_attributes()["username"]): each.get_secret()
            for each in self.collection.get_all_items()
        }


@contextmanager
def running(*words):
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture
def keyring(program, user_home, monkeypatch):
    for name in ("PYTHON_KEYRING_BACKEND", "GNOME_KEYRING_CONTROL", "DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    # A socket's path must be short.
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.setenv("XDG_RUNTIME_DIR", folder)
        monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", f"unix:path={folder}/bus")
        (settings := user_home / "bus.conf").write_text(BUS.format(folder=folder))
        with running(program("dbus-daemon"), f"--config-file={settings}", "--print-address") as bus:
            assert folder.encode() in bus.stdout.readline()
            options = ("--foreground", "--unlock", "--components=secrets")
            with (
                running(program("gnome-keyring-daemon"), *options) as daemon,
                closing(secretstorage.dbus_init()) as connection,
            ):
                daemon.stdin.write(b"password")
                daemon.stdin.close()
                wait_until(lambda: secretstorage.check_service_availability(connection))
                yield Keyring(daemon, secretstorage.get_default_collection(connection))


@pytest.fixture
def cli(project, keyring, monkeypatch):
    monkeypatch.chdir(project.root)
    project.declare(a=project.server("a", env={"TOKEN": "${TOKEN}"}), b=project.server("b"))
    cli = Repository(project.root, project.home)
    cli.ok("allow", "--all")
    assert cli.piped(SECRET, "env", "set", "TOKEN").out == "Stored TOKEN in the keyring\n"
    return cli


def test_a_value_goes_to_the_keyring_alone_and_leaves_it(project, cli, keyring, user_home):
    item = (f"mcpglue:{project.root}", "TOKEN")
    assert keyring.items() == {item: SECRET.encode()}
    files = [p for folder in (project.base, user_home) for p in folder.rglob("*") if p.is_file()]
    assert [path for path in files if SECRET[:-1].encode() in path.read_bytes()] == []
    assert project.run("call", "a", "getenv", "name=TOKEN").stdout == '["****"]\n'
    assert project.run("env", "run", "--", "printenv", "TOKEN").stdout == f"{SECRET}\n"
    cli.store(TOKEN="moved")
    assert keyring.items() == {}
    cli.piped("again", "env", "set", "TOKEN")
    assert keyring.items() == {item: b"again"}
    assert cli.ok("env", "unset", "TOKEN").text == "Forgot TOKEN\n"
    assert keyring.items() == {}


def test_a_running_session_takes_a_new_value(project, cli):
    with listening("--token", "right-value") as remote:
        headers = {"Authorization": "Bearer ${KEY}"}
        project.declare(a={"type": "http", "url": remote.url(), "headers": headers})
        cli.ok("allow", "--all")
        cli.piped("wrong-value", "env", "set", "KEY")
        session = project.connect()
        assert session.expect("a", "failed")["code"] == "AUTH_REQUIRED"
        cli.piped("right-value", "env", "set", "KEY")
        session.expect("a", "connected")


def test_a_keyring_that_hangs_stops_no_look_no_other_server_and_no_exit(project, cli, keyring):
    os.kill(keyring.daemon.pid, signal.SIGSTOP)
    for command in ("scan", "validate --check-env", "status", "env --check", "doctor"):
        cli.ok(*command.split())
    session = project.connect()
    session.expect("b", "connected")
    assert [event["state"] for event in session.events("a")] == ["connecting"]
    session.process.terminate()
    session.process.wait(15)


@pytest.mark.parametrize(
    ("spoil", "code"),
    [
        (lambda keyring: keyring.collection.lock(), "KEYRING_UNAVAILABLE"),
        (lambda keyring: (keyring.daemon.kill(), keyring.daemon.wait()), "KEYRING_UNAVAILABLE"),
        (lambda k: next(k.collection.get_all_items()).delete(), "STORED_VALUE_UNREADABLE"),
    ],
    ids=["locked", "gone", "deleted"],
)
def test_a_value_that_cannot_be_read_stops_its_server(project, cli, keyring, spoil, code):
    spoil(keyring)
    assert code in project.run("call", "a", "whoami", status=1).stderr
    assert project.starts("a") == []
