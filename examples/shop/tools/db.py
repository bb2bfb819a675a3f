"""An MCP server over a read-only SQLite database in memory: python3 tools/db.py"""

import sqlite3
import sys
from pathlib import Path

from mcp_stdio import serve

READS = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION)

database = sqlite3.connect(":memory:")
database.executescript(Path("db/seed.sql").read_text("utf-8"))
database.set_authorizer(lambda action, *_: 0 if action in READS else sqlite3.SQLITE_DENY)


def schema():
    """Show the tables."""
    return "\n".join(sql for (sql,) in database.execute("SELECT sql FROM sqlite_master"))


def query(sql):
    """Run one SELECT statement."""
    cursor = database.execute(sql)
    rows = [[column[0] for column in cursor.description], *cursor.fetchmany(100)]
    return "\n".join(" | ".join(map(str, row)) for row in rows)


print(f"loaded {database.total_changes} rows from db/seed.sql", file=sys.stderr)
serve("db", [schema, query])
