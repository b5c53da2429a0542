"""Recognises a payee's word, in a mail's text, that a bill has been paid."""

import re
from decimal import Decimal

from agent.mailbox.lookalike import same_organisation
from agent.payments.bills.ledger import is_platform
from agent.store.bills import StoredBill
from agent.text.money import plain_amount
from connectors.mail import providers
from connectors.mail.message import Mail

_RECEIVED = re.compile(
    r"received your payment|payment (?:\S+ ){0,8}?received|thank(?:s| you) for your payment|payment receipt"
    r"|receipt for your payment|zahlung (?:\S+ ){0,10}?(?:erhalten|eingegangen)"
    r"|dank für (?:ihre|deine) zahlung|zahlungsbestätigung"
    r"|reçu votre (?:paiement|règlement)|merci pour votre (?:paiement|règlement)"
    r"|betaling (?:\S+ ){0,10}?ontvangen|bedankt voor (?:uw|je) betaling|recibido (?:su|tu) pago"
    r"|gracias por (?:su|tu) pago|ricevuto il (?:suo |vostro |tuo )?pagamento|grazie per il pagamento"
)
# A reminder, a condition, a part payment or a bill's own polite close is no receipt.
_DOUBT = re.compile(
    r"n['’]t\b|\b(?:not|no|never|yet|if|once|when|until|after|unless|must|should"
    r"|be received|please pay|in advance|overdue|outstanding|remaining|partial|failed|returned|reminder|due"
    r"|nicht|keine?n?|sobald|falls|wenn|voraus|offen\w*|\w*mahnung|\w*erinnerung|teilzahlung|rest\w+|fällig"
    r"|pas|aucun|dès|si|rappel|partiel|solde|niet|geen|zodra|indien|herinnering|openstaand\w*"
    r"|cuando|pendiente|parcial|non|se|appena|sollecito|parziale)\b"
)
_HARMLESS = re.compile(r"(?:do not|don't) reply|no (?:further )?action|if you have any|nicht auf diese")


def confirms_a_payment(mail: Mail) -> bool:
    text = _words(mail)
    return bool(_RECEIVED.search(text)) and not _DOUBT.search(_HARMLESS.sub("", text))


def sender_is_forged(mail: Mail) -> bool:
    """The person's own mail server found that the sender's domain disowns it."""
    return any("dmarc=fail" in result.lower() for result in mail.headers.get("authentication-results", []))


def is_about(mail: Mail, bill: StoredBill, amounts: list[Decimal]) -> bool:
    """It comes from where the bill came from, and names the bill and the whole amount."""
    if not bill.number or sender_is_forged(mail) or not same_source(bill.sender, mail.sender.address):
        return False
    text = _words(mail)
    figures = {re.sub(r"\D", "", found) for found in re.findall(r"\d[\d.,'’]{0,16}[.,]\d\d(?![.,]?\d)", text)}
    named = re.search(rf"(?<![\w/-]){re.escape(bill.number.lower())}(?![\w/-])", text)
    return bool(named) and any(plain_amount(amount).replace(".", "") in figures for amount in amounts)


def _words(mail: Mail) -> str:
    return " ".join(f"{mail.subject}. {mail.new_text[:5000]}".lower().split())


def same_source(one: str, other: str) -> bool:
    """Whether two addresses speak for one firm. Where anybody can get an address, only the same one does."""
    if is_platform(one) or providers.for_address(one):
        return one.lower() == other.lower()
    return bool(one and other) and (one.lower() == other.lower() or same_organisation(one, other))
