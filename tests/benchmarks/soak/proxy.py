"""A TCP proxy on loopback that records what it is sent, and resets its connections to order."""

import socket
import struct
import threading
from contextlib import suppress

_RESET_ON_CLOSE = (socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))


class Proxy:
    def __init__(self, target):
        # The server's port, which changes when it restarts. None while it is down.
        self.target = target
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self._sent, self._open = [], set()
        _in_thread(self._accept)

    def sent(self):
        """All that clients have sent, a connection at a time."""
        return b"\n".join(map(bytes, self._sent[:]))

    def reset(self):
        for client in self._open.copy():
            with suppress(OSError):
                client.setsockopt(*_RESET_ON_CLOSE)
                client.shutdown(socket.SHUT_RD)  # Its thread wakes and closes it.

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self.reset()

    def _accept(self):
        with suppress(OSError):
            while True:
                _in_thread(self._relay, self._listener.accept()[0])

    def _relay(self, client):
        self._open.add(client)
        self._sent.append(sent := bytearray())
        with client, suppress(OSError):
            if target := self.target:
                with socket.create_connection(("127.0.0.1", target)) as server:
                    answering = _in_thread(self._answer, server, client)
                    _copy(client, server, sent)
                    with suppress(OSError):
                        server.shutdown(socket.SHUT_RDWR)
                    answering.join()
        self._open.discard(client)

    def _answer(self, server, client):
        _copy(server, client, bytearray())
        with suppress(OSError):
            client.shutdown(socket.SHUT_RD)


def _copy(source, sink, record):
    with suppress(OSError):
        sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while data := source.recv(65536):
            record += data
            sink.sendall(data)


def _in_thread(function, *args):
    thread = threading.Thread(target=function, args=args, daemon=True)
    thread.start()
    return thread
