"""Mail about times, and how long "am I free?" takes.

    python -m tests.benchmarks.times [times_tuning | times_held_out | speed]

A mail is right if the verdict is, and the offered times are exactly the labelled ones.
"""

import json
import random
import statistics
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing, contextmanager
from datetime import datetime, timedelta
from pathlib import Path

from agent.app.core import Core
from agent.base import clock
from agent.calendar.entry import Span
from agent.text.language import detect
from connectors.mail.parse import parse
from connectors.secrets import Secrets
from tests.support.calendar import busy, calendar, event, living, mail_about

DATA = Path(__file__).parent / "data"


@contextmanager
def new_core():
    with tempfile.TemporaryDirectory() as home, closing(Core(Path(home), Secrets(use_keyring=False))) as core:
        yield core


def add(core, events):
    path = core.home / "calendar.ics"
    path.write_text(calendar(*events))
    core.calendars.add(str(path))
    return path


def times_for(core, message):
    mail = parse(message.as_bytes())
    return core.scheduling.times_for(mail, core.triage.asks_in(mail), detect(mail.new_text), False)


def judge(core, case):
    add(core, [busy(*span) for span in case["busy"]])
    times = times_for(
        core, mail_about(case["text"], datetime.fromisoformat(case["sent"]), case["from"], case["subject"])
    )
    found = sorted(one.span for one in times.offered) if times else []
    labelled = sorted(Span.of([one["start"], one["end"]]) for one in case["times"])
    verdict = times.verdict if times else "none"
    said = [answer.context["times"] for answer in times.answers] if times else []
    given = [Span.of(span) for one in said for span in one["agreed"] + one["offered"]]
    is_right = verdict == case["verdict"] and found == labelled
    if not is_right:
        print(f"{case['text']}\n    {verdict} for {case['verdict']}, {[one.stored() for one in found]}")
        print(
            f"    labelled {[one.stored() for one in labelled]}, taken unasked: {bool(times and times.sure)}"
        )
    return {
        "mails": True,
        "right": is_right,
        "right verdict": verdict == case["verdict"],
        "accepts a clash": verdict == "accept" and case["verdict"] == "clash",
        "names a busy hour": any(one.overlaps(Span.of(span)) for one in given for span in case["busy"]),
        "may be taken unasked": bool(times and times.sure),
        "wrong and taken unasked": bool(times and times.sure and not is_right),
    }


def accuracy(name):
    counts = Counter()
    with new_core() as core:
        for line in (DATA / f"{name}.jsonl").read_text("utf-8").splitlines():
            case = json.loads(line)
            with living(case["owner_zone"], datetime.fromisoformat(case["sent"])):
                counts.update({key: int(value) for key, value in judge(core, case).items()})
    print(json.dumps(counts, indent=2))


def ten_years():
    """Five events on each working day, nine years back and one ahead, and 50 weekly series without end."""
    rolls, today = random.Random(1), clock.now().replace(hour=0, minute=0, second=0, microsecond=0)
    for day in (today + timedelta(n) for n in range(-9 * 365, 365)):
        for hour in rolls.sample(range(8, 18), 5 if day.weekday() < 5 else 0):
            yield busy(*((day + timedelta(hours=n)).isoformat() for n in (hour, hour + 1)))
    for n in range(50):
        start = today - timedelta(rolls.randrange(9 * 365))
        yield event(
            f"s{n}", f"DTSTART;TZID=Europe/London:{start:%Y%m%d}T180000", "DURATION:PT1H", "RRULE:FREQ=WEEKLY"
        )


def timed(name, work, rounds=50):
    work()
    spent = []
    for _ in range(rounds):
        started = time.process_time()
        work()
        spent.append((time.process_time() - started) * 1000)
    print(f"{name}: median {statistics.median(spent):.1f} ms, slowest {max(spent):.1f} ms of processor time")


def speed():
    with new_core() as core:
        events, started = list(ten_years()), time.perf_counter()
        size = add(core, events).stat().st_size
        print(f"Reading {len(events):,} events, {size / 1e6:.1f} MB: {time.perf_counter() - started:.1f} s")
        soon = clock.now() + timedelta(days=3)
        timed("Is this hour free?", lambda: core.agenda.between(Span(soon, soon + timedelta(hours=1))))
        message = mail_about("Could we meet on Thursday at 2pm, or Friday morning?", clock.now())
        timed("A whole mail, with other times to offer", lambda: times_for(core, message))


if __name__ == "__main__":
    for part in sys.argv[1:] or ["times_tuning", "speed"]:
        speed() if part == "speed" else accuracy(part)
