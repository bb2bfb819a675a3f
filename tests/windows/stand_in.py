"""Stands in for git or npm, as its first argument says. The one commit is the folder .git/tree."""

import json
import sys
from pathlib import Path

words, tree, write = sys.argv[2:], Path(".git/tree"), sys.stdout.buffer.write
if sys.argv[1] == "npm":
    write(json.dumps({"clock@^1.0.0": "1.5.0", "clock@>=2 <3": "2.5.0"}[words[-3]]).encode())
elif "rev-parse" in words:
    write({"HEAD^{commit}": b"c0ffee\n"}[words[-1]])
elif "ls-tree" in words:
    for file in filter(Path.is_file, tree.rglob("*")):
        path = file.relative_to(tree).as_posix().encode()
        write(b"100644 blob %s\t%s\0" % (path.hex().encode(), path))
else:
    write((tree / bytes.fromhex(words[-1]).decode()).read_bytes())
