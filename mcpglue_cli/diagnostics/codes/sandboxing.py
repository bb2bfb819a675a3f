"""The sandbox."""

from mcpglue_cli.diagnostics.model import Code

SANDBOX_UNSUPPORTED = Code(
    "SANDBOX_UNSUPPORTED",
    "warning",
    "This server cannot have the sandbox that is asked for",
    "mcpglue cannot sandbox a container or a remote server, and cannot give a right whose "
    "description it does not understand. A server that should be sandboxed is never started "
    "without its sandbox.",
    "unsupported",
)
SANDBOX_FAILED = Code(
    "SANDBOX_FAILED",
    "error",
    "The sandbox could not be made, so the server was not started",
    "It needs Linux, bubblewrap and user namespaces. The message says what to install or enable "
    "on this system.",
)
DOWNLOAD_FAILED = Code(
    "DOWNLOAD_FAILED",
    "error",
    "A confined server's package could not be downloaded",
    "`npx` and `uvx` download in a sandbox of their own, which reaches only your configured index "
    "and the hosts that the server is allowed.",
)
HOST_BLOCKED = Code(
    "HOST_BLOCKED",
    "warning",
    "The sandbox kept a server from a host",
    "A confined server reaches only the hosts that `allow --sandbox --host` names.",
)
