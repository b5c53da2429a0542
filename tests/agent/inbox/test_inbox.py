from datetime import datetime, timedelta

import pytest

from agent.base import clock
from agent.inbox.marking import MARK_ANSWERED, MARK_READ
from agent.inbox.promises import promise_in
from agent.runs.queue import waiting
from agent.store.tables import Action, State
from connectors.errors import SaysoError
from tests.support.gate import carry_out
from tests.support.mail import SENDER, flags_in

NEWS = {"sender": "News <news@paper.example>", "List_Id": "<news.paper.example>"}


def subjects(lines):
    return [line.subject for line in lines]


def send(office, text, days_ago=0, **headers):
    arrived = clock.now() - timedelta(days=days_ago)
    return office.receive(text, folder="Sent", to=SENDER, sender=office.address, arrived=arrived, **headers)


def label(core, message_id, place):
    core.reply_starter.correct(core.mailbox.find(message_id).key, place)


def test_each_conversation_is_listed_once_where_it_belongs(core, office):
    first = office.receive("Here is the plan.", subject="Plan")
    office.receive("Can we meet on Thursday?", subject="Re: Plan", In_Reply_To=first)
    told = office.receive("The keys are at the desk.", subject="Keys", sender="Ben <ben@reed.example>")
    issues = [office.receive("Our news.", subject=f"Issue {number}", **NEWS) for number in (1, 2)]
    send(office, "Could you send me the proofs?", subject="Proofs")
    office.work()
    label(core, told, "read")
    for issue in issues:
        label(core, issue, "skip")
    sections = core.overview.sections()
    [line] = sections.needs_you
    assert (line.state, line.size, len(line.in_inbox)) == ("answer", 2, 2) and "Thursday" in line.detail
    assert [(line.who, line.detail) for line in sections.awaited] == [
        ("Maya Lindqvist", "Could you send me the proofs?")
    ]
    assert subjects(sections.to_read) == ["Keys"]
    assert [subjects(lines) for lines in sections.rest] == [["Issue 2", "Issue 1"]]
    assert subjects(core.overview.sections(limit=1).needs_you) == ["Re: Plan"], "however old it is"


def test_a_deadline_comes_first_then_people_one_writes_to_then_age(core, office):
    send(office, "Thanks.", 3, subject="Earlier")
    for hours, sender, subject, text in (
        (5, "a@a.example", "Old", "Can you help us?"),
        (4, "b@b.example", "Newer", "Can you print this?"),
        (3, SENDER, "Known", "Can you check the proofs?"),
        (0, "c@c.example", "Soon", "Can you sign it by tomorrow?"),
    ):
        office.receive(text, sender=sender, subject=subject, arrived=clock.now() - timedelta(hours=hours))
    office.work()
    assert subjects(core.overview.sections().needs_you) == ["Soon", "Known", "Old", "Newer"]
    assert "tomorrow" in core.overview.queue()[0].detail, "the dialog goes in the same order"


@pytest.mark.parametrize(("marks", "flags"), [(True, {"\\Answered", "\\Seen"}), (False, set())])
def test_a_sent_reply_marks_its_mail_and_syncing_marks_nothing(core, office, marks, flags):
    core.settings.set(MARK_ANSWERED, marks)
    draft = office.draft()
    assert flags_in(office) == {"Thursday": set()}
    core.gate.kinds["mail"].finish(carry_out(core.gate, draft), core.gate.review(draft).content)
    assert flags_in(office) == {"Thursday": flags}
    assert [[line.state for line in lines] for lines in core.overview.sections().rest] == [["replied"]]


def test_send_and_archive_leaves_a_newer_mail_in_the_inbox(core, office):
    draft = office.draft()
    with core.database.write() as session:
        action = session.get_one(Action, draft)
        action.context = action.context | {"archive": True}
    done = carry_out(core.gate, draft)
    office.receive("Or Friday.", subject="Re: Thursday", In_Reply_To=office.last_id)
    core.syncer.sync(office.account)
    for _ in range(2):
        core.marking.after_sending(done)
    assert flags_in(office) == {"Re: Thursday": set()}
    assert flags_in(office, "Archive") == {"Thursday": {"\\Answered", "\\Seen"}}


def test_opening_marks_as_read_unless_switched_off(core, office):
    office.receive("The keys are at the desk.")
    office.work()
    keys = core.marking.unread()
    core.settings.set(MARK_READ, False)
    core.marking.opened(keys)
    assert core.marking.unread() == keys != set()
    core.settings.set(MARK_READ, True)
    core.marking.opened(keys)
    assert flags_in(office) == {"Thursday": {"\\Seen"}} and core.marking.unread() == set()


