"""What the sandbox's modules lack is refused at define, with what they do have."""

import pytest

from tests.plugins.models import ANSWER, definition, returning


@pytest.mark.parametrize(
    ("code", "lacks", "has"),
    [
        ("from dataclasses import asdict\n" + ANSWER, "dataclasses.asdict", "dataclass"),
        ("from pathlib import Path, PurePath as P\n" + ANSWER, "pathlib.PurePath", "Path"),
        ("from typing import NamedTuple\n" + ANSWER, "typing.NamedTuple", "Literal"),
        ("import re\n" + returning("int(re.VERBOSE)"), "re.VERBOSE", "IGNORECASE"),
        ("import re as r\n" + returning("int(r.X)"), "re.X", "findall"),
        ("import json\n" + returning("json.parse('1')"), "json.parse", "loads"),
    ],
)
def test_a_missing_name_is_refused_at_define(shared_model, code, lacks, has):
    refusal = shared_model.peer.refusal("glue_define", definition(code))
    module, name = lacks.split(".")
    listed = refusal.partition(f"The sandbox's {module} has: ")[2].split(".")[0].split(", ")
    assert has in listed and name not in listed
    assert "^" in refusal


@pytest.mark.parametrize(
    "code",
    [
        "import re\n" + returning("int(re.findall('4.', 'a42', re.I)[0])"),
        "import re\ndef answer():\n    re = 'a' * 42\n    return re.count('a')\n",
        "try:\n    from dataclasses import asdict\nexcept ImportError:\n    pass\n" + ANSWER,
        "import re\n" + returning("re.VERBOSE if hasattr(re, 'VERBOSE') else 42"),
        "import typing\ndef _f(x: typing.NamedTuple) -> typing.NamedTuple: return x\n" + ANSWER,
        "import re\ndef _unused(): return re.VERBOSE  # type: ignore\n" + ANSWER,
    ],
)
def test_code_that_never_needs_a_missing_name_still_runs(shared_model, code):
    assert shared_model.value(code) == 42


def test_an_annotated_parameter_is_described(shared_model):
    code = (
        "from typing import Annotated\n"
        "def answer(word: Annotated[str, 'the word to count'],\n"
        "           most: Annotated[int, 5, 'a limit'] | None = None):\n"
        "    return word\n"
    )
    plugin = shared_model.start(code)
    tools = shared_model.peer.request("tools/list")["tools"]
    [schema] = [tool["inputSchema"] for tool in tools if tool["name"] == f"{plugin}__answer"]
    assert schema["properties"] == {
        "word": {"type": "string", "description": "the word to count"},
        "most": {
            "anyOf": [{"type": "integer"}, {"type": "null"}],
            "description": "a limit",
            "default": None,
        },
    }
    assert shared_model.peer.text(f"{plugin}__answer", {"word": "a"}) == "a"
