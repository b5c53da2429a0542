"""Puts the sources of one bill together and decides whether it is to be paid."""

import re
from dataclasses import replace
from decimal import Decimal
from typing import Any

from agent.payments.reading.bill import Bill, Place, Source, Verdict
from agent.payments.reading.reading import Reading
from agent.payments.reading.references import reference_type
from agent.payments.reading.sheet import Sheet
from agent.text.dates import find_dates
from agent.text.letters import fold
from agent.text.money import find_money

# Of those that apply, the first is given.
_DO_NOT_PAY = {
    "own_invoice": "This is your own invoice to somebody else.",
    "credit_note": "This is a credit note: the money is owed to you.",
    "receipt": "This is a receipt for a payment already made.",
    "direct_debit": "The seller collects this amount by direct debit or from your card.",
    "paid": "The invoice says that it has been paid.",
    "no_request": "The invoice says that it is not a request for payment.",
    "nothing_due": "Nothing is left to pay.",
}
_REVIEW = {
    "self_billed": "This is a self-billed invoice, which usually means that the money is owed to you.",
    "disagreement": "The bill gives different values for {fields}. Check which is right.",
    "several_bills": "The file seems to hold several bills. Check which was read; add the others singly.",
    "void": "The invoice is marked as a draft or as cancelled.",
    "maybe_own": "This may be your own invoice to somebody else.",
    "own_account": "The only account on the bill is your own.",
    "maybe_debit": "This may be paid by debit or automatically. Check that it will not be collected.",
    "maybe_paid": "The bill mentions a payment. Check that it is still open.",
    "refund": "The bill speaks of money coming back to you. Check that you owe this amount.",
    "other_means": "The bill names another way of paying, such as a card or cash. It may be paid already.",
    "account_changed": "The bill announces new bank details. Phone the payee on a number you already had.",
    "bad_code": "The payment code breaks the rules for such codes.",
    "bad_iban": "An IBAN on the bill fails its check.",
    "bad_account": "The bank or account number on the bill is not a valid one.",
    "bad_reference": "The payment reference fails its check.",
    "correction": "This corrects an earlier invoice. Check what you paid for that one.",
    "pro_forma": "This is a pro forma invoice. Pay it only if you agreed to pay in advance.",
    "document_type": "The e-invoice is not of a type that asks for payment.",
    "unsure_kind": "This asks for money, but does not look like an invoice.",
    "no_amount": "No amount to pay was found.",
    "unsure_amount": "It is not clear which of the sums is to be paid.",
    "instalments": "The bill is payable in instalments. Check which is due.",
    "no_destination": "No account or payment link was found.",
    "no_terms": "The invoice does not say when or how to pay. Check that it was not paid with the order.",
    "unknown_note": "The bill has a note on payment that Sayso does not understand. Read it first.",
    "account_on_page": "The e-invoice names no account. This one is printed on its page.",
    "previous_balance": "The amount includes an earlier balance, which you may have paid since.",
    "several_accounts": "The bill names several accounts, and it is not clear which to use.",
    "cut_link": "The payment link seems to go on in the next line. Check that it is whole.",
    "no_currency": "The currency is not clear.",
    "unsure_payee": "It is not clear who is to be paid. Check the name.",
    "scanned": "This was read from a picture. Compare the amount and the account with the page.",
    "one_reader": "The language model could not check this bill. Compare the values with the page.",
    "too_long": "The file is very long, and only its first pages were read.",
}
# An e-invoice or a code settles what the page's words left in doubt.
_DOUBTS_OF_LAYOUT = {
    "not_a_bill",
    "unsure_kind",
    "unsure_amount",
    "unsure_payee",
    "maybe_own",
    "several_accounts",
    "cut_link",
    "no_terms",
    "unknown_note",
    "several_bills",
}
_LOCATED = ("amount", "iban", "payee", "reference", "number", "due")


