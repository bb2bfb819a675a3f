"""One server's bad item never costs another's list, as the official clients judge it."""

import asyncio
import json
import random
import subprocess
import sys
from functools import reduce
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from mcpglue_cli.gateway.frontend.eras import legacy_tool
from mcpglue_cli.protocol.items import TOOL, Malformed, fitted, with_usable_schemas
from mcpglue_cli.protocol.patterns import is_javascript_pattern
from tests.gateway.projects import MCPGLUE, Project

HERE = Path(__file__).parent
# Answers every request with one file, which holds all four lists.
LISTER = """
import json, sys
result = json.load(open(sys.argv[1]))
for message in map(json.loads, sys.stdin):
    if "id" in message:
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result}), flush=True)
"""
BAD_PARTS = [
    {"$ref": "#/$defs/missing"},
    {"$ref": "https://example.com/schema"},
    {"$ref": "#/properties/p"},
    {"pattern": "(?P<x>a)"},
    {"pattern": r"^[\w-.]+\Z"},
    {"patternProperties": {"{": {}}},
    {"type": "str"},
    {"enum": []},
    {"nullable": True},
    {"id": "old"},
    {"required": True},
    {"exclusiveMinimum": True},
    {"maximum": float("inf")},
    {"$id": "urn:same", "type": "string"},
    {"$id": "urn:same", "type": "number"},
]
BAD_ANYWHERE = [
    {"icons": [{"src": "data:,", "theme": "blue"}]},
    {"description": "half an emoji \ud83d"},
    {"_meta": reduce(lambda inner, _: {"a": inner}, range(230), {})},
    {"title": 5},
]
BAD_TOOLS = [
    *({"outputSchema": {"type": "object", "properties": {"p": part}}} for part in BAD_PARTS),
    {"inputSchema": {"type": "object", "$schema": 7}},
    {"outputSchema": {"type": "object", "$schema": 7}},
    {"execution": {"taskSupport": "sometimes"}},
]
BAD_RESOURCES = [
    {"annotations": {"lastModified": "2026-01-02T03:04:05"}},
    {"annotations": {"lastModified": "2026-02-30T03:04:05Z"}},
    {"annotations": {"priority": 5}},
    {"annotations": {"audience": ["robot"]}},
    {"size": 10**400},
]


def lists(name, bad):
    def items(more, key=None):
        faults = [*(BAD_ANYWHERE + more) * bad, {}]
        names = [*(f"{name}{n}" for n in range(len(faults) - 1)), name]
        return [
            {"name": own, **({key: f"x://{own}/{key}"} if key else {}), **fault}
            for own, fault in zip(names, faults, strict=True)
        ]

    return {
        "protocolVersion": "2025-11-25",
        "capabilities": {"tools": {}, "prompts": {}, "resources": {}},
        "tools": items(BAD_TOOLS),
        "prompts": items([]),
        "resources": items(BAD_RESOURCES, "uri"),
        "resourceTemplates": items(BAD_RESOURCES, "uriTemplate"),
    }


@pytest.fixture
def project(tmp_path):
    with Project(tmp_path) as project:
        servers = {}
        for name in ("bad", "good"):
            (path := tmp_path / f"{name}.json").write_text(json.dumps(lists(name, name == "bad")))
            servers[name] = {"command": sys.executable, "args": ["-c", LISTER, str(path)]}
        project.trust(**servers)
        yield project


def check(names):
    """Only an item that is nested too deep, or whose input is unusable, is lost whole."""
    assert [listed[-1] for listed in names] == ["good__good", "good__good", "good", "good"]
    more = [len(BAD_TOOLS) - 1, 0, len(BAD_RESOURCES), len(BAD_RESOURCES)]
    assert list(map(len, names)) == [len(BAD_ANYWHERE) - 1 + count + 2 for count in more]


