"""A project whose sessions run as `python -m mcpglue_cli`, and a server that tells of itself."""

import subprocess
import sys
from pathlib import Path

import psutil

from tests.servers.launch import PATIENCE
from tests.supervisor.project import Project

MCPGLUE = (sys.executable, "-m", "mcpglue_cli")
SERVER = str(Path(__file__).with_name("server.py"))


class WindowsProject(Project):
    def run(self, *args, status=0):
        process = self.spawn(*args, stderr=subprocess.PIPE)
        out, err = (each.decode() for each in process.communicate(timeout=PATIENCE * 2))
        assert process.returncode == status, out + err
        return subprocess.CompletedProcess(args, status, out, err)

    def spawn(self, *args, **options):
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, **options}
        process = self.enter_context(
            subprocess.Popen([*MCPGLUE, *args], cwd=self.root, env=self.environment, **options)
        )
        self.callback(process.kill)
        return process

    def launcher(self, name, folder):
        """A launcher on the PATH as npm installs one: a .cmd, beside a script for sh."""
        folder.mkdir(exist_ok=True)
        (folder / name).write_text("#!/bin/sh\nexit 1\n")
        (folder / f"{name}.cmd").write_text(f'@echo off\n"{sys.executable}" -S "{SERVER}" %*\n')
        self.variables["PATH"] = f"{folder};{self.environment['PATH']}"


def server(*args, **fields):
    return {"command": sys.executable, "args": ["-S", SERVER, *map(str, args)], **fields}


def is_running(pid):
    return psutil.pid_exists(pid)
