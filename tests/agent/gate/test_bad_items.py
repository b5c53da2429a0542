"""One bad item never stops the rest, and a long queue is listed without reading the ledger for each."""

from decimal import Decimal

import pytest
from sqlalchemy import event

from agent.store.bills import StoredBill
from agent.store.tables import State
from connectors.errors import SaysoError
from tests.support.bills import find_bill
from tests.support.commands import call
from tests.support.gate import NoteKind, carry_out, note, say_yes


def test_an_argument_that_is_not_utf_8_is_read_as_its_sender_meant_it(office):
    arguments = ("propose", "mail", "--to", "ruth@fernwood.example", "--subject", "M\udcfcller")
    assert call(office.core, *arguments, body="Hello")[1] == []
    [row], errors = call(office.core, "queue")
    assert (row["details"]["subject"], errors) == ("Müller", [])


def test_half_a_character_from_anywhere_leaves_the_queue_whole(core):
    core.gate.register(NoteKind())
    core.gate.propose(note(context={"about": "\ud83d"}))
    core.runner.start("none", "key", "Half \ud83d", {})
    assert [row["id"] for row in call(core, "queue")[0]] == ["a1"]


@pytest.mark.parametrize("broken", ["show", "check", "freshen"])
def test_an_item_that_cannot_be_drawn_can_be_denied_and_not_approved(core, broken):
    core.gate.register(kind := NoteKind())
    bad, _ = core.gate.propose(note()).id, find_bill(core)
    setattr(kind, broken, lambda *_: 1 / 0)
    kind.obsolete = lambda _: 1 / 0
    core.gate.withdraw_obsolete()
    rows, errors = call(core, "queue")
    assert (len(rows), errors) == (2, [])
    assert [caution.code for caution in core.gate.review(bad, freshen=True).cautions] == ["unreadable"]
    if broken != "freshen":
        with pytest.raises(SaysoError, match="cannot be approved"):
            say_yes(core.gate, bad)
    core.gate.deny(bad)
    assert core.gate.get(bad).state == State.DENIED


def test_listing_reads_each_bill_of_a_payee_a_few_times_and_not_once_for_each_other(core):
    for number in range(30):
        find_bill(core, number=f"R-{number}", amount=Decimal(100 + number))
    loaded = []

    def count(*_):
        loaded.append(1)

    event.listen(StoredBill, "load", count)
    try:
        assert len(call(core, "queue")[0]) == 30
        first = len(loaded)
        call(core, "queue")
    finally:
        event.remove(StoredBill, "load", count)
    assert first == len(loaded) <= 3 * 30


def test_the_listing_follows_each_change(core):
    def codes():
        return {row["id"]: [one["code"] for one in row["warnings"]] for row in call(core, "queue")[0]}

    first = find_bill(core, number="R-1", amount=Decimal(100))
    second = find_bill(core)
    assert codes()["a2"] == ["new_payee"]
    carry_out(core.gate, first.action_id)
    assert codes()[f"a{second.action_id}"] == []
