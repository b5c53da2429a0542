"""Teaches an adapter. Run it again to carry on after an interruption."""

import argparse
import hashlib
import importlib
import random
import shutil
import time
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from connectors.models import adapters
from training.frozen import freeze
from training.lesson import EXAMPLES, Lesson
from training.lora import Adapter
from training.packing import Pack, packs

_MODEL = "HuggingFaceTB/SmolLM3-3B"
_WARM_UP_STEPS = 6
_STEPS_A_CHECKPOINT = 15


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=sorted(path.name for path in EXAMPLES.iterdir()))
    parser.add_argument("--files", nargs="+", default=["*.txt"], help="which of its examples, as patterns")
    parser.add_argument("--start-from", type=Path, help="an adapter to teach further")
    parser.add_argument("--epochs", type=int, default=1)
    parser.add_argument("--rate", type=float, help="instead of the lesson's learning rate")
    parser.add_argument("--checkpoints", type=Path, default=Path("build/training"))
    parser.add_argument("--output", type=Path, help="instead of resources/adapters/NAME.gguf")
    arguments = parser.parse_args()

    lesson: Lesson = importlib.import_module(f"training.{arguments.name}").LESSON
    files = [
        path for pattern in arguments.files for path in sorted((EXAMPLES / arguments.name).glob(pattern))
    ]
    examples = [example for path in files for example in lesson.read(path)]
    if not examples:
        parser.error("those files hold no examples")
    shuffler = random.Random(0)
    order = [example for _ in range(arguments.epochs) for example in shuffler.sample(examples, len(examples))]
    tokenizer = AutoTokenizer.from_pretrained(_MODEL)
    steps = packs(order, lambda text: tokenizer.encode(text, add_special_tokens=False), lesson.tokens_a_step)
    print(f"{len(examples)} examples, {sum(len(step.tokens) for step in steps)} tokens", flush=True)

    torch.manual_seed(0)
    model = AutoModelForCausalLM.from_pretrained(_MODEL, dtype=torch.bfloat16, attn_implementation="eager")
    adapter = Adapter(model, lesson)
    freeze(model)
    if arguments.start_from:
        adapter.start_from(arguments.start_from)
    # A checkpoint is resumed only by the run that made it.
    run = hashlib.sha256(repr((order, arguments.start_from, arguments.rate)).encode()).hexdigest()[:8]
    arguments.checkpoints.mkdir(parents=True, exist_ok=True)
    checkpoint = arguments.checkpoints / f"{arguments.name}-{run}.pt"
    _train(adapter, steps, arguments.rate or lesson.rate, checkpoint)
    output = arguments.output or adapters.folder() / f"{arguments.name}.gguf"
    print("Wrote", shutil.copyfile(checkpoint.with_suffix(".gguf"), output))


def _train(adapter: Adapter, steps: list[Pack], rate: float, checkpoint: Path) -> None:
    optimizer = torch.optim.AdamW(adapter.weights, betas=(0.9, 0.99), weight_decay=0.0, fused=True)
    done = 0
    if checkpoint.exists():
        done, weights, moments = torch.load(checkpoint)
        adapter.weights.load_state_dict(weights)
        optimizer.load_state_dict(moments)
    for number, step in enumerate(steps[done:], done + 1):
        began = time.process_time()
        left = 1 - (number - 1) / len(steps)
        optimizer.param_groups[0]["lr"] = rate * min(number / _WARM_UP_STEPS, 1, 1.5 * left)
        loss = adapter.loss(step)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(adapter.weights, 1.0)
        optimizer.step()
        optimizer.zero_grad()
        speed = len(step.tokens) / (time.process_time() - began)
        print(f"{number}/{len(steps)}: loss {loss.item():.3f}, {speed:.0f} tokens a core-second", flush=True)
        if number % _STEPS_A_CHECKPOINT == 0 or number == len(steps):
            partial = checkpoint.with_suffix(".partial")
            adapter.save(partial)
            partial.replace(checkpoint.with_suffix(".gguf"))
            torch.save((number, adapter.weights.state_dict(), optimizer.state_dict()), partial)
            partial.replace(checkpoint)
