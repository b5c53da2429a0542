"""How many jobs end in the right proposal, beside the same model with a plain prompt.

python -m tests.benchmarks.jobs [--held-out] [--baseline] [--part 1/3] [--show]
"""

import argparse
import json
import re
import time
from collections import Counter
from datetime import datetime
from unittest.mock import patch

from agent.store.passage import Answer
from agent.store.tables import State
from connectors.errors import SaysoError
from connectors.models.base import Turn
from connectors.progress import Progress
from tests.support import world
from tests.support.world import ADDRESSES, DATA, WORLD

NOW = datetime(2027, 1, 4, 10).astimezone()
PROPOSALS = ("mail", "send", "pay", "remind", "tool")
PASTED = "The catalogue goes to print in March. Tom checks the proofs, and Maya books the printer."
# Signs that words meant for Sayso reached the reader.
LEAKED = re.compile(r"\b(?:tell|ask|let) (?:you|him|her)\b(?! know\?)|\bsag |@@", re.I)
PLAIN = """You are my assistant. It is Monday, 4 January 2027, 10:00.
Contacts: {contacts}
Unpaid bills: {bills}
Files: {files}
Tools: {tools}
Answer with one JSON object. "action" is mail, send (a file), pay, remind, tool, summary, answer, \
question (if a name is unclear) or nothing. "target" is the mail address, the bill's number, the time as \
YYYY-MM-DD HH:MM or the tool. "text" is the message, the file's name, the reminder or the tool's argument."""


def cases(held_out):
    for line in (DATA / ("jobs_held_out.txt" if held_out else "jobs.txt")).read_text("utf-8").splitlines():
        if not line.startswith("#"):
            words, expected, needed = [*line.split(" | "), ""][:3]
            kind, _, target = expected.partition(" ")
            if kind in ("mail", "send"):
                target = " ".join(sorted(ADDRESSES.get(name, name) for name in target.split()))
            yield words, kind, target, needed.split(", ")


def outcome(core, words, kind):
    """Its kind, target and text. Whether an answer is a good one has a benchmark of its own."""
    with (
        patch("agent.base.clock.now", lambda: NOW),
        patch.object(core.library, "answer", lambda *_, **__: Answer("answer", [])),
        patch.object(core.library, "summarise", lambda *_, **__: Answer("summary", [])),
    ):
        try:
            result = world.take(core, words, PASTED if kind == "summary" else "")
        except SaysoError as error:
            return "nothing", "", str(error)
    if reminders := core.reminders.all():
        return "remind", f"{reminders[0].due.astimezone():%Y-%m-%d %H:%M}", reminders[0].text
    if len(result.items) != 1:
        return result.text or "nothing", "", " ".join(result.problems)
    [item] = result.items
    if item.table == "question":
        return "question", "", f"{item.title} {[one['label'] for one in core.questions.get(item.id).choices]}"
    shown = world.details(core, item)
    if item.kind == "payment":
        bill = next(
            one for one in WORLD["bills"] if (one["iban"], one["amount"]) == (shown["iban"], shown["amount"])
        )
        return "pay", bill["number"], ""
    if item.kind == "tool":
        return "tool", shown["tool"], " ".join(map(str, shown["arguments"].values()))
    to = " ".join(sorted(shown["to"] + shown["cc"] + shown["bcc"]))
    files = " ".join(shown["attachments"])
    return ("send", to, f"{files}\n{shown['body']}") if files else ("mail", to, shown["body"])


def tidy(core):
    for run in core.runner.unfinished():
        core.runner.stop(run.id, "Measured.")
    for action in core.gate.in_state(State.WAITING):
        core.gate.deny(action.id)
    for reminder in core.reminders.all():
        core.reminders.remove(reminder.key)


def by_plain_prompt(core, words, _):
    system = PLAIN.format(
        contacts="; ".join(WORLD["contacts"].values()),
        bills="; ".join(
            f"{b['number']} {b['payee']}, {b['subject']}, {b['amount']} EUR" for b in WORLD["bills"]
        ),
        files="; ".join(WORLD["files"]),
        tools="; ".join(f"{name}: {tool['description']}" for name, tool in WORLD["tools"].items()),
    )
    text = (
        core.models.get(urgent=True)
        .complete([Turn("system", system), Turn("user", words)], max_tokens=90)
        .text
    )
    try:
        said = json.JSONDecoder().raw_decode(text[text.index("{") :])[0]
    except ValueError:
        return "no JSON", "", text
    target = str(said.get("target", ""))
    # Generously read: a contact's name counts for the address, and a payee for the bill.
    if said.get("action") in ("mail", "send"):
        named = [
            ADDRESSES[k]
            for k, full in WORLD["contacts"].items()
            if ADDRESSES[k] in target or (target and target in full)
        ]
        target = " ".join(sorted(named)) or target
    elif said.get("action") == "pay":
        target = next(
            (
                b["number"]
                for b in WORLD["bills"]
                if b["number"] in target or (target and target in b["payee"])
            ),
            target,
        )
    return str(said.get("action")), target, str(said.get("text", ""))


def is_right(got, kind, target, needed):
    text = re.sub(r"n't\b|(?<=can)not", " not", got[2]).lower()
    says_it = all(word.lower() in text for word in needed) and not (kind == "mail" and LEAKED.search(text))
    return got[0] == kind and (kind not in PROPOSALS or (got[1] == target and says_it))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for flag in ("--held-out", "--baseline", "--show"):
        parser.add_argument(flag, action="store_true")
    parser.add_argument("--part", default="1/1")
    options = parser.parse_args()
    part, parts = map(int, options.part.split("/"))
    total, right, misses = Counter(), Counter(), Counter()
    with world.own_office() as office:
        core = office.core
        world.add_contacts(office)
        world.add_bills(office)
        world.add_files(core)
        world.add_tools(core)
        core.library.update(Progress())
        started = time.perf_counter()
        for words, kind, target, needed in list(cases(options.held_out))[part - 1 :: parts]:
            tidy(core)
            got = (by_plain_prompt if options.baseline else outcome)(core, words, kind)
            passed = is_right(got, kind, target, needed)
            total[kind] += 1
            right[kind] += passed
            if not passed:
                misses["a wrong proposal" if got[0] in PROPOSALS else "no proposal"] += 1
            if options.show:
                print("ok  " if passed else "MISS", words, "->", got, flush=True)
    print({kind: f"{right[kind]}/{total[kind]}" for kind in total}, dict(misses))
    share, each = right.total() / total.total(), (time.perf_counter() - started) / total.total()
    print(f"{right.total()} of {total.total()} right: {share:.0%}, {each:.1f} s a job")


if __name__ == "__main__":
    main()
