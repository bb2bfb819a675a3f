"""A command line is parsed into launchers, a package and the server's own arguments."""

import random
import shlex

import pytest

from mcpglue_cli.declarations.launchers import known, launchers_of
from mcpglue_cli.declarations.launches import launch_of, line_of, parse_launch, with_versions
from tests.declarations.launch_properties import STARTS, WORDS, check, entry_of


@pytest.mark.parametrize(
    ("line", "pinned", "own"),
    [
        ("npx -y @s/a --port 1", "npx -y @s/a@1.2.3 --port 1", "--port 1"),
        ("npx --registry https://r.example a@^1", "npx --registry https://r.example a@1.2.3", ""),
        ("npx --package=a@latest -- b c", "npx --package=a@1.2.3 -- b c", "c"),
        ("npx -p a -p b c", "npx -p a@1.2.3 -p b@1.2.3 c", ""),
        ("/opt/bin/NPX.CMD a -p b", "/opt/bin/NPX.CMD a@1.2.3 -p b", "-p b"),
        ("pnpm --silent dlx a x", "pnpm --silent dlx a@1.2.3 x", "x"),
        ("bunx --bun a", "bunx --bun a@1.2.3", ""),
        ("uvx -p 3.12 a x", "uvx -p 3.12 a@1.2.3 x", "x"),
        ("uvx a==0.1", "uvx a==1.2.3", ""),
        ("uvx --from 'a[cli]>=1' b", "uvx --from 'a[cli]==1.2.3' b", ""),
        ("uv tool run --with b a", "uv tool run --with b a@1.2.3", ""),
        ("uv --directory d run --with a a x", "uv --directory d run --with a==1.2.3 a x", "x"),
        ("pipx run --spec a b", "pipx run --spec a==1.2.3 b", ""),
        ("pipx run a x", "pipx run a==1.2.3 x", "x"),
        ("docker run -ie T --rm h:5000/a x", "docker run -ie T --rm h:5000/a:1.2.3 x", "x"),
        ("podman run -i a:latest -e X", "podman run -i a:1.2.3 -e X", "-e X"),
        ("cmd /c npx -y a x", "cmd /c npx -y a@1.2.3 x", "x"),
        ("cmd /d /c 'npx -y a ${V}'", "cmd /d /c 'npx -y a@1.2.3 ${V}'", "${V}"),
        ("env A=1 uvx a", "env A=1 uvx a@1.2.3", ""),
        ("npx mcp-remote https://h --debug", "npx mcp-remote@1.2.3 https://h --debug", ""),
    ],
)
def test_a_version_is_put_in_where_the_launcher_takes_it(line, pinned, own):
    entry = entry_of(shlex.split(line))
    launch = launch_of(entry)
    result = with_versions(entry, dict.fromkeys(launch.packages, "1.2.3"))
    assert line_of(result) == shlex.split(pinned)
    assert [word.text for word in launch.args] == own.split()


@pytest.mark.parametrize(
    "line",
    [
        *("node npx a", "npx", "npx ./a", "npx github:o/a", "npx o/a", "npx a@file:../a"),
        *("npx --no-install a", "npx --unheard-of a b", "npx -c 'a b'", "npx ${PACKAGE}"),
        *("uvx --from git+https://h/a b", "uvx --from . a", "uvx --from 'a @ https://h/a' a"),
        *("uv run server.py", "uv run --with a b", "pipx run a.py", "pipx install a"),
        *("docker exec -i a b", "docker compose run a", "sh -c 'cd x && npx a'", "ssh h npx a"),
    ],
)
def test_what_is_not_plainly_on_a_registry_is_no_package(line):
    assert parse_launch(shlex.split(line)).packages == ()


@pytest.mark.parametrize(
    ("start", "floating", "fixed"),
    [
        ("npx", "a a@latest a@1 a@1.2 a@^1.2.3 a@1.2.x a@next", "a@1.2.3 a@1.2.3-rc.1 a@${V}"),
        ("uvx", "a a@latest a>=1 a~=1.2 a==1.* a[x]", "a@1 a==1.2 a[x]==2025.1.1rc1 a==${V}"),
        ("docker run", "a a:latest h:5000/a", "a:1 a@sha256:00 a:latest@sha256:00 a:${V}"),
    ],
)
def test_a_version_floats_unless_it_names_one_release(start, floating, fixed):
    for spec in (*floating.split(), *fixed.split()):
        (package,) = parse_launch([*start.split(), spec]).packages
        assert package.floats == (spec in floating.split()), spec


def test_options_are_known_by_what_they_mean():
    launch = parse_launch(shlex.split("docker run -it --tty=false -eA --env=B=1 -e C a -e D"))
    assert [word.text for word in launch.values("env")] == ["A", "B=1", "C"]
    assert [option.name for option in launch.container.given("terminal")] == ["-t"]


def test_a_bridge_takes_options_on_both_sides_of_its_url():
    launch = parse_launch(shlex.split("npx mcp-remote --header A:1 https://h --x y --header B:2"))
    assert launch.bridge.operand.text == "https://h"
    assert [word.text for word in launch.values("header")] == ["A:1", "B:2"]


def test_each_option_with_a_role_is_in_its_grammar():
    for table in known()["launchers"].values():
        for _, launcher in launchers_of(table["starts"][0].split()[0]):
            assert set(launcher.roles) <= launcher.switches | launcher.valued
            assert not launcher.switches & launcher.valued


def test_any_line_parses_and_takes_a_version():
    chance = random.Random(1)
    for _ in range(4000):
        check([*chance.choice(STARTS).split(), *chance.choices(WORDS, k=chance.randrange(7))])
