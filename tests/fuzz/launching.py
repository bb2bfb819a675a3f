"""The sandbox's hosts, request lines and index settings, and Windows' quoting. Nothing connects."""

import re
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from unittest.mock import MagicMock, patch
from urllib.parse import urlsplit

import tomlkit

from mcpglue_cli.processes.sandbox import proxy
from mcpglue_cli.processes.sandbox.confinement import SandboxFailure
from mcpglue_cli.processes.sandbox.hosts import parse_host
from mcpglue_cli.processes.tree import UnsafeLaunch
from mcpglue_cli.upstream.indexes import npm_index, uv_index
from tests.fuzz.inputs import Choices, spelt

# Quoting calls nothing of Windows, but its module asks where cmd.exe is.
with patch.dict(sys.modules, {"mcpglue_cli.storage.windows.api": MagicMock()}):
    from mcpglue_cli.processes.windows.command_line import command_line

HOST = [*"a..*:[]@/?#\\-_ß。é", "*.", "example", ":80", ":0", "::1", "%2e", "xn--"]
MARK = "canary7secret"
URL = f"https://me:{MARK}@index.example/simple"
NPMRC = [*"=\n\r \"';#~é", "registry", "@s:registry=", "//index.example/:_authToken=", "cafile="]
NPMRC += [f"{URL}\n", "${A}"]
UV_KEYS = ["index", "index-url", "extra-index-url", "find-links", "url", "default", "pip"]
# One argument, as the C runtime reads it: backslashes before a quote, a quote, or a character.
ARGUMENT = re.compile(r'(\\*)"|(.)', re.DOTALL)


def check_hosts(data):
    """A pattern's own spelling reads the same, and the proxy sees the host that urlsplit does."""
    text = spelt(data[:16], HOST)
    if pattern := parse_host(text):
        assert parse_host(str(pattern)) == pattern, text
    for line in (f"CONNECT {text} HTTP/1.1", f"GET http://{text} HTTP/1.1"):
        request = proxy._REQUEST.fullmatch(line.encode().decode("latin-1"))
        if request and (target := proxy._target(request)) and text.isascii():
            with suppress(ValueError):  # urlsplit refuses brackets around what is no address.
                url = urlsplit(f"//{text}")
                assert target.name == url.hostname.removesuffix("."), text
                assert url.port in (None, target.port), text


def check_indexes(data):
    """Settings are read or refused, and a password never reaches the run that is offline."""
    choices = Choices(data)
    with tempfile.TemporaryDirectory() as name:
        file = Path(name, "settings")
        own = {"HOME": name, "npm_config_userconfig": str(file), "UV_CONFIG_FILE": str(file)}
        with patch.dict("os.environ", own, clear=True), suppress(SandboxFailure):
            if choices.below(2):
                file.write_text(choices.rest(NPMRC))
                index = npm_index(Path(name))
            else:
                file.write_text(tomlkit.dumps(choices.table(UV_KEYS, [f"{URL} ", 1, True, []])))
                index = uv_index()
            assert f"//me:{MARK}" not in repr(tuple(index.offline))


def arguments_in(line):
    """By Microsoft's description of how a C program reads its command line."""
    words, word, in_quotes, at = [], None, False, 0
    while match := ARGUMENT.match(line, at):
        at = match.end()
        if match[2] is None:
            word = (word or "") + "\\" * (len(match[1]) // 2)
            if len(match[1]) % 2 or (in_quotes and line.startswith('"', at)):
                word, at = f'{word}"', at + 1 - len(match[1]) % 2
            else:
                in_quotes = not in_quotes
        elif in_quotes or match[2] not in " \t":
            word = (word or "") + match[2]
        elif word is not None:
            words, word = [*words, word], None
    return words + [word] * (word is not None)


def check_windows(data):
    """The program gets the arguments, and cmd.exe sees no operator outside quotes."""
    args = spelt(data[:32], [*'\0\0"" \\\\&|<>^()!é']).split("\0")
    assert arguments_in(command_line("a.exe", args)) == ["a.exe", *args]
    with suppress(UnsafeLaunch):
        line = command_line("a.cmd", args).partition(" /c ")[2][1:-1]
        assert arguments_in(line) == ["a.cmd", *args]
        assert not re.search(r"[%\r\n]", line)
        assert not re.search(r"[&|<>^()]", "".join(line.split('"')[::2]))


TARGETS = {"hosts": check_hosts, "indexes": check_indexes, "windows": check_windows}
