"""A peer that stops reading costs bounded memory, and holds up nobody else."""

import json
import socket
import threading
from contextlib import ExitStack

import psutil
import pytest

from mcpglue_cli.gateway.uris import Uris
from tests.gateway.peers import Failure, HttpPeer, StdioPeer
from tests.servers.launch import text_of, wait_until
from tests.starts import forbid_forks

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
def peak(project, monkeypatch):
    """The most memory that the gateway has held, in MB."""
    forbid_forks(monkeypatch)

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


@pytest.mark.heavy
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
    assert set(project.refusals(1)) == {("deaf", "whoami", "SERVER_BUSY")}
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
    assert project.refusals(1) == [("db", "echo", "SERVER_BUSY")]


@pytest.mark.heavy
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


@pytest.mark.heavy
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


def test_the_answers_to_one_batch_become_errors_past_the_bound(project):
    project.trust(db=project.server("db"))
    client = project.serve(revision="2025-03-26")
    params = {"name": "db__big", "arguments": {"size": 33 * MIB}}
    client.write(
        [{"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params} for id in "abc"]
    )
    (batch,) = wait_until(lambda: client.batches)
    assert ["result" in each for each in batch] == [True, True, False]
    assert "may have taken effect" in batch[2]["error"]["message"]


def test_stalled_uploads_keep_out_a_large_message_until_they_end(project):
    project.trust(db=project.server("db"))
    client = HttpPeer(project.start_http()).introduce()
    large = {"jsonrpc": "2.0", "id": "a", "method": "ping", "params": {"x": "x" * 16 * MIB}}
    with ExitStack() as stalled:
        for _ in range(3):
            upload = client.open("POST", b"", content_length=str(60 * MIB))
            stalled.callback(upload.close)
            upload.send(b" " * 38 * MIB)
        assert client.text("db__echo", {"text": "hi"}) == "hi"
        wait_until(lambda: is_refused(client, large))
    wait_until(lambda: not is_refused(client, large))


def is_refused(client, message):
    try:
        return client.status("POST", message) == 503
    except ConnectionError:
        return True


def test_requests_that_a_client_never_repeats_take_bounded_room(project):
    project.trust(db=project.server("db", "--era", "modern"))
    client = project.serve(way="stdio-modern", capabilities={"elicitation": {}})
    params = {"name": "db__ask", "arguments": {"method": "elicitation/create", "params": {}}}
    padded = {**params, "inputResponses": {"unasked": {"text": "x" * 33 * MIB}}}
    parked = [client.result(client.send("tools/call", padded)) for _ in range(2)]
    with pytest.raises(Failure, match="cannot be asked now"):
        client.result(client.send("tools/call", params))
    answers = dict.fromkeys(parked[0]["inputRequests"], {"action": "decline"})  # noqa: RUF024
    again = {**params, "inputResponses": answers, "requestState": parked[0]["requestState"]}
    assert "decline" in text_of(client.result(client.send("tools/call", again)))
    assert client.result(client.send("tools/call", params))["resultType"] == "input_required"


def test_one_servers_uris_take_bounded_room_and_none_of_anothers():
    uris, long = Uris(renaming=True), "x" * MIB
    kept = [uris.public("a", f"n://{n}/{long}").startswith("n:") for n in range(10)]
    assert kept == [True] * 8 + [False] * 2
    templates = [uris.public_template("b", f"t://{n}/{{id}}") for n in range(1025)]
    assert [each for each in templates if not each.startswith("t:")] == [
        "mcpglue://b/t://1024/{id}"
    ]
    assert uris.public("c", "n://short") == "n://short"


def test_a_server_that_does_not_list_holds_up_no_others_list_and_is_announced_later(project):
    late = project.home / "late"
    project.trust(
        slow=project.server("slow", "--resources-after", late), well=project.server("well")
    )
    project.configure('trust_mode = "all"\n[limits]\nstartup_seconds = 600')
    client = project.serve()

    def uris():
        return {each["uri"] for each in client.request("resources/list")["resources"]}

    assert uris() & {"note://slow", "note://well"} == {"note://well"}
    assert "note://well" in uris()
    before = len(client.heard("notifications/resources/list_changed"))
    late.touch()
    client.wait_for("notifications/resources/list_changed", before + 1)
    assert "note://slow" in uris()
