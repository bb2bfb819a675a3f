"""Every bound on a plugin, in one place for the code, the refusals and the guide."""

# One call.
RUN_SECONDS = 5
# With fs and log. `mcp_call` may wait for a person, so it has only the bounds below.
CALL_SECONDS = 60
MEMORY_BYTES = 128 * 2**20
RECURSION_DEPTH = 200
HOST_CALLS = 25_000
ARGUMENT_CHARACTERS = 1_000_000
RESULT_CHARACTERS = 1_000_000
RESULT_DEPTH = 64
PRINT_CHARACTERS = 250_000
LOG_LINES = 100
LOG_LINE_CHARACTERS = 500

# The services, whose time does not count as running.
SERVICE_SECONDS = 20
MCP_CALLS = 200
LISTED_FILES = 20_000
FILE_BYTES = 4 * 2**20
REPLY_CHARACTERS = 4_000_000

# What is kept.
CODE_CHARACTERS = 64_000
VIEW_CHARACTERS = 256_000
TOOLS_PER_PACKAGE = 32
PACKAGES_PER_PLUGIN = 50
PLUGINS_PER_CLIENT = 32
# Clients without a session cannot be told apart, and never say that they have left.
UNOWNED_PLUGINS = 128
UNOWNED_IDLE_SECONDS = 3600
STORED_CHARACTERS = 64_000_000

WORKERS = 8
QUEUE_SECONDS = 30
