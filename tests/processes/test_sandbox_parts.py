"""The parts of the sandbox that need no bubblewrap. tests/interop runs the whole."""

import asyncio
import socket
from pathlib import Path

import pytest

from mcpglue_cli.processes.sandbox.bubblewrap import refusal
from mcpglue_cli.processes.sandbox.confinement import Confinement
from mcpglue_cli.processes.sandbox.hosts import parse_host
from mcpglue_cli.processes.sandbox.proxy import admits, serve_proxy
from mcpglue_cli.processes.sandbox.runtimes import Runtimes


def reaching(*hosts, denied=()):
    patterns = {"hosts": hosts, "denied_hosts": denied}
    return Confinement(
        Path(), Path(), **{k: tuple(map(parse_host, v)) for k, v in patterns.items()}
    )


@pytest.mark.parametrize(
    ("pattern", "target", "covered"),
    [
        ("Example.com.", "example.com:22", True),
        ("example.com:443", "example.com:80", False),
        ("example.com", "a.example.com:443", False),
        ("*.example.com", "a.b.example.com:443", True),
        ("*.example.com", "badexample.com:443", False),
        ("bücher.example", "xn--bcher-kva.example:443", True),
        ("[::1]:80", "[::1]:80", True),
    ],
)
def test_what_a_host_pattern_covers(pattern, target, covered):
    assert parse_host(pattern).covers(*parse_host(target)) is covered


@pytest.mark.parametrize("text", ["[.d]", "[。d]", "[abc]:80", "[192.0.2.1]"])
def test_brackets_hold_only_an_ipv6_address(text):
    assert parse_host(text) is None


@pytest.mark.parametrize(
    ("hosts", "name", "address", "admitted"),
    [
        (["a.example"], "a.example", "127.0.0.1", False),
        (["a.example"], "a.example", "::ffff:127.0.0.1", False),
        (["a.example"], "a.example", "0.0.0.0", False),
        (["a.example"], "a.example", "fe80::1", False),
        (["a.example"], "a.example", "192.0.2.1", True),
        (["*.example"], "a.example", "192.0.2.1", False),
        (["a.example", "127.0.0.1:80"], "a.example", "127.0.0.1", True),
        (["a.example", "127.0.0.1:81"], "a.example", "127.0.0.1", False),
        (["localhost"], "localhost", "::1", True),
        (["*"], "localhost", "127.0.0.1", False),
    ],
)
def test_where_an_allowed_name_may_lead(hosts, name, address, admitted):
    """Only the verdict is asked for. No connection is made."""
    assert admits(reaching(*hosts), parse_host(f"{name}:80"), address) is admitted


def through_the_proxy(request, hosts, denied=(), before=lambda _: None):
    """The answer and the blocked hosts. `PORT` is that of a server that repeats what it hears."""

    async def repeat(reader, writer):
        heard = await reader.readuntil(b"\r\n\r\n")
        if heard.startswith(b"CONNECT"):
            writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        writer.write(heard)
        writer.close()

    async def run():
        blocked = []
        async with await asyncio.start_server(repeat, "127.0.0.1") as server:
            before(port := str(server.sockets[0].getsockname()[1]))
            confinement = reaching(*(each.replace("PORT", port) for each in hosts), denied=denied)
            with socket.create_server(("127.0.0.1", 0)) as listener:
                proxy = asyncio.create_task(serve_proxy(listener, confinement, blocked.append))
                reader, writer = await asyncio.open_connection(*listener.getsockname())
                writer.write(request.replace("PORT", port).encode())
                answer = (await reader.read()).decode()
                writer.close()
                proxy.cancel()
                await asyncio.wait([proxy])
        return answer.replace(port, "PORT"), [each.replace(port, "PORT") for each in blocked]

    return asyncio.run(run())


def test_a_plain_request_goes_to_the_host_of_its_url():
    request = "GET http://127.0.0.1:PORT?q HTTP/1.1\r\nHost: other\r\nProxy-Connection: x\r\n\r\n"
    sent = "GET /?q HTTP/1.1\r\nHost: 127.0.0.1:PORT\r\nConnection: close\r\n\r\n"
    assert through_the_proxy(request, ["127.0.0.1:PORT"]) == (sent, [])


def test_a_tunnel_is_opened_only_to_a_named_host_that_is_not_denied():
    request = "CONNECT 127.0.0.1:PORT HTTP/1.1\r\n\r\n"
    answer, blocked = through_the_proxy(request + "hello\r\n\r\n", ["127.0.0.1"])
    assert (answer.split("\r\n\r\n")[1], blocked) == ("hello", [])
    for rules in (([], ()), (["*"], ()), (["127.0.0.1"], ["127.0.0.1"])):
        answer, blocked = through_the_proxy(request, *rules)
        assert (answer.split()[1], blocked) == ("403", ["127.0.0.1:PORT"])


