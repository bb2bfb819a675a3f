"""What only some systems have is used behind the seams, and both sides of a seam match."""

import ast
import re
from pathlib import Path

import pytest

import mcpglue_cli
from mcpglue_cli.processes import platforms as processes
from mcpglue_cli.storage import platforms as storage

PACKAGE = Path(mcpglue_cli.__file__).parent
SIDES = {"posix", "windows", "sandbox"}
MODULES = "fcntl termios tty resource pwd grp pty select msvcrt _winapi winreg"
NAMES = re.compile(
    r"AF_UNIX|SIG(HUP|QUIT|KILL|STOP|TSTP|WINCH|PIPE|CHLD|ALRM|USR\d|BREAK)|killpg|fork|execve"
    r"|gete?[ug]id|[gs]etpg(id|rp)|tcgetpgrp|f?ch(mod|own)|[gs]et_blocking|epoll|st_uid|S_IR(OTH|WX.)"
    r"|add_(reader|writer|signal_handler)|open_signal_receiver|wait_readable|windll|WinDLL"
)


def platform_uses(source):
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Import(names=names):
                yield from (each.name for each in names if each.name in MODULES.split())
            case ast.ImportFrom(module=str(module), names=names):
                if module in MODULES.split() or {"posix", "windows"} & set(module.split(".")):
                    yield module
                yield from (each.name for each in names if NAMES.fullmatch(each.name))
            case ast.Attribute(attr=name) if NAMES.fullmatch(name):
                yield name
            case ast.Constant(value=str(text)) if text.startswith(("/proc/", "/bin/sh")):
                yield text


def test_each_kind_of_use_is_noticed():
    source = "import fcntl\nfrom a.posix import b\nfrom os import killpg\nos.geteuid('/proc/1')"
    assert set(platform_uses(source)) == {"fcntl", "a.posix", "killpg", "geteuid", "/proc/1"}


def test_platform_code_stays_behind_the_seams():
    found = {}
    for path in PACKAGE.rglob("*.py"):
        package, *rest = path.relative_to(PACKAGE).with_suffix("").parts
        if package not in ("processes", "storage") or rest[0] not in {*SIDES, "platforms"}:
            found[path.relative_to(PACKAGE).as_posix()] = set(platform_uses(path.read_bytes()))
    assert {path: uses for path, uses in found.items() if uses} == {}


@pytest.mark.parametrize("seam", [processes, storage], ids=["processes", "storage"])
@pytest.mark.parametrize("side", ["posix", "windows"])
def test_each_side_has_every_module_of_its_seam(seam, side):
    assert set(seam.__all__) <= {
        path.stem for path in Path(seam.__file__).with_name(side).iterdir()
    }
