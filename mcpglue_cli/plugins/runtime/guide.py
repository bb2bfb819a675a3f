"""What a model is told about writing a plugin. The tests define and run these examples."""

from mcpglue_cli.plugins.runtime import advice, limits
from mcpglue_cli.plugins.runtime.schemas import ANNOTATIONS
from mcpglue_cli.plugins.runtime.services import SIGNATURES

EXAMPLE = '''\
def count_word(word: str, pattern: str = "**/*.py") -> dict:
    """Count a word in each file that matches the pattern."""
    files: dict[str, int] = {}
    skipped: list[str] = []
    for path in fs_list(pattern):
        try:
            if found := fs_read(path).count(word):
                files[path] = found
        except (OSError, ValueError):
            skipped.append(path)
    return {"total": sum(files.values()), "files": files, "skipped": skipped}
'''

VIEW_EXAMPLE = """\
<h1 id="total"></h1><ul id="files"></ul>
<script>
glue.onResult((data) => {
  document.getElementById("total").textContent = `Total: ${data.total}`;
  document.getElementById("files").replaceChildren(...Object.entries(data.files).map(
    ([path, n]) => Object.assign(document.createElement("li"), {textContent: `${path}: ${n}`})));
});
</script>
"""

FS = f"""\
{SIGNATURES["fs_list"]}
    Sorted relative paths of the files that match a glob. `*` stays within a name and `**` spans
    directories: "*.py" is the top level only, "**/*.py" is everywhere.
{SIGNATURES["fs_read"]}
    A file's UTF-8 text, with CRLF as LF. Raises FileNotFoundError, PermissionError, or
    ValueError for a file that is not text or is too large.
Read-only, and inside the workspace. It never gives .git, git-ignored files, dotenv files and
envFiles, key files or MCP declaration files."""

LOG = f"""\
{SIGNATURES["log"]}
    Adds a line that is returned beside the result. What print() writes is shown only with a
    failure and in glue_inspect_self."""

MCP = f"""\
{SIGNATURES["mcp_call"]}
    Calls a tool, by its own name or as you see it listed, of a server that is injected as
    "mcp:<server>". It passes the same filters and approval as your own calls. Gives {{"text": the
    text blocks joined, "content": all blocks, "structuredContent": dict or None}}. Raises
    RuntimeError when the tool fails or is refused. Use it inside functions only."""

LANGUAGE = f"""\
The code is a subset of Python 3.11, type-checked when it is defined.
- Each top-level function without a leading underscore is a tool. Its docstring is the description.
- Annotate its parameters with {ANNOTATIONS}.
- It must return JSON: dicts, lists, strings, finite numbers, booleans, None.
- Services are plain synchronous functions. Name them in `inject`; do not import or await them.
  Call them from a loop or a comprehension, not through map(), filter() or a sort key.
- Each call starts afresh and runs the top-level code again. No state is kept.
- Modules, some of them in part: {", ".join(advice.MODULES)}.
- There is no {advice.UNSUPPORTED}.
- A built-in method is not a value: write key=lambda k: d[k], not key=d.get.
- There is no open(), network, environment, process or file write.

A working example, for glue_define with inject ["fs"]:
```python
{EXAMPLE}```"""

VIEW = f"""\
`view` is optional HTML, shown beside each result of the package's tools by clients that support
MCP Apps. The user must approve a package that has one, so add it only when it is wanted.
- Inline all scripts and styles. The page has no network access.
- glue.onResult((data, result) => ...) gets each result. `data` is the dict that the tool
  returned, or {{result: value}} for any other value.
- await glue.call("function_name", {{...}}) calls one of this plugin's tools and gives its data.
- An error that the page throws is appended to your next tool result.

A working view for the example's count_word:
```html
{VIEW_EXAMPLE}```"""

LIMITS = f"""\
- Computing: {limits.RUN_SECONDS} s, and {limits.CALL_SECONDS} s together with fs and log.
- Memory: {limits.MEMORY_BYTES // 2**20} MiB. Recursion: {limits.RECURSION_DEPTH} deep.
- Arguments: {limits.ARGUMENT_CHARACTERS:,} characters.
- Result: {limits.RESULT_CHARACTERS:,} characters, and {limits.LOG_LINES} log lines.
- Service calls: {limits.HOST_CALLS:,}, of which {limits.MCP_CALLS} may be mcp_call.
- One service call: {limits.SERVICE_SECONDS} s.
- fs_list: {limits.LISTED_FILES:,} paths. fs_read: {limits.FILE_BYTES // 2**20} MiB.
- Kept: {limits.PLUGINS_PER_CLIENT} plugins, of {limits.PACKAGES_PER_PLUGIN} packages each.
- A package: {limits.TOOLS_PER_PACKAGE} tools, {limits.CODE_CHARACTERS:,} characters of code, \
{limits.VIEW_CHARACTERS:,} of view."""
