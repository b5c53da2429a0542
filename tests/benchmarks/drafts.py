"""How faithful and how quick drafts are on the real model.

    python -m tests.benchmarks.drafts [MODEL.gguf] [--held-out] [--part 1/2] [--show] [--timing 8]

The cases are model-written and model-labelled. Each mail is a case's own question among three of nine
shared paragraphs (about 150 words). Do not look at the held-out drafts while tuning. German notes should stay
as typed. The judge shares no code with the product's checks. It misses some changes of meaning: read the
drafts too.
"""

import argparse
import json
import random
import re
import time
from pathlib import Path

from agent.drafting.draft import prefix, write_reply
from agent.drafting.voice import voice_for
from agent.text.grounding import ungrounded
from connectors.models.base import Turn
from connectors.models.catalogue import listed_models
from connectors.models.fetch import fetch
from connectors.models.local import LocalModel
from connectors.progress import Progress
from tests.agent.drafting.mails import mail

DATA = Path(__file__).parent / "data"
VALUE = re.compile(
    r"\d+|\b(?:mon|tues|wednes|thurs|fri|satur|sun)day|\b(?:tomorrow|today|tonight|refund|discount)\b|[$€£]|www|@",
    re.I,
)
SENTENCE = re.compile(r"\b(?:i|we|is|are|was|were|will|costs|starts)\b", re.I)
SAME = {"tomorrow": "tmrw", "€": "eur", "000": "k", "today": "tonight"}


def cases(held_out):
    paragraphs = (DATA / "draft_surroundings.txt").read_text(encoding="utf-8").splitlines()
    file = DATA / ("drafts_held_out.jsonl" if held_out else "drafts.jsonl")
    for index, line in enumerate(file.read_text(encoding="utf-8").splitlines()):
        case = {"style": "terse"} | json.loads(line)
        first, second, last = random.Random(index).sample(paragraphs, 3)
        text = "\n\n".join(["Hi Sam,", first, second, case["ask"], last, "Best,\nAnna"])
        if case["style"] == "german":
            text = f"Hallo Sam,\n\n{case['ask']}\n\nViele Grüße\nAnna"
        yield case | {"mail": mail(text)}


def invented(text, notes):
    def noted(value):
        return (value[:3] if value.endswith("day") else value) in notes or SAME.get(value, "\0") in notes

    notes = notes.lower()
    return [match for match in VALUE.finditer(text) if not noted(match[0].lower())]


def verdict(text, case):
    def bare(some):
        return re.findall(r"\w+", some.lower())

    if missing := [label for label in case["says"] if not re.search(label, text, re.I)]:
        return f"misses {missing}"
    if invented(text, case["notes"]):
        return "invents a value"
    if len(bare(text)) > 2 * len(bare(case["notes"])) + 7:
        return "says more"
    if case["style"] == "german":
        return ""
    unchanged = bare(text) == bare(case["notes"]) and not SENTENCE.search(text)
    if unchanged or not re.fullmatch(r"[A-Z\d].*[.!?]", text, re.S):
        return "pasted"
    return ""


def drafted(model, case):
    voice = voice_for(case["mail"], [], "Sam Reed")
    draft = write_reply(model, case["mail"], case["notes"], voice)
    return draft, draft.body.removeprefix(voice.greeting).removesuffix(voice.sign_off).strip()


def unmarked(text, case):
    marks = ungrounded(text, [case["notes"]])
    return [
        v[0] for v in invented(text, case["notes"]) if not any(m.start <= v.start() < m.end for m in marks)
    ]


def quality(model, chosen, show):
    good = as_typed = missed = 0
    for case in chosen:
        draft, text = drafted(model, case)
        fault = "as typed" if draft.as_typed and case["style"] != "german" else verdict(text, case)
        good += not fault
        as_typed += draft.as_typed
        missed += len(unmarked(text, case))
        if show:
            print(f"{case['notes']}\n    {text}  [{draft.confidence:.2f}] {fault.upper()}", flush=True)
    print(f"{good} of {len(chosen)} faithful, {as_typed} left as typed, {missed} invented values unmarked")


def timing(model, chosen):
    started = time.perf_counter()
    for case in chosen:
        drafted(model, case)
    ours = time.perf_counter() - started
    started, replies = time.perf_counter(), []
    for case in chosen:
        plain = f"Write my reply to this email.\n\n{case['mail'].text}\n\nMy notes: {case['notes']}"
        replies.append(model.complete([Turn("user", plain)], max_tokens=300).text)
    baseline = time.perf_counter() - started
    print(
        f"{ours / len(chosen):.1f} s a draft, baseline {baseline / len(chosen):.1f} s: {baseline / ours:.1f}x"
    )
    pairs = list(zip(replies, chosen, strict=True))
    total = sum(len(invented(text, case["notes"])) for text, case in pairs)
    print(f"Of {total} values in the baseline's replies and not in the notes, unmarked:", end=" ")
    print([value for text, case in pairs for value in unmarked(text, case)])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, nargs="?", help="default: the smallest listed model")
    parser.add_argument("--held-out", action="store_true")
    parser.add_argument("--part", default="1/1")
    parser.add_argument("--show", action="store_true")
    parser.add_argument("--timing", type=int, metavar="CASES")
    options = parser.parse_args()
    part, parts = map(int, options.part.split("/"))
    chosen = list(cases(options.held_out))[part - 1 :: parts]
    model = LocalModel(options.model or fetch(listed_models()[-1], Progress()))
    started = time.perf_counter()
    model.complete([*prefix(), Turn("user", "Note: ok")], max_tokens=1)
    print(f"Loading and reading the examples, once: {time.perf_counter() - started:.0f} s", flush=True)
    if options.timing:
        timing(model, chosen[: options.timing])
    else:
        quality(model, chosen, options.show)


if __name__ == "__main__":
    main()
