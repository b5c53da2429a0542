import hashlib
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from connectors.errors import Cancelled, SaysoError, Unavailable
from connectors.models.catalogue import HubFile, listed_models
from connectors.models.fetch import HubRefused, fetch
from connectors.progress import Progress

CONTENT = random.Random(0).randbytes(300_000)
FILE = HubFile("m.gguf", len(CONTENT), hashlib.sha256(CONTENT).hexdigest())
MODEL = replace(listed_models()[0], files=[FILE])


@pytest.fixture
def hub(web_server, empty_models_folder, monkeypatch):
    server = web_server(serve)
    monkeypatch.setenv("HF_ENDPOINT", server.url)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return server


def serve(request, at_most=None, content=CONTENT):
    start = int(request.headers.get("Range", "bytes=0-")[6:-1])
    request.reply(206 if start else 200, content[start:][:at_most], {"Content-Length": len(content) - start})


def test_downloads_once_with_progress_when_two_ask(hub, empty_models_folder):
    updates = []
    with ThreadPoolExecutor() as pool:
        paths = list(pool.map(fetch, [MODEL] * 2, [Progress(lambda *update: updates.append(update))] * 2))
    assert [path.read_bytes() for path in paths] == [CONTENT] * 2
    assert [r.path for r in hub.requests] == [f"/{MODEL.repository}/resolve/{MODEL.revision}/m.gguf"]
    assert (len(CONTENT), len(CONTENT)) in [update[1:] for update in updates]
    assert not list(empty_models_folder.glob("*.partial"))


def test_carries_on_after_dropped_connections(hub):
    hub.respond = lambda request: serve(request, at_most=60_000)
    assert fetch(MODEL, Progress()).read_bytes() == CONTENT
    assert len(hub.requests) == 5


def test_a_mirror_that_cannot_resume_starts_over(hub):
    hub.respond = lambda r: r.reply(200, CONTENT) if "Range" in r.headers else serve(r, at_most=60_000)
    assert fetch(MODEL, Progress()).read_bytes() == CONTENT


def test_neither_cancel_nor_a_sign_in_page_loses_what_is_here(hub):
    cancel = threading.Event()

    def trickle(request):
        serve(request, at_most=1000)
        for start in range(1000, len(CONTENT), 1000):
            time.sleep(0.05)
            request.wfile.write(CONTENT[start : start + 1000])

    hub.respond = trickle
    with pytest.raises(Cancelled):
        fetch(MODEL, Progress(lambda label, done, total: done and cancel.set(), cancel))
    hub.respond = lambda request: request.reply(200, b"Sign in", {"Content-Length": 7})
    with pytest.raises(Unavailable, match="internet connection"):
        fetch(MODEL, Progress())
    assert not MODEL.path.exists()
    hub.respond = serve
    assert fetch(MODEL, Progress()).read_bytes() == CONTENT
    assert "Range" in hub.requests[-1].headers


def test_a_damaged_download_is_never_kept(hub):
    hub.respond = lambda request: serve(request, content=CONTENT[::-1])
    with pytest.raises(Unavailable, match="damaged"):
        fetch(MODEL, Progress())
    hub.respond = serve
    assert fetch(MODEL, Progress()).read_bytes() == CONTENT


def test_a_refusal_is_told_from_an_outage(hub):
    hub.respond = lambda request: request.reply(403)
    with pytest.raises(HubRefused, match="403"):
        fetch(MODEL, Progress())


def test_disk_space_is_checked_first(hub):
    with pytest.raises(SaysoError, match="not enough disk space"):
        fetch(replace(MODEL, converted_size=10**16), Progress())
    assert not hub.requests


@pytest.mark.parametrize("scheme", ["socks", "socks5"])
def test_a_socks_proxy_in_the_environment_does_not_end_the_download(hub, monkeypatch, scheme):
    monkeypatch.setenv("ALL_PROXY", hub.url.replace("http", scheme))
    assert fetch(MODEL, Progress()).read_bytes() == CONTENT


def test_a_proxy_of_an_unknown_kind_is_named(hub, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", hub.url.replace("http", "socks4"))
    with pytest.raises(Unavailable, match="proxy"):
        fetch(MODEL, Progress())
