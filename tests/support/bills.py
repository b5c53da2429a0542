"""Bills that have already been read, and invoices to be read."""

from datetime import timedelta
from decimal import Decimal

import zxingcpp
from PIL import Image, ImageOps

from agent.base import clock
from agent.payments.bills.intake import Find
from agent.payments.bills.ledger import today
from agent.payments.bills.payment import payment_in
from agent.payments.reading.bill import Bill
from connectors.banks import qr
from connectors.demo.letterhead import as_pdf
from connectors.mail.message import Address

IBAN = "DE89370400440532013000"
OTHER_IBAN = "NL91ABNA0417164300"
MY_IBAN = "AT611904300234573201"
SELLER = Address("Harbour Print", "billing@harbour-print.example")


def find_bill(core, *, sender=SELLER, days_ago=0, before_sayso=False, file=None, **values):
    """Enters a bill as if it had come by mail, and returns its line in the ledger."""
    usual = {
        "number": "R-100",
        "payee": "Harbour Print GmbH",
        "amount": Decimal("119.00"),
        "currency": "EUR",
        "iban": IBAN,
        "verdict": "pay",
        "issued": today() - timedelta(days_ago),
    }
    arrived = clock.now() - timedelta(days_ago)
    find = Find(Bill(**usual | values), arrived, file, f"mail {arrived}", None, sender, before_sayso)
    bill_id = core.bills.enter(find).bill.id
    core.bills.queue_new()
    return entry(core, bill_id)


def entry(core, bill_id):
    return next(one for one in core.bills.all() if one.id == bill_id)


def warnings(core, action_id):
    return {caution.code: caution for caution in core.gate.review(action_id).cautions}


def payment(core, action_id):
    return payment_in(core.gate.review(action_id).content)


def edit(core, action_id, **changes):
    core.gate.edit(action_id, core.gate.review(action_id).digest, changes)
    return payment(core, action_id)


def invoice_text(number="R-100", iban=IBAN, amount="119.00", end="Please pay by bank transfer."):
    return (
        f"Invoice number: {number}\nInvoice date: {today()}\n\nAmount due: {amount} EUR\n\n"
        f"{end}\nAccount holder: Harbour Print GmbH\nIBAN: {iban}\n"
    )


def invoice_pdf(**values):
    return as_pdf(f"# Harbour Print GmbH\nQuay 1, 20457 Hamburg\n\n# Invoice\n{invoice_text(**values)}")


def scanned(payload):
    """What an independent reader sees in the code."""
    modules = qr.modules(payload)
    picture = Image.frombytes(
        "L", (len(modules),) * 2, bytes(0 if dark else 255 for one in modules for dark in one)
    )
    [found] = zxingcpp.read_barcodes(ImageOps.scale(ImageOps.expand(picture, 4, 255), 4, Image.NEAREST))
    assert found.ec_level == "M"
    return found.bytes.decode()
