"""`explain` and the docs' list of codes, which come from the one catalogue."""

import runpy
from pathlib import Path

from mcpglue_cli.diagnostics.catalogue import catalogue, sections

PROJECT = Path(__file__).parents[2]


def test_the_docs_list_the_catalogue_as_it_is():
    maker = runpy.run_path(PROJECT / "docs" / "make_codes.py")
    is_current = maker["PAGE"].read_text(encoding="utf-8") == maker["page"]()
    assert is_current, "run: python docs/make_codes.py"


def test_no_two_codes_share_a_name():
    names = [code.name for codes in sections().values() for code in codes]
    assert sorted(names) == sorted(catalogue())


def test_a_summary_has_no_full_stop_of_its_own():
    assert [name for name, code in catalogue().items() if code.summary.endswith(".")] == []


def test_explain_takes_a_code_however_it_is_typed(repo):
    text = repo.ok("explain", "missing-type").out
    assert text.startswith("MISSING_TYPE (error): The client needs a `type`")
    explained = repo.ok("explain", "MISSING_TYPE", "--json").json
    assert explained["explanation"] == " ".join(text.splitlines()[2:])


def test_explain_suggests_a_near_code(repo):
    result = repo.run("explain", "MISING_TYPE")
    assert (result.code, result.out) == (1, "")
    assert "Did you mean 'MISSING_TYPE'?" in result.err


def test_explain_alone_lists_every_code(repo):
    assert set(catalogue()) <= set(repo.ok("explain").out.split())
    assert [each["code"] for each in repo.ok("explain", "--json").json["codes"]] == [*catalogue()]
