"""Spots a sender who imitates someone the person knows."""

import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache

from connectors.mail.message import Address

NOT_THE_SAME = "whom you know, but is a different address."
"""How a warning about a look-alike ends."""
_SAME_SHAPE = str.maketrans("аеорсухіјѕԁɡһӏοναικρτı01i5", "aeopcyxljsdghlovalkptlolls", "-")
_SHARED_BY_MANY = frozenset(
    {"gmail", "googlemail", "outlook", "hotmail", "live", "yahoo", "ymail", "icloud", "gmx", "web", "mail",
     "email", "aol", "proton", "protonmail", "posteo", "mailbox", "fastmail"}
)  # fmt: skip
_SECOND_LEVELS = frozenset({"co", "com", "org", "net", "ac", "gov", "or", "ne"})
_SHORTEST_TO_COMPARE = 6


def imitated(sender: Address, known: Iterable[Address]) -> Address | None:
    """The known correspondent whose domain or full name this unknown address resembles."""
    known = list(known)
    if any(other.address == sender.address for other in known):
        return None
    site = _site(sender.address)
    if any(_site(other.address) == site for other in known) and site[0] not in _SHARED_BY_MANY:
        return None
    name = _shape(sender.name)
    for other in known:
        same_full_name = " " in name and name == _shape(other.name)
        if same_full_name or _resembles(site, _site(other.address)):
            return other
    return None


def same_organisation(one: str, other: str) -> bool:
    """By the two addresses' domains. A public mail service is no organisation."""
    return _site(one) == _site(other) and _site(one)[0] not in _SHARED_BY_MANY


def _resembles(site: tuple[str, str], other: tuple[str, str]) -> bool:
    if site == other or site[0] in _SHARED_BY_MANY:
        return False
    mine, theirs = _shape(site[0]), _shape(other[0])
    return mine == theirs or (len(theirs) >= _SHORTEST_TO_COMPARE and _one_slip_apart(mine, theirs))


@lru_cache(maxsize=20_000)
def _site(address: str) -> tuple[str, str]:
    """The registered name and its ending: ("example", "co.uk")."""
    domain = address.rpartition("@")[2].lower()
    with suppress(UnicodeError):
        domain = domain.encode("ascii").decode("idna")
    labels = domain.split(".")
    ending = 2 if len(labels) > 2 and labels[-2] in _SECOND_LEVELS else 1
    return (labels[-ending - 1] if len(labels) > ending else domain), ".".join(labels[-ending:])


@lru_cache(maxsize=20_000)
def _shape(text: str) -> str:
    letters = "".join(
        c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c)
    )
    return letters.strip().translate(_SAME_SHAPE).replace("rn", "m").replace("vv", "w")


def _one_slip_apart(one: str, other: str) -> bool:
    """One letter added, dropped or changed, or two swapped."""
    if abs(len(one) - len(other)) > 1:
        return False
    at = next(
        (i for i, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other))
    )
    one, other = one[at:], other[at:]
    swapped = one[:2] == other[:2][::-1] and one[2:] == other[2:]
    return one[1:] == other[1:] or one[1:] == other or one == other[1:] or swapped
