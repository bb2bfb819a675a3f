"""`terminal.py READY LOG PATIENCE COMMAND...`: run a program on a terminal until it has settled.

That is when the screen has shown something that matches READY, and no server has started for
PATIENCE seconds since. What it wrote is printed.
"""

import os
import pty
import re
import select
import signal
import sys
import termios
import time
from contextlib import suppress
from pathlib import Path

ready, log, patience, *command = sys.argv[1:]
child, terminal = pty.fork()
if not child:
    termios.tcsetwinsize(0, (40, 160))
    os.execv(command[0], command)
screen, ready_at = b"", None
with suppress(OSError):
    while not ready_at or time.time() < max(ready_at, Path(log).stat().st_mtime) + float(patience):
        if select.select([terminal], [], [], 0.1)[0]:
            screen += os.read(terminal, 65536)
        if not ready_at and re.search(ready.encode(), screen):
            ready_at = time.time()
os.killpg(child, signal.SIGKILL)
os.waitpid(child, 0)
sys.stdout.buffer.write(screen)
