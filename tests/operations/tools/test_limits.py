"""What `tools` and `doctor --connect` say of a tool's cost, and of the clients that it breaks."""

import json


def tool(name, **schema):
    return {"name": name, "description": "A tool.", "inputSchema": {"type": "object", **schema}}


def listing(project, tools, **fields):
    (path := project.base / "tools.json").write_text(json.dumps(tools))
    return project.server("db", "--tools-file", path, **fields)


def said(project, *words, status=0):
    body = json.loads(project.run(*words, "--json", status=status).stdout)
    return [(each["code"], each["message"]) for each in body["diagnostics"]]


def test_tokens_follow_the_bytes_and_an_excluded_tool_costs_nothing(project):
    tools = [tool("a"), {**tool("b"), "description": "A tool." + "天" * 140}, tool("c")]
    project.declare(db=listing(project, tools, excludeTools=["c"]))
    project.trust_all()
    (server,) = json.loads(project.run("tools", "--json").stdout)["servers"]
    assert ([each["tokens"] for each in server["tools"]], server["tokens"]) == ([17, 117, 17], 134)


def test_each_flaw_is_told_once_with_its_tools_and_clients(project):
    tools = [
        tool("fine-name", properties={"type": {"type": "string", "default": {"type": "x"}}}),
        tool("either", oneOf=[{}]),
        tool("odd", properties={"a b[0]": {}}),
        tool("odder", properties={"é": {}}),
        tool("excluded", properties={"a b": {}}),
        tool("typo", properties={"a": {"anyOf": [{"type": "str"}]}}),
        tool("n" * 62),
        {**tool("untyped"), "inputSchema": {}},
        {**tool("dangling"), "outputSchema": {"type": "object", "$ref": "#/nowhere"}},
        {**tool("identified"), "outputSchema": {"type": "object", "$id": "urn:a"}},
        {**tool("null"), "title": None},
        tool("listed", type="array"),
    ]
    project.declare(db=listing(project, tools, excludeTools=["excluded"]))
    project.trust_all()
    sdk = "an official SDK may refuse all of this server's tools"
    api = "the model's API may refuse every request from OpenCode"
    assert sorted(message for _, message in said(project, "tools")) == [
        f"the tool 'dangling' has a malformed outputSchema: {sdk}",
        f"the tool 'either' has `oneOf` at the root of the input schema: {api}",
        f"the tool 'listed' has a malformed definition: {sdk}",
        f"the tool '{'n' * 62}' has too long a name, with the server's before it: "
        f"{api} (at most 64)",
        f"the tool 'null' has a malformed title: {sdk}",
        "the tool 'typo' has a `type` that JSON Schema does not have: dropped by Claude Code",
        "the tool 'untyped' has an input schema without a `type`: dropped by Claude Code; "
        "all of this server's tools are lost in Gemini CLI, OpenCode",
        "the tools 'odd', 'odder' have a parameter whose name is not 1 to 64 letters, digits, "
        "`_`, `.` and `-`: dropped by Claude Code",
    ]
    assert "TOOL_UNUSABLE" in project.run("tools").stderr
    # It does not honour `excludeTools`, which is an error of its own.
    direct = " ".join(
        m for _, m in said(project, "doctor", "--connect", "--client", "claude", status=1)
    )
    assert "'odd', 'odder', 'excluded'" in direct and "'dangling'" in direct
    assert "OpenCode" not in direct


def test_the_count_is_held_against_each_clients_limit(project):
    db = listing(project, [tool(f"t{number}") for number in range(129)])
    project.declare(db=db)
    project.trust_all()
    assert said(project, "tools") == [
        ("TOO_MANY_TOOLS", "129 tools are past the limit of VS Code (128)")
    ]
    project.write(".cursor/mcp.json", json.dumps({"mcpServers": {"db": db}}))
    assert said(project, "tools")[0][1].endswith("VS Code (128) and of Cursor (40)")
    assert ("TOO_MANY_TOOLS", "129 tools are past the limit of Cursor (40)") in said(
        project, "doctor", "--connect", "--client", "cursor"
    )
