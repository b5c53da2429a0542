"""How well mail is sorted with no history. Run as `python -m tests.benchmarks.triage`."""

import argparse
import json
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from agent.app.core import Core
from agent.store.mail_accounts import Account
from connectors.mail.message import Mail
from connectors.mail.parse import parse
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
    """Each pair has the fair labels and the given one. A mail is lost if no fair label lets it rest."""
    raising = {"reply", "pay"}
    right = sum(label in fair for fair, label in pairs)
    raised = [raising.isdisjoint(fair) for fair, label in pairs if label in raising]
    needed = [label not in raising for fair, label in pairs if raising.issuperset(fair)]
    print(
        f"{title:22} right {right:3}/{len(pairs):<3} {right / len(pairs):6.1%}"
        f"   needless {sum(raised)}/{len(raised)} {sum(raised) / max(len(raised), 1):5.1%}"
        f"   lost {sum(needed)}/{len(needed)} {sum(needed) / max(len(needed), 1):5.1%}"
    )


def invented(part):
    for case in cases([part]):
        yield f"{case.language}, {part}", [case.label], case.mail, "Robin Vale", "robin@vale.example"


def real(folder):
    for row in map(json.loads, (folder / "sorted.jsonl").read_text("utf-8").splitlines()):
        fair, mail = (
            [row["label"], *filter(None, [row["also_fair"]])],
            parse((folder / row["file"]).read_bytes()),
        )
        yield "real, held out", fair, mail, row["owner_name"], row["owner"]


def held_back(folder):
    from training.sorter import examples  # needs PYTHONPATH=packaging

    for one in examples.split(examples.office_mail(folder / "unlabelled.jsonl"))[1]:
        yield "real, tuning", one.labels, one.mail, " ".join(one.owner.names), min(one.owner.addresses)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--real", type=Path, metavar="FOLDER", help="the corpus of real mail, not invented mail"
    )
    parser.add_argument("--mistakes", action="store_true", help="the tuning set, with its mistakes")
    parser.add_argument("--without-model", action="store_true", help="as before the sorting model is there")
    given = parser.parse_args()
    if given.real:
        chosen = list((held_back if given.mistakes else real)(given.real))
    else:
        chosen = list(invented("tuning" if given.mistakes else "held out"))
    results = {}
    with tempfile.TemporaryDirectory() as home:
        core = Core(Path(home), Secrets(use_keyring=False))
        if given.without_model:
            without_embedder(core)
        core.triage.sort(chosen[0][2], Progress())
        start = time.perf_counter()
        for title, fair, mail, name, address in chosen:
            core.accounts.all = [Account(address=address, name=name)].copy
            sorting = core.triage.sort(mail, Progress())
            results.setdefault(title, []).append((fair, sorting))
            if given.mistakes and sorting.label not in fair:
                print(f"{fair[0]} as {sorting.label} {sorting.confidence:.2f}: {mail.subject}")
        seconds = (time.perf_counter() - start) / len(chosen)
        core.close()
    everything = [pair for pairs in results.values() for pair in pairs]
    results["confidence 0.8 or more"] = [pair for pair in everything if pair[1].confidence >= 0.8]
    results["confidence below 0.8"] = [pair for pair in everything if pair[1].confidence < 0.8]
    for title, pairs in results.items():
        if pairs:
            report(title, [(fair, sorting.label) for fair, sorting in pairs])
    print(
        "mistakes:",
        dict(Counter(f"{fair[0]} as {one.label}" for fair, one in everything if one.label not in fair)),
    )
    print(f"{seconds * 1000:.0f} ms a mail, with the search for a bill")


if __name__ == "__main__":
    main()
