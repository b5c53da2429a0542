import itertools

import pytest

from connectors.errors import SaysoError
from connectors.progress import Progress
from tests.support.banks import PAYEE, PAYEE_IBAN, add_bill, camt_of, csv_of, mt940_of, status, today
from tests.support.gate import Crash, carry_out

OTHER_IBAN, RF = "DE02500105170137075030", "RF18539007547034"
PAID = (-2, "-119.00", PAYEE, PAYEE_IBAN, "Invoice 2024-17")
RETURNED = (-1, "119.00", PAYEE, PAYEE_IBAN, "Retoure: account closed")
COFFEE = (-2, "-3.20", "Corner Cafe", "", "Card")


def take(core, *rows, written=csv_of):
    return core.banks.import_statement("export.csv", written(*rows))


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        (PAID, "paid"),
        ((-2, "-119.00", "", "", "RF18 5390 0754 7034"), "paid"),
        ((-2, "-119.00", "", "", f"{PAYEE_IBAN} no. 2024 17"), "paid"),
        ((-2, "-119.00", PAYEE, PAYEE_IBAN, "Invoice 2024-171"), "suggested"),
        ((-2, "-119.00", PAYEE, OTHER_IBAN, f"Invoice 2024-17 {RF}"), "suggested"),
        ((-2, "-119.00", "PAPER MILL", "", "2024-17"), "suggested"),
        ((-2, "-119.00", "", "", ""), "suggested"),
        ((-2, "-118.00", *PAID[2:]), "nothing"),
        ((-2, "119.00", *PAID[2:]), "nothing"),
        ((-40, "-119.00", PAYEE, PAYEE_IBAN, RF), "nothing"),
    ],
)
def test_what_counts_as_proof(core, row, expected):
    bill = add_bill(core, reference=RF)
    take(core, row, COFFEE)
    found = "suggested" if core.matcher.suggestions() else "nothing"
    assert ("paid" if status(core, bill) == "paid" else found) == expected


def test_another_currency_or_a_pending_line_is_no_proof(core):
    bill = add_bill(core)
    core.banks.import_statement("a.csv", csv_of(PAID).replace(b"EUR", b"USD"))
    said = core.banks.import_statement("a.xml", camt_of(PAID).replace(b"BOOK", b"PDNG"))
    assert (status(core, bill), said) == (
        "due",
        "Imported 0 new lines. Left out 1 line that the bank has not booked.",
    )


@pytest.mark.parametrize(("first", "second"), list(itertools.product([csv_of, mt940_of, camt_of], repeat=2)))
def test_overlapping_files_make_no_doubles(core, first, second):
    take(core, PAID, COFFEE, COFFEE, written=first)
    next_invoice, tea = (*PAID[:4], "Invoice 2024-18"), (-2, "-3.20", "Station Kiosk", "", "Contactless")
    said = take(core, next_invoice, tea, COFFEE, COFFEE, COFFEE, PAID, written=second)
    assert said == "Imported 3 new lines. Sayso already had 3 lines."
    assert take(core, PAID, COFFEE, COFFEE, tea, written=first).startswith("Imported 0 new")
    texts = sorted(line.text for line in core.banks.recent_lines())
    assert texts == ["Card", "Card", "Card", "Contactless", "Invoice 2024-17", "Invoice 2024-18"]


def test_a_report_and_a_fuller_statement_hold_one_line(core):
    take(core, (*PAID[:2], "DRUCKEREI BOEHM", "", ""), written=camt_of)
    take(core, (*PAID[:2], "Druckerei Böhm", *PAID[3:]), written=camt_of)
    assert [(line.iban, line.text) for line in core.banks.recent_lines()] == [PAID[3:]]


def test_one_line_settles_one_bill(core):
    bills = [add_bill(core), add_bill(core, "2024-18")]
    take(core, (*PAID[:4], "2024-17 and 2024-18"))
    first, second = core.matcher.suggestions()
    core.matcher.confirm(first.line.id, first.bill_id)
    with pytest.raises(SaysoError, match="meanwhile"):
        core.matcher.confirm(second.line.id, second.bill_id)
    assert sorted(status(core, bill) for bill in bills) == ["due", "paid"]


def test_a_suggestion_that_was_ruled_out_stays_away(core):
    bill = add_bill(core)
    take(core, (-2, "-119.00", "Shoes", "", ""))
    core.matcher.rule_out(core.banks.recent_lines()[0].id, bill)
    take(core, (-2, "-119.00", "Shoes", "", ""))
    assert (core.matcher.suggestions(), status(core, bill)) == ([], "due")


def test_a_bill_found_later_is_matched(core):
    take(core, PAID)
    topics = []
    core.events.changed.listen(topics.append)
    bill = add_bill(core)
    assert "jobs" in topics
    assert core.scheduler.jobs["match statements"].work(Progress()) == "Found the payment of 1 bill."
    assert (status(core, bill), core.bills.get(bill).paid_on) == ("paid", today(-2))


def test_a_return_reopens_and_a_second_payment_settles(core, notices):
    bill = add_bill(core)
    take(core, PAID)
    assert take(core, PAID, RETURNED).endswith("1 payment came back.")
    assert status(core, bill) == "due" and "came back" in notices[-1].body
    take(core, PAID, RETURNED, (0, *PAID[1:]))
    assert (status(core, bill), core.bills.get(bill).paid_on) == ("paid", today())


def test_an_ordinary_credit_from_the_payee_is_no_return(core):
    bill = add_bill(core)
    take(core, PAID, (*RETURNED[:4], "Your invoice 88"))
    assert status(core, bill) == "paid"


def test_a_return_reopens_a_bill_that_the_person_ticked_off(core):
    bill = add_bill(core)
    carry_out(core.gate, core.bills.queue(bill).id)
    core.bills.i_paid(bill)
    take(core, (0, *PAID[1:]), (0, *RETURNED[1:]))
    assert status(core, bill) == "due"


def test_a_crash_before_the_bill_hears_loses_nothing(core, monkeypatch):
    def crash(*_):
        raise Crash

    bill = add_bill(core)
    with monkeypatch.context() as patch, pytest.raises(Crash):
        patch.setattr(core.bills, "mark_paid", crash)
        take(core, PAID)
    core.matcher.run()
    assert status(core, bill) == "paid"


def test_starting_over_keeps_the_lines_that_settled_a_bill(core):
    add_bill(core)
    take(core, PAID, COFFEE)
    core.banks.forget_unmatched()
    assert [line.text for line in core.banks.recent_lines()] == ["Invoice 2024-17"]
