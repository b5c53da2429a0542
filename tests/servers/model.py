"""Language models for tests: the real one, and a scripted one for faults and logic."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from connectors.errors import Cancelled
from connectors.models.base import Completion
from connectors.models.catalogue import listed_models
from connectors.models.fetch import fetch
from connectors.models.local import LocalModel
from connectors.progress import Progress


def default_model():
    """In the form converted here. It is fetched once, under a file lock, into the user's cache."""
    return listed_models()[0].with_stand_ins()[-1]


@pytest.fixture(scope="session")
def real_model_path():
    return fetch(default_model(), Progress())


@pytest.fixture(scope="session")
def real_model(real_model_path):
    model = LocalModel(real_model_path, default_model().languages, adapters=default_model().adapters)
    yield model
    model.close()


class ScriptedModel:
    """Gives its answers in order, then repeats the last, and keeps each prompt in `calls`.

    An answer is a text, a Completion, an exception to raise, or a function from the turns to one of these.
    """

    def __init__(self, *answers, languages=("en",)):
        self.calls = []
        self._answers = answers
        self._languages = languages
        self._lock = threading.Lock()

    def complete(
        self,
        turns,
        *,
        max_tokens,
        temperature=0.0,
        stop=(),
        schema=None,
        adapter="",
        begun="",
        on_text=None,
        cancel=None,
    ):
        with self._lock:
            answer = self._answers[min(len(self.calls), len(self._answers) - 1)]
            self.calls.append(list(turns))
        answer = answer(turns) if callable(answer) else answer
        if isinstance(answer, Exception):
            raise answer
        completion = Completion(answer) if isinstance(answer, str) else answer
        for piece in re.findall(r"\s*\S+|\s+", completion.text):
            if on_text and not (cancel and cancel.is_set()):
                on_text(piece)
        if cancel and cancel.is_set():
            raise Cancelled()
        return completion

    def speaks(self, language):
        return language in self._languages


class WebServer(ThreadingHTTPServer):
    """A loopback server that stands in for a hub or an endpoint. `respond` gets each `Exchange`."""

    def __init__(self, respond):
        super().__init__(("127.0.0.1", 0), Exchange)
        self.respond = respond
        self.requests = []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def handle_error(self, request, client_address):
        """Clients hang up on purpose."""


class Exchange(BaseHTTPRequestHandler):
    def do_GET(self):
        self.body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        self.server.requests.append(self)
        self.server.respond(self)

    do_POST = do_GET

    def reply(self, status, content=b"", headers=()):
        self.send_response(status)
        for name, value in dict(headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def stream(self, *pieces, finish="stop"):
        choices = [*({"delta": {"content": piece}} for piece in pieces), {"finish_reason": finish}]
        events = "".join(f"data: {json.dumps({'choices': [choice]})}\n\n" for choice in choices)
        self.reply(200, events.encode(), {"Content-Type": "text/event-stream"})

    def answer_like_a_model(self):
        """Enough to pass the trial: the notes given back, or the city that was named."""
        last = self.body["messages"][-1]["content"]
        self.stream('{"city": "Lisbon"}' if "response_format" in self.body else last)

    def log_message(self, *_):
        pass


@pytest.fixture
def web_server():
    servers = []

    def start(respond):
        servers.append(WebServer(respond))
        return servers[-1]

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def empty_models_folder(tmp_path, monkeypatch):
    folder = tmp_path / "models"
    folder.mkdir()
    for module in ("catalogue", "trial"):
        monkeypatch.setattr(f"connectors.models.{module}.models_folder", lambda: folder)
    return folder
