"""Use mcpglue as a person at a console would. It runs in a console that nothing else shares."""

import ctypes
import json
import msvcrt
import os
import signal
import struct
import subprocess
import sys
import time
from ctypes.wintypes import DWORD, HANDLE
from pathlib import Path

PATIENCE = 120
CONNECT = (sys.executable, "-m", "mcpglue_cli", "connect")
KERNEL = ctypes.WinDLL("kernel32")


def ctrl_c():
    KERNEL.SetConsoleCtrlHandler(None, False)  # Whoever started the tests may have it ignored.
    signal.signal(signal.SIGINT, lambda *_: None)
    session = subprocess.Popen([*CONNECT, "--json"], stdout=subprocess.PIPE)
    try:
        while json.loads(session.stdout.readline())["state"] != "connected":
            pass
        os.kill(0, signal.CTRL_C_EVENT)
        session.communicate(timeout=PATIENCE)
        return session.returncode
    finally:
        session.kill()


def live_view():
    keyboard, screen = os.open("CONIN$", os.O_RDWR), os.open("CONOUT$", os.O_RDWR)
    before = _mode(keyboard)
    session = subprocess.Popen(CONNECT, stdin=keyboard, stdout=screen)
    try:
        _until_shown(screen, "● connected")
        during = _mode(keyboard)
        _press(keyboard, "d")
        _until_shown(screen, "disconnected")
        _press(keyboard, "q")
        return {"code": session.wait(PATIENCE), "modes": [before, during, _mode(keyboard)]}
    finally:
        session.kill()


def _handle(descriptor):
    return HANDLE(msvcrt.get_osfhandle(descriptor))


def _mode(descriptor):
    mode = DWORD()
    assert KERNEL.GetConsoleMode(_handle(descriptor), ctypes.byref(mode))
    return mode.value


def _press(keyboard, key):
    event = struct.pack("<HxxiHHHHI", 1, True, 1, ord(key.upper()), 0, ord(key), 0)
    assert KERNEL.WriteConsoleInputW(_handle(keyboard), event, 1, ctypes.byref(DWORD()))


def _until_shown(screen, wanted):
    deadline, text = time.monotonic() + PATIENCE, ctypes.create_unicode_buffer(30_000)
    while wanted not in text.value:
        assert time.monotonic() < deadline, " ".join(text.value.split())
        time.sleep(0.05)
        KERNEL.ReadConsoleOutputCharacterW(
            _handle(screen), text, len(text) - 1, 0, ctypes.byref(DWORD())
        )


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(json.dumps(globals()[sys.argv[1]]()))
