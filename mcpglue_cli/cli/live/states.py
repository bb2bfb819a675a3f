"""How each state looks: a sign, a colour and a word, so that none depends on colour alone."""

from mcpglue_cli.cli.render.text import Tone, shown_state
from mcpglue_cli.diagnostics.translation import _
from mcpglue_cli.supervisor.status import Phase

LOOKS: dict[Phase, tuple[str, Tone]] = {
    "unauthorized": ("◇", "held"),
    "connecting": ("◌", "note"),
    "connected": ("●", "good"),
    "unverified": ("◐", "warning"),
    "reconnecting": ("↻", "retrying"),
    "failed": ("✗", "error"),
    "disconnected": ("○", "faint"),
    "idle": ("◦", "faint"),
}


def state_word(state: Phase) -> str:
    """What the view calls a state."""
    return {
        "unauthorized": shown_state(_("unauthorized")),
        "connecting": _("connecting"),
        "connected": _("connected"),
        "unverified": _("unverified"),
        "reconnecting": _("reconnecting"),
        "failed": _("failed"),
        "disconnected": _("disconnected"),
        "idle": _("idle"),
    }[state]


def duration(seconds: float) -> str:
    """An uptime in its two largest units, as in "3m 07s"."""
    minutes, second = divmod(int(seconds), 60)
    hours, minute = divmod(minutes, 60)
    if hours >= 24:
        return f"{hours // 24}d {hours % 24:02}h"
    if hours:
        return f"{hours}h {minute:02}m"
    return f"{minute}m {second:02}s" if minute else f"{second}s"
