"""The real python-fints client, gate and payment kind, against the loopback bank."""

import re
from dataclasses import replace
from datetime import timedelta

import pytest

from agent.app.core import Core
from agent.gate.executor import Executor
from agent.payments.banks import asking
from agent.payments.bills.payment import payment_in
from agent.payments.payers import Access, pin_name
from agent.store.tables import State
from connectors.banks import fints_link
from connectors.errors import SaysoError
from connectors.progress import Progress
from tests.servers.bank import CUT, HANG, IBAN, PIN, TAN, USER
from tests.support.banks import (
    PAYEE,
    PAYEE_IBAN,
    add_bill,
    add_login,
    answer_with,
    camt_of,
    mt940_of,
    queue_transfer,
    status,
)
from tests.support.gate import carry_out

PAID = (0, "-119.00", PAYEE, PAYEE_IBAN, "Invoice 2024-17")


@pytest.fixture
def transfer(core, bank):
    add_login(core, bank)
    return queue_transfer(core, add_bill(core))


@pytest.fixture
def pay(core, bank, transfer, pass_time):
    """Carries it out, and then gives the executor every chance to send it again."""

    def pay(*answers):
        pay.asked = answer_with(core, *answers)
        carry_out(core.gate, transfer)
        for _ in range(2):
            pass_time(minutes=2)
            Executor(core.gate).run_due()
        assert len(pay.asked) == len(answers)
        assert len(bank.orders) <= 1 and bank.steps.count("confirm") <= 1
        return core.gate.get(transfer)

    return pay


def approve(bank):
    def in_the_app():
        bank.approved_in_app = True
        return "done"

    return in_the_app


@pytest.mark.parametrize(("versions", "used"), [(["03", "09"], "09"), (["03"], "03")])
def test_a_typed_tan_pays_what_was_approved(core, bank, pay, versions, used):
    bank.versions = versions
    action = pay(f" {TAN[:3]} {TAN[3:]}")
    assert action.state == State.DONE
    assert bank.executed == [payment_in(core.gate.review(action.id).content).order(used).decode()]
    [question] = pay.asked
    assert (question.style, question.asked_by) == ("secret", "Loopback Bank")
    assert f"Pay 119.00 EUR to {PAYEE}.\n\nÜberweisung\nBitte freigeben" in question.text
    stored = b"".join(file.read_bytes() for file in core.home.glob("sayso.db*"))
    assert TAN.encode() not in stored and PIN.encode() not in stored


def test_an_order_that_needs_no_tan(bank, pay):
    bank.order_needs_no_tan, bank.payee_result = True, "RCVC"
    assert (pay().state, len(bank.executed)) == (State.DONE, 1)


def test_the_app_is_chosen_and_approves_the_login_and_the_order(bank, pay):
    bank.methods, bank.login_needs_tan = ["typed", "app"], True
    assert pay("946", "done", approve(bank), "done").state == State.DONE
    assert "not seen the approval" in pay.asked[2].title
    assert len(bank.executed) == 1


@pytest.mark.parametrize(("approved", "state"), [(True, State.DONE), (False, State.UNKNOWN)])
def test_an_app_question_that_nobody_answers(bank, pay, monkeypatch, approved, state):
    monkeypatch.setattr(asking, "ANSWER_WITHIN", timedelta())
    bank.methods, bank.approved_in_app = ["app"], approved
    assert (pay().state, len(bank.executed)) == (state, approved)


@pytest.mark.parametrize("polling", [False, True])
@pytest.mark.parametrize(
    ("result", "answers", "state", "told"),
    [
        ("RCVC", [TAN], State.DONE, "Bitte freigeben"),
        ("RVNM", ["pay", TAN], State.DONE, "does not match"),
        ("RVNM", ["stop"], State.FAILED, "does not match"),
        ("RVMC", ["stop"], State.FAILED, "close to"),
        ("RVNA", [None], State.UNKNOWN, "could not check"),
        ("PDNG", ["stop"], State.FAILED, "could not check"),
    ],
)
def test_verification_of_payee(bank, pay, polling, result, answers, state, told):
    bank.payee_result, bank.payee_polling = result, polling
    assert (pay(*answers).state, len(bank.executed)) == (state, state == State.DONE)
    assert told in pay.asked[0].text
    assert ("Paper Mill Holding" in pay.asked[0].text) == (result == "RVMC" and not polling)
    assert bank.steps.count("poll payee") == 2 * polling


@pytest.mark.parametrize("polling", [False, True])
def test_a_matching_payee_with_the_app(bank, pay, polling):
    bank.methods, bank.payee_result, bank.payee_polling = ["app"], "RCVC", polling
    assert (pay("done", approve(bank)).state, len(bank.executed)) == (State.DONE, 1)


