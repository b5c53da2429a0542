"""Hurried requests to Ask, each over a morning's inbox as it was before any other request.

    python -m tests.benchmarks.asking tuning|held_out TRANSCRIPT [--containing WORDS ...]

It writes each request, its expected outcome and what Sayso did, to be read and graded. Run again, it carries
on. Where Sayso asks which thing is meant, the first offer is taken, and the transcript says so.
Run it before noon, or with a TZ in which it is: some requests name a later hour of today.
"""

import argparse
import json
import sqlite3
import time
from collections import defaultdict
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from statistics import median
from unittest.mock import patch

from agent.ask.assistant import SKILL
from agent.ask.planner import Planner
from agent.base import clock
from agent.replies.preparing import Preparer
from agent.runs.queue import waiting
from connectors.errors import SaysoError
from connectors.progress import Progress
from tests.benchmarks.trades import DATA, describe, draft_of, load, office_of, processor_seconds
from tests.support.world import take

QUOTED = 250
IN_USE_FOR = timedelta(days=21)


def fill(office, trade):
    """Replies are prepared without the model, as on battery. A job that needs more asks the model itself."""
    core = office.core
    for mail in trade["inbox"]:
        headers = {"Cc": ", ".join(mail["cc"])} if mail.get("cc") else {}
        if mail.get("bulk"):
            leave = f"<mailto:leave@{mail['from'].rpartition('@')[2].rstrip('>')}>"
            headers |= {"List_Unsubscribe": leave, "Precedence": "bulk"}
        to = ", ".join(mail.get("to", [])) or office.address
        office.receive(mail["text"], sender=mail["from"], subject=mail["subject"], to=to, **headers)
    core.syncer.sync(office.account)
    earlier = clock.now() - IN_USE_FOR
    with patch.object(clock, "now", lambda: earlier):  # a new Sayso reads back only two weeks of Sent
        core.awaited.update()
    with patch.object(Preparer, "model", lambda *_, **__: None):
        office.work()
    core.bills_in_mail.read_all(Progress())
    core.library.models.ensure(Progress())
    core.library.update(Progress())


def shown(core, item):
    if item.table == "action":
        review = core.gate.review(item.id)
        lines = [f"WAITS FOR A YES: {item.title}"]
        for one in review.view.fields:
            text = one.value[:QUOTED] if one.name == "quoted" else one.value
            if (value := ", ".join(file.name for file in one.files) or text) and one.name != "from":
                lines.append(f"{one.name}: {value}")
        return "\n".join(lines).replace("\n\n", "\n")
    if draft := draft_of(core, item):
        return f"ASKS, IN THE REPLY WINDOW: {item.title}\n{describe(draft)}"
    question = core.questions.get(item.id)
    return f"ASKS: {item.title}\n{question.text}\nOffers: {[one['label'] for one in question.choices]}"


def after_first_offer(core, item):
    question = core.questions.get(item.id)
    if core.runner.get(item.run_id).skill != SKILL or not question.choices:
        return []
    before = {one.name for one in waiting(core.database)}
    core.questions.answer(item.id, question.choices[0]["value"])
    run = core.runner.advance(item.run_id)
    for other in core.runner.ready(urgent=True):
        core.runner.advance(other.id)
    new = [shown(core, one) for one in waiting(core.database) if one.name not in before]
    return ["AFTER TAKING THE FIRST OFFER:", *(new or [run.note])]


def outcome(core, words):
    """What the person sees, and the processor's seconds until then."""
    began = processor_seconds()
    try:
        result = take(core, words)
    except SaysoError as error:
        return [f"SAYS: {error}"], processor_seconds() - began
    spent, titles = processor_seconds() - began, [item.title for item in result.items]
    lines = [f"SAYS: {one}" for one in result.lines + result.problems if not any(t in one for t in titles)]
    for item in result.items:
        lines.append(shown(core, item))
        lines += after_first_offer(core, item) if item.table == "question" else []
    return lines, spent


def put_back(core, saved):
    with closing(sqlite3.connect(core.database.path)) as live:
        moved = live.execute("SELECT id FROM deed WHERE kind = 'mail_moved' AND undone_at IS NULL")
        for (number,) in moved.fetchall():
            core.journal.undo(number)
        saved.backup(live)
    core.assistant.forget_last()


def run(morning, cases, transcript, seconds):
    trade, plans, plan = load(morning), [], Planner.plan

    def noting(*arguments):
        plans[:] = plan(*arguments)
        return [*plans]

    with office_of(trade) as office, closing(sqlite3.connect(":memory:")) as saved:
        core = office.core
        fill(office, trade)
        take(core, "what is in my calendar")  # loads the model
        core.assistant.forget_last()
        with closing(sqlite3.connect(core.database.path)) as live:
            live.backup(saved)
        for case in cases:
            with patch.object(Planner, "plan", noting):
                began, (lines, spent) = time.perf_counter(), outcome(core, case["request"])
            seconds[plans[0].kind].append(spent)
            print(f"{spent:.1f} s ({time.perf_counter() - began:.0f} by the clock) {plans}", flush=True)
            did = "\n".join(lines).replace("\n", "\n    ")
            with transcript.open("a", encoding="utf-8") as file:
                file.write(f"{heading(case)}\nExpected: {case['expected']}\nSayso:\n    {did}\n\n")
            put_back(core, saved)


def heading(case):
    return f"## {case['morning']}: {case['request']}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["tuning", "held_out"])
    parser.add_argument("transcript", type=Path)
    parser.add_argument("--containing", nargs="+", default=[""])
    options = parser.parse_args()
    done = options.transcript.read_text("utf-8").splitlines() if options.transcript.exists() else []
    mornings, seconds = defaultdict(list), defaultdict(list)
    for case in map(json.loads, (DATA / f"requests_{options.part}.jsonl").read_text("utf-8").splitlines()):
        if heading(case) not in done and any(words in case["request"] for words in options.containing):
            mornings[case["morning"]].append(case)
    for morning, cases in mornings.items():
        run(morning, cases, options.transcript, seconds)
    print("Median processor seconds:", {kind: round(median(some), 1) for kind, some in seconds.items()})


if __name__ == "__main__":
    main()