def decide(exact: list[Reading], printed: Reading, sheet: Sheet) -> Bill | None:
    """`exact` is what e-invoices and payment codes say, in that order. They outrank the page."""
    if not exact and "not_a_bill" in printed.objections:
        return None
    readings = [*exact, printed]
    values: dict[str, Any] = {}
    for reading in reversed(readings):
        values |= reading.values
    values["phones"] = tuple(
        dict.fromkeys(phone for each in readings for phone in each.values.get("phones", ()))
    )
    objections = {why for each in exact for why in each.objections}
    if exact:
        objections |= _page_objections(exact, printed)
        _keep_to_exact(values, exact, printed)
    else:
        objections |= printed.objections
        values.setdefault("reference", values.get("number"))
    disagreements = _disagreements(exact, printed, sheet)
    if exact and disagreements:
        objections.add("several_bills" if _are_several(exact) else "disagreement")
    if not exact and sheet.source == "ocr":
        objections.add("scanned")
        # A misread figure must not put a bill away as paid or as a credit.
        if "unsure_amount" in objections and values.get("amount", 1) <= 0:
            del values["amount"]

    if reference := values.get("reference"):
        values["reference_type"] = kind = reference_type(reference)
        values["reference"] = reference.replace(" ", "").upper() if kind else reference
        if not kind and re.fullmatch(r"RF\d\d[0-9A-Z ]{4,}", reference) and reference != values.get("number"):
            objections.add("bad_reference")
    ibans = dict.fromkeys(iban for each in readings for iban in each.ibans)
    values["other_ibans"] = tuple(iban for iban in ibans if iban != values.get("iban"))
    bill = Bill(**values, disagreements=disagreements)
    verdict, why = _verdict(bill, objections)
    if why in ("paid", "receipt") and not exact:
        bill = replace(bill, amount=Decimal("0.00"), total=bill.total or bill.amount)
    fields = " and ".join(f"the {name.replace('iban', 'IBAN')}" for name, _ in disagreements)
    reason = (_DO_NOT_PAY | _REVIEW).get(why, "The amount, the payee and the account are clear.")
    return replace(
        bill,
        verdict=verdict,
        why=why,
        reason=reason.format(fields=fields),
        places=_places(bill, readings, sheet),
    )


def _page_objections(exact: list[Reading], printed: Reading) -> set[str]:
    objections = printed.objections - _DOUBTS_OF_LAYOUT
    if any(each.ibans for each in exact):
        objections -= {"bad_iban", "bad_account"}
    elif printed.ibans:
        objections.add("account_on_page")
    if any("swiss_qr" in each.values for each in exact):
        objections.discard("receipt")  # the heading of the slip's left part
    if exact[0].source == "xml":
        # The XML states its type and its parties. The page's heading can still raise a doubt.
        doubted = {"credit_note": "document_type", "own_invoice": "maybe_own"}
        objections = {doubted.get(why, why) for why in objections - {"previous_balance"}}
    return objections


def _keep_to_exact(values: dict[str, Any], exact: list[Reading], printed: Reading) -> None:
    """Drops what the page says where an e-invoice or a code is deliberately silent."""
    stated = {name for each in exact for name in each.values}
    if "reference" not in stated and (reference := values.pop("reference", None)):
        values.setdefault("message", reference)
    if (
        exact[0].source == "xml"
        and "reference" not in exact[0].values
        and values.get("reference") == values.get("number")
    ):
        values.pop("reference", None)
    if "direct_debit" in exact[0].objections and "iban" not in stated:
        values.pop("iban", None)
    if "iban" in stated and printed.values.get("iban") != values["iban"] and "bic" not in stated:
        values.pop("bic", None)
    if stated & {"iban", "account"} and "account" not in stated:
        values.pop("account", None)
        values.pop("account_fields", None)
    if "discount" not in stated and printed.values.get("amount") != values.get("amount"):
        values.pop("discount", None)
    if "amount" not in stated and printed.objections & {"unsure_amount", "not_a_bill"}:
        values.pop("amount", None)
    # The bank checks the name against the account, and a code names the account's holder.
    values |= next(
        ({"payee": each.values["payee"]} for each in exact if each.source == "qr" and "payee" in each.values),
        {},
    )


def _are_several(exact: list[Reading]) -> bool:
    return len({each.source for each in exact}) < len(exact)


