"""Each refusal shows the line, marks the place, and says what to do."""

import re

import pytest

from mcpglue_cli.plugins.runtime import advice
from tests.plugins.models import ANSWER, definition, returning, texts


def parts(refusal):
    """The code, what the carets mark, and the remedy."""
    shape = r"(\w+): .*\n.*\n +\d+ \| (.*)\n +\| ( *)(\^+)\n(?:Called.*\n)?What to do: (.*)"
    code, line, indent, carets, remedy = re.match(shape, refusal).groups()
    return code.removeprefix("PLUGIN_"), line[len(indent) :][: len(carets)], remedy


@pytest.mark.parametrize(
    ("code", "fault", "marked", "advised"),
    [
        ("def answer(:\n    return 1", "SYNTAX", ":", "Correct the syntax"),
        (f"```python\n{ANSWER}```", "SYNTAX", "`", "without a Markdown fence"),
        ("def answer():\n    yield 1", "SYNTAX", "yield 1", "has no yield"),
        ("import json, requests\n" + ANSWER, "MODULE_MISSING", "requests", "has no network"),
        ("import glob\n" + ANSWER, "MODULE_MISSING", "glob", "fs_list(pattern)"),
        ("import collections.abc\n" + ANSWER, "MODULE_MISSING", "collections.abc", "from typing"),
        (returning("open('a').read()"), "DENIED", "open", "fs_read(path)"),
        ("import os\n" + returning("list(os.walk('.'))"), "DENIED", "os.walk", "fs_list"),
        (returning("fs_read('a')"), "NOT_INJECTED", "fs_read", 'Add "fs" to inject'),
        (returning("mcp_call('db', 'q')"), "NOT_INJECTED", "mcp_call('db', 'q')", '"mcp:db"'),
        ("def answer() -> int:\n    x = 1", "NO_RETURN", "int", "`return <the result>`"),
        (ANSWER + "answer = 1", "NAME_COLLISION", "answer", "Rename it"),
        (ANSWER + "def log(): ...", "NAME_COLLISION", "def log(): ...", "Rename it"),
        ("def answer() -> int:\n    return 'x'", "TYPES", "'x'", "annotation agree"),
        ("def answer(x: int = None): return x", "TYPES", "x: int = None", "int | None"),
        ("def answer(x: set[int]): return 1", "TYPES", "set[int]", "list[T]"),
        ("def answer(*words): return 1", "TYPES", "words", "Name each parameter"),
        ("async def answer():\n    await log(1)", "TYPES", "log(1)", "Remove the `await`"),
        ("\ufeffdef answer():\r\n\treturn 'é数' + nope\r\n", "TYPES", "nope", "Define or import"),
    ],
)
def test_found_when_it_is_defined(shared_model, code, fault, marked, advised):
    *found, remedy = parts(shared_model.peer.refusal("glue_define", definition(code, "log")))
    assert found == [fault, marked] and advised in remedy


@pytest.mark.parametrize(
    ("code", "fault", "marked", "advised"),
    [
        ("def answer():\n    print(1)", "NO_RETURN", "print(1)", "`return <the result>`"),
        (returning("{1, 2}"), "NOT_JSON", "return {1, 2}", "sorted(s)"),
        (returning("b'x'"), "NOT_JSON", "return b'x'", "b.decode()"),
        (returning("float('nan')"), "NOT_JSON", "return float('nan')", "finite numbers"),
        (returning("answer"), "NOT_JSON", "return answer", "Return only dicts"),
        (returning("{1: 0, '1': 0}"), "NOT_JSON", "return {1: 0, '1': 0}", "string keys"),
        (returning("'é数' + str({}['k'])"), "FAILED", "{}['k']", "Correct the code"),
        (returning("eval('log(1)')"), "NOT_INJECTED", "eval('log(1)')", 'Add "log"'),
        (returning("fs_read('no.txt')"), "SERVICE_FAILED", "fs_read('no.txt')", "fs_list gives"),
        (returning("list(map(fs_read, 'a'))"), "FAILED", "list(map(fs_read, 'a'))", "a loop"),
        (returning("max([1], key={1: 2}.get)"), "FAILED", "{1: 2}.get", "lambda k"),
    ],
)
def test_found_when_it_is_called(shared_model, code, fault, marked, advised):
    *found, remedy = parts(shared_model.failure(code, "fs"))
    assert found == [fault, marked] and advised in remedy


def test_the_part_that_is_not_json_is_named(shared_model):
    assert "result['a'][1] is of type set" in shared_model.failure(returning("{'a': [0, {1}]}"))


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("list(map(str, filter(None, [0, 1])))", ["1"]),
        ("[hasattr(1, 'x'), getattr(1, 'x', 2), format(3, '02d')]", [False, 2, "03"]),
        ("sum(row['n'] for row in [{'path': 'a', 'n': 2}])", 2),
        ("re.findall('a.', 'abac') + [re.match('a', 'a').group()]", ["ab", "ac", "a"]),
        ("sum(fs_read(path).count('two') for path in fs_list('*.txt'))", 2),
        ("[read('notes.txt') for read in [fs_read]]", ["one two two\n"]),
        ("1  # type: ignore", 1),
        ("(1, None, 'é\\n')", [1, None, "é\n"]),
    ],
)
def test_sound_code_is_not_refused(shared_model, expression, value):
    code = "import re\n" + returning(expression)
    assert shared_model.value(code, "fs") == value


@pytest.mark.parametrize("caught", ["UnicodeDecodeError", "ValueError"])
def test_a_file_that_is_not_text_raises_what_python_would(shared_model, caught):
    code = f"def answer():\n    try: return fs_read('logo.png')\n    except {caught}: return 0"
    assert shared_model.value(code, "fs") == 0


def test_both_kinds_of_sleep_wait(shared_model):
    code = (
        "import asyncio, time\nasync def answer():\n    start = time.time()\n"
        "    time.sleep(0.05)\n    await asyncio.sleep(0.05)\n    return time.time() - start"
    )
    assert shared_model.value(code) >= 0.1


def test_every_module_that_is_offered_can_be_imported(shared_model):
    assert shared_model.value(f"import {', '.join(advice.MODULES)}\n{ANSWER}") == 42


def test_the_log_is_beside_the_result_and_print_is_not(shared_model):
    code = "def answer():\n    print('noise')\n    log('a')\n    log({'b': 1})\n    return 'done'"
    assert texts(shared_model.outcome(code, "log")) == ["done", "Log:\na\n{'b': 1}"]
    failing = code.replace("'done'", "int('x')")
    assert "Printed:\nnoise" in shared_model.failure(failing, "log")
