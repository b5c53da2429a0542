from datetime import timedelta

import pytest

from agent.app.background import Background
from agent.base import clock
from agent.replies import starting
from agent.runs import rewind
from tests.support.gate import carry_out
from tests.support.mail import SENDER

START = ("yes_no", "Could you start soon?")


def move(office, source, target):
    with office.dovecot.client(office.user) as imap:
        imap.select_folder(source)
        imap.move(imap.search(), target)


def test_a_question_returns_with_its_mail(desk):
    desk.ask(START)
    for _ in range(2):
        move(desk.office, "INBOX", "Trash")
        assert desk.office.work() == []
        move(desk.office, "Trash", "INBOX")
        assert [item.detail for item in desk.office.work()] == [START[1]]


@pytest.mark.parametrize("subject", ["Thursday", "Another matter"])
@pytest.mark.parametrize("where", ["here", "elsewhere"])
def test_answering_one_of_two_mails_with_one_id_leaves_the_other(desk, subject, where):
    office, twin = desk.office, {"Message_ID": "<same@harbour.example>"}
    first = desk.ask(START, **twin)
    desk.ask(("yes_no", "Is the cover ready?"), subject=subject, **twin)
    if where == "here":
        draft = desk.core.drafts.save(desk.draft(first).with_text("Yes."))
        carry_out(desk.core.gate, draft.review.action.id)
    else:
        office.answer_from_phone(twin["Message_ID"])
    left = office.work()[-1]
    assert left.detail == "Is the cover ready?"
    second = desk.core.drafts.save(desk.draft(left).with_text("No."))
    assert "duplicate" not in [caution.code for caution in second.review.cautions]


def test_a_long_thread_is_read_once_in_a_pass(desk, monkeypatch):
    first = desk.office.receive("Shall we begin?", arrived=clock.now() - timedelta(hours=3))
    for n in range(30):
        arrived = clock.now() - timedelta(minutes=60 - n)
        desk.office.receive(f"And {n}?", arrived=arrived, In_Reply_To=first, References=first)
    assert len(desk.office.work()) == 1
    thread, reads = desk.core.mailbox.thread, []
    monkeypatch.setattr(desk.core.mailbox, "thread", lambda key: reads.append(key) or thread(key))
    recent = desk.core.mailbox.inbox(100)
    desk.core.reply_starter.start_replies(desk.office.account, recent)
    assert len(reads) == 1


def test_a_backlog_comes_a_few_at_a_time_and_new_mail_goes_first(desk, monkeypatch):
    office, core = desk.office, desk.core
    monkeypatch.setattr(starting, "MOST_OF_A_BACKLOG", 3)
    for n in range(6):
        office.receive("Hello?", subject=f"Old {n}", arrived=clock.now() - timedelta(hours=n + 1))
    core.syncer.sync(office.account)
    core.inbox.consider()
    office.receive("Hello?", subject="New", sender=SENDER, arrived=clock.now() + timedelta(seconds=2))
    core.syncer.sync(office.account)
    core.inbox.consider()
    Background(core)._advance_runs(urgent=False)
    assert [one.text for one in core.questions.unanswered()] == ["New", "Old 0", "Old 1", "Old 2"]
    for question in core.questions.unanswered():
        core.questions.dismiss(question.id)
    office.work()
    assert [item.detail for item in office.work()] == ["Old 3", "Old 4", "Old 5"]


def test_a_run_keeps_no_more_of_a_mail_than_its_asks(desk):
    item = desk.ask(START, lead="My divorce is through at last. We can go ahead.")
    kept = [step.model_dump() for step in rewind.steps_of(desk.core.gate, item.run_id)]
    assert "divorce" not in str([kept, desk.core.questions.get(item.id)])
