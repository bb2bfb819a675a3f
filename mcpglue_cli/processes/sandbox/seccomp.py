"""Hear the system calls that change files, and answer them. It runs in `inside`."""

import _struct
import errno
import posix

from .kernel import address_of, call

# Each call's number on x86-64, and on ARM64 if it exists there.
_NUMBERS = {
    **{"open": (2,), "creat": (85,), "openat": (257, 56), "truncate": (76, 45)},
    **{"mkdir": (83,), "mkdirat": (258, 34), "symlink": (88,), "symlinkat": (266, 36)},
    **{"rmdir": (84,), "unlink": (87,), "unlinkat": (263, 35), "link": (86,), "linkat": (265, 37)},
    **{"rename": (82,), "renameat": (264, 38), "renameat2": (316, 276)},
}
# Each processor's place in those, its audit number, and its number for `seccomp`.
_PROCESSORS = {"x86_64": (0, 0xC000003E, 317), "aarch64": (1, 0xC00000B7, 277)}
# `io_uring_setup` and `openat2`. Programs use the calls above where these do not exist.
_ABSENT = (425, 437)
# As a sixth argument, which none of the calls has, it marks our own. It need not be secret.
_OWN_CALL = 0x6D637067
_PTRACE_SCOPE = "/proc/sys/kernel/yama/ptrace_scope"
_RECEIVE, _SEND, _SEND_DESCRIPTOR = 0xC0502100, 0xC0182101, 0x40182103


class WriteListener:
    """Holds up each such call of this process and its later children, until it is answered."""

    def __init__(self) -> None:
        """Raises `OSError` on a system that cannot do it."""
        machine = posix.uname().machine
        if machine not in _PROCESSORS or _struct.calcsize("l") != 8:
            raise OSError(errno.ENOSYS, "this system is neither x86-64 nor ARM64")
        # A call's paths are read from the caller's memory.
        if posix.access(_PTRACE_SCOPE, posix.R_OK):
            with open(_PTRACE_SCOPE, "rb") as file:
                if int(file.read()) > 1:
                    raise OSError(errno.EPERM, "kernel.yama.ptrace_scope is above 1")
        place, audit, seccomp = _PROCESSORS[machine]
        self._numbers = {name: each[place] for name, each in _NUMBERS.items() if each[place:]}
        self._names = {number: name for name, number in self._numbers.items()}
        steps = bytearray(_filter(audit, self._numbers))
        program = _struct.pack("HP", len(steps) // 8, address_of(steps))
        # With a listener, and so that no signal interrupts a call that has been received.
        if (descriptor := call("syscall", seccomp, 1, 0b10_1000, program)) < 0:
            raise OSError(-descriptor, f"seccomp failed: {posix.strerror(-descriptor)}")
        self._descriptor = descriptor

    def receive(self) -> tuple[int, int, str, list[int]]:
        """Wait for a call. Gives its key, the caller's thread, its name and its arguments."""
        notice = bytearray(80)
        # It fails when the caller is interrupted.
        while self._control(_RECEIVE, address_of(notice)) < 0:
            pass
        key, thread, _, number, _, _, *arguments = _struct.unpack("QIIiIQ6q", notice)
        return key, thread, self._names[number], arguments

    def make(self, name: str, *arguments: int | bytes) -> int:
        """Make such a call without being held up. A failure is the negative of its `errno`."""
        return call("syscall", self._numbers[name], *(*arguments, 0, 0, 0, 0)[:5], _OWN_CALL)

    def answer(self, key: int, result: int | None) -> None:
        """End a call with a result of `make`, or with None let the kernel run it."""
        self._control(_SEND, _struct.pack("QqiI", key, 0, result or 0, result is None))

    def answer_with_file(self, key: int, descriptor: int, flags: int) -> None:
        """End a call by giving the caller a copy of this descriptor."""
        gift = _struct.pack("QIIII", key, 0b10, descriptor, 0, flags & posix.O_CLOEXEC)
        if (result := self._control(_SEND_DESCRIPTOR, gift)) < 0:
            self.answer(key, result)

    def _control(self, request: int, data: int | bytes) -> int:
        return call("ioctl", self._descriptor, request, data)


def _filter(audit: int, numbers: dict[str, int]) -> bytes:
    """A BPF program. Each step has a code, where to go if it holds and if not, and a value."""
    load, equals, has_bits, end = 0x20, 0x15, 0x45, 0x06
    writing = posix.O_WRONLY | posix.O_RDWR | posix.O_CREAT | posix.O_TRUNC
    steps = [(load, "", "", 4), (equals, "", "run", audit), (load, "", "", 0)]
    steps += [(equals, "absent", "", number) for number in _ABSENT]
    steps += [(equals, name if "open" in name else "own", "", n) for name, n in numbers.items()]
    steps += [(end, "", "", 0x7FFF0000)]
    labels = {}
    for label, more in {
        "open": [(load, "", "", 24), (has_bits, "own", "run", writing)],
        "openat": [(load, "", "", 32), (has_bits, "own", "run", writing)],
        "own": [(load, "", "", 56), (equals, "run", "", _OWN_CALL), (end, "", "", 0x7FC00000)],
        "run": [(end, "", "", 0x7FFF0000)],
        "absent": [(end, "", "", 0x50000 | errno.ENOSYS)],
    }.items():
        labels[label] = len(steps)
        steps += more
    return b"".join(
        _struct.pack("HBBI", code, *(labels.get(each, after) - after for each in jumps), value)
        for after, (code, *jumps, value) in enumerate(steps, 1)
    )
