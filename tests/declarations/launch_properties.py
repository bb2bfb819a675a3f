"""What must hold of any command line. The seeded test and the fuzzer share it."""

from mcpglue_cli.declarations import templates
from mcpglue_cli.declarations.entry import Entry
from mcpglue_cli.declarations.launches import launch_of, with_versions

STARTS = [
    *("npx", "pnpm dlx", "bunx", "uvx", "uv run", "uv", "pipx run", "docker run", "podman run"),
    *("cmd /c npx", "cmd /c", "sh -c", "env A=1 uvx", "npx mcp-remote", "mcp-remote", "node"),
]
WORDS = [
    *("-y", "-p", "--package=a", "--from", "--from=a[x]>=1", "--with", "--spec", "--", "-", ""),
    *("-it", "-e", "-eA=1", "--rm", "--header", "--new", "--new=1", "--directory", "run", "é"),
    *("a", "a@1.2.3", "@s/a@latest", "a==1.*", "a@${V}", "${V}", "h:5000/a:1", "./a", "a.py"),
    *("npx -y a ${V} b", "uvx --from a b", "npx -p a -p b@2 ${V}", "https://example.com/mcp"),
]


def entry_of(line):
    command, *args = (templates.parse(word, templates.STANDARD) for word in line)
    return Entry("stdio", command, tuple(args))


def check(line):
    entry = entry_of(line)
    launch = launch_of(entry)
    words = [*launch.args, *(package.word for package in launch.packages)]
    for stage in launch.stages:
        words += [stage.head, stage.operand]
        words += [word for option in stage.options for word in (option.word, option.value)]
    for word in filter(None, words):
        assert launch.line[word.at][word.start :].startswith(word.text)

    pinned = with_versions(entry, dict.fromkeys(launch.packages, "9.8.7"))
    after = launch_of(pinned)
    assert [(each.name, each.extras, each.version, each.is_exact) for each in after.packages] == [
        (each.name, each.extras, "9.8.7", True) for each in launch.packages
    ]
    assert [word.text for word in after.args] == [word.text for word in launch.args]
    touched = {package.word.at - 1 for package in launch.packages}
    assert all(old == pinned.args[i] for i, old in enumerate(entry.args) if i not in touched)