@pytest.mark.parametrize("client", ["sdk legacy", "client legacy", "client modern"])
def test_the_typescript_clients_keep_every_list(project, node, node_modules, client):
    command = [node, HERE / "list_client.mjs", *client.split(), *MCPGLUE, "serve"]
    done = subprocess.run(
        command, cwd=project.root, env=project.environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    check(json.loads(done.stdout))
    assert "left out the outputSchema of 'bad4'" in done.stderr


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_the_python_client_keeps_every_list(project, mode):
    async def names():
        words, environment = [*MCPGLUE[1:], "serve"], project.environment
        server = StdioServerParameters(
            command=MCPGLUE[0], args=words, env=environment, cwd=project.root
        )
        async with asyncio.timeout(30), Client(server, mode=mode) as client:
            found = [
                (await client.list_tools()).tools,
                (await client.list_prompts()).prompts,
                (await client.list_resources()).resources,
                (await client.list_resource_templates()).resource_templates,
            ]
        return [[item.name for item in items] for items in found]

    check(asyncio.run(names()))


def survives(node, test, values):
    """For each value, whether the JavaScript function `test` returns without throwing."""
    script = f"""
    import {{ readFileSync }} from "node:fs";
    import {{ AjvJsonSchemaValidator }} from "@modelcontextprotocol/sdk/validation/ajv";
    const ajv = new AjvJsonSchemaValidator();
    const tried = (value) => {{ try {{ return !!({test})(value); }} catch {{ return false; }} }};
    console.log(JSON.stringify(JSON.parse(readFileSync(0, "utf8")).map(tried)));
    """
    command = [node, "--input-type=module", "-e", script]
    return json.loads(subprocess.check_output(command, cwd=HERE, input=json.dumps(values).encode()))


def test_patterns_are_judged_as_javascript_judges_them(node, node_modules):
    pieces = r"""a z 0 - - , ^ $ . * + ? | ( ( ) ) [ [ ] ] [^ { } {2} {2,1} {1,} (?: (?= (?<! (?<n>
    (?P<n> (?i) \ \d \w \b \B \- \_ \/ \. \Z \0 \1 \2 \k<n> \cA \x41 \x4 \u00e9 \u{1F600} \u{110000}
    \ud83d\ude00 \p{L} \p{Nope} é 😀""".split()  # noqa: SIM905
    chance = random.Random(1)
    patterns = ["".join(chance.choices(pieces, k=chance.randint(1, 6))) for _ in range(30_000)]
    patterns += [f"[{pattern}]" for pattern in patterns]
    verdicts = survives(node, "(pattern) => new RegExp(pattern, 'u')", patterns)
    pairs = zip(patterns, verdicts, strict=True)
    assert [pattern for pattern, valid in pairs if is_javascript_pattern(pattern) != valid] == []


def test_every_output_schema_that_is_kept_compiles(node, node_modules):
    keywords = """type enum const required nullable format pattern minimum maxLength uniqueItems
    items not if then anyOf allOf properties properties patternProperties additionalProperties
    dependencies contains propertyNames $defs $defs $ref $ref $anchor $dynamicAnchor $id $schema
    $comment $async id default discriminator formatMinimum""".split()  # noqa: SIM905
    plain = ["string", "null", "a", "#", "#a", "#/", "#/$defs/a", "#/not", "#/properties/a", ""]
    plain += [1, True, False, None, [], ["a"], ["string", "null"], {}]
    chance = random.Random(1)

    def value(depth):
        if not depth or chance.random() < 0.6:
            return chance.choice(plain)
        inner = schema(depth - 1)
        return chance.choice([inner, [inner], {"a": inner}])

    def schema(depth):
        return {key: value(depth) for key in chance.sample(keywords, chance.randint(1, 3))}

    kept = []
    for _ in range(12_000):
        try:
            tool = fitted({"name": "t", "outputSchema": schema(3)}, "name", TOOL, lambda note: None)
            tool = legacy_tool(with_usable_schemas(tool, lambda note: None))
        except Malformed:
            continue
        kept += [tool["outputSchema"]] if "outputSchema" in tool else []
    verdicts = survives(node, "(schema) => ajv.getValidator(schema)", kept)
    assert len(kept) > 1000
    assert [schema for schema, valid in zip(kept, verdicts, strict=True) if not valid] == []
