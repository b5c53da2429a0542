from datetime import timedelta
from decimal import Decimal

import pytest

from agent.base.origin import MODEL, PERSON
from agent.gate.executor import Executor
from agent.payments.bills.ledger import today
from agent.payments.paying import WAYS
from agent.payments.reading.bill import Discount
from agent.store.tables import State
from connectors.errors import SaysoError
from tests.support.banks import csv_of
from tests.support.bills import IBAN, MY_IBAN, edit, entry, find_bill, payment, scanned, warnings
from tests.support.gate import Crash, carry_out, say_yes


def by_file(core, number):
    core.payers.save("Robin Vale", MY_IBAN)
    bill = find_bill(core, number=number)
    edit(core, bill.action_id, way=WAYS["file09"])
    return carry_out(core.gate, bill.action_id).id


def test_nothing_is_handed_over_before_the_state_is_on_disk(core):
    bill, hand_offs = find_bill(core), core.bills.hand_offs
    for step in (lambda: say_yes(core.gate, bill.action_id), lambda: core.gate.hurry(bill.action_id)):
        for take in (hand_offs.get, hand_offs.export, hand_offs.another_way):
            with pytest.raises(SaysoError, match="not been handed over"):
                take(bill.action_id)
        step()
    Executor(core.gate).run_due()
    assert core.gate.get(bill.action_id).needs_attention
    assert entry(core, bill.id).status == "handed_off"
    assert scanned(hand_offs.get(bill.action_id).payment.qr_payload()).split("\n")[6:8] == [IBAN, "EUR119.00"]
    with pytest.raises(SaysoError, match="not approved as a file"):
        hand_offs.export(bill.action_id)


def test_an_interrupted_hand_off_is_completed(core, monkeypatch):
    def crash(*_):
        raise Crash

    bill = find_bill(core)
    with monkeypatch.context() as patch, pytest.raises(Crash):
        patch.setattr(core.bills, "enter_payment", crash)
        carry_out(core.gate, bill.action_id)
    executor = Executor(core.gate)
    executor.recover()
    executor.run_due()
    assert core.gate.get(bill.action_id).state == State.HANDED_OFF


def test_another_way_takes_a_new_warned_approval(core):
    first = carry_out(core.gate, find_bill(core).action_id)
    second = core.bills.hand_offs.another_way(first.id)
    assert second.state == State.WAITING and warnings(core, second.id)["duplicate"].tick
    with pytest.raises(SaysoError, match="newer payment"):
        core.bills.hand_offs.get(first.id)
    core.gate.deny(second.id)
    assert core.bills.hand_offs.get(first.id).payment.iban == IBAN


def test_a_payment_belongs_to_one_file_for_good(core, pass_time):
    alone = by_file(core, "1")
    export = core.bills.hand_offs.export
    first = export(alone)
    second, third = by_file(core, "2"), by_file(core, "3")
    both = export(second, together=True)
    pass_time(days=2)
    assert both.data.count(b"<CdtTrfTxInf>") == 2
    assert (export(alone, together=True), export(third)) == (first, both)
    core.bills.i_paid(core.gate.get(second).context["bill"])
    with pytest.raises(SaysoError, match="Another payment in this file"):
        export(third)


def test_the_approval_covers_the_way_and_the_transliterated_text(core):
    action_id = find_bill(core, payee="Müller & Söhne").action_id
    before = core.gate.review(action_id).digest
    with pytest.raises(SaysoError, match="account that you pay from"):
        edit(core, action_id, way=WAYS["file03"])
    core.payers.save("Robin Vale", MY_IBAN)
    with pytest.raises(SaysoError):
        edit(core, action_id, way=WAYS["fints"])
    assert edit(core, action_id, way=WAYS["file03"]).payer_iban == MY_IBAN
    review = core.gate.review(action_id)
    assert review.digest != before and review.view.summary == "Pay 119.00 EUR to Mueller + Soehne"


def test_the_last_way_is_offered_again_where_it_fits(core):
    by_file(core, "1")
    assert payment(core, find_bill(core, number="2").action_id).way == "file09"
    assert payment(core, find_bill(core, number="3", currency="GBP").action_id).way == "app"


@pytest.mark.parametrize(
    "changes", [{"iban": "DE00 1234"}, {"amount": "0"}, {"payee": " "}, {"currency": "€"}]
)
def test_a_bad_edit_changes_nothing(core, changes):
    action_id = find_bill(core).action_id
    with pytest.raises(SaysoError):
        edit(core, action_id, **changes)
    assert core.gate.get(action_id).version == 1


def test_a_discount_is_offered_until_its_deadline(core, pass_time):
    offer = Discount(Decimal("116.62"), today() + timedelta(3))
    taken, left = (find_bill(core, number=number, discount=offer).action_id for number in "12")
    field = next(one for one in core.gate.review(taken).view.fields if one.name == "discount")
    assert payment(core, taken).amount == 119
    assert edit(core, taken, discount=field.choices[1]).amount == offer.amount
    assert list(warnings(core, taken)) == ["new_payee"]
    pass_time(days=4)
    assert "discount_expired" in warnings(core, taken)
    core.gate.review(left, freshen=True)
    assert payment(core, left).discount is None


def test_a_payment_without_a_bill_joins_the_ledger_once_approved(core):
    def propose(origin=PERSON, amount="50"):
        given = {"iban": IBAN, "reference": "Rent", "origin": origin, "proposed_by": "an agent"}
        return core.gate.propose(core.bills.propose_payment("Ann Lee", amount, "eur", **given))

    for wrong in ({"origin": MODEL}, {"amount": "-5"}, {"amount": Decimal("NaN")}, {"amount": "10.555"}):
        with pytest.raises(SaysoError):
            propose(**wrong)
    action = propose()
    assert propose().id == action.id and core.bills.all() == []
    carry_out(core.gate, action.id)
    assert [(one.payee, one.status) for one in core.bills.all()] == [("Ann Lee", "handed_off")]
    assert list(warnings(core, propose().id)) == ["duplicate"]


def test_the_person_is_told_when_the_code_is_ready(core, notices):
    carry_out(core.gate, find_bill(core).action_id)
    assert notices[-1].review and "no money has moved yet" in notices[-1].body


def test_a_line_that_may_have_paid_the_bill_is_shown_before_the_yes(core):
    bill = find_bill(core, iban=None, account="60-16-13 31926819", days_ago=5)
    core.banks.import_statement("a.csv", csv_of((-2, "-119.00", "Corner Cafe", "", "Card")))
    assert "on_statement" not in warnings(core, bill.action_id)
    core.banks.import_statement("b.csv", csv_of((-1, "-119.00", "HARBOUR PRINT", "", "R-100")))
    assert warnings(core, bill.action_id)["on_statement"].tick
    core.matcher.rule_out(core.matcher.suggestions()[0].line.id, bill.id)
    assert "on_statement" not in warnings(core, bill.action_id)


def test_a_hand_off_that_was_given_up_no_longer_waits(core):
    bill = find_bill(core)
    carry_out(core.gate, bill.action_id)
    core.bills.reopen(bill.id, "You said that it is not paid.")
    assert not core.gate.get(bill.action_id).needs_attention
