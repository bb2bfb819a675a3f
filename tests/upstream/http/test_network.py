"""Proxy and certificate variables. Every proxy here leads to loopback, whatever it is asked for."""

import asyncio
import datetime
import ipaddress
import os
import socket
import ssl
import sys
from contextlib import asynccontextmanager, suppress

import httpx2
import psutil
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from mcpglue_cli.upstream.http.network import proxy_for
from tests.upstream.connections import call, connected, fault_of, url_spec
from tests.upstream.http.wire import wire

pytestmark = pytest.mark.anyio


@pytest.fixture(autouse=True)
def unset(monkeypatch):
    for name in list(os.environ):
        if name.upper().endswith("_PROXY") or name.startswith(("SSL_CERT_", "NODE_EXTRA_")):
            monkeypatch.delenv(name)


@pytest.fixture
def tls(tmp_path):
    """A server's context, with its self-signed certificate in `ca.pem`."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name, day = x509.Name.from_rfc4514_string("CN=test"), datetime.timedelta(days=1)
    address = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    certificate = builder.add_extension(address, critical=False).sign(key, hashes.SHA256())
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    (tmp_path / "ca.pem").write_bytes(certificate.public_bytes(pem))
    (tmp_path / "key").write_bytes(key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "ca.pem", tmp_path / "key")
    return context


@asynccontextmanager
async def socks_proxy(port, asked):
    async def pour(reader, writer):
        with suppress(OSError):
            while data := await reader.read(65536):
                writer.write(data)
        writer.close()

    async def relay(reader, writer):
        with suppress(OSError, asyncio.IncompleteReadError, asyncio.CancelledError):
            await reader.readexactly(3)
            writer.write(b"\x05\x00")
            length = (await reader.readexactly(5))[4]
            asked.add((await reader.readexactly(length + 2))[:-2].decode())
            writer.write(b"\x05\x00\x00\x01" + bytes(6))
            back, onward = await asyncio.open_connection("127.0.0.1", port)
            await asyncio.gather(pour(reader, onward), pour(back, writer))
        writer.close()

    async with await asyncio.start_server(relay, "127.0.0.1", 0) as server:
        yield f"socks5://127.0.0.1:{server.sockets[0].getsockname()[1]}"


async def test_a_socks_proxy_is_used(monkeypatch):
    asked = set()
    async with wire() as server, socks_proxy(server.port, asked) as proxy:
        monkeypatch.setenv("ALL_PROXY", proxy)
        monkeypatch.setenv("NO_PROXY", "[::1]")
        async with connected(url_spec("http://mcp.test/mcp")) as connection:
            assert await call(connection, "echo") == "done"
    assert asked == {"mcp.test"}


async def test_an_http_proxy_is_used(monkeypatch):
    async with wire() as proxy:
        monkeypatch.setenv("HTTP_PROXY", f"127.0.0.1:{proxy.port}")
        async with connected(url_spec("http://mcp.test/mcp")):
            assert proxy.seen[0].path == "http://mcp.test/mcp"


async def test_a_proxy_of_an_unknown_kind_names_its_variable_but_not_its_password(monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "socks4://me:canary@127.0.0.1:1")
    diagnostic = (await fault_of(url_spec("http://mcp.test/mcp"))).diagnostic
    assert "ALL_PROXY" in diagnostic.message
    assert "canary" not in str(diagnostic)


@pytest.mark.parametrize(
    ("exempt", "host", "is_direct"),
    [
        ("mcp.test", "mcp.test:8443", True),
        ("[::1], .test", "mcp.test", True),
        ("*.test", "mcp.test", True),
        ("a,*", "mcp.test", True),
        ("192.0.2.0/24", "192.0.2.7", True),
        ("[2001:db8::1]", "[2001:db8::1]:8443", True),
        ("2001:db8::1", "[2001:db8::1]", True),
        ("", "localhost", True),
        ("cp.test,[::1],192.0.2.0/24", "mcp.test", False),
        ("mcp.test:1", "mcp.test:8443", False),
    ],
)
def test_no_proxy_exempts_what_it_names(monkeypatch, exempt, host, is_direct):
    monkeypatch.setenv("ALL_PROXY", "socks5://127.0.0.1:1")
    monkeypatch.setenv("NO_PROXY", exempt)
    assert (proxy_for(httpx2.URL(f"https://{host}/mcp")) is None) == is_direct


async def test_a_dead_certificate_file_matters_only_to_https(monkeypatch, tmp_path, tls):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "gone.pem"))
    async with wire() as plain, connected(url_spec(plain.url)) as connection:
        assert await call(connection, "echo") == "done"
    async with wire(tls=tls) as server:
        assert "SSL_CERT_FILE" in (await fault_of(url_spec(server.url))).diagnostic.message


@pytest.mark.parametrize("variable", ["NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE"])
async def test_an_unknown_authority_names_a_variable_that_works(
    monkeypatch, tmp_path, tls, variable
):
    async with wire(tls=tls) as server:
        assert variable in (await fault_of(url_spec(server.url))).diagnostic.help
        monkeypatch.setenv(variable, str(tmp_path / "ca.pem"))
        async with connected(url_spec(server.url)) as connection:
            assert await call(connection, "echo") == "done"


@pytest.mark.skipif(sys.platform != "linux", reason="other systems name the timers otherwise")
@pytest.mark.parametrize("way", ["direct", "http", "socks"])
async def test_a_quiet_connection_is_probed_by_tcp_through_any_proxy(monkeypatch, way):
    async with wire() as server, socks_proxy(server.port, set()) as socks:
        first_hop = socks if way == "socks" else f"http://127.0.0.1:{server.port}"
        monkeypatch.setenv("ALL_PROXY", first_hop)
        async with connected(url_spec(server.url if way == "direct" else "http://mcp.test/mcp")):
            while not server.of("GET"):
                await asyncio.sleep(0.01)
            peer, settings = ("127.0.0.1", httpx2.URL(first_hop).port), set()
            for each in psutil.Process().net_connections():
                if each.raddr == peer:
                    with socket.socket(fileno=os.dup(each.fd)) as line:
                        timers = (socket.TCP_KEEPIDLE, socket.TCP_KEEPINTVL, socket.TCP_KEEPCNT)
                        is_on = line.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)
                        settings.add((is_on, *(line.getsockopt(socket.SOL_TCP, n) for n in timers)))
    assert settings == {(1, 30, 10, 3)}
