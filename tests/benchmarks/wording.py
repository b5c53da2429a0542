"""Has the real model word notes, or the answers to closed asks, for someone to read and grade.

    python -m tests.benchmarks.wording {notes,answers} OUTPUT [--held-out] [--adapter FILE]
    python -m tests.benchmarks.wording timing

Patterns cannot grade writing, so this gives no score. It carries on where OUTPUT ends. The cases are
model-written, without sight of the code. Do not read the held-out ones while tuning.
"""

import argparse
import functools
import json
import re
import time
from pathlib import Path

from agent.drafting.closed_asks import answers_to
from agent.drafting.notes import word_notes
from agent.drafting.tasks import CLOSED_KINDS
from agent.text.words import sentences
from connectors.models.base import Turn
from connectors.models.fetch import fetch
from connectors.models.local import LocalModel
from connectors.progress import Progress
from tests.servers.model import default_model

DATA = Path(__file__).parent / "data"


class Remembering:
    """Spares the model a call that it has just answered, where chance plays no part."""

    def __init__(self, model):
        self.speaks, self._model, self._answers = model.speaks, model, {}

    def complete(self, turns, **options):
        key = turns[-1], options["begun"]
        if options["temperature"]:
            return self._model.complete(turns, **options)
        if key not in self._answers:
            self._answers[key] = self._model.complete(turns, **options)
        return self._answers[key]


def read(name, held_out):
    file = DATA / f"{name}_{'held_out' if held_out else 'tuning'}.jsonl"
    return [json.loads(line) for line in file.read_text("utf-8").splitlines()]


def worded_notes(model, case):
    word = functools.partial(word_notes, model, case["text"], case["notes"], language=case["language"])
    first = word()
    return {
        "their mail": case["text"],
        "notes": case["notes"],
        "meant": case["meaning"],
        "first": first.text,
        "pointed out": "all: left as typed" if first.as_typed else " / ".join(first.doubts) or "nothing",
        "after one press": word(avoid=[first.text]).text,
    }


def closed_asks(held_out):
    return [
        mail | ask for mail in read("asks", held_out) for ask in mail["asks"] if ask["kind"] in CLOSED_KINDS
    ]


def worded_answers(model, case):
    before = "".join(sentences(case["text"].partition(case["quote"])[0])[-1:])
    answers = answers_to(model, case["kind"], before, case["quote"], language=case["language"])
    shown = {"their mail": case["text"], f"ask ({case['kind']})": case["quote"]}
    return shown | ({f"[{label}]": sentence for label, sentence in answers} or {"answers": "none offered"})


def write(model, cases, word, output):
    with output.open("a+", encoding="utf-8") as file:
        file.seek(0)
        done = len(re.findall(r"(?m)^#\d+ ", file.read()))
        for number, case in enumerate(cases[done:], done + 1):
            lines = "".join(f"{name}: {' '.join(text.split())}\n" for name, text in word(model, case).items())
            print(f"#{number} {case['language']}\n{lines}", file=file, flush=True)


def timing(model, cases):
    """Against the same model without the adapter, given a plain prompt."""

    def seconds(word):
        word(cases[0])
        began = time.perf_counter()
        for case in cases[1:]:
            word(case)
        return (time.perf_counter() - began) / len(cases[1:])

    def plainly(case):
        prompt = f"Write my reply to this email.\n\n{case['text']}\n\nMy notes: {case['notes']}"
        model.complete([Turn("user", prompt)], max_tokens=300)

    ours = seconds(lambda case: word_notes(model, case["text"], case["notes"], language=case["language"]))
    plain = seconds(plainly)
    print(f"{ours:.1f} s a wording, plain prompt {plain:.1f} s: {plain / ours:.1f}x")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["notes", "answers", "timing"])
    parser.add_argument("output", type=Path, nargs="?", default=Path("to_grade.txt"))
    parser.add_argument("--held-out", action="store_true")
    parser.add_argument("--adapter", type=Path, help="a wording.gguf other than the one shipped")
    options, listed = parser.parse_args(), default_model()
    adapters = [options.adapter] if options.adapter else listed.adapters
    model = LocalModel(fetch(listed, Progress()), listed.languages, adapters=adapters)
    if options.what == "timing":
        timing(model, read("notes", False)[:5])
    elif options.what == "notes":
        write(Remembering(model), read("notes", options.held_out), worded_notes, options.output)
    else:
        write(model, closed_asks(options.held_out), worded_answers, options.output)
    model.close()


if __name__ == "__main__":
    main()
