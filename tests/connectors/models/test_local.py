import json
import os
import subprocess
import sys
import threading
import time

import httpx
import psutil
import pytest

from agent.drafting.tasks import answers_prompt
from connectors.child import ChildFailed
from connectors.errors import Cancelled, SaysoError
from connectors.models import chat
from connectors.models.base import PromptTooLong, Turn
from connectors.models.local import LocalModel

pytestmark = pytest.mark.model
QUESTION = [Turn("user", "What is the capital of France?")]
STORY = [Turn("user", "Tell me a long story.")]


def first_progress(chunks):
    return next(chunk["prompt_progress"] for chunk in chunks if "prompt_progress" in chunk)


def test_streams_and_scores_its_answer(real_model):
    pieces = []
    answer = real_model.complete(QUESTION, max_tokens=20, on_text=pieces.append)
    assert "Paris" in answer.text and not answer.cut_off
    assert len(pieces) > 1 and "".join(pieces) == answer.text
    assert -2 < answer.mean_logprob < 0
    assert real_model.complete(STORY, max_tokens=2).cut_off
    assert "Paris" not in real_model.complete(QUESTION, max_tokens=20, stop=["Paris"]).text


def test_follows_a_schema(real_model):
    schema = {"type": "object", "properties": {"n": {"enum": [7]}}, "required": ["n"]}
    assert json.loads(real_model.complete(QUESTION, max_tokens=20, schema=schema).text) == {"n": 7}


def test_cancelling_or_too_long_a_prompt_keeps_the_model_loaded(real_model):
    real_model.complete(QUESTION, max_tokens=1)
    pid, cancel = real_model.pid, threading.Event()
    with pytest.raises(Cancelled):
        real_model.complete(STORY, max_tokens=2000, on_text=lambda _: cancel.set(), cancel=cancel)
    with pytest.raises(PromptTooLong):
        real_model.complete([Turn("user", "word " * 5000)], max_tokens=5)
    assert "Paris" in real_model.complete(QUESTION, max_tokens=20).text
    assert real_model.pid == pid


def test_a_dead_process_is_reported_and_replaced(real_model):
    real_model.complete(QUESTION, max_tokens=1)
    process = psutil.Process(real_model.pid)
    with pytest.raises(ChildFailed, match="stopped unexpectedly"):
        real_model.complete(STORY, max_tokens=200, on_text=lambda _: process.kill())
    assert "Paris" in real_model.complete(QUESTION, max_tokens=20).text


def test_three_prefixes_stay_warm(real_model):
    def progress_at_start(topic, question):
        chunks = []
        turns = [Turn("system", f"{topic} matter most. " * 12), Turn("user", question)]
        request = chat.request(turns, 1, 0, (), None)
        real_model._child.call(*real_model._target(turns, ""), request, timeout=200, on_report=chunks.append)
        return first_progress(chunks)

    topics = ("Bills", "Dates", "Names")
    for topic in topics:
        progress_at_start(topic, "One?")
    for topic in topics:
        progress = progress_at_start(topic, "Two?")
        assert progress["total"] - progress["cache"] < 12


def test_examples_are_read_once_and_saved_without_what_follows(real_model_path, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    examples = Turn("system", "Bills matter most. " * 12, ends_examples=True)

    def tokens_read_after_a_start(question):
        model, chunks, turns = LocalModel(real_model_path), [], [examples, Turn("user", question)]
        request = chat.request(turns, 1, 0, (), None)
        model._child.call(*model._target(turns, ""), request, timeout=200, on_report=chunks.append)
        model.close()
        return first_progress(chunks)["total"] - first_progress(chunks)["cache"]

    assert tokens_read_after_a_start("One?") > 40
    assert tokens_read_after_a_start("Two?") < 12
    [saved] = tmp_path.rglob("*.examples")
    first = saved.stat().st_size
    saved.write_bytes(saved.read_bytes()[:1000])
    assert tokens_read_after_a_start("A far longer question, which must not be saved?") > 40
    assert saved.stat().st_size == first


def test_other_programs_cannot_use_it(real_model):
    real_model.complete(QUESTION, max_tokens=1)
    [address] = [c.laddr for c in psutil.Process(real_model.pid).net_connections() if c.status == "LISTEN"]
    assert address.ip == "127.0.0.1"
    with httpx.Client(base_url=f"http://127.0.0.1:{address.port}", trust_env=False, timeout=60) as client:
        for headers in ({}, {"Authorization": "Bearer guess"}):
            for path in ("/v1/chat/completions", "/completion", "/tokenize", "/slots/0?action=save"):
                assert client.post(path, json={"prompt": "Hi"}, headers=headers).status_code == 401
        for path in ("/", "/slots", "/props"):
            assert not client.get(path).is_success
        headers = client.get("/health", headers={"Origin": "https://page.example"}).headers
        assert headers.get("Access-Control-Allow-Origin") not in ("*", "https://page.example")


def test_unloads_when_idle_and_runs_at_low_priority(real_model_path):
    model = LocalModel(real_model_path, idle_seconds=1)
    priorities = []
    model.complete(
        QUESTION, max_tokens=2, on_text=lambda _: priorities.append(psutil.Process(model.pid).nice())
    )
    assert os.name == "nt" or priorities[0] >= 10
    while model.pid:
        time.sleep(0.05)


def test_an_adapter_reads_only_the_last_turn_and_only_for_its_own_call(real_model):
    turns = [
        Turn("system", "word " * 5000),
        Turn("user", answers_prompt("yes_no", "", "Tea on Sunday?", "en")),
    ]
    assert real_model.complete(turns, max_tokens=4, adapter="wording").text.startswith("Yes = ")
    assert "=" not in real_model.complete(turns[1:], max_tokens=4).text
    schema = {
        "type": "object",
        "properties": {"n": {"enum": [7]}},
        "required": ["n"],
        "additionalProperties": False,
    }
    assert json.loads(real_model.complete(turns, max_tokens=20, adapter="wording", schema=schema).text) == {
        "n": 7
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "could not be opened"),
        (b"PK", "not a model file"),
        (b"GGUF" + bytes(99), "could not be loaded"),
    ],
)
def test_a_bad_file_is_named_as_such(tmp_path, content, message):
    path = tmp_path / "m.gguf"
    if content:
        path.write_bytes(content)
    model = LocalModel(path)
    with pytest.raises(SaysoError, match=message):
        model.complete(QUESTION, max_tokens=1)
    model.close()


def test_the_calling_process_imports_nothing_heavy(real_model_path):
    script = (
        "import sys, agent.llm.models as m\n"
        "m.LocalModel(sys.argv[1]).complete([m.Turn('user', 'Hi')], max_tokens=1)\n"
        "print(sorted({'numpy', 'xllamacpp', 'httpx', 'gguf'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, real_model_path], text=True).strip() == "[]"