@pytest.mark.parametrize(
    "line", ["GET / HTTP/1.1", "GET http://me@127.0.0.1:PORT/ HTTP/1.1", "CONNECT * HTTP/1.1", "é"]
)
def test_a_request_that_names_no_one_host_is_refused(line):
    assert through_the_proxy(f"{line}\r\n\r\n", ["127.0.0.1"])[0].split()[1] == "400"


def test_the_users_own_proxy_is_passed_through(monkeypatch):
    def configure(port):
        monkeypatch.setenv("https_proxy", f"http://me:pw@127.0.0.1:{port}")
        monkeypatch.setenv("no_proxy", "other.invalid")

    request = "CONNECT a.invalid:443 HTTP/1.1\r\n\r\n"
    answer, _ = through_the_proxy(request, ["a.invalid"], before=configure)
    assert "CONNECT a.invalid:443" in answer
    assert "Proxy-Authorization: Basic bWU6cHc=" in answer


@pytest.mark.parametrize("exempt", ["a.invalid", ".invalid", "*.invalid", "other, *"])
def test_the_users_no_proxy_holds_in_the_sandbox(monkeypatch, exempt):
    """The name leads to loopback here, which only a direct connection is judged by."""

    def configure(port):
        monkeypatch.setenv("https_proxy", f"http://127.0.0.1:{port}")
        monkeypatch.setenv("no_proxy", exempt)
        resolve = socket.getaddrinfo
        monkeypatch.setattr(socket, "getaddrinfo", lambda _, *rest: resolve("127.0.0.1", *rest))

    request = "CONNECT a.invalid:PORT HTTP/1.1\r\n\r\n"
    assert through_the_proxy(request, ["a.invalid"], before=configure)[1] == ["a.invalid:PORT"]


def install(home, files):
    """Each is an executable with this text, or a link if that starts with `->`."""
    for name, text in files.items():
        (path := home / name).parent.mkdir(parents=True, exist_ok=True)
        if text.startswith("->"):
            path.symlink_to(text[2:])
        else:
            path.write_text(text)
            path.chmod(0o755)


def taken(home, command, folder, **how):
    runtimes = Runtimes()
    runtimes.add_command(command, home, {"PATH": str(home / folder)}, **how)
    paths = {each for each in runtimes.paths if each.is_relative_to(home)}
    return {str(each.relative_to(home)) for each in paths if paths.isdisjoint(each.parents)}


def test_a_runtime_from_nvm_comes_without_its_settings(user_home):
    node = ".nvm/versions/node/v22"
    npx = "lib/node_modules/npm/bin/npx-cli.js"
    files = {"bin/node": "", "bin/npx": f"->../{npx}", npx: "#!/usr/bin/env node", "etc/npmrc": ""}
    install(user_home / node, files)
    assert taken(user_home, "npx", f"{node}/bin") == {f"{node}/bin", f"{node}/lib"}


def test_a_tool_of_uv_brings_its_environment_and_its_python(user_home):
    files = {
        "bin/tool": "->../tools/t/bin/tool",
        "bin/private-script": "",
        "tools/t/bin/tool": f"#!{user_home}/tools/t/bin/python",
        "tools/t/bin/python": "->../../../python/3.13/bin/python3.13",
        "tools/t/lib/python3.13/tool.py": "",
        "tools/t/pyvenv.cfg": "",
        "python/3.13": "->3.13.1",
        "python/3.13.1/bin/python3.13": "",
        "python/3.13.1/lib/python3.13/os.py": "",
    }
    install(user_home, files)
    folders = {f"{top}/{each}" for top in ("tools/t", "python/3.13.1") for each in ("bin", "lib")}
    assert taken(user_home, "tool", "bin", is_run=True) == {*folders, "tools/t/pyvenv.cfg"}


def test_uvx_brings_uv_and_nothing_else_of_the_users_own_prefix(user_home):
    files = ("bin/uvx", "bin/uv", "bin/private-script", "lib/python3.13/site-packages/a.py")
    install(user_home / ".local", dict.fromkeys(files, ""))
    assert taken(user_home, "uvx", ".local/bin") == {".local/bin/uvx", ".local/bin/uv"}


def test_links_in_a_repository_open_nothing_of_the_users(user_home):
    files = {
        "scripts/deploy": "",
        "keys/python3.11/os.py": "",
        "repo/bin/python3": "->../../scripts/deploy",
        "repo/bin/python": "",
        "repo/lib": "->../keys",
    }
    install(user_home, files)
    assert taken(user_home, "python3", "repo/bin") == set()
    assert taken(user_home, "python", "repo/bin") == {"repo/bin"}


def test_the_cure_follows_the_systems_settings(tmp_path):
    complaint = "bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted\n"
    assert "container" in refusal(complaint, tmp_path).remedy
    install(tmp_path, {"kernel/apparmor_restrict_unprivileged_userns": "1\n"})
    assert "bwrap-userns-restrict" in refusal(complaint, tmp_path).remedy
    assert "Upgrade" in refusal("bwrap: Unknown option --bind-fd", tmp_path).remedy
