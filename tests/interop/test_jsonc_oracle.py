"""VS Code's own parser, npm's jsonc-parser, gives the same verdicts and spans as ours."""

import json
import random
import subprocess

from mcpglue_cli.documents.parse import parse
from tests.documents import oracles, properties
from tests.documents.texts import random_sample

# For each text: null if it is refused, otherwise the start and end of each key and value in order.
SCRIPT = """
const { parseTree } = require("jsonc-parser");
const spans = (node) => [
  ...(node.type === "property" ? [] : [[node.offset, node.offset + node.length]]),
  ...(node.children ?? []).flatMap(spans),
];
const judge = (text) => {
  const errors = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  return errors.length ? null : tree ? spans(tree) : [[0, 0]];
};
console.log(JSON.stringify(JSON.parse(require("fs").readFileSync(0, "utf8")).map(judge)));
"""


def spans(document):
    """In UTF-16 units, as JavaScript counts."""
    text = document.source.text
    return [
        [len(text[:offset].encode("utf-16-le")) // 2 for offset in span]
        for _, node in document.root.walk()
        for span in (node.key, node.span)
        if span
    ]


def texts(count):
    """Written, damaged and edited ones."""
    rng = random.Random(1)
    for number in range(count):
        text = random_sample(rng, "jsonc").text.removeprefix("\ufeff")
        yield oracles.mutated(rng, text)
        if number % 10 == 0:
            yield properties.check_exact_data(rng, parse(text.encode(), "jsonc"), 3).source.text


def test_verdicts_and_spans_agree(node, node_modules):
    cases = list(texts(5000))
    output = subprocess.check_output(
        [node, "--input-type=commonjs", "-e", SCRIPT],
        input=json.dumps(cases).encode(),
        cwd=node_modules.parent,
    )
    verdicts = json.loads(output)
    assert 1000 < verdicts.count(None) < 4000
    for text, theirs in zip(cases, verdicts, strict=True):
        document = oracles.parsed(text, "jsonc")
        if document and document.duplicates:
            assert theirs is not None, text
        else:
            assert (document and spans(document)) == theirs, text
