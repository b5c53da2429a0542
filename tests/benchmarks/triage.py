"""How well mail is sorted with no history. Run as `python -m tests.benchmarks.triage`."""

import argparse
import random
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from agent.app.core import Core
from agent.sorting.sorting import LABELS
from connectors.mail.message import Mail
from connectors.mail.parse import parse
from connectors.models.base import Turn
from connectors.models.catalogue import listed_models
from connectors.models.fetch import fetch
from connectors.models.local import LocalModel
from connectors.progress import Progress
from connectors.secrets import Secrets
from tests.support.mail import letter
from tests.support.triage import without_embedder

DATA = Path(__file__).with_name("data")
PARTS = {"tuning": "sorting.txt", "held out": "sorting_held_out.txt"}
HEADERS = {
    "-": {},
    "L": {"List_Unsubscribe": "<https://lists.example/leave>"},
    "A": {"Auto_Submitted": "auto-generated"},
    "R": {"In_Reply_To": "<earlier@vale.example>"},
    "P": {"Reply_To": "visitor@elsewhere.example"},
}
PLAIN_PROMPT = (
    "Sort this email. Answer reply if it needs my answer, pay if it is a bill that I must pay, "
    "read if it is only for my information, or skip if it is advertising, a newsletter or fraud."
)


class Case(NamedTuple):
    part: str
    language: str
    label: str
    mail: Mail
    headers: dict


def cases(parts):
    for part in parts:
        for line in (DATA / PARTS[part]).read_text("utf-8").splitlines():
            if line.startswith("["):
                language = line.strip("[]")
            elif line and not line.startswith("#"):
                label, sender, flag, subject, text = line.split(" | ")
                text = text.replace(" / ", "\n\n")
                raw = letter(
                    "Robin Vale <robin@vale.example>", text, subject=subject, sender=sender, **HEADERS[flag]
                )
                yield Case(part, language, label, parse(raw), HEADERS[flag])


def report(title, pairs):
    """A mail is lost when it needs a reply or a payment and is put under read or skip."""
    right = sum(case.label == label for case, label in pairs)
    needed = [label for case, label in pairs if case.label in ("reply", "pay")]
    lost = sum(label in ("read", "skip") for label in needed)
    print(
        f"{title:24} right {right:3}/{len(pairs):<3} {right / len(pairs):6.1%}"
        f"   lost {lost}/{len(needed)} {lost / max(len(needed), 1):5.1%}"
    )


def baseline(sample):
    model = LocalModel(fetch(listed_models()[-1], Progress()))
    model.complete([Turn("user", "Hello")], max_tokens=1)
    start, pairs = time.perf_counter(), []
    for case in sample:
        mail = case.mail
        turn = Turn("user", f"{PLAIN_PROMPT}\n\nFrom: {mail.sender}\nSubject: {mail.subject}\n\n{mail.text}")
        answer = model.complete([turn], max_tokens=8, schema={"type": "string", "enum": list(LABELS)})
        pairs.append((case, answer.text.strip().strip('"')))
    model.close()
    return pairs, (time.perf_counter() - start) / len(sample)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mistakes", action="store_true", help="only the tuning part, with its mistakes")
    parser.add_argument("--baseline", type=int, default=0, metavar="N", help="the language model on N mails")
    parser.add_argument("--without-model", action="store_true", help="as before the sorting model is there")
    given = parser.parse_args()
    parts = ["tuning"] if given.mistakes else [part for part in PARTS if (DATA / PARTS[part]).exists()]
    chosen = list(cases(parts))
    with tempfile.TemporaryDirectory() as home:
        core = Core(Path(home), Secrets(use_keyring=False))
        if given.without_model:
            without_embedder(core)
        core.triage.sort(chosen[0].mail, Progress())
        start = time.perf_counter()
        results = [(case, core.triage.sort(case.mail, Progress())) for case in chosen]
        seconds = (time.perf_counter() - start) / len(chosen)
        core.close()
    pairs = [(case, sorting.label) for case, sorting in results]
    for language in ("en", "de"):
        for part in PARTS:
            if some := [one for one in pairs if (one[0].language, one[0].part) == (language, part)]:
                report(f"{language}, {part}", some)
    unseen = [(case, sorting) for case, sorting in results if case.part != "tuning"]
    for title, is_sure in (("confidence 0.8 or more", True), ("confidence below 0.8", False)):
        if some := [(case, one.label) for case, one in unseen if (one.confidence >= 0.8) == is_sure]:
            report(title, some)
    print(
        "mistakes:", dict(Counter(f"{case.label} as {label}" for case, label in pairs if case.label != label))
    )
    print(f"{seconds * 1000:.0f} ms a mail, with the search for a bill")
    for case, sorting in results:
        if given.mistakes and (case.label != sorting.label or sorting.confidence < 0.6):
            print(f"{case.label} as {sorting.label} {sorting.confidence:.2f}: {case.mail.subject}")
    if given.baseline:
        sample = random.Random(1).sample(unseen, given.baseline)
        plain, plain_seconds = baseline([case for case, _ in sample])
        report("sample, Sayso", [(case, sorting.label) for case, sorting in sample])
        report("sample, baseline", plain)
        print(
            f"baseline {plain_seconds * 1000:.0f} ms a mail: Sayso is {plain_seconds / seconds:.1f}x as fast"
        )


if __name__ == "__main__":
    main()