@pytest.mark.parametrize(
    ("when", "step", "fault", "answers", "state", "executed"),
    [
        ("before", "order", "9210 Konto gesperrt", [], State.FAILED, 0),
        ("before", "order", "9010 XML nicht lesbar", [], State.FAILED, 0),
        ("before", "order", "3945 Freigabe nicht möglich", [], State.UNKNOWN, 0),
        ("before", "order", CUT, [], State.UNKNOWN, 0),
        ("before", "tan", "9230 Deckung fehlt", [TAN], State.FAILED, 0),
        ("before", "tan", None, ["000000"], State.FAILED, 0),
        ("before", "tan", None, [None], State.UNKNOWN, 0),
        ("before", "order", "0010 Entgegengenommen", [], State.UNKNOWN, 0),
        ("after", "tan", "9000 Ergebnis unklar", [TAN], State.UNKNOWN, 1),
        ("after", "tan", "9999 Technischer Fehler", [TAN], State.UNKNOWN, 1),
        ("after", "tan", "3060 Bitte Hinweise beachten", [TAN], State.UNKNOWN, 1),
        ("after", "tan", CUT, [TAN], State.UNKNOWN, 1),
        ("after", "tan", HANG, [TAN], State.UNKNOWN, 1),
        ("before", "end", CUT, [TAN], State.DONE, 1),
    ],
)
def test_only_explicit_answers_count(bank, pay, monkeypatch, when, step, fault, answers, state, executed):
    def strike():
        if fault == HANG or step == "end":
            return fault if bank.orders else None
        return fault

    if fault == HANG:
        monkeypatch.setattr(fints_link, "ANSWER_SECONDS", 2)
    getattr(bank, when)[step] = strike
    action = pay(*answers)
    assert (action.state, len(bank.executed), bank.steps.count("order")) == (state, executed, 1)
    if fault not in (None, CUT, HANG):
        assert fault[5:] in action.note


@pytest.mark.parametrize("approval", ["typed", "app", "none"])
def test_sparkasse_and_dkb_accept_an_order_with_0010(bank, pay, approval):
    bank.success, bank.order_needs_no_tan = "0010 Der Auftrag wurde entgegengenommen", approval == "none"
    bank.methods = ["app" if approval == "app" else "typed"]
    answers = {"typed": [TAN], "app": [approve(bank)], "none": []}[approval]
    assert (pay(*answers).state, len(bank.executed)) == (State.DONE, 1)


def test_0010_is_no_acceptance_while_the_payee_is_in_doubt(bank, pay):
    bank.order_needs_no_tan, bank.success = True, "0010 Entgegengenommen+3090::Ergebnis prüfen"
    assert pay().state == State.UNKNOWN


def test_consorsbank_asks_for_the_login_tan_at_another_segment(bank, pay):
    bank.login_needs_tan, bank.login_challenge_about = True, "HKIDN"
    assert (pay(TAN, TAN).state, len(bank.executed)) == (State.DONE, 1)


@pytest.mark.parametrize("method", ["typed", "app"])
def test_a_challenge_that_only_3091_announces_is_met(bank, pay, method):
    bank.methods, bank.payee_result, bank.waives_confirmation = [method], "RCVC", True
    assert (pay(TAN if method == "typed" else approve(bank)).state, len(bank.executed)) == (State.DONE, 1)


def test_an_app_approval_with_a_method_of_version_6(bank, pay):
    bank.methods, bank.tan_version = ["app"], 6
    assert (pay(approve(bank)).state, len(bank.executed)) == (State.DONE, 1)


def test_optical_chiptan_is_not_offered(bank, pay):
    bank.methods = ["optical", "typed"]
    assert pay(TAN).state == State.DONE


def test_with_only_optical_chiptan_no_order_leaves(bank, pay):
    bank.methods = ["optical"]
    action = pay()
    assert (action.state, bank.orders) == (State.FAILED, [])
    assert "chipTAN optisch" in action.note


def test_optical_chiptan_that_was_chosen_earlier_is_replaced(core, bank, pay, monkeypatch):
    bank.methods = ["optical", "typed"]
    with monkeypatch.context() as patch:
        patch.setattr("connectors.banks.fints._needs_picture", lambda _: False, raising=False)
        answer_with(core, "911")
        core.banks.fetch(IBAN, Progress())
    pay(TAN)
    assert bank.methods_used[-1] == "942"


def test_the_confirmation_of_a_payee_is_no_acceptance(bank, pay):
    bank.payee_result, bank.before["confirm"] = "RVNM", "0020 Bestätigung erhalten"
    assert pay("pay").state == State.UNKNOWN


