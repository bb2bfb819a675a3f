"""What clients will do, and what puts a team at risk."""

from mcpglue_cli.diagnostics.model import Code

PATH_NOT_FOUND = Code(
    "PATH_NOT_FOUND",
    "error",
    "A path given to `validate` does not exist",
    "It is an error so that a mistyped path does not look like a clean result. The other paths "
    "are still checked.",
)
UNKNOWN_FILE = Code(
    "UNKNOWN_FILE",
    "error",
    "No enabled preset reads a file given to `validate`",
    "mcpglue tells which client reads a file from the file's path in its workspace. For a file of "
    "your own, describe it in a preset and pass that with --presets.",
)
UNKNOWN_CODE = Code(
    "UNKNOWN_CODE",
    "error",
    "No diagnostic has this code",
    "`mcpglue explain`, with no code, lists them all.",
)
REFUSED_COMMENT = Code(
    "REFUSED_COMMENT",
    "error",
    "The client cannot parse a file with comments",
    "With one comment in `.mcp.json`, Claude Code and Copilot CLI load none of its servers, and "
    'both still exit 0. Move the text into a "description" key or another file. --fix never '
    "deletes a comment.",
)
REFUSED_TRAILING_COMMA = Code(
    "REFUSED_TRAILING_COMMA",
    "error",
    "The client cannot parse a file with a trailing comma",
    "Claude Code, Copilot CLI and Roo Code load nothing from such a file, and Gemini CLI exits. "
    "--fix removes the commas.",
)
REFUSED_BOM = Code(
    "REFUSED_BOM",
    "error",
    "The client cannot parse a file that starts with a byte order mark",
    "Some Windows tools put these three invisible bytes before UTF-8 text. In `.mcp.json` this is "
    "a warning, since Claude Code reads past them and Copilot CLI does not. --fix removes them.",
)
REFUSED_EMPTY_FILE = Code(
    "REFUSED_EMPTY_FILE",
    "error",
    "The client cannot parse a file that holds no value",
    "Gemini CLI exits when its settings file is empty or holds only comments. `{}` is enough.",
)
WRONG_SERVER_TABLE = Code(
    "WRONG_SERVER_TABLE",
    "error",
    "The servers are under a key that the client does not read",
    "Clients call the table `mcpServers`, `servers`, `mcp_servers`, `mcp` or `context_servers`, "
    "and each reads only its own. --fix renames or adds the key when the right one is absent, "
    "unless an entry in another client's form would then stop Codex or OpenCode altogether.",
)
NO_SERVER_TABLE = Code(
    "NO_SERVER_TABLE",
    "warning",
    "The file has no table of servers",
    "Claude Code reports a `.mcp.json` without `mcpServers` as invalid. No server is lost.",
)
MISSING_TYPE = Code(
    "MISSING_TYPE",
    "error",
    "The client needs a `type` that the entry lacks",
    "Claude Code and Roo Code do not infer a transport from `url`, and OpenCode infers none. "
    "--fix adds it, unless the entry hints at SSE or WebSocket, as a URL ending in /sse does.",
)
REJECTED_TYPE = Code(
    "REJECTED_TYPE",
    "error",
    "The client does not take this `type`",
    "Streamable HTTP is `http` to Claude Code, `streamable-http` to Roo Code and `remote` to "
    "OpenCode. It is only a warning if the file's main client still connects.",
)
REJECTED_VALUE = Code(
    "REJECTED_VALUE",
    "error",
    "The client rejects a value that mcpglue can read",
    "The usual one is a number in `env`. Claude Code then skips the server, and Codex refuses "
    "its whole configuration. Another is a `timeout` in milliseconds where Roo Code wants seconds.",
)
REJECTED_KEY = Code(
    "REJECTED_KEY",
    "error",
    "The client rejects a key, or acts on it although it belongs to the other transport",
    "Codex refuses its whole configuration over `env` beside `url`, or an inline `bearer_token`. "
    "Gemini CLI connects to a `url` even when `type` is stdio.",
)
MISSING_ARGS = Code(
    "MISSING_ARGS",
    "note",
    "The client may want `args` even when there are none",
    "Older releases of Zed give `args` no default.",
)
PARTIAL_ENTRY = Code(
    "PARTIAL_ENTRY",
    "warning",
    "An entry works only for users whose own configuration declares the server",
    "Codex merges a project's entry with the user's entry of the same name. For a teammate who "
    "has none, an entry with no command or URL stops Codex, even with `enabled = false`.",
)
REJECTED_NAME = Code(
    "REJECTED_NAME",
    "error",
    "The client does not take this server name",
    "Claude Code keeps `workspace` and a few other names for itself. Codex lists any name, but "
    "starts only those made of ASCII letters, digits and `_ : @ / . -`.",
)
IGNORED_KEY = Code(
    "IGNORED_KEY",
    "error",
    "The client ignores a key that other clients honour",
    "For example, Claude Code ignores `disabled`, `cwd` and `includeTools`. It is an error when "
    "what runs differs from what the entry says. It is a warning for timeouts and approvals, or "
    "when the only evidence is the client's documentation. It is a note when the value would "
    "change nothing anyway.",
)
UNKNOWN_KEY = Code(
    "UNKNOWN_KEY",
    "warning",
    "The client does not know a key",
    "It is usually misspelt or at the wrong level. Keys that only describe an entry, such as "
    "`description` and `_comment`, are reported only where the client itself complains of them.",
)
FOREIGN_VARIABLE = Code(
    "FOREIGN_VARIABLE",
    "error",
    "A variable is written in a syntax that this client does not expand",
    "Claude Code and Gemini CLI read `${NAME}`. VS Code, Cursor and Roo Code read `${env:NAME}`, "
    "and OpenCode reads `{env:NAME}`. Codex expands nothing. With the wrong syntax, the server "
    "gets the literal text, or nothing. --fix rewrites the reference if the client has an "
    "equivalent. References that a shell or mcp-remote will expand are left alone.",
)
UNDEFINED_INPUT = Code(
    "UNDEFINED_INPUT",
    "error",
    "`${input:id}` names an input that the file does not define",
    "VS Code asks for a value only when the top-level `inputs` list has an item with that id.",
)
CUT_VALUE = Code(
    "CUT_VALUE",
    "error",
    "The client cuts a value at a dollar sign",
    "In `env` and `headers`, Gemini CLI takes `$word` for a variable and erases it when it is "
    "unset, so `pa$word` arrives as `pa`. A backslash before the sign keeps it, as long as "
    "no variable is named `word`.",
)
WITHHELD_VARIABLE = Code(
    "WITHHELD_VARIABLE",
    "error",
    "The client does not expand this variable in this place",
    "Claude Code expands some well-known credentials, such as NPM_TOKEN, to nothing in a URL or "
    "a header. It sets CLAUDE_PROJECT_DIR for the server, but does not expand it in the file.",
)
DROPPED_ENV = Code(
    "DROPPED_ENV",
    "error",
    "The client does not pass this variable to the server",
    "Gemini CLI drops variables that can make a program load other code, such as PYTHONPATH and "
    "NODE_OPTIONS, even when the entry declares them.",
)
INLINE_CREDENTIAL = Code(
    "INLINE_CREDENTIAL",
    "warning",
    "A credential is written in the file",
    "Everyone who can read the repository or its history has it. Placeholders, paths and "
    "settings such as MAX_TOKENS are not reported. The value is never shown.",
)
PLAINTEXT_CREDENTIAL = Code(
    "PLAINTEXT_CREDENTIAL",
    "warning",
    "A credential is sent over plain HTTP",
    "Anyone between you and the server can read it. Loopback addresses are exempt.",
)
MACHINE_PATH = Code(
    "MACHINE_PATH",
    "warning",
    "A path exists only on its author's machine",
    "Home directories, drive letters, mounted volumes and an absolute `cwd` differ from one "
    "checkout to the next. Paths inside a container are not reported.",
)
WINDOWS_ONLY = Code(
    "WINDOWS_ONLY",
    "warning",
    "An entry works only on Windows",
    "`cmd /c`, `powershell`, `.exe` and `.bat` files and `%NAME%` fail for teammates on Linux "
    "or macOS, and in most CI.",
)
COMMAND_LINE_IN_COMMAND = Code(
    "COMMAND_LINE_IN_COMMAND",
    "error",
    "`command` is written for a shell",
    "Claude Code, Codex, Gemini CLI and OpenCode use no shell: they look for one program with "
    "that whole name, spaces and `~` included. For the other clients this is a warning.",
)
UNPINNED_PACKAGE = Code(
    "UNPINNED_PACKAGE",
    "note",
    "npx or uvx runs a package with no exact version",
    "Each teammate runs whichever release is newest when they fetch it. Nobody has reviewed that "
    "release, and a grant in mcpglue does not notice the change. `mcpglue pin` writes the current "
    "version.",
)
