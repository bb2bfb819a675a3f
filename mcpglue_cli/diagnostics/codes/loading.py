"""What a client loads."""

from mcpglue_cli.diagnostics.model import Code

FOLDER_NOT_TRUSTED = Code(
    "FOLDER_NOT_TRUSTED",
    "error",
    "The client does not trust this folder",
    "Codex and Copilot CLI read a project's servers only in a folder that you have trusted, and "
    "Gemini CLI starts no server at all elsewhere. This is the client's own record, which "
    "`mcpglue trust` does not change.",
)
AWAITS_APPROVAL = Code(
    "AWAITS_APPROVAL",
    "warning",
    "The client will ask before it starts this server",
    "Claude Code asks once about each server of a project. Until you agree, it uses your own "
    "server of that name if you have one. `claude -p` does not ask.",
)
SWITCHED_OFF = Code(
    "SWITCHED_OFF",
    "warning",
    "A list in the client's settings switches this server off",
    "The entry itself is fine. The list may be in your own settings, the project's or the "
    "administrator's.",
)
NOT_ON_ALLOW_LIST = Code(
    "NOT_ON_ALLOW_LIST",
    "warning",
    "The client loads only listed servers, and this is not one",
    "The list may be in your own settings, the project's or the administrator's. A managed file "
    "of servers has the same effect in Claude Code.",
)
FILE_NOT_READ = Code(
    "FILE_NOT_READ",
    "error",
    "The client does not look for servers in this file",
    "The file is in a folder that the client does not search from here, another file is read in "
    "its place, or it is a file for other settings.",
)
CLIENT_DOES_NOT_START = Code(
    "CLIENT_DOES_NOT_START",
    "error",
    "An error in one of its files keeps the client from starting",
    "Codex, OpenCode and Gemini CLI exit on a file that they refuse, so none of their servers "
    "load. Claude Code does so for `~/.claude.json`.",
)
MIXED_TRANSPORTS = Code(
    "MIXED_TRANSPORTS",
    "error",
    "After the client merges its files, an entry has both a command and a URL",
    "Codex merges entries of the same name key by key, across the user's and the project's files. "
    "Each entry may be valid alone while the merged one is not.",
)
SHADOWED_SERVER = Code(
    "SHADOWED_SERVER",
    "warning",
    "A different entry of this name wins over the project's",
    "The client uses a personal or system entry, so a change to the project's file has no effect "
    "on this machine.",
)
LOADED_TWICE = Code(
    "LOADED_TWICE",
    "warning",
    "The client loads one server twice",
    "Two names run the same command or contact the same URL, or a server is declared both "
    "directly and behind mcpglue's gateway. The model is offered each tool twice.",
)
UNSAFE_SYSTEM_COMMAND = Code(
    "UNSAFE_SYSTEM_COMMAND",
    "error",
    "A system-wide server runs a program that others could replace",
    "Gemini CLI skips such a server, and every other of its name. The program and each folder "
    "above it must belong to root, and be writable by nobody else.",
)
LOADING_UNKNOWN = Code(
    "LOADING_UNKNOWN",
    "note",
    "It is not known whether the client loads this server",
    "Either the client keeps its decision where mcpglue cannot read it, or its behaviour in this "
    "case has not been tested.",
)
PATH_NOT_IN_DIRECTORY = Code(
    "PATH_NOT_IN_DIRECTORY",
    "error",
    "A path in the command line does not exist in the directory where the server starts",
    "Most clients start a server in the directory that they were started in, and not in the one "
    "that holds the file. A relative path then works from one directory only.",
)
VARIABLE_NOT_INHERITED = Code(
    "VARIABLE_NOT_INHERITED",
    "warning",
    "A variable is set in your shell, but the client does not pass it to the server",
    "Some clients pass on only a few variables, or none that look secret. `doctor` reports one "
    "that the command line names, or whose name starts with the server's.",
)
SHELL_ONLY_PROGRAM = Code(
    "SHELL_ONLY_PROGRAM",
    "note",
    "The program is on the PATH only through a version manager",
    "A version manager such as nvm adds to the PATH in a shell's start-up file. A client that is "
    "started from the desktop may not have run that file.",
)
SLOW_START = Code(
    "SLOW_START",
    "error",
    "The server takes longer to start than the client waits",
    "It is a warning when the server needs more than half of that time. A package runner is "
    "slowest on its first start, when it downloads the package.",
)
JUNK_ON_STDOUT = Code(
    "JUNK_ON_STDOUT",
    "warning",
    "The server writes something other than MCP to its standard output",
    "A stdio server's standard output belongs to the protocol. mcpglue skips other lines, but "
    "some clients drop the connection.",
)
NOT_TRIED = Code(
    "NOT_TRIED",
    "note",
    "`doctor --connect` did not start this server",
    "It starts only a project's servers, and only those that you have allowed as they now are.",
)
