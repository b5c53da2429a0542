from contextlib import closing
from dataclasses import replace
from datetime import date
from email.policy import SMTP

import icalendar
import pytest

from agent.app.core import Core
from agent.gate.executor import Executor
from agent.store.tables import State
from connectors.calendar import itip
from connectors.progress import Progress
from tests.support.calendar import busy, calendar
from tests.support.commands import call
from tests.support.gate import carry_out, say_yes
from tests.support.invitations import ORGANISER, RELAY, apple, google, mailed, outlook
from tests.support.mail import parsed
from tests.support.triage import without_embedder

pytestmark = pytest.mark.usefixtures("monday")
THURSDAY = date(2021, 3, 11)


def deliver(office, ics, folder="INBOX", **how):
    office.dovecot.deliver(office.user, mailed(ics, office.address, **how).as_bytes(policy=SMTP), folder)
    return [item for item in office.work() if "nvitation" in item.title]


def choose(office, item, answer):
    office.core.questions.answer(item.id, answer)
    return office.work()[-1].id


def accepted(office, ics):
    assert carry_out(office.core.gate, choose(office, *deliver(office, ics), "ACCEPTED")).state == State.DONE
    assert office.work() == []


def day(core, when=THURSDAY):
    return [(entry.line(), entry.hold) for entry in core.agenda.on(when)]


@pytest.fixture(autouse=True)
def server_keeps_our_time(monday, office, monkeypatch):
    deliver = office.dovecot.deliver
    monkeypatch.setattr(office.dovecot, "deliver", lambda *given: deliver(*given, arrived=monday))


@pytest.mark.parametrize(
    ("write", "how", "answer", "to", "hold"),
    [
        (google, {"attached": True}, "ACCEPTED", ORGANISER, ["busy"]),
        (outlook, {}, "TENTATIVE", ORGANISER, ["pencilled"]),
        (apple, {"inline": False, "attached": True}, "DECLINED", RELAY, []),
    ],
)
def test_an_invitation_is_shown_and_answered_as_the_standard_asks(office, write, how, answer, to, hold):
    core, ics = office.core, write(office.address)
    (item,) = deliver(office, ics, **how)
    question = core.questions.get(item.id)
    assert question.text.startswith(
        "When: Thu 11 Mar, 14:00–15:00\nWhere: Quay 4, Oslo\nFrom: Maya Lindqvist"
    )
    assert [choice["label"] for choice in question.choices] == ["Accept", "Maybe", "Decline"]
    assert day(core) == [("14:00–15:00 Spring list (invitation, not answered)", "pencilled")]

    action = choose(office, item, answer)
    assert office.smtp.received == []
    assert core.gate.review(action).view.details["answer"] == answer.lower()
    assert carry_out(core.gate, action).state == State.DONE

    (sent,) = office.smtp.received
    assert sent.recipients == [to]
    part = list(parsed(sent.data).iter_parts())[1]
    assert (part.get_content_type(), part.get_param("method")) == ("text/calendar", "REPLY")
    reply, asked = (
        icalendar.Calendar.from_ical(part.get_content()),
        icalendar.Calendar.from_ical(ics).events[0],
    )
    (event,) = reply.events
    assert (reply["METHOD"], reply["VERSION"]) == ("REPLY", "2.0") and reply["PRODID"] and event["DTSTAMP"]
    assert all(event.get(name) == asked.get(name) for name in ("UID", "SEQUENCE", "ORGANIZER"))
    assert (str(event["ATTENDEE"]), event["ATTENDEE"].params["PARTSTAT"]) == (
        f"mailto:{office.address}",
        answer,
    )
    assert not event.subcomponents
    assert [one for _, one in day(core)] == hold
    assert office.work() == []


@pytest.mark.parametrize(
    ("zone", "defined"),
    [
        ("Eastern Standard Time", False),
        ("(UTC-05:00) Bogota, Lima or so", True),
        ("Customized Time Zone", True),
    ],
)
def test_windows_zones(core, zone, defined):
    (message,) = itip.read(outlook("me@example.org", zone, defined).encode(), core.calendars.scope())
    assert message.events[0].start.isoformat() == "2021-03-11T13:00:00+00:00"


def test_a_clash_is_shown_and_one_that_comes_after_the_yes_holds_the_answer_back(
    office, add_events, pass_time
):
    core, path = office.core, add_events()
    (item,) = deliver(office, google(office.address))
    assert "With: Ola Berg\nYou are free then." in core.questions.get(item.id).text
    action = choose(office, item, "ACCEPTED")
    say_yes(core.gate, action)
    path.write_bytes(calendar(busy("2021-03-11T13:30Z", "2021-03-11T15:00Z")).encode())
    pass_time(minutes=2)
    Executor(core.gate).run_due()
    assert (core.gate.get(action).state, office.smtp.received) == (State.WAITING, [])
    core.gate.deny(action)
    asked_again = core.questions.get(office.work()[0].id)
    assert asked_again.context["doubt"] == "Thu 11 Mar, 14:00 is not free: 14:30–16:00 Dentist."


