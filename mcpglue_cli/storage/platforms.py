"""Choose the calls on files that this system has. Both sides offer the same names."""

import sys

if sys.platform == "win32":
    from mcpglue_cli.storage.windows import access, files
else:
    from mcpglue_cli.storage.posix import access, files

__all__ = ["access", "files"]
