"""A plugin's whole life, as the protocol's own Python client sees it."""

import asyncio
import re

import pytest
from mcp import Client, StdioServerParameters
from mcp.types import ElicitResult

from tests.gateway.projects import MCPGLUE
from tests.plugins.models import definition

FILES = 200


def write_sources(root):
    """Gives how often each file says `deprecated`."""
    counts = {f"src/part{n % 7}/module{n}.py": n % 5 for n in range(FILES)}
    for path, count in counts.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text("def current(): ...\n" + "deprecated()\n" * count)
    (root / "ignored.py").write_text("deprecated()\n")
    (root / ".gitignore").write_text("ignored.py\n")
    return {path: count for path, count in counts.items() if count}


@pytest.mark.parametrize("mode", ["legacy", "2026-07-28"])
def test_a_model_writes_repairs_and_loses_a_report_tool(project, mode):
    expected, questions = write_sources(project.root), []
    server = StdioServerParameters(
        command=MCPGLUE[0],
        args=[*MCPGLUE[1:], "serve", "--plugins", "-C", str(project.root)],
        env=project.environment,
    )

    async def user(context, params):
        questions.append(params.message)
        return ElicitResult(action="accept", content={"decision": "once"})

    async def tools_of(client):
        return {t.name: t for t in (await client.list_tools()).tools if "__" in t.name}

    async def story(client):
        async def call(tool, fails=False, **arguments):
            result = await client.call_tool(tool, arguments)
            assert bool(result.is_error) == fails, result
            return result.content[0].text, result.structured_content

        guide, _ = await call("glue_inspect_list")
        assert "def fs_read(path: str) -> str" in guide
        code = re.search(r"```python\n(.*?)```", guide, re.DOTALL)[1]

        mistaken = code.replace("fs_read(path)", "open(path).read()")
        error, _ = await call("glue_define", fails=True, **definition(mistaken, "fs"))
        assert re.search(r"open\(path\).*\n +\| +\^{4}\nWhat to do: .*fs_read\(path\)", error)

        receipt, data = await call("glue_define", **definition(code, "fs", prefix="report"))
        assert (data["plugin"], data["package"], data["state"]) == ("report-1", "pkg-1", "defined")
        assert "not running yet" in receipt and not await tools_of(client)
        await call("glue_run", plugin="report-1")
        tool = "report-1__count_word"
        assert (await tools_of(client))[tool].input_schema["required"] == ["word"]
        _, report = await call(tool, word="deprecated")
        assert report == {"total": 400, "files": expected, "skipped": []} and not questions

        about_views, _ = await call("glue_inspect_query", topic="view")
        view = re.search(r"```html\n(.*?)```", about_views, re.DOTALL)[1]
        await call("glue_define", **definition(code, "fs", plugin="report-1", view=view))
        _, data = await call("glue_run", plugin="report-1", package="pkg-2", mode="update")
        assert data["state"] == "running" and len(questions) == 1
        assert "| glue.onResult((data) => {" in questions[0]
        uri = (await tools_of(client))[tool].meta["ui"]["resourceUri"]
        (page,) = (await client.read_resource(uri)).contents
        assert page.mime_type == "text/html;profile=mcp-app" and page.text.endswith(view)

        doubled = code.replace(".count(word)", ".count(word) * WEIGHTS['call']")
        broken = "import json\nWEIGHTS = json.loads('{call: 2}')\n" + doubled
        await call("glue_define", **definition(broken, "fs", plugin="report-1"))
        error, data = await call("glue_run", fails=True, plugin="report-1", mode="update")
        assert (data["current"], data["attempted"], data["state"]) == ("pkg-2", "pkg-3", "failed")
        assert "2 | WEIGHTS = json.loads" in error
        assert (await call(tool, word="deprecated"))[1]["total"] == 400

        _, own = await call("glue_inspect_self", plugin="report-1")
        assert [f["package"] for f in own["plugins"][0]["failures"]] == ["pkg-3"]
        repaired = own["plugins"][0]["code"].replace("{call:", '{"call":')
        await call("glue_define", **definition(repaired, "fs", plugin="report-1"))
        await call("glue_run", plugin="report-1", package="pkg-4", mode="update")
        assert (await call(tool, word="deprecated"))[1]["total"] == 800

    async def after_a_restart(client):
        assert not await tools_of(client) and not (await client.list_resources()).resources
        own = await client.call_tool("glue_inspect_self", {})
        assert own.structured_content == {"plugins": []}
        gone = await client.call_tool("glue_call", {"tool": "report-1__count_word"})
        assert gone.is_error and "PLUGIN_NOT_FOUND" in gone.content[0].text

    async def main():
        for chapter in (story, after_a_restart):
            async with Client(server, mode=mode, elicitation_callback=user) as client:
                await chapter(client)

    before = set(project.root.rglob("*"))
    asyncio.run(main())
    assert set(project.root.rglob("*")) == before
    assert not [path for path in project.home.rglob("*") if path.is_file()]
