"""What an entry launches, and text that was meant as something else."""

from mcpglue_cli.diagnostics.model import Code

NO_STDIO = Code(
    "NO_STDIO",
    "error",
    "The launch cannot speak MCP over stdio",
    "A container needs `-i` to receive the client's messages. With `-t`, Docker refuses to start, "
    "because a client gives it no terminal. With `-d`, it detaches from the client. --fix adds "
    "`-i` and removes `-t`. It is only a warning when the server's own arguments ask for HTTP or "
    "SSE.",
)
LAUNCH_FAILS = Code(
    "LAUNCH_FAILS",
    "error",
    "The launcher refuses this command line",
    "Git Bash turns the `/c` of `cmd /c` into `C:/`, which --fix undoes. mcp-remote takes a "
    "plain HTTP address of another machine only with `--allow-http`.",
)
MISPLACED_ARGUMENT = Code(
    "MISPLACED_ARGUMENT",
    "warning",
    "A launcher's option is where the launcher does not read it",
    "What follows the image goes to the server, and not to Docker. Each item of `args` is one "
    'word, so `"-e TOKEN"` is not an option and its value. --fix splits such an item.',
)
ENV_NOT_PASSED = Code(
    "ENV_NOT_PASSED",
    "warning",
    "A variable of the entry does not reach the server",
    "`env` sets variables for the launcher. A container gets only those named with `-e`, which "
    "--fix adds. A client fills `${env:NAME}` in from its own environment, never from `env`.",
)
ENV_NOT_DECLARED = Code(
    "ENV_NOT_DECLARED",
    "warning",
    "A container asks for a variable that the entry does not declare",
    "`-e NAME` passes the variable on from Docker's own environment. Codex and Roo Code put few "
    "of your variables there, and Gemini CLI and mcpglue leave out those that look secret. "
    "Declare the variable in the entry's `env`. It is only a note when the file's own client "
    "passes all variables.",
)
BRIDGE_HEADER = Code(
    "BRIDGE_HEADER",
    "warning",
    "mcp-remote may not get a header as it is written",
    "It ignores a `--header` that has no colon. On Windows, some clients split an argument at a "
    "space, so keep the space in a variable of the entry's `env`.",
)
BRIDGE_NOT_NEEDED = Code(
    "BRIDGE_NOT_NEEDED",
    "note",
    "The client can reach this URL without mcp-remote",
    "A remote entry needs no Node.js and no package. You may have to sign in again.",
)
PLACEHOLDER_VALUE = Code(
    "PLACEHOLDER_VALUE",
    "warning",
    "A placeholder was never filled in",
    "The server gets `YOUR_API_KEY`, `<token>` or `/path/to/server.js` as it is written. A "
    "placeholder is not a credential, so `sync` and `migrate` copy it.",
)
MALFORMED_VARIABLE = Code(
    "MALFORMED_VARIABLE",
    "warning",
    "Text looks like a reference, but no client expands it",
    "`${NAME` lacks its brace. `{{NAME}}`, `$(NAME)`, `{$NAME}` and `$env:NAME` belong to other "
    "tools. --fix respells one whose name is that of its key.",
)
SHELL_SYNTAX = Code(
    "SHELL_SYNTAX",
    "warning",
    "An argument is written for a shell, and there is none",
    "Without a shell, `$(pwd)`, `&&`, `2>/dev/null`, quotes and `~` are plain text. A `~` in the "
    "server's own arguments is not reported, since many servers expand it.",
)
GARBLED_PATH = Code(
    "GARBLED_PATH",
    "warning",
    "A backslash in a Windows path was read as an escape",
    r'In JSON and TOML, `"C:\tools"` holds a tab. Write forward slashes, which Windows takes too.',
)
OLD_FORM = Code(
    "OLD_FORM",
    "warning",
    "An entry is in a form that its client has replaced",
    "Zed once nested `path`, `args` and `env` under `command`. --fix writes the flat form.",
)
MISPLACED_FILE = Code(
    "MISPLACED_FILE",
    "warning",
    "Servers are declared in a file that no client takes them from",
    "Claude Code reads a project's servers from `.mcp.json`, and not from `.claude/`. `validate` "
    "always looks for such files, and `scan` when it finds no server.",
)
INCOMPLETE_COPY = Code(
    "INCOMPLETE_COPY",
    "warning",
    "A copy lacks a value that its client cannot take from a variable",
    "Zed has no variables, so its copy has to leave out a header or a variable that the other "
    "copies take from the environment. The copies still count as one server, and mcpglue connects "
    "with the more complete one.",
)
