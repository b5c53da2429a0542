"""Bills, statements and a person who answers the bank."""

from datetime import timedelta
from decimal import Decimal

from agent.base import clock
from agent.gate.kind import File
from agent.payments.bills.intake import Find
from agent.payments.payers import Access
from agent.payments.paying import WAYS
from agent.payments.reading.bill import Bill
from tests.servers.bank import IBAN, PIN, USER

PAYEE, PAYEE_IBAN = "Paper Mill GmbH", "DE02120300000000202051"


def today(days=0):
    return clock.now().astimezone().date() + timedelta(days)


def add_bill(core, number="2024-17", amount="119.00", **more):
    facts = {"payee": PAYEE, "iban": PAYEE_IBAN, "currency": "EUR", "issued": today(-10), "verdict": "pay"}
    bill = Bill(number=number, amount=Decimal(amount), **facts | more)
    return core.bills.enter(Find(bill, clock.now(), File("bill.pdf", number.encode()))).bill.id


def status(core, bill_id):
    return next(entry.status for entry in core.bills.all() if entry.id == bill_id)


def add_login(core, bank, pin=PIN, iban=IBAN):
    core.payers.save("Robin Vale", iban, "Loopback Bank", Access(bank.url, USER, "TEST", pin, bank.ca_pem))


def queue_transfer(core, bill_id):
    action = core.bills.queue(bill_id)
    core.gate.edit(action.id, action.digest, {"way": WAYS["fints"]})
    return action.id


def answer_with(core, *answers):
    """Answers each question as it opens; None dismisses it. Returns the list of those asked."""
    asked, left = [], list(answers)

    def on_notice(_):
        for question in core.questions.unanswered():
            if left:
                asked.append(question)
                answer = left.pop(0)
                answer = answer() if callable(answer) else answer
                core.questions.dismiss(question.id) if answer is None else core.questions.answer(
                    question.id, answer
                )

    core.events.notice.listen(on_notice)
    return asked


def csv_of(*rows):
    """Each row is (days from today, amount, name, IBAN, text)."""
    lines = [f"{today(days)};{amount};{name};{iban};{text};EUR" for days, amount, name, iban, text in rows]
    return "\n".join(["Booking date;Amount;Name;IBAN;Reference;Currency", *lines]).encode()


def mt940_of(*rows):
    lines = [f":20:START\r\n:25:37040044/532013000\r\n:28C:1\r\n:60F:C{today(-30):%y%m%d}EUR0,00"]
    for days, amount, name, iban, text in rows:
        mark, size = ("D", amount[1:]) if amount[0] == "-" else ("C", amount)
        lines.append(f":61:{today(days):%y%m%d}{mark}R{size.replace('.', ',')}NTRFNONREF")
        lines.append(f":86:116?00SEPA?20{text}\r\n?31{iban}?32{name}")
    return "\r\n".join([*lines, f":62F:C{today():%y%m%d}EUR0,00\r\n-"]).encode("latin-1")


def camt_of(*rows, end_to_end_id="NOTPROVIDED", details=""):
    entries = []
    for days, amount, name, iban, text in rows:
        mark, party = ("DBIT", "Cdtr") if amount[0] == "-" else ("CRDT", "Dbtr")
        entries.append(
            f'<Ntry><Amt Ccy="EUR">{amount.lstrip("-")}</Amt><CdtDbtInd>{mark}</CdtDbtInd>'
            "<Sts><Cd>BOOK</Cd></Sts>"
            f"<BookgDt><Dt>{today(days)}</Dt></BookgDt><NtryDtls><TxDtls><Refs><EndToEndId>{end_to_end_id}"
            f"</EndToEndId></Refs><RltdPties><{party}><Pty><Nm>{name}</Nm></Pty></{party}><{party}Acct><Id>"
            f"<IBAN>{iban}</IBAN></Id></{party}Acct></RltdPties><RmtInf><Ustrd>{text}</Ustrd></RmtInf>{details}"
            "</TxDtls></NtryDtls></Ntry>"
        )
    return (
        '<Document xmlns="urn:iso:std:iso:20022:tech:xsd:camt.053.001.08"><BkToCstmrStmt><Stmt>'
        f"<Acct><Id><IBAN>{IBAN}</IBAN></Id></Acct>{''.join(entries)}</Stmt></BkToCstmrStmt></Document>"
    ).encode()
