"""Pinning packages."""

from mcpglue_cli.diagnostics.model import Code

VERSION_LOOKUP_FAILED = Code(
    "VERSION_LOOKUP_FAILED",
    "error",
    "The index did not give a package's version",
    "mcpglue asks npm, uv or pip, with your own settings and none of the repository's. A Python "
    "package needs a wheel, since to read a source archive would run its code. The other "
    "packages are still pinned.",
)
NOT_PINNED = Code(
    "NOT_PINNED",
    "warning",
    "`pin` leaves a package as it is",
    "If an entry names its own index, the package there may not be the one that your index has "
    "under that name. mcpglue never contacts an index that a repository names. It is only a note "
    "when nothing is at risk: package.json decides the version, or the pin is newer than the "
    "latest release.",
)
UNPINNED_IMAGE = Code(
    "UNPINNED_IMAGE",
    "warning",
    "A container image has no tag or digest",
    "Without one, or with `latest`, each teammate runs whichever image they last pulled. `pin` "
    "reports it, and does not look it up. A tag can be moved by its owner, and a digest cannot.",
)