def _disagreements(
    exact: list[Reading], printed: Reading, sheet: Sheet
) -> list[tuple[str, list[tuple[str, Source]]]]:
    if not exact:
        return [
            (name, [(each, printed.source) for each in (str(printed.values[name]), *rivals)])
            for name, rivals in printed.rivals.items()
        ]
    found = []
    on_page = {abs(money.value) for money in find_money(sheet.folded)}
    for name in ("amount", "currency", "iban", "reference", "number"):
        stated = [(each.values[name], each.source) for each in exact if name in each.values]
        if not stated:
            continue
        first, shown = stated[0][0], printed.values.get(name)
        if name == "iban":
            accounts = [set(each.ibans) for each in (*exact, printed) if each.ibans]
            differs = not set.intersection(*accounts) or any(
                first not in each for each in accounts[len(stated) :]
            )
            stated += [(shown, printed.source)] if differs and shown else []
        elif name in ("reference", "number"):
            # Free text is worded differently from place to place; numbers and checked references are not.
            differs = (
                len({_compact(value) for value, _ in stated if name == "number" or reference_type(value)}) > 1
            )
            if (
                name == "number"
                and shown
                and exact[0].source == "xml"
                and _compact(first) not in _compact(sheet.text)
            ):
                differs, stated = True, [*stated, (shown, printed.source)]
        else:
            unsure = "unsure_amount" in printed.objections and (name == "currency" or abs(first) in on_page)
            if shown is not None and not unsure and not (name == "amount" and abs(shown) == abs(first)):
                stated.append((shown, printed.source))
            differs = len({value for value, _ in stated}) > 1
        if differs:
            found.append((name, [(str(value), source) for value, source in dict.fromkeys(stated)]))
    return found


def _compact(text: str) -> str:
    return re.sub(r"\W", "", fold(text))


def _verdict(bill: Bill, objections: set[str]) -> tuple[Verdict, str]:
    missing = {
        "no_amount": bill.amount is None,
        "credit_note": bill.amount is not None and bill.amount < 0,
        "nothing_due": bill.amount == 0,
        "paid": bill.amount == 0 and bool(bill.total),
        "no_destination": not bill.iban and not bill.account,
        "no_currency": not bill.currency,
        "unsure_payee": not bill.payee,
        # A QR-IBAN takes only payments with a QR reference.
        "bad_reference": (bill.iban or "")[:2] in ("CH", "LI")
        and ("30000" <= (bill.iban or "")[4:9] <= "31999") != (bill.reference_type == "QRR"),
    }
    objections = objections | {why for why, applies in missing.items() if applies}
    if why := next((why for why in _DO_NOT_PAY if why in objections), None):
        return "no", why
    if why := next((why for why in _REVIEW if why in objections), None):
        return "review", why
    return "pay", "payable"


def _places(bill: Bill, readings: list[Reading], sheet: Sheet) -> dict[str, list[Place]]:
    places: dict[str, list[Place]] = {}
    for reading in readings:
        for name, place in reading.places.items():
            if _compact(str(reading.values[name])) == _compact(str(getattr(bill, name))):
                places.setdefault(name, []).append(place)
        for name, place in reading.rival_places.items():
            places.setdefault(name, []).append(place)
    if bill.reference and bill.reference == bill.number and "reference" not in places:
        places["reference"] = places["number"]
    for name in _LOCATED:
        known = places.get(name, [])
        if known and sheet.pages and all(place.source != sheet.source for place in known):
            known += [sheet.place(*span) for span in _locate(name, getattr(bill, name), sheet)[-1:]]
    return places


def _locate(name: str, value: Any, sheet: Sheet) -> list[tuple[int, int]]:
    if name == "amount":
        return [(each.start, each.end) for each in find_money(sheet.folded) if abs(each.value) == abs(value)]
    if name == "due":
        return [(each.start, each.end) for each in find_dates(sheet.folded, False) if each.value == value]
    letters = r"\s?".join(map(re.escape, "".join(fold(value).split())[:140]))
    return [match.span()] if (match := re.search(rf"(?<!\w){letters}(?!\w)", sheet.folded)) else []
