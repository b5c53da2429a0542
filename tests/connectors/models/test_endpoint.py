import threading

import pytest

from connectors.errors import Cancelled, SaysoError, Unavailable
from connectors.models import trial
from connectors.models.base import Completion, PromptTooLong, Turn
from connectors.models.endpoint import ConsentNeeded, Endpoint, base_url, destination


def ask(url, **options):
    endpoint = Endpoint(url, "small", lambda: "key", consent=False)
    try:
        return endpoint.complete([Turn("user", "Hi")], max_tokens=9, **options)
    finally:
        endpoint.close()


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        (" localhost:11434 ", "http://localhost:11434/v1"),
        ("HTTP://LocalHost:1234/v1/", "http://localhost:1234/v1"),
        ("http://[::1]:8000/v1/chat/completions", "http://[::1]:8000/v1"),
        ("models.example/api/v1", "https://models.example/api/v1"),
    ],
)
def test_addresses_as_people_type_them(typed, url):
    assert base_url(typed) == url


@pytest.mark.parametrize(
    "typed",
    ["", "ftp://localhost", "http://localhost@a.example", "localhost:99999", "a b", "http://a.example"],
)
def test_unclear_or_unencrypted_addresses_are_refused(typed):
    with pytest.raises(SaysoError):
        base_url(typed)


@pytest.mark.parametrize(
    ("url", "name"),
    [("localhost.example", "m"), ("http://study.local", "m"), ("localhost:11434", "m:9b-cloud")],
)
def test_anywhere_else_needs_consent(url, name):
    assert destination(url, name)
    with pytest.raises(ConsentNeeded):
        Endpoint(url, name, str, consent=False)


def test_streams_past_proxy_variables(web_server, monkeypatch):
    proxy = web_server(lambda request: request.stream("proxied"))
    server = web_server(lambda request: request.stream("Grüß", " dich", finish="length"))
    for name in ("http_proxy", "HTTP_PROXY", "ALL_PROXY"):
        monkeypatch.setenv(name, proxy.url)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    pieces = []
    assert ask(server.url, on_text=pieces.append) == Completion("Grüß dich", None, True)
    assert pieces == ["Grüß", " dich"] and not proxy.requests
    [request] = server.requests
    assert (request.path, request.headers["Authorization"]) == ("/v1/chat/completions", "Bearer key")


def test_a_redirect_is_not_followed(web_server):
    other = web_server(lambda request: request.stream("Hello"))
    server = web_server(lambda request: request.reply(307, headers={"Location": other.url}))
    with pytest.raises(SaysoError, match="does not follow"):
        ask(server.url)
    assert not other.requests


@pytest.mark.parametrize(
    ("respond", "error", "message"),
    [
        (lambda r: r.reply(401), SaysoError, "API key"),
        (lambda r: r.reply(404), SaysoError, "no model called"),
        (lambda r: r.reply(503), Unavailable, "busy"),
        (lambda r: r.reply(400, b"maximum context length is 8"), PromptTooLong, "too long"),
        (lambda r: r.reply(200, b"<html>"), SaysoError, "OpenAI-compatible"),
        (lambda r: r.stream("Half a", finish=None), Unavailable, "broke off"),
        (lambda r: None, Unavailable, "did not answer"),
    ],
)
def test_faults_are_explained(web_server, respond, error, message):
    with pytest.raises(error, match=message):
        ask(web_server(respond).url)


def test_a_silent_server_can_be_cancelled(web_server):
    cancel, over = threading.Event(), threading.Event()
    server = web_server(lambda _: (cancel.set(), over.wait(60)))
    with pytest.raises(Cancelled):
        ask(server.url, cancel=cancel)
    over.set()


@pytest.mark.model
def test_llama_cpps_own_server_passes_the_trial(real_model_path):
    import xllamacpp

    from connectors.models.runtime import parameters

    params = parameters(str(real_model_path))
    params.api_keys = ["key"]
    server = xllamacpp.Server(params)
    endpoint = Endpoint(server.listening_address, "sayso", lambda: "key", consent=False)
    trial.examine(endpoint, threading.Event())
    endpoint.close()
    with pytest.raises(PromptTooLong):
        endpoint.complete([Turn("user", "word " * 5000)], max_tokens=1)
    endpoint.close()


def test_a_model_is_told_not_to_think(web_server):
    def like_ollama(request):
        thinks = request.body.get("reasoning_effort") != "none"
        request.stream("" if thinks else "Hello", finish="length" if thinks else "stop")

    assert ask(web_server(like_ollama).url).text == "Hello"


def test_a_server_that_refuses_to_be_told_so_is_asked_without(web_server):
    server = web_server(lambda r: r.reply(400) if "reasoning_effort" in r.body else r.stream("Hello"))
    assert ask(server.url).text == "Hello"
