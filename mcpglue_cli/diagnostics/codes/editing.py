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
    "`edit` changes all copies together if they agree. If they differ, choose one with --preset. "
    "To move one of several copies with `migrate`, choose it with --from.",
)
DECLARATION_CONFLICT = Code(
    "DECLARATION_CONFLICT",
    "error",
    "The change would leave copies that differ, or copy a file onto itself",
    "An option such as --input or --drop cwd changes how the new copy connects, so it would "
    "conflict with the original. Move the server instead of copying it, or give the copy another "
    "name with --as.",
)
DECLARATION_UNSUPPORTED = Code(
    "DECLARATION_UNSUPPORTED",
    "error",
    "The target file's client cannot express this",
    "mcpglue writes only what the client reads. It refuses to write a field that the client would "
    "ignore or misread. To go ahead without the field, name it with --drop.",
)
DECLARATION_INVALID = Code(
    "DECLARATION_INVALID",
    "error",
    "The change cannot be made as asked",
    "mcpglue checks the result of each change before and after writing it. If the entry is not as "
    "intended, or another server stops loading, every file ends up as it was.",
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
    "mcpglue never overwrites a newer change. Run the command again. `mcpglue scan --json` gives "
    "each file's version.",
)
DECLARATION_READ_ONLY = Code(
    "DECLARATION_READ_ONLY",
    "error",
    "The file cannot be replaced",
    "mcpglue does not replace a read-only file, even when run as root. Nor does it replace a file "
    "with a second hard link, since that link would keep the old text. With "
    "`MCPGLUE_READ_ONLY=1` or the setting `read_only`, it writes no declaration file at all.",
)
WRITE_FAILED = Code(
    "WRITE_FAILED",
    "error",
    "A file could not be written",
    "No file is left half written, and the files that were already changed are restored.",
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
