"""How strongly a statement line speaks for one payment."""

import re
from datetime import timedelta
from enum import IntEnum

from agent.payments.bills.sought import Sought
from agent.store.banks import StatementLine
from agent.text.names import payee_key, same_payee
from connectors.banks.iban import compact, is_creditor_reference, is_qr_reference

SUGGEST_WITHIN = timedelta(days=90)
_SHORTEST_NUMBER = 3
_DATE_OR_AMOUNT = re.compile(r"\b(\d\d?[./]\d\d?[./]\d{2,4}|\d{4}-\d\d-\d\d|\d+[.,]\d\d)\b(?![./-]\d)")


class Strength(IntEnum):
    AMOUNT = 1
    PAYEE = 2
    PAYEE_AND_NUMBER = 3
    ACCOUNT_AND_NUMBER = 4
    REFERENCE = 5
    END_TO_END_ID = 6

    @property
    def is_proof(self) -> bool:
        return self >= Strength.ACCOUNT_AND_NUMBER

    @property
    def reason(self) -> str:
        return {
            Strength.AMOUNT: "only the amount",
            Strength.PAYEE: "the amount and the payee",
            Strength.PAYEE_AND_NUMBER: "the amount, the payee's name and the invoice number",
            Strength.ACCOUNT_AND_NUMBER: "the amount, the IBAN and the invoice number",
            Strength.REFERENCE: "the amount and the payment reference",
            Strength.END_TO_END_ID: "the amount and the transfer's own id",
        }[self]


def weigh(line: StatementLine, sought: Sought) -> Strength | None:
    if line.money != -sought.amount or (
        line.currency and sought.currency and line.currency != sought.currency
    ):
        return None
    if any(
        compact(line.end_to_end_id) == compact(own) or _quotes(line.text, own)
        for own in sought.end_to_end_ids
        if own
    ):
        return Strength.END_TO_END_ID
    # Rent and subscriptions repeat their amount and reference, so last month's line must not count.
    if line.day < sought.since:
        return None
    if not (line.iban and sought.iban and line.iban != sought.iban):
        reference = compact(sought.reference)
        if (is_creditor_reference(reference) or is_qr_reference(reference)) and _quotes(line.text, reference):
            return Strength.REFERENCE
        same_account = bool(sought.iban) and (line.iban == sought.iban or _quotes(line.text, sought.iban))
        has_number = _quotes(line.text, sought.number) or _quotes(line.text, sought.reference)
        if same_account and has_number:
            return Strength.ACCOUNT_AND_NUMBER
        if same_account or _names(line, sought.payee):
            return Strength.PAYEE_AND_NUMBER if has_number else Strength.PAYEE
    return Strength.AMOUNT if line.day - sought.since <= SUGGEST_WITHIN else None


def undoes(credit: StatementLine, debit: StatementLine) -> bool:
    """Whether a credit of the same amount is that debit coming back."""
    if credit.day < debit.day or (credit.currency and debit.currency and credit.currency != debit.currency):
        return False
    if credit.end_to_end_id and debit.end_to_end_id:
        return compact(credit.end_to_end_id) == compact(debit.end_to_end_id)
    if _quotes(credit.text, debit.end_to_end_id):
        return True
    if not credit.is_return or credit.day - debit.day > SUGGEST_WITHIN:
        return False
    if credit.iban and debit.iban:
        return credit.iban == debit.iban
    return _names(credit, debit.name) or _quotes(credit.text, debit.text)


def telling_words(text: str) -> set[str]:
    """In one spelling for "Böhm" and "BOEHM", and for "2024-17" and "2024/17"."""
    words = re.findall(r"[^\W\d_]{4,}|\d[\d/-]+\d", _DATE_OR_AMOUNT.sub(" ", text))
    return set(map(payee_key, words))


def _quotes(text: str, value: str) -> bool:
    """Whatever the spacing, but not as part of a longer number: "2024-1" is not in "2024-17"."""
    packed = compact(value)[:140]
    if len(packed) < _SHORTEST_NUMBER or not any(map(str.isdigit, packed)) or packed not in compact(text):
        return False
    if len(packed) < 6:
        text = _DATE_OR_AMOUNT.sub(" ", text)
    spaced = r"[\W_]{0,2}".join(packed)
    before = r"(?<!\d)(?<!\d[-/])" if packed[0].isdigit() else ""
    after = r"(?![-/]?\d)" if packed[-1].isdigit() else r"(?![^\W_])"
    return bool(re.search(before + spaced + after, text, re.IGNORECASE))


def _names(line: StatementLine, payee: str) -> bool:
    key = payee_key(payee)
    return same_payee(payee_key(line.name), key) or (len(key) >= 4 and key in payee_key(line.text))
