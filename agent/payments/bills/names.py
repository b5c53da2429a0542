"""The forms in which accounts and invoice numbers are compared."""

import re

from connectors.banks.iban import compact

_LINK = re.compile(r"(?:https?://(?:[^/\\?#\s]*@)?|^(?=[\w.-]+\.[a-z]{2,}(?:/|$)))([^/\\?#:\s]+)", re.I)
_BRITISH_IBAN = re.compile("GB[0-9]{2}[A-Z]{4}([0-9]{6})([0-9]{8})")
# Anybody can be paid through these hosts, so the name in the link is the account.
_LINK_HOLDER = re.compile(
    r"(?:(?:paypal|revolut|monzo|bunq)\.me|paypal\.com/(?:paypalme|biz/profile)|cash\.app|settleup\.starlingbank\.com"
    r"|(?:account\.)?venmo\.com(?:/u)?|wise\.com/pay/(?:me|business))/[^/?#\s]+|invoice\.stripe\.com/i/acct_\w+"
)
_SHARED_HOSTS = frozenset(
    {"stripe", "paypal", "gocardless", "mollie", "sumup", "square", "squareup", "tikkie", "wise", "revolut",
     "venmo", "intuit", "xero", "freshbooks", "waveapps"}
)  # fmt: skip

_SCHEMES = (
    (r"(\d{3}-\d{3}) (\d+)", ("BSB", "Account number")),
    (r"BPAY (\d+) (\d+)", ("BPAY biller code", "BPAY reference")),
    (r"([A-Z]{4}0[A-Z0-9]{6}) (\d+)", ("IFSC", "Account number")),
    (r"Multibanco (\d+) (\d+)", ("Entity", "Multibanco reference")),
    (r"Reg\. (\d+) (\d+)", ("Reg. no.", "Account number")),
    (r"Branch (\d+) (\d+)", ("Branch code", "Account number")),
    *(
        (rf"{name} (.+)", (name,))
        for name in ("Bankgiro", "Plusgiro", "CLABE", "PayNow", "FPS", "Interac", "Zelle")
    ),
)


def link_host(account: str) -> str | None:
    found = _LINK.search(account)
    return found[1].lower().removeprefix("www.") if found else None


def is_anybodys_link(account: str) -> bool:
    """It leads to a payment service, and does not show whose account there is paid."""
    host = link_host(account) or ""
    return account_key(account) == host and not _SHARED_HOSTS.isdisjoint(host.split("."))


def account_key(account: str | None) -> str:
    """An IBAN, a payment link's host and holder, or the numbers of any other account without their labels."""
    account = account or ""
    if link := _LINK.search(account):
        host = link[1].lower().removeprefix("www.")
        holder = _LINK_HOLDER.match(host + account[link.end() :].lower())
        return holder[0] if holder else host
    packed = compact(account)
    if "@" in account:
        return account.lower()
    if british := _BRITISH_IBAN.fullmatch(packed):
        return british[1] + british[2]
    if re.fullmatch(
        "(?:[A-Z]{2}[0-9]{2}|[A-Z]{4}0)[A-Z0-9]{10,30}", packed
    ):  # an IBAN, or an IFSC with its account
        return packed
    return re.sub("[^0-9]", "", packed) or packed


def number_key(number: str | None) -> str:
    return compact(number or "")


def account_parts(iban: str, account: str) -> dict[str, str]:
    """What a bank asks for in separate boxes, under their labels."""
    if british := _BRITISH_IBAN.fullmatch(iban):
        return {"IBAN": iban, "Sort code": british[1], "Account number": british[2]}
    if iban:
        return {"IBAN": iban}
    if link_host(account):
        return {"Payment link": account}
    for shape, labels in _SCHEMES:
        if found := re.fullmatch(shape, account):
            return dict(zip(labels, found.groups(), strict=True))
    numbers = re.findall(r"[0-9]{2}[- ][0-9]{2}[- ][0-9]{2}\b|[0-9]+", account)
    if len(numbers) == 2 and (label := {6: "Sort code", 9: "Routing number"}.get(len(compact(numbers[0])))):
        return {label: compact(numbers[0]), "Account number": numbers[1]}
    return {"Account": account}