def test_an_error_about_a_poll_is_no_refusal_of_the_order(bank, pay):
    bank.methods, bank.after["poll app"] = ["app"], "9210 Zu viele Abfragen"
    assert (pay(approve(bank)).state, len(bank.executed)) == (State.UNKNOWN, 1)


def test_a_link_lost_before_the_order_is_tried_again(bank, pay):
    faults = iter([CUT, None])
    bank.before["accounts"] = lambda: next(faults)
    assert (pay(TAN).state, len(bank.executed)) == (State.DONE, 1)


def test_undo_works_until_the_order_leaves(core, bank, pay, transfer):
    bank.before["accounts"] = lambda: core.gate.undo(transfer)
    assert (pay().state, bank.orders) == (State.WAITING, [])


def test_a_statement_proves_an_unknown_transfer(core, bank, pay, transfer):
    bank.after["tan"] = CUT
    assert pay(TAN).state == State.UNKNOWN
    for own_id, state in (
        ("OTHER1", State.UNKNOWN),
        (re.search("EndToEndId>(.*?)<", bank.executed[0])[1], State.DONE),
    ):
        core.banks.import_statement("a.xml", camt_of((0, "-119.00", "", "", ""), end_to_end_id=own_id))
        Executor(core.gate).run_due()
        assert core.gate.get(transfer).state == state


@pytest.mark.parametrize("fault", [None, CUT, "9999 Fehler"])
def test_a_wrong_pin_is_tried_once(core, bank, pay, fault):
    core.banks.fetch(IBAN, Progress())
    add_login(core, bank, iban="DE62370400440532013001")
    core.banks.fetch(IBAN, Progress())
    core.secrets.set(pin_name(f"37040044/{USER}"), "changed at the bank")
    bank.after["login"] = fault
    action = pay()
    assert action.state == State.FAILED and "Settings" in action.note

    restarted = Core(core.home, core.secrets)
    assert carry_out(restarted.gate, restarted.gate.propose_again(action.id).id).state == State.FAILED
    assert restarted.scheduler.jobs["fetch statements"].work(Progress()) == ""
    for account in restarted.payers.all():
        restarted.payers.save(account.holder, account.iban, "Renamed", account.access)
        with pytest.raises(SaysoError, match="will not try it again"):
            restarted.banks.fetch(account.iban, Progress())
    restarted.close()
    assert (bank.wrong_pins, bank.orders) == (1, [])

    bank.after.clear()
    add_login(core, bank)
    assert core.banks.fetch(IBAN, Progress()) == "Imported 0 new lines."


def test_a_bank_that_is_not_trusted_gets_no_pin(core, bank, pay):
    core.payers.save("Robin Vale", IBAN, "", Access(bank.url, USER, "TEST", PIN))
    assert "not trusted" in pay().note
    assert (bank.steps, core.payers.all()[0].pin_blocked) == ([], False)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"url": "http://127.0.0.1/fints"}, "https://"),
        ({"product_id": " "}, "product id"),
        ({"url": "https://127.0.0.1/elsewhere"}, "PIN is missing"),
    ],
)
def test_a_login_is_checked(core, bank, change, message):
    add_login(core, bank)
    [account] = core.payers.all()
    with pytest.raises(SaysoError, match=message):
        core.payers.save("Robin Vale", IBAN, "", replace(account.access, **change))
    core.payers.remove(account.id)
    assert core.secrets.get(pin_name(f"37040044/{USER}")) is None


@pytest.mark.parametrize("as_camt", [False, True])
def test_fetched_statements_settle_bills(core, bank, as_camt):
    add_login(core, bank)
    bill = add_bill(core)
    bank.mt940, bank.camt = mt940_of(PAID).decode("latin-1"), camt_of(PAID).decode() if as_camt else None
    assert core.banks.fetch(IBAN, Progress()) == "Imported 1 new line. Found the payment of 1 bill."
    assert status(core, bill) == "paid"
    assert core.scheduler.jobs["fetch statements"].work(Progress()) == ""
    assert len(core.banks.recent_lines()) == 1


def test_the_daily_job_stops_once_the_bank_wants_a_tan(core, bank):
    add_login(core, bank)
    job = core.scheduler.jobs["fetch statements"].work
    assert (job(Progress()), bank.steps) == ("", [])
    core.banks.fetch(IBAN, Progress())
    bank.login_needs_tan = True
    with pytest.raises(SaysoError, match="Fetch statements"):
        job(Progress())
    bank.steps.clear()
    assert (job(Progress()), bank.steps, core.questions.unanswered()) == ("", [], [])
