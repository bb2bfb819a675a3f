"""Ask the user for once, always or deny, in a form that the client shows."""

from typing import Literal

from mcpglue_cli.diagnostics.translation import _
from mcpglue_cli.gateway.frontend.request import Request
from mcpglue_cli.protocol.jsonrpc import ELICIT, table

CHOICES = ("once", "always", "deny")
FormAnswer = Literal["once", "always", "deny", "dismissed", "invalid"]


async def ask_approval(
    request: Request, subject: Literal["tool", "plugin"], question: str
) -> FormAnswer:
    """Show the form and read its answer. Declining is "deny". Raises `RpcError` if none comes."""
    # Programs read the choices and the field's name, so only the words about them are translated.
    legends = {
        "tool": _("once: this call only. always: this tool from now on. deny: do not call it."),
        "plugin": _("once: this version. always: this plugin's later versions too. deny: refuse."),
    }
    field = {"type": "string", "title": _("Decision"), "description": legends[subject]}
    properties = {"decision": {**field, "enum": list(CHOICES)}}
    schema = {"type": "object", "properties": properties, "required": ["decision"]}
    answer = await request.ask(ELICIT, {"message": question, "requestedSchema": schema})
    match answer.get("action"), table(answer, "content").get("decision"):
        case "accept", "once":
            return "once"
        case "accept", "always":
            return "always"
        case ("accept", "deny") | ("decline", _):
            return "deny"
        case "cancel", _:
            return "dismissed"
    return "invalid"
