"""Why a server is not up, in the few words that fit its row."""

from mcpglue_cli.diagnostics.model import Diagnostic
from mcpglue_cli.diagnostics.translation import _


def cause(diagnostic: Diagnostic | None) -> str:
    """A few words for a diagnostic, or the code itself for the rare ones that have none here."""
    if diagnostic is None or diagnostic.code == "NOT_GRANTED":  # The state says that.
        return ""
    code = diagnostic.code
    words = {
        "ALLOWANCE_CHANGED": _("changed since allowed"),
        "AUTH_REQUIRED": _("credentials needed"),
        "CLOSE_UNCONFIRMED": _("old process still there"),
        "COMMAND_NOT_FOUND": _("program not found"),
        "CONNECTION_LOST": _("connection lost"),
        "CWD_NOT_FOUND": _("directory not found"),
        "DECLARATION_CHANGED": _("declaration changed"),
        "DECLARATION_REMOVED": _("no longer declared"),
        "DISCONNECTED_BY_HAND": _("by hand"),
        "DOWNLOAD_FAILED": _("download failed"),
        "DUPLICATE_SERVER": _("its copies differ"),
        "ENV_FILE_NOT_FOUND": _("envFile not found"),
        "HTTP_ERROR": _("HTTP error"),
        "KEYRING_UNAVAILABLE": _("keyring unavailable"),
        "MISSING_ENVIRONMENT_VARIABLE": _("variable not set"),
        "MISSING_INPUT_VALUE": _("input not set"),
        "NETWORK_ERROR": _("network error"),
        "PROBE_FAILED": _("probe missed"),
        "SANDBOX_FAILED": _("no sandbox"),
        "SERVER_DISABLED": _("disabled"),
        "SESSION_EXPIRED": _("session expired"),
        "SPAWN_FAILED": _("program cannot run"),
        "STARTUP_TIMEOUT": _("start timed out"),
        "START_FAILED": _("start failed"),
        "STORED_VALUE_UNREADABLE": _("stored value unreadable"),
        "STREAM_INTERRUPTED": _("notifications cut"),
        "TOOLS_NOT_LISTED": _("tools not listed"),
    }
    kinds = {"invalid": _("invalid declaration"), "unsupported": _("unsupported")}
    return words.get(code) or kinds.get(diagnostic.kind or "", code)
