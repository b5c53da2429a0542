"""Once the clock is right, nothing is lost."""

from datetime import timedelta

import pytest

from agent.base import clock
from agent.gate.executor import Executor
from agent.payments.bills.ledger import today
from agent.policy.rules import Rule, Then, When
from agent.store.tables import State
from connectors.progress import Progress
from tests.servers.dovecot import HOST, PASSWORD
from tests.support.bills import SELLER, entry, find_bill, invoice_text, payment
from tests.support.gate import carry_out, say_yes
from tests.support.mail import SENDER, Office, parsed


def work(office):
    office.core.questions.expire_overdue()
    return [item.kind for item in office.work()]


@pytest.mark.parametrize("known", [False, True])
def test_a_question_that_lapsed_under_a_wrong_clock_is_asked_again(office, pass_time, known):
    if known:
        office.receive("See you.", folder="Sent", to=SENDER, sender=office.address, subject="Hello")
    office.receive("Hi,\n\nCan we meet on Thursday?\n\nMaya")
    [question] = office.work()
    pass_time(days=365)
    assert "question" not in work(office)
    pass_time(days=-365)
    assert work(office) == ["question"]
    office.core.questions.answer(question.id, "Thursday works for me.")
    [draft] = office.work()
    assert "Thursday works for me." in office.core.gate.review(draft.id).view.details["body"]


def test_a_question_that_really_lapsed_stays_so_after_a_small_correction(office, pass_time):
    office.receive("Hi,\n\nCan we meet on Thursday?\n\nMaya")
    work(office)
    pass_time(days=8)
    work(office)
    pass_time(hours=-2)
    assert work(office) == []


@pytest.mark.parametrize(
    ("fast", "corrected"), [(timedelta(hours=2), False), (timedelta(hours=2), True), (timedelta(365), True)]
)
def test_an_account_added_with_a_fast_clock_queues_its_new_bills(
    core, dovecot, smtp_server, mail_user, pass_time, fast, corrected
):
    now = clock.now()
    pass_time(seconds=fast.total_seconds())
    servers = {"imap": (HOST, dovecot.tls_port), "smtp": (HOST, smtp_server.starttls_port)}
    account = core.accounts.add(mail_user.address, PASSWORD, ca_pem=dovecot.ca_pem, **servers)
    core.policy.rules.save(Rule(When(sender="news.example"), Then(notify=True)))
    office = Office(core, dovecot, smtp_server, mail_user, account)
    if corrected:
        pass_time(seconds=-fast.total_seconds())
    else:
        work(office)
    office.receive(invoice_text(), subject="Invoice", sender=str(SELLER), arrived=now + timedelta(seconds=1))
    assert work(office) == ["payment"]
    assert core.policy.rules.all()[0].since <= clock.now()


def test_a_clock_set_back_in_the_undo_time_does_not_hold_the_mail(office, pass_time):
    gate, executor = office.core.gate, Executor(office.core.gate)
    say_yes(gate, draft := office.draft())
    pass_time(hours=-1)
    executor.run_due()
    assert gate.get(draft).state == State.APPROVED
    pass_time(seconds=11)
    executor.run_due()
    assert gate.get(draft).state == State.DONE


def test_bills_come_through_a_year_that_never_was(core, pass_time, notices):
    due = find_bill(core, due=today() + timedelta(10))
    pass_time(days=365)
    core.bills.announce_due(Progress())
    core.gate.review(due.action_id, freshen=True)
    found = find_bill(core, number="R-2", days_ago=366, before_sayso=True)
    pass_time(days=-365)
    core.inbox.consider()
    assert entry(core, found.id).status == "possibly_paid"
    core.gate.review(due.action_id, freshen=True)
    assert payment(core, due.action_id).date == today()
    notices.clear()
    pass_time(days=8)
    core.bills.announce_due(Progress())
    assert ["is due on" in notice.title for notice in notices] == [True]


def test_a_mail_is_dated_at_its_yes_even_if_its_window_stood_open_for_hours(office, pass_time):
    draft = office.draft()
    pass_time(hours=5)
    assert carry_out(office.core.gate, draft).state == State.DONE
    assert abs(parsed(office.smtp.received[0].data)["Date"].datetime - clock.now()) < timedelta(minutes=1)