def test_updates_and_cancellations_follow_their_event(office, notices):
    core, me = office.core, office.address
    accepted(office, google(me))
    assert deliver(office, google(me, sequence=1, title="Summer list")) == []
    assert day(core) == [("14:00–15:00 Summer list", "busy")]

    (item,) = deliver(office, google(me, sequence=3, start="20210312T090000Z"))
    assert item.title.startswith("Updated invitation") and day(core) == []
    assert deliver(office, google(me, sequence=2)) == [item], "old news changes nothing"
    assert deliver(office, google(me, method="CANCEL", sequence=9), sender="ola@harbour.example") == [item]

    action = choose(office, item, "ACCEPTED")
    assert deliver(office, google(me, method="CANCEL", sequence=4)) == []
    assert core.gate.get(action).state == State.WITHDRAWN
    assert day(core, date(2021, 3, 12)) == []


def test_one_occurrence_of_a_series_is_cancelled_and_another_moved(office, notices):
    core, me = office.core, office.address
    accepted(office, google(me, "RRULE:FREQ=WEEKLY"))
    deliver(office, google(me, "RECURRENCE-ID:20210318T130000Z", method="CANCEL", sequence=1))
    assert (notices[-1].title, notices[-1].body[:10]) == ("Cancelled: Spring list", "Thu 18 Mar")
    (item,) = deliver(
        office, google(me, "RECURRENCE-ID:20210325T130000Z", sequence=1, start="20210326T130000Z")
    )
    assert [len(day(core, date(2021, 3, n))) for n in (11, 18, 25, 26)] == [1, 0, 0, 1]
    reply = core.gate.review(choose(office, item, "DECLINED")).view.fields[-1].value
    assert "RECURRENCE-ID:20210325T130000Z" in reply

    (entry,) = core.agenda.agreed_by_mail()
    opened = core.agenda.as_file(entry).read_text()
    assert "RRULE:FREQ=WEEKLY" in opened and not any(word in opened for word in ("ATTENDEE", "METHOD"))


def test_an_answer_given_in_another_program_counts(office, add_events):
    core, me = office.core, office.address
    path = add_events()
    deliver(office, google(me))
    reply = itip.reply(google(me), me, "Robin", "ACCEPTED", core.calendars.scope().since)
    assert deliver(office, reply, "Sent", sender=me) == []
    assert day(core) == [("14:00–15:00 Spring list", "busy")]

    assert len(deliver(office, outlook(me))) == 1
    path.write_text(outlook(me).replace("NEEDS-ACTION", "DECLINED"))
    core.calendars.refresh_all(Progress())
    assert (office.work(), len(day(core))) == ([], 1)


def test_a_damaged_invitation_is_reported_once_and_stops_no_other(office, notices):
    deliver(office, outlook(office.address, "Atlantis", defined=False))
    assert len(deliver(office, google(office.address))) == 1
    assert [one.title for one in notices].count("Sayso cannot read an invitation from Maya Lindqvist") == 1


def test_invitations_are_erased_with_their_account(office):
    deliver(office, google(office.address))
    office.core.account_remover.remove_account(office.account.id)
    assert day(office.core) == []


def test_an_answer_given_after_a_restore_waits_until_the_mail_is_fetched_again(office):
    (item,) = deliver(office, google(office.address))
    assert call(office.core, "backup")[1] == []
    target = office.core.home.with_name("restored")
    assert call(office.core, "restore", "--to", target)[1] == []
    with closing(Core(target, office.core.secrets)) as restored:
        without_embedder(restored)
        restored.questions.answer(item.id, "ACCEPTED")
        restored.runner.advance(item.run_id)
        assert "not been fetched again yet" in restored.runner.get(item.run_id).note
        restored.policy.pause(False)
        restored.runner.retry_now()
        assert [one.title for one in replace(office, core=restored).work()] == [
            "Accept the invitation from Maya Lindqvist"
        ]


def test_an_invitation_gets_no_second_reply_in_words(office):
    without_embedder(office.core)
    mail = mailed(google(office.address), office.address)
    mail.get_body("plain").set_content("Hi Robin, can you come to the review on Thursday?")
    office.dovecot.deliver(office.user, mail.as_bytes(policy=SMTP), "INBOX")
    assert [item.title.partition(":")[0] for item in office.work()] == ["Invitation"]
