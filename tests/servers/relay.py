"""A loopback relay in front of a test server, for links that are slow or break."""

import socket
import threading
import time
from contextlib import suppress

from tests.servers.dovecot import HOST


class Relay:
    """After `bytes_left` bytes from the server, the network goes down until `restore` is called."""

    def __init__(self, target_port):
        self.bytes_left = None
        self.bytes_per_second = None
        self._target_port = target_port
        self._down = False
        self._links = []
        self._listener = socket.create_server((HOST, 0))
        self.port = self._listener.getsockname()[1]

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.cut()
        _close(self._listener)

    def cut(self):
        self._down = True
        self.hang_up()

    def hang_up(self):
        """Ends the open connections. New ones work."""
        links, self._links = self._links, []  # a client may be back before the last is closed
        for link in links:
            _close(link)

    def restore(self):
        self._down, self.bytes_left = False, None

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                if self._down:
                    _close(client)
                    continue
                server = socket.create_connection((HOST, self._target_port))
                for link in (client, server):  # before anything can close it, which would end this loop
                    link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self._links.extend([client, server])
                for ends in ((client, server, False), (server, client, True)):
                    threading.Thread(target=self._copy, args=ends, daemon=True).start()

    def _copy(self, source, sink, from_server):
        with suppress(OSError):
            while data := source.recv(8192):
                if from_server and self.bytes_left is not None:
                    self.bytes_left -= len(data)
                    if self.bytes_left < 0:
                        self.cut()
                if from_server and self.bytes_per_second:
                    time.sleep(len(data) / self.bytes_per_second)
                sink.sendall(data)
        _close(sink)


def _close(link):
    with suppress(OSError):
        link.shutdown(socket.SHUT_RDWR)
    link.close()
