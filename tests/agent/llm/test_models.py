import hashlib
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from agent.drafting.asking import prefix
from agent.drafting.notes import word_notes
from agent.llm.models import ModelMissing, Models
from agent.store.database import Database
from agent.store.settings import Settings
from connectors.errors import Blocked, Unavailable
from connectors.models import trial
from connectors.models.base import Turn
from connectors.models.catalogue import HubFile, listed_models, offered_models
from connectors.models.endpoint import ConsentNeeded
from connectors.progress import Progress
from connectors.secrets import Secrets
from tests.servers.model import default_model


@pytest.fixture
def settings(tmp_path):
    return Settings(Database(tmp_path / "main.db", "main"))


@pytest.fixture
def secrets():
    return Secrets(use_keyring=False)


@pytest.fixture
def hub(web_server, monkeypatch):
    server = web_server(lambda request: request.reply(403))
    monkeypatch.setenv("HF_ENDPOINT", server.url)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("connectors.models.catalogue.Listed.fits_memory", lambda _: True)
    return server


@pytest.fixture
def models(settings, secrets, empty_models_folder, hub):
    models = Models(settings, secrets)
    yield models
    models.close()


@pytest.fixture
def server(web_server):
    return web_server(lambda request: request.answer_like_a_model())


def test_each_refusal_is_told_and_the_next_model_tried(models):
    with pytest.raises(ModelMissing):
        models.get().complete([Turn("user", "Hi")], max_tokens=5)
    with pytest.raises(ModelMissing, match="403"):
        models.ensure(Progress())
    assert [notice.split(" is ")[0] for notice in models.notices] == ["SmolLM3 3B", "SmolLM2 1.7B"]


def test_an_outage_does_not_settle_for_a_lesser_model(models, hub):
    hub.respond = lambda request: request.reply(503)
    with pytest.raises(Unavailable, match="just now"):
        models.ensure(Progress())
    assert all(listed_models()[0].repository in request.path for request in hub.requests)


def test_a_small_computer_is_not_given_the_large_model(models, hub, monkeypatch):
    monkeypatch.setattr("connectors.models.catalogue.Listed.fits_memory", lambda model: not model.memory_gb)
    with pytest.raises(ModelMissing):
        models.ensure(Progress())
    assert all(listed_models()[-1].repository in request.path for request in hub.requests)


@pytest.mark.model
def test_a_cached_model_needs_no_network_and_one_trial(real_model_path, models, hub, settings, secrets):
    default_model().path.symlink_to(real_model_path)
    assert not models.ready()
    models.ensure(Progress())
    assert Models(settings, secrets).ready() and not hub.requests
    assert models.describe() == "SmolLM3 3B, on this computer"
    models.choose_listed("smollm3-3b", Progress(lambda *_: pytest.fail("tried again")))
    models.warm(prefix())
    model = models.get(urgent=True)
    assert "Paris" in word_notes(model, "Where shall we meet?", "paris", language="en").text
    assert model.speaks("de") and not model.speaks("nl")


@pytest.fixture
def published(hub, monkeypatch):
    """Two forms of one model. The trial passes each file that does not hold `b"bad"`."""

    def form(id, **more):
        files = [HubFile(id, 3, hashlib.sha256(id.encode()).hexdigest())]
        return replace(listed_models()[0], id=id, files=files, **more)

    def examine(model, cancel):
        if model.path.read_bytes() == b"bad":
            raise trial.FailedTrial("It babbles.")

    forms = [form("bad"), form("own", stands_in_for="bad")]
    for module in ("agent.llm.models", "connectors.models.catalogue"):
        monkeypatch.setattr(f"{module}.listed_models", lambda: forms)
    monkeypatch.setattr(trial, "examine", examine)
    return forms


@pytest.mark.parametrize(
    "first", [(403, b""), (200, b"odd"), (200, b"bad")], ids=["refusal", "checksum", "trial"]
)
def test_the_published_file_falls_through_once_to_its_stand_in(models, hub, published, first):
    hub.respond = lambda request: request.reply(*(first if request.path.endswith("bad") else (200, b"own")))
    models.ensure(Progress())
    models.choose_listed("bad", Progress())
    assert [request.path[-3:] for request in hub.requests] == ["bad", "own"]
    assert models.in_use().source == "bad" and not models.notices
    assert [form.path.exists() for form in published] == [False, True]


def test_a_retired_model_keeps_working_for_those_who_have_it(models, hub):
    qwen = next(model for model in listed_models() if model.retired)
    assert qwen not in offered_models()
    qwen.path.write_bytes(b"GGUF")
    trial.remember_pass(qwen.path, qwen.languages)
    assert models.describe() == "Qwen3 4B, on this computer" and qwen in offered_models()


def test_nothing_is_downloaded_for_a_processor_that_cannot_run_it(models, hub, monkeypatch):
    monkeypatch.setattr("platform.machine", lambda: "AMD64")
    monkeypatch.setattr("connectors.models.requirements._has_avx2", lambda: False)
    with pytest.raises(Blocked, match="AVX2"):
        models.ensure(Progress())
    assert not hub.requests


def test_a_changed_file_must_pass_again(tmp_path, empty_models_folder):
    path = tmp_path / "own.gguf"
    path.write_bytes(b"GGUF")
    trial.remember_pass(path, ["en"])
    assert trial.passed(path) == ["en"]
    path.write_bytes(b"GGUF, another")
    assert trial.passed(path) is None


def test_only_a_model_that_passes_replaces_the_choice(models, server, web_server):
    models.choose_endpoint(server.url, "good", "", False, Progress())
    babbler = web_server(lambda request: request.stream("Lovely weather."))
    with pytest.raises(trial.FailedTrial):
        models.choose_endpoint(babbler.url, "bad", "", False, Progress())
    with pytest.raises(ConsentNeeded):
        models.choose_endpoint(server.url, "big:cloud", "", False, Progress())
    assert models.describe().startswith("good at 127.0.0.1")


def test_the_key_is_kept_with_the_secrets_and_only_for_its_server(
    models, server, web_server, settings, secrets, tmp_path
):
    models.choose_endpoint(server.url, "m", " sk-4471\n", False, Progress())
    models.get().complete([Turn("user", "Hi")], max_tokens=5)
    assert server.requests[-1].headers["Authorization"] == "Bearer sk-4471"
    assert not any(b"sk-4471" in path.read_bytes() for path in tmp_path.glob("main.db*"))
    with pytest.raises(ModelMissing, match="API key"):
        Models(settings, Secrets(use_keyring=False)).get().complete([Turn("user", "Hi")], max_tokens=5)
    other = web_server(server.respond)
    models.choose_endpoint(other.url, "m", "", False, Progress())
    models.get().complete([Turn("user", "Hi")], max_tokens=5)
    assert "Authorization" not in other.requests[-1].headers
    assert secrets.get(f"model server {server.url}/v1") is None


def test_an_interrupted_call_is_redone_without_repeating_text(models, server):
    models.choose_endpoint(server.url, "m", "", False, Progress())
    begun, over, pieces = threading.Event(), threading.Event(), []

    def stall_once(request):
        server.respond = lambda request: request.answer_like_a_model()
        request.stream("slow", finish=None)
        begun.set()
        while not over.wait(0.05):
            request.wfile.write(b": ping\n\n")

    server.respond = stall_once
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(models.get().complete, [Turn("user", "slow")], max_tokens=5, on_text=pieces.append)
        assert begun.wait(60)
        assert models.get(urgent=True).complete([Turn("user", "now")], max_tokens=5).text == "now"
        assert slow.result().text == "".join(pieces) == "slow"
    over.set()
