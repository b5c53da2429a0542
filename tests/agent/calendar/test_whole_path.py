"""From a mail about a time to the sent reply, over the real mail servers."""

from datetime import date

import icalendar
import pytest

from agent.base import clock
from agent.gate.executor import Executor
from agent.store.tables import State
from connectors.progress import Progress
from tests.support.calendar import busy, calendar
from tests.support.gate import carry_out, say_yes
from tests.support.mail import parsed
from tests.support.replies import STRANGER, Desk

THURSDAY = date(2021, 3, 11)
OLA = "Ola Berg <ola@harbour.example>"
AT_TWO = ("time", "Could we meet on Thursday at 2pm?")


@pytest.fixture
def desk(monday, office, tmp_path):
    desk = Desk(office, tmp_path / "files")
    desk.wrote()
    desk.wrote(to=OLA)
    return desk


def ask(desk, **options):
    return desk.ask(AT_TWO, arrived=clock.now().astimezone(), **options)


def body(core, item):
    return core.gate.review(item.id).view.details["body"]


def warnings(core, item):
    return [(caution.code, bool(caution.tick)) for caution in core.gate.review(item.id).cautions]


def day(core, when=THURSDAY):
    return [(entry.hours(), entry.hold) for entry in core.agenda.on(when)]


def test_a_free_time_is_taken_and_the_next_person_is_offered_others(desk, add_events):
    core = desk.core
    add_events(busy("2021-03-11T13:00+01:00", "2021-03-11T14:00+01:00"))
    first = ask(desk)
    assert (first.kind, warnings(core, first)) == ("mail", [])
    assert carry_out(core.gate, first.id).state == State.DONE
    assert "Thursday 11 March at 2pm works for me." in parsed(desk.office.smtp.received[0].data).get_content()
    assert day(core)[1] == ("14:00–15:00", "busy")

    second = ask(desk, sender=OLA)
    assert "Would Thursday 11 March at 3pm or Friday 12 March at 2pm work instead?" in body(core, second)
    assert warnings(core, second) == [] and "Maya" not in body(core, second)

    (agreed,) = (line.source["entry"] for line in core.summaries.current().agreed)
    (event,) = icalendar.Calendar.from_ical(core.agenda.as_file(agreed).read_bytes()).events
    assert (event.start, event.end, event["SUMMARY"]) == (*agreed.span, "Maya Lindqvist: Thursday")
    core.agenda.release(agreed)
    assert ("14:00–15:00", "busy") not in day(core)


def test_two_drafts_cannot_give_away_one_hour(desk, add_events):
    core = desk.core
    add_events()
    first, question = ask(desk), ask(desk, sender=OLA)
    (row,) = desk.draft(question).rows
    assert question.kind == "question" and "(in a draft)" in row.aside[0]

    core.gate.edit(first.id, core.gate.get(first.id).digest, {"body": "Friday at 10 is better for me."})
    assert day(core) == [] and day(core, date(2021, 3, 12)) == [("10:00–11:00", "pencilled")]
    second = ask(desk, sender=OLA, subject="Again")
    core.gate.edit(
        first.id, core.gate.get(first.id).digest, {"body": "On second thoughts, Thursday 2pm it is."}
    )
    assert warnings(core, first) == warnings(core, second) == []

    say_yes(core.gate, second.id)
    assert warnings(core, first) == [("time_taken", True)]
    assert warnings(core, second) == []


def test_the_calendar_is_read_again_before_sending(desk, add_events, pass_time):
    core, path = desk.core, add_events()
    item = ask(desk)
    say_yes(core.gate, item.id)
    path.write_text(calendar(busy("2021-03-11T14:30+01:00", "2021-03-11T16:00+01:00")))
    pass_time(minutes=2)
    Executor(core.gate).run_due()
    assert (core.gate.get(item.id).state, desk.office.smtp.received) == (State.WAITING, [])
    assert warnings(core, item) == [("time_taken", True)]


def test_a_stranger_is_told_nothing_unasked(desk, add_events):
    add_events()
    assert ask(desk, sender=STRANGER).kind == "question"


def test_todays_events_head_the_summary(monday, core, add_events, notices):
    path = add_events(busy("2021-03-08T14:00+01:00", "2021-03-08T15:00+01:00"))
    core.summaries.announce(Progress())
    assert notices[-1].body == "1 event today."
    path.unlink()
    core.calendars.refresh_all(Progress())
    lines = [line.title for line in core.summaries.current().events]
    assert lines == ["Some events may be missing", "14:00–15:00 Dentist"]


def test_a_reply_from_notes_is_checked_and_takes_its_hour_too(desk, add_events):
    core = desk.core
    add_events(busy("2021-03-11T14:30+01:00", "2021-03-11T16:00+01:00"))
    question = ask(desk, sender=STRANGER)
    core.questions.answer(question.id, "yes that works")
    (item,) = desk.office.work()
    assert ("time_taken", True) in warnings(core, item)
    carry_out(core.gate, item.id)
    assert day(core)[0] == ("14:00–15:00", "busy")
