"""A morning of 50 mails, sorted and drafted: `python -m tests.benchmarks.morning [--sample N] [--show]`.

The mails are the English ones of data/sorting.txt, brought to real length with signatures, footers, quoted
threads and articles. Sayso's time runs from the first sync to the last draft, and includes loading its
models. The person answers at once, and corrects a mail that was wrongly kept from them. The baseline's
model is loaded beforehand. It reads each whole mail once, says where it belongs, and writes the same
replies from the same notes.
"""

import argparse
import random
import time
import tomllib
from collections import Counter
from contextlib import contextmanager

import psutil

from agent.sorting.sorting import LABELS
from connectors.models.base import Turn
from connectors.progress import Progress
from tests.benchmarks.office import new_office
from tests.benchmarks.triage import DATA, PLAIN_PROMPT, cases
from tests.support.mail import letter

PERSON = tomllib.loads((DATA / "morning.toml").read_text("utf-8"))


def at_real_length(case, rng):
    mail, bulk = case.mail, PERSON["bulk"]
    text = mail.text.strip()
    if mail.nature != "personal":
        articles = [bulk["articles"]] * (case.label == "skip")
        return "\n\n".join([text, *articles, bulk["footer"]])
    text += f"\n\n-- \n{mail.sender.name}\n{bulk['signature']}"
    if mail.in_reply_to:
        earlier = rng.sample((DATA / "draft_surroundings.txt").read_text("utf-8").splitlines(), 5)
        text += "\n\nOn Monday, Robin Vale <robin@vale.example> wrote:\n> " + "\n>\n> ".join(earlier)
    return text


def morning():
    rng = random.Random(1)
    english = [case for case in cases(["tuning"]) if case.language == "en"]
    return [(case, at_real_length(case, rng)) for case in english[:50]]


@contextmanager
def timed(spent):
    """Processor time, with the child processes', suffers less from a busy machine than the clock does."""

    def now():
        me = psutil.Process()
        return time.perf_counter(), sum(sum(one.cpu_times()[:4]) for one in [me, *me.children()])

    before = now()
    yield
    spent.update({name: b - a for name, a, b in zip(("clock", "processor"), before, now(), strict=True)})


def answer(core, question, effort):
    subject = core.mailbox.get(question.context["source"]["key"]).subject
    if not (wish := PERSON["answers"].get(subject)):
        core.questions.dismiss(question.id)
        return
    clicked = next((one["value"] for one in question.choices if one["label"] == wish.get("click")), None)
    effort[subject] = "one click" if clicked else "typed notes"
    core.questions.answer(question.id, clicked or wish["notes"])


def with_sayso(mails, show):
    spent, effort = Counter(), {}
    with new_office() as office:
        core = office.core
        core.models.ensure(Progress())
        print(core.models.describe())
        for asked, said in PERSON["guidelines"].items():
            core.knowledge.save(asked, said)
        for case, text in mails:
            mail = case.mail
            raw = letter(office.address, text, subject=mail.subject, sender=str(mail.sender), **case.headers)
            office.dovecot.deliver(office.user, raw)
        with timed(spent):
            office.work()
            stored = core.mailbox.inbox(len(mails))
            wanted = {mail.key for mail in stored if mail.subject in PERSON["answers"]}
            missed = wanted - core.triage.sorted_as("reply", list(wanted))
            for key in missed:
                core.reply_starter.correct(key, "reply")
            office.work()
            for question in core.questions.unanswered():
                answer(core, question, effort)
            drafts = [core.gate.review(item.id) for item in office.work() if item.kind == "mail"]
    drafts = {draft.action.context["about"]: draft for draft in drafts}
    counts = Counter(
        effort.get(subject) or ("gaps to fill" if draft.action.context["gaps"] else "drafted beforehand")
        for subject, draft in drafts.items()
        if subject in PERSON["answers"]
    )
    for subject, draft in drafts.items() if show else ():
        print(f"{subject} [{effort.get(subject)}]: {' '.join(draft.view.details['body'].split())}")
    ready = counts["one click"] + counts["drafted beforehand"]
    print(
        f"Sayso: {counts.total()} of {len(wanted)} drafts, {len(missed)} after a correction: {dict(counts)}"
    )
    print(f"Ready without typing: {ready / len(wanted):.0%}")
    return spent


def with_baseline(mails):
    spent = Counter()
    with new_office() as office:
        model = office.core.models.get()
        model.complete([Turn("user", "Hello")], max_tokens=1)
        with timed(spent):
            for case, text in mails:
                mail = case.mail
                turns = [
                    Turn("user", f"{PLAIN_PROMPT}\n\nFrom: {mail.sender}\nSubject: {mail.subject}\n\n{text}")
                ]
                place = model.complete(turns, max_tokens=8, schema={"type": "string", "enum": list(LABELS)})
                if wish := PERSON["answers"].get(mail.subject):
                    write = Turn("user", f"Write my reply to this email. My notes: {wish['notes']}")
                    model.complete([*turns, Turn("assistant", place.text), write], max_tokens=300)
    return spent


def baseline_estimate(mails, size):
    """Mails with and without a reply are sampled apart, evenly by length, and scaled up by their number."""
    total = Counter()
    for needs_reply in (True, False):
        group = [one for one in mails if (one[0].label == "reply") == needs_reply]
        group.sort(key=lambda one: len(one[1]))
        count = max(1, round(len(group) * size / len(mails)))
        sample = [group[int((n + 0.5) * len(group) / count)] for n in range(count)]
        total.update({name: seconds * len(group) / count for name, seconds in with_baseline(sample).items()})
    return total


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sample", type=int, default=50, help="time the baseline on so many mails")
    parser.add_argument("--show", action="store_true", help="print Sayso's drafts")
    given = parser.parse_args()
    mails = morning()
    length = sum(len(text.split()) for _, text in mails) / len(mails)
    print(f"{len(mails)} mails of {length:.0f} words on average")
    ours, plain = with_sayso(mails, given.show), baseline_estimate(mails, given.sample)
    for name, seconds in ours.items():
        print(
            f"By {name} time: Sayso {seconds:.0f} s, baseline {plain[name]:.0f} s from {given.sample} mails:"
            f" {plain[name] / seconds:.1f}x"
        )


if __name__ == "__main__":
    main()
