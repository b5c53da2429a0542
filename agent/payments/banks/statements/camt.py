"""ISO 20022 reports, statements and notifications: camt.052, .053 and .054, in any version."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from lxml import etree

from agent.payments.banks.statements import balances
from agent.payments.banks.statements.figures import plain_amount, plain_day
from agent.payments.banks.statements.model import Line, Statement, broken

Element = Any
_REPORTS = ("Stmt", "Rpt", "Ntfctn")


def read(data: bytes) -> Statement:
    try:
        root = etree.fromstring(data.lstrip(), etree.XMLParser(resolve_entities=False, remove_comments=True))
    except etree.XMLSyntaxError as error:
        raise broken(f"its XML is damaged at line {error.lineno}") from error
    if root.getroottree().docinfo.doctype:
        raise broken("it has a DOCTYPE, which no bank writes")
    for element in root.iter(etree.Element):
        element.tag = element.tag.rpartition("}")[2]
    statement = Statement("camt", [])
    for report in root.iter(*_REPORTS):
        account = _first(report, "Acct/Id/IBAN", "Acct/Id/Othr/Id", "Acct/Id/PrtryAcct/Id")
        lines = [line for entry in report.iterfind("Ntry") for line in _lines(entry, account)]
        statement.lines += lines
        opening, closing = _balance(report, "OPBD", "PRCD"), _balance(report, "CLBD")
        statement.notes += balances.between(opening, closing, [line.amount for line in lines if line.booked])
    if len(root.findall(".//Ntry")) != sum(len(one.findall("Ntry")) for one in root.iter(*_REPORTS)):
        raise broken("some of its entries stand outside a statement")
    return statement


def _balance(report: Element, *codes: str) -> Decimal | None:
    for balance in report.iterfind("Bal"):
        if _first(balance, "Tp/CdOrPrtry/Cd", "Tp/Cd") in codes:
            return _signed(_first(balance, "Amt"), _first(balance, "CdtDbtInd"))
    return None


def _lines(entry: Element, account: str) -> Iterator[Line]:
    mark = _first(entry, "CdtDbtInd")
    if mark not in ("DBIT", "CRDT"):
        raise broken(f"the entry at line {entry.sourceline} is neither a debit nor a credit")
    total = _signed(_first(entry, "Amt"), mark)
    currency = entry.find("Amt").get("Ccy", "")
    value_day = plain_day(_first(entry, "ValDt/Dt", "ValDt/DtTm"))
    day = plain_day(_first(entry, "BookgDt/Dt", "BookgDt/DtTm")) or value_day
    booked = _first(entry, "Sts/Cd", "Sts") == "BOOK"
    reversal = _first(entry, "RvslInd") in ("true", "1")
    for amount, details in _parts(entry, total, mark, currency):
        is_return = reversal or details.find("RtrInf") is not None
        # A return keeps the roles of the payment that it undoes.
        party = "Cdtr" if (amount < 0) != is_return else "Dbtr"
        paths = ("RmtInf/Strd/CdtrRefInf/Ref", "RmtInf/Strd/RfrdDocInf/Nb", "RmtInf/Strd/AddtlRmtInf")
        texts = [found.text or "" for path in (*paths, "RmtInf/Ustrd") for found in details.iterfind(path)]
        yield Line(
            day,
            amount,
            currency,
            name=_first(details, f"RltdPties/{party}/Nm", f"RltdPties/{party}/Pty/Nm"),
            iban=_first(details, f"RltdPties/{party}Acct/Id/IBAN"),
            text=" ".join(texts) or _first(details, "AddtlTxInf") or _first(entry, "AddtlNtryInf"),
            end_to_end_id=_first(details, "Refs/EndToEndId"),
            account=account,
            value_day=value_day,
            booked=booked,
            is_return=is_return,
        )


def _parts(entry: Element, total: Decimal, mark: str, currency: str) -> list[tuple[Decimal, Element]]:
    """A batch is split only if its parts add up to it."""
    batch = entry.findall(".//TxDtls")
    if len(batch) == 1:
        return [(total, batch[0])]
    parts = []
    for details in batch:
        amounts = details.findall("Amt") + details.findall("AmtDtls/TxAmt/Amt")
        if text := next((amount.text for amount in amounts if amount.get("Ccy") == currency), None):
            parts.append((_signed(text.strip(), _first(details, "CdtDbtInd") or mark), details))
    if parts and len(parts) == len(batch) and sum(amount for amount, _ in parts) == total:
        return parts
    return [(total, etree.Element("TxDtls"))]


def _signed(text: str, mark: str) -> Decimal:
    return abs(plain_amount(text)) * (-1 if mark == "DBIT" else 1)


def _first(element: Element, *paths: str) -> str:
    return next((text for path in paths if (text := element.findtext(path, "").strip())), "")
