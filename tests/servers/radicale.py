"""A real CalDAV server on this computer."""

import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from itertools import count

import httpx

PASSWORD = "correct horse"
_USERS = 40


class Radicale:
    def __init__(self, port, log):
        self.url = f"http://127.0.0.1:{port}/"
        self.log = log
        self._users = count()

    def new_user(self):
        return f"user{next(self._users)}"

    def put(self, user, calendar, name, text):
        with httpx.Client(base_url=f"{self.url}{user}/", auth=(user, PASSWORD)) as client:
            client.request("MKCALENDAR", f"{calendar}/")
            client.put(f"{calendar}/{name}.ics", content=text.encode()).raise_for_status()


@contextmanager
def running(folder):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (folder / "users").write_text("".join(f"user{n}:{PASSWORD}\n" for n in range(_USERS)))
    options = {
        "server-hosts": f"127.0.0.1:{port}",
        "storage-filesystem-folder": folder / "calendars",
        "auth-type": "htpasswd",
        "auth-htpasswd-filename": folder / "users",
        "auth-htpasswd-encryption": "plain",
        "auth-delay": 0,
        "logging-level": "info",
    }
    command = [sys.executable, "-m", "radicale", "--config=", *(f"--{k}={v}" for k, v in options.items())]
    with (folder / "log").open("wb") as log, subprocess.Popen(command, stderr=log) as server:
        try:
            while b"server ready" not in (folder / "log").read_bytes():
                assert server.poll() is None, (folder / "log").read_text()
                time.sleep(0.05)
            yield Radicale(port, folder / "log")
        finally:
            server.kill()