def test_archiving_drops_the_draft_and_undo_brings_both_back(core, office):
    draft = office.draft()
    body = core.gate.review(draft).view.details["body"]
    handled = core.handling.archive(core.overview.sections().needs_you)
    assert (flags_in(office), waiting(core.database)) == ({}, [])
    handled.undo()
    [again] = core.gate.in_state(State.WAITING)
    assert flags_in(office) == {"Thursday": set()} and core.gate.review(again.id).view.details["body"] == body
    core.handling.archive(core.overview.sections().needs_you)
    assert waiting(core.database) == []


def test_a_snooze_hides_the_question_and_outlasts_its_deadline(core, office, pass_time, notices):
    office.receive("Can we meet?")
    [item] = office.work()
    core.handling.snooze(core.overview.sections().needs_you, clock.now() + timedelta(days=20))
    pass_time(days=19)
    core.questions.expire_overdue()
    sections = core.overview.sections()
    assert (waiting(core.database), sections.needs_you, subjects(sections.snoozed)) == ([], [], ["Thursday"])
    pass_time(days=1, minutes=1)
    core.snoozes.end_due()
    assert [one.name for one in waiting(core.database)] == [item.name]
    assert notices[-1].title == "Back from snooze"


def test_a_snooze_ends_when_the_sender_writes_again(core, office):
    label_it = office.receive("The keys are at the desk.", subject="Keys")
    office.work()
    label(core, label_it, "read")
    lines = core.overview.sections().to_read
    with pytest.raises(SaysoError, match="has passed"):
        core.handling.snooze(lines, clock.now() - timedelta(hours=1))
    core.handling.snooze(lines, clock.now() + timedelta(days=3))
    office.receive("Our news.", **NEWS)
    office.work()
    assert subjects(core.overview.sections().snoozed) == ["Keys"]
    office.receive("They are in the drawer now.", subject="Drawer")
    office.work()
    assert ("Keys", "back") in [(line.subject, line.state) for line in core.overview.sections().needs_you]


def test_a_question_stays_through_a_follow_up_until_it_is_answered(core, office, pass_time):
    asked = send(office, "Could you send me the proofs?", 1, subject="Proofs")
    office.work()
    pass_time(days=40)
    [line] = core.overview.sections().awaited
    assert line.state == "overdue"
    draft = core.follow_ups.draft_for(line.key)
    [line] = core.overview.sections().awaited
    assert (line.state, line.items) == ("follow_up", [f"a{draft.id}"])
    handled = core.handling.archive([line])
    assert (core.overview.sections().awaited, waiting(core.database)) == ([], [])
    handled.undo()
    pass_time(days=-40)
    send(office, "Just a nudge.", subject="Re: Proofs", In_Reply_To=asked)
    office.work()
    assert [line.detail for line in core.overview.sections().awaited] == ["Could you send me the proofs?"]
    office.receive(
        "Here they are.", subject="Re: Proofs", In_Reply_To=asked, arrived=clock.now() + timedelta(minutes=1)
    )
    office.work()
    assert core.overview.sections().awaited == []


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("Hi Maya,\n\nThanks. I'll send them\non Wednesday.\n\nRobin", 6),
        ("Ich schicke dir die Datei am 8. Januar.", 8),
        ("I sent them on Wednesday.", None),
        ("Will you send them on Wednesday?", None),
        ("I won't send them on Wednesday.", None),
        ("I'll send them soon.", None),
        ("The office will be closed on Wednesday.", None),
        ("We could meet on Wednesday.", None),
        ("We will meet in the studio on Wednesday.", None),
        ("I assume that we will print it on Wednesday.", None),
        ("I am away on Tuesday, but I'll send them on Thursday.", 7),
        ("My last day is January 29. I'll write to you all.", None),
        ("I will enjoy the concert on Friday.", None),
        ("The discount ends on Friday.", None),
        ("You will have the proofs on Friday.", 8),
    ],
)
def test_a_promise_names_a_later_day(text, day):
    found = promise_in(text, datetime(2027, 1, 4, 10).astimezone())
    assert (found and found[1].day) == day


def test_a_promise_offers_a_reminder_once(core, office):
    send(office, "I'll send them in three days.")
    office.work()
    [line] = core.overview.sections().needs_you
    assert (line.state, core.reminders.all()) == ("promise", [])
    core.promises.remind(line.mail.key)
    office.work()
    assert [one.text for one in core.reminders.all()] == [
        "You told Maya Lindqvist: “I'll send them in three days.”"
    ]
    assert core.overview.sections().needs_you == []


def test_a_look_alike_sender_is_pointed_out_also_in_a_search(core, office):
    send(office, "Thanks.", 3)
    office.receive("Can you send the password?", sender="Maya Lindqvist <maya@harb0ur.example>")
    office.work()
    [found] = core.overview.lines_of(core.mailbox.search("password"))
    assert found.imitates == "maya@harbour.example" and found.items
