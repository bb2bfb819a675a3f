import ast
import re
import string
from pathlib import Path

import pytest

import mcpglue_cli
from mcpglue_cli.diagnostics import translation

CATALOGUES = sorted(translation.LOCALES.glob("*.po"))


def wrapped_arguments():
    for path in Path(mcpglue_cli.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "_":
                yield f"{path.name}:{node.lineno}", node.args[0]


def placeholders(text):
    return {name for _, name, _, _ in string.Formatter().parse(text) if name is not None}


def test_only_literals_are_wrapped():
    assert [at for at, node in wrapped_arguments() if not isinstance(node, ast.Constant)] == []


@pytest.mark.parametrize("path", CATALOGUES, ids=lambda path: path.stem)
def test_a_catalogue_holds_exactly_the_wrapped_messages(path):
    translated = {source for source, text in translation.read_catalogue(path).items() if text}
    assert {node.value for _, node in wrapped_arguments()} == translated


@pytest.mark.parametrize("path", CATALOGUES, ids=lambda path: path.stem)
def test_a_translation_keeps_its_placeholders_and_stands_once(path):
    catalogue = translation.read_catalogue(path)
    for source, text in catalogue.items():
        assert placeholders(text) == placeholders(source), source
    assert len(re.findall("^msgid ", path.read_text("utf-8"), re.M)) == len(catalogue) + 1


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({}, 'Say "yes"\n'),
        ({"LANG": "zh_CN.UTF-8"}, "说“是”\n"),
        ({"LANG": "zh_CN.UTF-8", "LC_ALL": "C"}, 'Say "yes"\n'),
        ({"LANG": "en_US.UTF-8", "LC_MESSAGES": "zh_SG"}, "说“是”\n"),
        ({"LANG": "en_US.UTF-8", "LANGUAGE": "fr:zh_CN:en"}, "说“是”\n"),
        ({"LANG": "zh_CN.UTF-8", "LANGUAGE": "en_GB:zh"}, 'Say "yes"\n'),
        ({"LANG": "de_DE.UTF-8"}, 'Say "yes"\n'),
    ],
)
def test_the_locale_chooses_the_language(variables, expected, tmp_path, monkeypatch, request):
    entry = '# A note\nmsgid ""\n"Say \\"yes"\n"\\"\\n"\nmsgstr "说“是”\\n"\n'
    (tmp_path / "zh.po").write_text(entry, "utf-8")
    monkeypatch.setattr(translation, "LOCALES", tmp_path)
    for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"):
        monkeypatch.setenv(name, variables.get(name, ""))
    translation._catalogue.cache_clear()
    request.addfinalizer(translation._catalogue.cache_clear)
    assert translation._('Say "yes"\n') == expected
