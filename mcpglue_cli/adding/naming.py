"""Name a server whose source gives no name, or one that some client would refuse."""

import re
from pathlib import PurePosixPath

from mcpglue_cli.adding.offer import Offer, bad_source
from mcpglue_cli.declarations.entry import Entry
from mcpglue_cli.declarations.launchers import known, program_name
from mcpglue_cli.declarations.launches import launch_of
from mcpglue_cli.declarations.templates import show
from mcpglue_cli.diagnostics.masking import mask_tokens

_FILLER = {"mcp", "server", "www", "api", "index", "main", "dist", "build", "src", "bin"}
_LONGEST = 100


def name_of(offer: Offer) -> str:
    """The source's name with hyphens for its spaces and signs, or else a guess. May refuse."""
    name = re.sub(r"[^\w.-]+", "-", offer.name or _guess(offer.entry)).strip("-.")
    if not name or len(name) > _LONGEST or mask_tokens(name) != name:
        why = f", of up to {_LONGEST} characters" if len(name) > _LONGEST else ""
        raise bad_source(f"the server has no usable name{why}", "Give one: mcpglue add NAME ...")
    return name


def short_name(path: str) -> str:
    """The telling part of a package's name: `time` of `mcp-server-time`, `x` of `@x/mcp`."""
    *owners, last = path.lower().split("/")
    for piece in (last, *(owner.rpartition(".")[2] for owner in reversed(owners))):
        if words := [word for word in re.findall(r"[^\W_]+", piece) if word not in _FILLER]:
            return "-".join(words)
    return last


def _guess(entry: Entry) -> str:
    launch = launch_of(entry)
    bridged = launch.bridge and launch.bridge.operand
    if url := bridged.text if bridged else show(entry.url or ()):
        host = re.match(r"\w+://([a-z][\w.-]*)(?::\d+)?(?:[/?]|$)", url.lower())
        labels = host[1].split(".") if host else []
        return next((each for each in labels[:-1] or labels if each not in _FILLER), "")
    if launch.packages:
        return short_name(launch.packages[0].name)
    program, *args = launch.line
    if program_name(program) in known()["interpreters"]:
        # Any other argument may be a secret.
        scripts = (each for each in args if re.fullmatch(r"[^$=]+\.(?:[cm]?[jt]s|py|sh)", each))
        program = args[1] if args[:1] == ["-m"] and args[1:] else next(scripts, "")
    return short_name(program.replace("\\", "/").removesuffix(PurePosixPath(program).suffix))
