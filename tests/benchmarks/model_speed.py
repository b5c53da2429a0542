"""Load time, speed and memory of SmolLM3: `python tests/benchmarks/model_speed.py [VARIANT...]`."""

import subprocess
import sys
import time

import psutil

from connectors.folders import models_folder
from connectors.models import runtime
from connectors.models.runtime import xllamacpp  # loaded with the runtime's thread settings

NOTES = (
    "The kitchen shelves will be ready on 14 March, and I can fit them that afternoon. The oak costs a "
    "little more than we thought, so the total comes to 640 euros. Please clear the wall beforehand."
)
RULES = " ".join(f"Rule {n}: keep every fact in the notes and add none." for n in range(14))


def speculate(params):
    params.speculative.types = [xllamacpp.common_speculative_type.COMMON_SPECULATIVE_TYPE_NGRAM_SIMPLE]
    params.speculative.ngram_simple.size_n = 3
    params.speculative.ngram_simple.size_m = 7


def batch(size):
    return lambda params: (setattr(params, "n_batch", size), setattr(params, "n_ubatch", size))


def flash_attention(number):
    return lambda params: setattr(params, "flash_attn_type", xllamacpp.llama_flash_attn_type(number))


def one_thread(params):
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = 1


VARIANTS = {
    "shipped": lambda params: None,
    "flash-off": flash_attention(0),
    "batch-512": batch(512),
    "one-thread": one_thread,
    "ngram": speculate,
    "context-2048": lambda params: setattr(params, "n_ctx", 2048),
    "mmap": lambda params: setattr(params, "load_mode", xllamacpp.llama_load_mode.LLAMA_LOAD_MODE_MMAP),
}


def measure(name):
    params = runtime.parameters(str(models_folder() / "smollm3-3b-converted.gguf"))
    VARIANTS[name](params)
    started = time.monotonic()
    server = xllamacpp.Server(params)
    loaded = time.monotonic() - started
    messages = [
        {"role": "system", "content": RULES},
        {"role": "user", "content": f"Turn my notes into a short mail to Ana.\nNotes: {NOTES}"},
    ]
    request = {"messages": messages, "max_tokens": 64, "temperature": 0, "logprobs": True, "top_logprobs": 1}
    answer = server.handle_chat_completions(request)
    timings = answer["timings"]
    scored = sum(token["logprob"] < 0 for token in answer["choices"][0]["logprobs"]["content"])
    print(
        f"{name:13} load {loaded:4.1f} s, read {timings['prompt_per_second']:3.0f}/s, "
        f"write {timings['predicted_per_second']:3.0f}/s, {psutil.Process().memory_info().rss / 1e9:.2f} GB, "
        f"{scored} of {timings['predicted_n']} tokens scored"
    )


if __name__ == "__main__":
    names = sys.argv[1:] or list(VARIANTS)
    if len(names) == 1:
        measure(names[0])
    else:
        for name in names:
            subprocess.run([sys.executable, __file__, name], check=True, timeout=120)
