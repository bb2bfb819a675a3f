"""Find bubblewrap, and turn its complaints into the cure for this system."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from mcpglue_cli.processes.program import find_program
from mcpglue_cli.processes.sandbox.confinement import SandboxFailure, require_linux
from mcpglue_cli.storage.fence import real_path

ISOLATION = (
    *("--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL"),
    *("--die-with-parent", "--new-session", "--as-pid-1"),
)
_INSTALLERS = {
    "debian": "apt install",
    "fedora": "dnf install",
    "rhel": "dnf install",
    "arch": "pacman -S",
    "suse": "zypper install",
    "alpine": "apk add",
}
# Each setting of the kernel, the value with which it forbids a sandbox, and the cure.
_SWITCHES = (
    (
        "kernel/apparmor_restrict_unprivileged_userns",
        "1",
        "AppArmor restricts user namespaces here. Load bubblewrap's profile, once: sudo apt "
        "install apparmor-profiles && sudo cp /usr/share/apparmor/extra-profiles/"
        "bwrap-userns-restrict /etc/apparmor.d/ && sudo apparmor_parser -r "
        "/etc/apparmor.d/bwrap-userns-restrict",
    ),
    (
        "kernel/unprivileged_userns_clone",
        "0",
        "Turn user namespaces on: sudo sysctl kernel.unprivileged_userns_clone=1",
    ),
    (
        "user/max_user_namespaces",
        "0",
        "Turn user namespaces on: sudo sysctl user.max_user_namespaces=15000",
    ),
)


def find_bubblewrap(untrusted: Iterable[Path]) -> str:
    """The program on mcpglue's own PATH, outside these directories. Raises `SandboxFailure`."""
    require_linux()
    fenced = list(untrusted)
    for folder in filter(os.path.isabs, os.get_exec_path()):
        if found := find_program("bwrap", Path(folder), {"PATH": folder}):
            places = (real_path(Path(folder)), real_path(Path(found)))
            # The system's own is beyond a repository's reach, even in a workspace at the root.
            is_fenced = any(place.is_relative_to(each) for place in places for each in fenced)
            if not is_fenced or all(place.is_relative_to("/usr") for place in places):
                return str(places[1])
    raise SandboxFailure("bubblewrap is not installed", f"Install it{_installer()}")


def refusal(stderr: str, settings: Path = Path("/proc/sys")) -> SandboxFailure:
    """Explain a start that ended before the server ran. bubblewrap tells only in words."""
    reason = (stderr.strip().splitlines() or ["bubblewrap ended without a word"])[-1]
    if "Unknown option" in reason:
        # `--bind-fd` came in 0.10, and some distributions have added it to an older release.
        cure = "Upgrade bubblewrap. If your system has no newer one, put 0.10 or later on the PATH"
        return SandboxFailure(f"bubblewrap is too old ({reason})", f"{cure}; conda-forge has it.")
    if not re.search("namespace|uid map|RTM_NEW|mount proc|make / slave|pivot_root", reason):
        return SandboxFailure(reason, "Check the paths that the server is allowed.")
    for name, forbidding, cure in _SWITCHES:
        with suppress(OSError):
            if (settings / name).read_text().strip() == forbidding:
                return SandboxFailure(reason, cure)
    cure = "bubblewrap needs user namespaces. In a container, those must be allowed by its host."
    return SandboxFailure(reason, cure)


def _installer() -> str:
    import platform

    with suppress(OSError):
        release = platform.freedesktop_os_release()
        for name in (release["ID"], *release.get("ID_LIKE", "").split()):
            if name in _INSTALLERS:
                return f": sudo {_INSTALLERS[name]} bubblewrap"
    return " with your system's package manager."
