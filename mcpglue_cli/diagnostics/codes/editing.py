"""Editing, migrating and syncing."""

from mcpglue_cli.diagnostics.model import Code

DECLARATION_NOT_FOUND = Code(
    "DECLARATION_NOT_FOUND",
    "error",
    "The chosen file does not declare this server",
    "`mcpglue scan --server NAME` lists the files that do.",
)
DECLARATION_EXISTS = Code(
    "DECLARATION_EXISTS",
    "error",
    "The name is taken",
    "An entry is replaced only with --overwrite.",
)
DECLARATION_AMBIGUOUS = Code(
    "DECLARATION_AMBIGUOUS",
    "error",
    "The server has several copies, and the command must be told which",
    "Copies that agree are edited together. For any others, and to move one copy, name a preset.",
)
DECLARATION_CONFLICT = Code(
    "DECLARATION_CONFLICT",
    "error",
    "The change would leave copies that differ, or copy a file onto itself",
    "An option that changes the connection, such as --input or --drop cwd, needs a move or a new "
    "name, because the source would otherwise stay as it was.",
)
DECLARATION_UNSUPPORTED = Code(
    "DECLARATION_UNSUPPORTED",
    "error",
    "The file's own client cannot express this",
    "mcpglue writes only what the client reads. Whatever would be ignored, or would come to mean "
    "something else, is refused until you drop it by name.",
)
DECLARATION_INVALID = Code(
    "DECLARATION_INVALID",
    "error",
    "The change cannot be made as asked",
    "Each change is read back, before it is written and after. If the entry is not as intended, "
    "or another server stops loading, every file is left or put back as it was.",
)
DECLARATION_SECRET = Code(
    "DECLARATION_SECRET",
    "error",
    "An inline credential would be carried into another file",
    "Git may ignore the source and track the target. Use a variable, or pass --with-secrets.",
)
DECLARATION_STALE = Code(
    "DECLARATION_STALE",
    "error",
    "The file has changed since it was read",
    "Nothing is written over a newer change. `mcpglue scan --json` gives each file's version.",
)
DECLARATION_READ_ONLY = Code(
    "DECLARATION_READ_ONLY",
    "error",
    "The file cannot be replaced",
    "A read-only file is left alone, even by root. So is one with a second hard link, which an "
    "atomic write would leave holding the old text. With `MCPGLUE_READ_ONLY=1` or the setting "
    "`read_only`, every declaration file is.",
)
WRITE_FAILED = Code(
    "WRITE_FAILED",
    "error",
    "A file could not be written",
    "Each file is whole, and those already written are put back.",
)
ROLLBACK_INCOMPLETE = Code(
    "ROLLBACK_INCOMPLETE",
    "error",
    "A file could not be put back after a failure",
    "A rollback never overwrites someone else's newer change. The named file is whole, and holds "
    "either that change or mcpglue's.",
)
UNFINISHED_EDIT = Code(
    "UNFINISHED_EDIT",
    "warning",
    "An edit was cut short by a kill or a power cut",
    "Some of its files may have the change and others not. `mcpglue validate --fix`, or any other "
    "write, first puts them back from a journal in your state directory. A file that has been "
    "saved since is left as it is.",
)
