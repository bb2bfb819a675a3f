"""Reading files and entries."""

from functools import partial

from mcpglue_cli.diagnostics.model import Code

_invalid, _unsupported = partial(Code, kind="invalid"), partial(Code, kind="unsupported")

WORKSPACE_NOT_FOUND = Code(
    "WORKSPACE_NOT_FOUND",
    "error",
    "The workspace is not a directory",
    "The workspace is exactly the directory given to -C, by default the current one.",
)
FILE_OUTSIDE_WORKSPACE = Code(
    "FILE_OUTSIDE_WORKSPACE",
    "error",
    "A declaration file or an envFile resolves outside the workspace",
    "A repository could otherwise use a link or `..` to have your own files read, shown or "
    "written. Links that stay inside the workspace work.",
)
NOT_A_REGULAR_FILE = Code(
    "NOT_A_REGULAR_FILE",
    "error",
    "A declaration file or an envFile is not a plain file",
    "Directories, FIFOs, sockets and devices are never opened, since reading one can block.",
)
FILE_READ_FAILED = Code(
    "FILE_READ_FAILED",
    "error",
    "A file is unreadable or too large",
    "The size limit is the setting `limits.file_bytes`. The other files are still read.",
)
INVALID_DECLARATION = _invalid(
    "INVALID_DECLARATION",
    "error",
    "A file does not parse, or has a key twice",
    "Files are UTF-8, with or without a BOM. After a syntax error, very deep nesting or a YAML "
    "alias bomb, the whole file is skipped. After a repeated key, only the entry that holds it is "
    "skipped, because parsers disagree about which value counts.",
)
INVALID_ROOT = _invalid(
    "INVALID_ROOT",
    "error",
    "The top level of a file is not an object",
    "Servers are declared in an object, by name.",
)
AMBIGUOUS_SERVER_TABLE = Code(
    "AMBIGUOUS_SERVER_TABLE",
    "error",
    "A file has two server tables, or its table is not an object",
    "mcpglue cannot tell which table is meant, so it reads no server from the file.",
)
INVALID_SERVER_LIST = _invalid(
    "INVALID_SERVER_LIST",
    "error",
    "A list of allowed or excluded servers is not a list of names",
    "Gemini's `mcp.allowed` and `mcp.excluded` decide which servers are on. While either is "
    "unreadable, the file's servers are invalid.",
)
SERVER_LIMIT_EXCEEDED = Code(
    "SERVER_LIMIT_EXCEEDED",
    "error",
    "The workspace declares too many servers",
    "Names beyond the setting `limits.servers` are not read.",
)
SERVER_NOT_FOUND = Code(
    "SERVER_NOT_FOUND",
    "error",
    "No server has this name",
    "`mcpglue scan` lists the declared names. A server's id works wherever its name does.",
)
INVALID_SERVER = _invalid(
    "INVALID_SERVER",
    "error",
    "An entry is not an object, or its id is taken",
    "Each name maps to an object with a `command` or a `url`.",
)
INVALID_TRANSPORT = _invalid(
    "INVALID_TRANSPORT",
    "error",
    "The transport is unknown, or there is nothing to infer it from",
    "The transports are stdio, http (Streamable HTTP) and sse. Without a `type`, a `command` "
    "means stdio and a `url` means http.",
)
AMBIGUOUS_TRANSPORT = Code(
    "AMBIGUOUS_TRANSPORT",
    "error",
    "An entry has both a command and a URL, and no type",
    "Claude Code would run the command, Gemini CLI would use the URL and Codex would refuse the "
    "whole file. Keep one of them.",
)
UNUSED_FIELD = Code(
    "UNUSED_FIELD",
    "warning",
    "A field belongs to the other transport",
    "Headers and OAuth settings do nothing for a command. Arguments, variables and a working "
    "directory do nothing for a URL.",
)
INVALID_COMMAND = _invalid(
    "INVALID_COMMAND",
    "error",
    "The command is missing, empty or not a string",
    "`command` names one program. Its arguments go in `args`.",
)
INVALID_ARGS = _invalid(
    "INVALID_ARGS",
    "error",
    "The arguments are not a list of strings",
    "Write each argument as a string of its own, numbers too. None may hold a NUL character.",
)
INVALID_STRING = _invalid(
    "INVALID_STRING",
    "error",
    "A path is not a usable string",
    "`cwd` and `envFile` are strings without NUL characters.",
)
INVALID_ENV = _invalid(
    "INVALID_ENV",
    "error",
    "`env` is not a map from variable names to strings",
    "A name is not empty and has no `=`. A value is a string or a number, or null to withhold "
    "an inherited variable.",
)
INVALID_ENV_VARS = _invalid(
    "INVALID_ENV_VARS",
    "error",
    "`env_vars` is not a list of variable names",
    'Each item is a name, or a table such as `{ name = "TOKEN" }`.',
)
INVALID_ENV_FILE = _invalid(
    "INVALID_ENV_FILE",
    "error",
    "An envFile does not parse",
    "An envFile is UTF-8 dotenv text: one NAME=value a line, taken literally.",
)
INVALID_URL = _invalid(
    "INVALID_URL",
    "error",
    "The URL is missing or malformed",
    "A remote server needs an absolute http:// or https:// URL.",
)
INVALID_HEADERS = _invalid(
    "INVALID_HEADERS",
    "error",
    "The headers are not a map from header names to one-line strings",
    "A line break in a value would let it add headers of its own. Names ignore letter case, so "
    "each may appear once.",
)
INVALID_ENV_HEADERS = _invalid(
    "INVALID_ENV_HEADERS",
    "error",
    "A header's variable is not a variable name",
    "`env_http_headers` and `bearer_token_env_var` take the name of a variable, without `$`, "
    "and never its value.",
)
CONFLICTING_AUTH_HEADERS = Code(
    "CONFLICTING_AUTH_HEADERS",
    "error",
    "An entry has both a bearer token variable and an Authorization header",
    "Both would set the same header. Keep one.",
)
INVALID_OAUTH = _invalid(
    "INVALID_OAUTH",
    "error",
    "An OAuth setting has the wrong type",
    "The client id and the secret are strings. The scopes are a list, or one string with spaces "
    "between them. The callback port is a number.",
)
INVALID_ENABLED_FLAG = _invalid(
    "INVALID_ENABLED_FLAG",
    "error",
    "`enabled` or `disabled` is not true or false",
    'A quoted "false" is a string, and clients do not read it as false.',
)
INVALID_REQUIRED = _invalid(
    "INVALID_REQUIRED",
    "error",
    "`required` is not true or false",
    "While a required server is down, the gateway refuses tool calls.",
)
INVALID_TIMEOUT = _invalid(
    "INVALID_TIMEOUT",
    "error",
    "A timeout is not a positive number",
    "A timeout is above 0 and at most 2,147,483,647 milliseconds. Some clients count it in "
    "seconds and others in milliseconds.",
)
INVALID_TOOL_FILTER = _invalid(
    "INVALID_TOOL_FILTER",
    "error",
    "A tool filter is not a list of names",
    "An empty include list allows no tool. Exclusion wins over inclusion.",
)
DUPLICATE_SERVER = Code(
    "DUPLICATE_SERVER",
    "error",
    "Copies of one server differ in how they connect",
    "Copies are compared by meaning, not by spelling. To settle a difference, name the client "
    "whose copy is right: `mcpglue sync --from ID`. If the setting `conflict_policy` is "
    "first-wins or last-wins, mcpglue uses one whole copy and this is only a warning.",
)
UNSUPPORTED_TRANSPORT = _unsupported(
    "UNSUPPORTED_TRANSPORT",
    "note",
    "mcpglue does not speak this transport",
    "WebSocket and socket URLs may work in the client, but mcpglue cannot connect to them.",
)
UNSUPPORTED_URL = _unsupported(
    "UNSUPPORTED_URL",
    "warning",
    "The URL holds a user name or a password",
    "URLs end up in logs. Send the credential in a header, from a variable.",
)
UNSUPPORTED_AUTH_OR_POLICY = _unsupported(
    "UNSUPPORTED_AUTH_OR_POLICY",
    "note",
    "The entry needs authentication or isolation that mcpglue cannot provide",
    "Header helpers, other sandboxes, remote execution and vendor sign-in may work in the client. "
    "mcpglue does not start such a server, since it would run with less protection than declared.",
)
UNSUPPORTED_VARIABLE = _unsupported(
    "UNSUPPORTED_VARIABLE",
    "note",
    "mcpglue cannot expand this reference",
    "Forms such as `${command:id}`, `${config:key}` and `{file:path}` have a value only inside "
    "their own client, so mcpglue does not start the server.",
)
MISSING_ENVIRONMENT_VARIABLE = Code(
    "MISSING_ENVIRONMENT_VARIABLE",
    "error",
    "A variable is not set, and has no default",
    "mcpglue never passes an empty or unexpanded value in its place. `validate` reports this "
    "only with --check-env, since CI has no secrets. `mcpglue env` lists the variables, and "
    "`mcpglue env set` stores a value.",
)
MISSING_INPUT_VALUE = Code(
    "MISSING_INPUT_VALUE",
    "error",
    "An input has no value in the settings",
    "`${input:id}` is filled from the `[inputs]` table of your settings. mcpglue never runs an "
    "input's command. `validate` reports this only with --check-env.",
)
ENV_FILE_NOT_FOUND = Code(
    "ENV_FILE_NOT_FOUND",
    "error",
    "An envFile does not exist",
    "The path is relative to the workspace. `validate` reports this only with --check-env.",
)
