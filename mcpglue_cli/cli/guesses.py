"""Commands that other tools have, and what does their job here."""

_INSTEAD = {
    "list ls show get": "mcpglue scan",
    "check lint verify": "mcpglue validate",
    "install new create": "mcpglue add --help",
    "remove rm delete uninstall": "mcpglue edit NAME --remove",
    "rename": "mcpglue edit NAME --rename NEW",
    "enable": "mcpglue edit NAME --enable",
    "disable": "mcpglue edit NAME --disable",
    "update upgrade": "mcpglue pin --upgrade",
    "search": "mcpglue add --search WORD",
    "grant": "mcpglue allow NAME",
    "revoke deny": "mcpglue allow NAME --revoke",
    "run start": "mcpglue connect",
    "stop": "mcpglue control disconnect NAME",
    "restart": "mcpglue control retry NAME",
    "help": "mcpglue --help",
    "version": "mcpglue --version",
}


def instead_of(word: str) -> str | None:
    """The command line to suggest for a word that is no command, if it is a common guess."""
    return next((line for words, line in _INSTEAD.items() if word in words.split()), None)
