"""`validate` on real files."""

import shutil
from collections import Counter

# Model-labelled: each error and warning counted here was read against its file and its client's
# behaviour, and none is false. When a count changes, read the findings that came or went.
COUNTS = {
    "error DUPLICATE_SERVER": 13,
    "error FOREIGN_VARIABLE": 8,
    "error IGNORED_KEY": 1,
    "error INVALID_URL": 1,
    "error MISSING_TYPE": 3,
    "error REJECTED_TYPE": 1,
    "error UNDEFINED_INPUT": 2,
    "error WRONG_SERVER_TABLE": 4,
    "warning FOREIGN_VARIABLE": 6,
    "warning IGNORED_KEY": 10,
    "warning INLINE_CREDENTIAL": 15,
    "warning MACHINE_PATH": 43,
    "warning PARTIAL_ENTRY": 7,
    "warning PLACEHOLDER_VALUE": 4,
    "warning UNKNOWN_KEY": 11,
    "warning WINDOWS_ONLY": 2,
    "note BRIDGE_NOT_NEEDED": 1,
    "note ENV_NOT_DECLARED": 1,
    "note IGNORED_KEY": 12,
    "note UNPINNED_PACKAGE": 157,
}


def test_the_findings_are_those_that_were_read(repo, corpus_workspaces):
    found = repo.run("validate", "--json", *corpus_workspaces).json["diagnostics"]
    assert Counter(f"{each['severity']} {each['code']}" for each in found) == COUNTS


def test_no_credential_is_shown(repo, corpus_workspaces):
    # Each credential in the corpus was replaced by one that holds this word.
    result = repo.run("validate", "--fix", "--dry-run", *corpus_workspaces)
    assert "INLINE_CREDENTIAL" in result.out
    assert "FAKE" not in result.text


def test_one_run_of_fix_settles_all_that_it_can(repo, corpus_workspaces, sweep):
    workspaces = sweep.of(corpus_workspaces)
    for workspace in workspaces:
        shutil.copytree(workspace, repo.root / workspace.name, copy_function=shutil.copyfile)
    for folder in filter(lambda path: path.is_dir(), repo.root.rglob("*")):
        folder.chmod(0o755)
    names = [workspace.name for workspace in workspaces]
    assert repo.run("validate", "--fix", "--json", *names).json["written"]
    once = repo.contents()
    again = repo.run("validate", "--fix", "--json", *names).json
    assert ("fixed" in again, repo.contents()) == (False, once)
    assert not any(
        each["fixable"] for each in repo.run("validate", "--json", *names).json["diagnostics"]
    )
