"""llama.cpp itself. Runs in a child process; `LocalModel` is the other end."""

import functools
import os
import queue
import secrets
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

# Read when the runtime loads. Threads that spin while they wait all but stop as soon as one core is busy.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")
os.environ.setdefault("GOMP_SPINCOUNT", "3000")  # a brief spin keeps the full speed on an idle one

import psutil
import xllamacpp

from connectors import child
from connectors.errors import SaysoError
from connectors.folders import models_folder
from connectors.models import chat
from connectors.models.adapters import raw_prompt
from connectors.models.examples import SavedExamples

CONTEXT_TOKENS = 4096
_EXTRAS = {
    "logprobs": True,
    "top_logprobs": 1,
    "return_progress": True,
    "chat_template_kwargs": {"enable_thinking": False},
}
_worker = ThreadPoolExecutor(1)
# The runtime always listens on a port. Only this process knows the key.
_KEY = secrets.token_urlsafe(32)


def parameters(path: str, adapters: Sequence[Path] = ()) -> Any:
    params = xllamacpp.CommonParams()
    params.model.path = path
    # Each is off, until a request turns one on for itself.
    params.lora_adapters = [xllamacpp.CommonAdapterLoraInfo(str(file), 0.0) for file in adapters]
    params.model_alias = {"sayso"}
    params.verbosity = 0
    params.warmup = False
    params.n_ctx = CONTEXT_TOKENS
    params.n_parallel = 1
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = _threads()
    if not _has_gpu():
        # A request to stop is noticed between batches, and a processor gains nothing from larger ones.
        params.n_batch = params.n_ubatch = 64
        # The weights are rearranged for the processor, so mapping the file would hold them twice.
        params.load_mode = xllamacpp.llama_load_mode.LLAMA_LOAD_MODE_NONE
    # When the prompt changes, what was read of the last one moves here, so several prefixes stay warm.
    # A taught model has no long prefixes.
    params.cache_ram_mib = 128 if adapters else 768
    params.enable_reasoning = 0
    params.slot_save_path = f"{models_folder()}{os.sep}"
    params.hostnames = ["127.0.0.1"]
    params.api_keys = [_KEY]
    params.ui = params.endpoint_slots = params.cors_credentials = False
    params.cors_origins = "https://sayso.invalid"
    params.n_threads_http = 1
    return params


def complete(
    path: str, adapters: tuple[Path, ...], adapter: str, examples: int, request: dict[str, Any]
) -> None:
    """Reports each chunk of the answer, and progress while the prompt is read.

    `examples` is the number of messages at the start that never change.
    """
    chunks: queue.SimpleQueue[dict[str, Any] | None] = queue.SimpleQueue()
    abandoned = threading.Event()
    # Loading cannot be interrupted. On its own thread it carries on after a cancel, ready for the next call.
    work = _worker.submit(_generate, path, adapters, adapter, examples, request, chunks.put, abandoned)
    work.add_done_callback(lambda _: chunks.put(None))
    try:
        while not child.stop_requested.is_set():
            with suppress(queue.Empty):
                if (chunk := chunks.get(timeout=0.05)) is None:
                    return work.result()
                child.report(chat.checked(chunk))
    finally:
        abandoned.set()


def _generate(
    path: str,
    adapters: tuple[Path, ...],
    adapter: str,
    examples: int,
    request: dict[str, Any],
    put: Callable[[dict[str, Any]], None],
    abandoned: threading.Event,
) -> None:
    def forward(chunk: dict[str, Any]) -> bool:
        put(chunk)
        return abandoned.is_set()

    def read_examples() -> bool:
        alone = {"messages": [*fixed, {"role": "user", "content": ""}], "max_tokens": 1, "stream": True}
        choices: list[dict[str, Any]] = []

        def keep_answer_back(chunk: dict[str, Any]) -> bool:
            choices.extend(chunk.pop("choices", None) or ())
            return forward(chunk)

        server.handle_chat_completions(alone | _EXTRAS, keep_answer_back)
        # After a failure the runtime may still hold the prompt before, which must not be saved.
        return any(choice.get("finish_reason") for choice in choices)

    server, fixed = _server(path, adapters), request["messages"][:examples]
    names = [file.stem for file in adapters]
    try:
        if adapter in names:
            if not abandoned.is_set():
                server.handle_completions(_taught(request, names.index(adapter)), forward)
            return
        if fixed and not abandoned.is_set():
            _saved_examples(server, path).load(fixed, read_examples)
        if not abandoned.is_set():
            rivals = {"top_logprobs": 2} if request.get("response_format") and not adapter else {}
            server.handle_chat_completions(request | _EXTRAS | rivals, forward)
    except (ValueError, RuntimeError) as error:
        raise chat.failure(str(error)) from None


def _taught(request: dict[str, Any], adapter: int) -> dict[str, Any]:
    """The last message alone, in the form in which the adapter was taught."""
    body = {
        key: value for key, value in request.items() if key not in ("messages", "response_format", "begun")
    }
    if form := request.get("response_format"):
        body["json_schema"] = form["json_schema"]["schema"]
    prompt = raw_prompt(request["messages"][-1]["content"]) + request.get("begun", "")
    return body | {
        "prompt": prompt,
        "lora": [{"id": adapter, "scale": 1.0}],
        "n_probs": 2,
        "return_progress": True,
    }


@functools.cache
def _saved_examples(server: Any, path: str) -> SavedExamples:
    return SavedExamples(server, _KEY, Path(path))


@functools.cache
def _server(path: str, adapters: tuple[Path, ...]) -> Any:
    try:
        return xllamacpp.Server(parameters(path, adapters))
    except RuntimeError:
        raise SaysoError(
            "The model could not be loaded.",
            "Its file may be damaged or too large for this computer's memory. Choose another in Settings.",
        ) from None


def _threads() -> int:
    """One per real core: every step waits for the slowest thread, and past eight, memory is the limit."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(max(psutil.cpu_count(logical=False) or allowed, 2), allowed, 8)


def _has_gpu() -> bool:
    return any(device["type"].name.endswith("GPU") for device in xllamacpp.get_device_info())
