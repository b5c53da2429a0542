"""What the review window must do for drills, hand-offs, broken items and the question about old bills."""

import random
from decimal import Decimal

import pytest

from agent.gate import audit
from agent.gate.executor import Executor
from agent.oversight.drills import plant
from agent.store.tables import State
from connectors.mail.message import Address
from desktop_app.review.drill_page import DrillPage
from tests.support.bills import IBAN, OTHER_IBAN, entry, find_bill
from tests.support.gate import NoteKind, carry_out, note
from tests.support.windows import find_button, press, text_on

SLOWLY = 20_000
NOBODY = Address("", "")


@pytest.mark.parametrize("leave", ["close", "later"])
def test_a_drill_owns_up_however_it_is_left(qtbot, ui, office, notices, leave):
    core = office.core
    drills = [drill := plant(core.gate.review(office.draft()), random.Random(0))]
    core.drills.before = lambda _: drills.pop() if drills else None

    def last_event():
        return audit.latest(core.database, 1)[0].event

    ui.review()
    qtbot.waitUntil(lambda: isinstance(ui.dialog.page, DrillPage) and last_event() == "drill_shown")
    ui.dialog.close() if leave == "close" else ui.dialog.page.later()
    qtbot.waitUntil(lambda: any(drill.planted in notice.body for notice in notices))
    assert last_event() == "drill_left"


def test_a_payments_own_values_follow_its_yes_while_another_is_handed_off(qtbot, ui, core):
    carry_out(core.gate, find_bill(core, number="R-0", days_ago=60, amount=Decimal(200)).action_id)
    carry_out(core.gate, find_bill(core, payee="Kiln Coffee", iban=OTHER_IBAN, sender=NOBODY).action_id)
    bill = find_bill(core, number="R-2", amount=Decimal(270))
    ui.review(f"a{bill.action_id}")
    qtbot.waitUntil(lambda: bool((pay := find_button(ui.dialog, "Pay")) and pay.isEnabled()), timeout=SLOWLY)
    press(qtbot, ui.dialog, "Pay")
    qtbot.waitUntil(lambda: core.gate.get(bill.action_id).state == State.APPROVED)
    Executor(core.gate).run_due()
    qtbot.waitUntil(lambda: bool(find_button(ui.dialog, "Copy")), timeout=SLOWLY)
    shown = text_on(ui.dialog.page).replace(" ", "")
    assert (IBAN in shown, "270.00" in shown, "200.00" in shown, OTHER_IBAN in shown) == (
        True,
        True,
        False,
        False,
    )


def test_an_item_that_cannot_be_drawn_is_denied_in_the_window(qtbot, ui, core):
    core.gate.register(kind := NoteKind())
    action = core.gate.propose(note())
    kind.show = lambda _: 1 / 0
    ui.review()
    qtbot.waitUntil(lambda: "cannot be approved" in text_on(ui.dialog))
    for _ in range(2):
        press(qtbot, ui.dialog, "Deny")
    qtbot.waitUntil(lambda: core.gate.get(action.id).state == State.DENIED)


def test_the_bills_that_are_ticked_are_queued_and_the_others_paid(qtbot, ui, core):
    bills = [find_bill(core, number=f"R-{n}", amount=Decimal(n), before_sayso=True) for n in (10, 20)]
    core.still_to_pay.ask()
    ui.review()
    qtbot.waitUntil(lambda: bool(find_button(ui.dialog, "None of them")))
    ui.dialog.page.confirm_key()
    ui.dialog.page.boxes[str(bills[0].id)].click()
    press(qtbot, ui.dialog, "This one")
    qtbot.waitUntil(lambda: bool(core.runner.ready()))
    core.runner.advance(core.runner.ready()[0].id)
    assert [entry(core, bill.id).status for bill in bills] == ["waiting", "paid"]
    qtbot.waitUntil(lambda: "Pay 10.00 EUR" in text_on(ui.dialog))
