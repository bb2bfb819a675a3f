"""What holds for any pasted text. The property tests and the fuzz target share it."""

from mcpglue_cli.adding.forms import read_text
from mcpglue_cli.adding.naming import name_of
from mcpglue_cli.adding.offer import RegistryName
from mcpglue_cli.adding.variables import with_references
from mcpglue_cli.declarations.templates import refs, show
from mcpglue_cli.diagnostics.model import Refusal

TOKEN = "ghp_" + "a1B2" * 9
# Each has a hole, for what is generated.
FRAMES = (
    "§",
    '{"command": "npx", "args": ["§"]}',
    '"a": {"url": "https://h.example/§"},',
    '{"servers": {"a": {"command": "x", §}}}',
    '{"command": "docker", "args": ["run", "-e", "§", "i"], "env": {"§": "§"}}',
    '[mcp_servers.a]\ncommand = "x"\n§',
    "claude mcp add §",
    "gemini mcp add a docker run §",
    "codex mcp add a --url https://h.example §",
    "claude mcp add-json a '§'",
    "vscode:mcp/install?§",
    "https://vscode.dev/redirect/mcp/install?config=§",
    "cursor://anysphere.cursor-deeplink/mcp/install?config=§",
    '{"name": "a.b/c", "packages": [{"registryType": "npm", "identifier": "p", §}]}',
    '{"name": "a.b/c", "remotes": [{"url": "https://h.example/§"}]}',
    '{"packages": [{"registryType": "oci", "identifier": "i", "runtimeArguments": [{§}]}]}',
)
PIECES = (
    *(" a ", " -- ", " -e ", " -H ", " -t ", "http", "npx", " --token ", "K=", "API_KEY=", "$K"),
    *(
        "${K}",
        "${K:-",
        "${input:i}",
        "$(",
        "<your key>",
        "YOUR_API_KEY",
        f" {TOKEN} ",
        "%7B",
        "{x}",
    ),
    *('"command":"x"', '"url":', '"env":', '"name":"-e"', '"value":', '"isRequired":true', "null"),
    *(
        '"variables":',
        '"version":',
        '"transport":',
        '"environmentVariables":',
        '"inputs":',
        "?key=",
    ),
    *"{}[]\"',:=\\\n #`)&1é",
)


def check(text):
    """It gives entries or a refusal, with no prompt left, and a token reaches neither."""
    try:
        offers = read_text(text, "text")
        if isinstance(offers, RegistryName):
            return
        results = [with_references(each._replace(name=name_of(each))) for each in offers]
    except Refusal as refusal:
        assert all(each.message and each.help for each in refusal.diagnostics)
        assert f" {TOKEN} " not in str(refusal)
        return
    assert results
    for entry, needed in results:
        assert bool(entry.command) != bool(entry.url)
        for _, template in entry.texts():
            assert f" {TOKEN} " not in f" {show(template)} " or f" {TOKEN} " not in text
            assert all(ref.kind != "input" for ref in refs(template))
        assert f" {TOKEN} " not in str(needed)
