from datetime import timedelta

import pytest

from agent.base import clock
from agent.payments.bills.ledger import today
from connectors.errors import SaysoError
from connectors.progress import Progress
from tests.support.bills import find_bill
from tests.support.gate import NoteKind, carry_out, note
from tests.support.mail import SENDER


def announce(core):
    core.scheduler.jobs["summary"].work(Progress())


def test_each_part_comes_from_the_database_and_names_its_source(core, office, docs, notices):
    asked = {"folder": "Sent", "to": SENDER, "sender": office.address, "subject": "The proofs"}
    office.receive("Could you send me the proofs?", arrived=clock.now() - timedelta(days=8), **asked)
    arrived = office.receive("Our spring news.", subject="News", List_Id="<news.harbour.example>")
    office.work()
    late = find_bill(core, due=today() - timedelta(2))
    find_bill(core, number="R-200", due=today() + timedelta(30))
    core.gate.register(NoteKind())
    done = carry_out(core.gate, core.gate.propose(note()).id)
    core.filing.file_away("plan.pdf", b"plan", docs)
    core.journal.undo(core.filing.file_away("undone.pdf", b"undone", docs).id)

    summary = core.summaries.current()
    assert [(line.source["id"], line.alert) for line in summary.bills] == [(late.id, True)]
    assert [(line.title, line.detail) for line in summary.unanswered] == [("Maya Lindqvist", "The proofs")]
    assert [line.source["key"] for line in summary.arrived] == [core.mailbox.find(arrived).key]
    assert [line.source for line in summary.done] == [
        {"type": "file", "path": str(docs / "plan.pdf")},
        {"type": "item", "name": f"a{done.id}"},
    ]
    notices.clear()
    announce(core)
    figures = "2 waiting for you, 1 bill due, 1 mail of yours unanswered, 1 new mail."
    assert [notice.body for notice in notices] == [figures]
    assert core.summaries.current().arrived == summary.arrived, "the page shows what was announced"


def test_a_day_with_nothing_to_say_is_silent(core, notices):
    announce(core)
    assert notices == []


def test_a_summary_covers_all_the_time_since_the_last_one(core, pass_time):
    find_bill(core)
    start = clock.now()
    announce(core)
    pass_time(days=4)
    announce(core)
    assert start <= core.summaries.current().since < start + timedelta(hours=1)
    with pytest.raises(SaysoError, match="newer summary"):
        core.journal.undo(1)
