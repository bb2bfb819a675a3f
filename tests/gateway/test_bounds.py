"""A peer that stops reading costs bounded memory, and holds up nobody else."""

import json
import socket
import threading

import psutil
import pytest

from tests.gateway.peers import Failure, HttpPeer, StdioPeer
from tests.servers.launch import text_of, wait_until

MIB = 2**20


class Stalling(StdioPeer):
    """Stops reading while `reading` is clear."""

    def __init__(self, process):
        self.reading = threading.Event()
        self.reading.set()
        super().__init__(process)

    def take(self, message):
        self.reading.wait()
        super().take(message)


@pytest.fixture
def peak(project):
    """The most memory that the gateway has held, in MB."""

    def read():
        with open(f"/proc/{project.process.pid}/status") as status:  # noqa: PTH123
            return next(int(line.split()[1]) for line in status if "VmHWM" in line) / 1000

    return read


def send_call(client, name, **arguments):
    return client.send("tools/call", {"name": name, "arguments": arguments})


def stop(project, name):
    server = psutil.Process(project.received(name, event="start")[0]["pid"])
    server.suspend()
    return server


@pytest.mark.parametrize("cancelling", [False, True])
def test_calls_to_a_server_that_has_stopped_reading_are_refused_unsent(project, peak, cancelling):
    project.trust(deaf=project.server("deaf"), well=project.server("well"))
    client = project.serve()
    client.tools()
    server, ids = stop(project, "deaf"), []
    for _ in range(300):
        ids.append(send_call(client, "deaf__whoami", text="x" * MIB))
        if cancelling and len(ids) < 300:  # What was written for it stays in the queue.
            client.request("ping")
            client.cancel(ids[-1])
    assert client.text("well__echo", {"text": "hi"}) == "hi"
    assert peak() < 200
    assert "SERVER_BUSY" in text_of(client.result(ids[-1]))
    server.resume()
    wait_until(lambda: not client.call("deaf__echo").get("isError"))
    sent = [m for m in project.received("deaf", method="tools/call") if "whoami" in str(m)[:200]]
    assert 30 <= len(sent) <= 34


def test_one_clients_open_calls_do_not_keep_anothers_out(project, tmp_path):
    project.trust(db=project.server("db"))
    port = project.start_http()
    greedy, other = HttpPeer(port).introduce(), HttpPeer(port).introduce()
    send_call(greedy, "db__sleep", seconds=600, text="x" * 33 * MIB)
    wait_until(lambda: project.received("db", method="tools/call"))
    assert "SERVER_BUSY" in greedy.refusal("db__echo")
    assert other.text("db__echo", {"text": "hi"}) == "hi"


def test_results_for_a_stdio_client_that_has_stopped_reading_become_errors(project, peak):
    project.trust(db=project.server("db"))
    client = Stalling(project.start()).introduce()
    client.tools()
    client.reading.clear()
    ids = [send_call(client, "db__big", size=MIB) for _ in range(400)]
    server = psutil.Process(project.received("db", event="start")[0]["pid"])
    wait_until(lambda: len(project.received("db", method="tools/call")) == 400)
    wait_until(lambda: server.num_threads() == 1)
    client.reading.set()
    whole = 0
    for id in ids:
        try:
            whole += len(text_of(client.result(id))) == MIB
        except Failure as failure:
            assert "may have taken effect" in str(failure)
    assert peak() < 200 and 64 <= whole < 400
    assert len(client.text("db__big", {"size": MIB})) == MIB


def unread(peer, verb, message=None):
    connection = peer.open(verb, message)
    connection.sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 65536)
    return connection


def test_logs_for_an_http_client_that_has_stopped_reading_are_dropped(project, peak):
    project.trust(db=project.server("db"))
    port = project.start_http()
    deaf, other = HttpPeer(port).introduce(), HttpPeer(port).introduce()
    params = {"name": "db__chatter", "arguments": {"count": 3000, "size": 100_000}}
    call = {"jsonrpc": "2.0", "id": "a", "method": "tools/call", "params": params}
    connection = unread(deaf, "POST", call)
    wait_until(lambda: project.received("db", event="chattered"))
    assert other.text("db__echo", {"text": "hi"}) == "hi"
    assert peak() < 200
    events = [line[6:] for line in connection.getresponse() if line.startswith(b"data:")]
    assert 100 < len(events) < 3000 and text_of(json.loads(events[-1])["result"]) == "done"


def test_unread_http_responses_are_cut_off_oldest_first(project, peak):
    project.trust(db=project.server("db"))
    port = project.start_http()
    deaf, other = HttpPeer(port).introduce(), HttpPeer(port).introduce()
    params, connections = {"name": "db__big", "arguments": {"size": 10 * MIB}}, []
    for id in range(100, 130):
        call = {"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params}
        connections.append(unread(deaf, "POST", call).getresponse())
    assert len(other.text("db__big", {"size": 10 * MIB})) == 10 * MIB
    assert peak() < 200
    assert len(connections[-1].read()) > 10 * MIB
    with pytest.raises(Exception, match="IncompleteRead"):
        connections[0].read()
