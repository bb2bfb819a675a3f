"""A workspace whose commands run without privileges, also when the tests run as root."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.interop.conftest import missing
from tests.supervisor.project import Project, Session

NOBODY = 65534
AS_USER = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}
CHECKOUT = Path(__file__).parents[2]
PROBER = Path(__file__).parents[1] / "servers/prober.py"


def runs(*line):
    """Whether the user can run this command, and it succeeds."""
    try:
        return subprocess.run(line, cwd="/", capture_output=True, **AS_USER).returncode == 0
    except OSError:
        return False


def users_python():
    """A Python that is new enough and that the user can reach. Root's own may be in its home."""
    candidates = (os.path.realpath(sys.executable), shutil.which("python3.13"), "/usr/bin/python3")
    return next((each for each in candidates if each and runs(each, "-c", "import tomllib")), None)


class UsersProject(Project):
    def __init__(self, base, programs):
        super().__init__(base, programs / "mcpglue")
        self.user_home = self.base / "user"
        self.user_home.mkdir()
        self.python = str(programs / "python")
        folders = [each for each in os.get_exec_path() if runs("/usr/bin/test", "-x", each)]
        self.variables["PATH"] = os.pathsep.join([str(programs), *folders])
        self.variables["HOME"] = str(self.user_home)
        shutil.copy(PROBER, self.root)

    @property
    def environment(self):
        """Without root's own directories, but with its way to the package indexes."""
        whole = {k: v for k, v in super().environment.items() if not k.startswith("XDG_")}
        for name in ("NPM_CONFIG_USERCONFIG", "UV_CONFIG_FILE"):
            if name in whole:
                whole[name] = shutil.copy(whole[name], self.user_home / name)
        return whole

    def prober(self, *first, **fields):
        return {"command": self.python, "args": ["-S", "prober.py", *first], **fields}

    def _as_user(self):
        environment = self.environment
        if AS_USER:
            subprocess.run(["chown", "-hR", f"{NOBODY}:{NOBODY}", self.base], check=False)
        return {"cwd": self.root, "env": environment, "stdin": subprocess.DEVNULL, **AS_USER}

    def run(self, *args, status=0):
        line = [self.command, *map(str, args)]
        done = subprocess.run(line, capture_output=True, text=True, timeout=400, **self._as_user())
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def start(self, *line, **options):
        process = self.enter_context(subprocess.Popen(line, **self._as_user(), **options))
        self.callback(process.kill)
        return process

    def connect(self, *args):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return Session(self.start(self.command, "connect", "--json", *args, **pipes))

    def call(self, server, tool, status=0, **arguments):
        words = [f"{name}={value}" for name, value in arguments.items()]
        return self.run("call", server, tool, *words, status=status).stdout

    def attempts(self, **codes):
        """What became of each piece of Python in the server `s`: its value, or an errno's name."""
        return json.loads(self.call("s", "try", **codes))


@contextmanager
def public_directory():
    """pytest's own directories are closed to other users."""
    with tempfile.TemporaryDirectory(prefix="mcpglue-") as name:
        Path(name).chmod(0o755)
        yield Path(name).resolve()


@pytest.fixture(scope="module")
def programs(program):
    program("bwrap")
    python = users_python() or missing("an ordinary user can run no Python 3.11 here")
    with public_directory() as folder:
        subprocess.run([program("uv"), "venv", "-q", "--python", python, folder], check=True)
        install = [program("uv"), "pip", "install", "-q", "--compile-bytecode", "--link-mode=copy"]
        subprocess.run([*install, "--python", folder, "--reinstall", CHECKOUT, "uv"], check=True)
        yield folder / "bin"


@pytest.fixture
def project(programs):
    with public_directory() as base, UsersProject(base, programs) as project:
        project.variables["MCPGLUE_SYSTEM_ROOT"] = str(base / "system")
        project.declare(s=project.prober())
        yield project
