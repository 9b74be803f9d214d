"""A TCP proxy in front of the tests' PostgreSQL, which can fall silent or be far away."""

import socket
import threading
import time
from contextlib import suppress
from queue import SimpleQueue
from urllib.parse import urlsplit


class Relay:
    """Use it with `with`. It runs in threads, so a test may block on the database."""

    def __init__(self, database_url, round_trip=0):
        self._target = urlsplit(database_url)
        self._delay = round_trip / 2
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._sockets = [self._listener]
        self._silenced = set()
        self._silent = False
        self.url = database_url.replace(f":{self._target.port}/", f":{self._listener.getsockname()[1]}/")

    def __enter__(self):
        _start(self._accept)
        return self

    def __exit__(self, *error):
        for each in self._sockets:
            _hang_up(each)
            each.close()

    def fall_silent(self):
        """Connections stay open, and what is sent on them is never answered, not even after `heal`."""
        self._silent = True
        self._silenced.update(self._sockets)

    def heal(self):
        self._silent = False

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                try:
                    server = socket.create_connection(("127.0.0.1", self._target.port))
                except OSError:
                    client.close()
                    continue
                self._sockets += client, server
                if self._silent:
                    self._silenced.update((client, server))
                for source, sink in ((client, server), (server, client)):
                    sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    under_way = SimpleQueue()
                    _start(self._receive, source, under_way)
                    _start(self._send, sink, under_way)

    def _receive(self, source, under_way):
        with suppress(OSError):
            while data := source.recv(65536):
                under_way.put((time.monotonic() + self._delay, data))
        under_way.put(None)

    def _send(self, sink, under_way):
        with suppress(OSError):
            for arrives_at, data in iter(under_way.get, None):
                time.sleep(max(arrives_at - time.monotonic(), 0))
                if sink not in self._silenced:
                    sink.sendall(data)
        if sink not in self._silenced:
            _hang_up(sink)


def _start(work, *args):
    threading.Thread(target=work, args=args, daemon=True).start()


def _hang_up(connection):
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
