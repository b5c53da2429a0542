"""Checks IBANs and payment references, and names the bank behind an IBAN. Nothing is looked up online."""

import re
from functools import lru_cache
from typing import NamedTuple


class Bank(NamedTuple):
    name: str
    bic: str
    in_sepa: bool
    country: str = ""


def compact(typed: str) -> str:
    return re.sub(r"[\W_]", "", typed).upper()


def grouped(iban: str) -> str:
    return " ".join(iban[at : at + 4] for at in range(0, len(iban), 4))


@lru_cache(maxsize=1000)
def is_valid(iban: str) -> bool:
    from stdnum import iban as rules

    return iban.isascii() and iban.isalnum() and bool(rules.is_valid(iban, check_country=False))


def bank_of(iban: str) -> Bank:
    """Name and BIC are empty where the directory lacks the bank."""
    from schwifty import IBAN
    from schwifty.exceptions import SchwiftyException

    try:
        known = IBAN(iban)
        country = known.country.name if known.country else ""
        return Bank(known.bank_name or "", str(known.bic or ""), known.in_sepa_zone, country)
    except SchwiftyException:
        return Bank("", "", False)


def is_qr_iban(iban: str) -> bool:
    """A Swiss account that only takes payments with a QR reference."""
    return bool(re.match(r"(CH|LI)\d\d3[01]\d{3}", iban))


def is_qr_reference(reference: str) -> bool:
    from stdnum.ch import esr

    return bool(re.fullmatch("[0-9]{27}", reference) and esr.is_valid(reference))


def is_creditor_reference(reference: str) -> bool:
    """ISO 11649, which starts with RF."""
    from stdnum import iso11649

    return bool(re.fullmatch("RF[0-9]{2}[0-9A-Z]{1,21}", reference) and iso11649.is_valid(reference))
