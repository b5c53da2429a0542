"""The names of people and firms: their legal forms, and when two spellings are one name."""

import re
from functools import cache

from agent.text.letters import fold

_LEGAL_FORMS = (
    r"ltd|limited|llc|l\.l\.c|llp|plc|inc|incorporated|corp|corporation|co|company|pllc|p\.c|cic|pty ltd"
    r"|& (?:sons?|partners|associates)|dac|clg"
    r"|g?gmbh(?: & co\.? kg)?|mbh|ag|kg|ohg|gbr|ug(?: \(haftungsbeschrankt\))?|e\. ?k|e\. ?v|eg|e\.u"
    r"|partg(?: mbb)?|se"
    r"|sarl|s\.a\.r\.l|sasu?|s\.a\.s|eurl|sa|s\.a|sci|snc|selarl|scop|sprl|asbl|ei|eirl|scp"
    r"|b\.v|bv|n\.v|nv|v\.o\.f|vof|bvba|vzw"
    r"|s\. ?l(?:\.[up])?|slu?|s\.a\.u|s\. ?coop|c\.b"
    r"|s\.r\.l(?:\.s)?|srls?|s\.p\.a|spa|s\.n\.c|sagl"
    r"|lda|ltda|e\.m|s\.c|s\.a\.? de c\.v|pte\.? ltd|pvt\.? ltd|\(pty\) ltd|sdn\.? bhd"
    r"|aps|a/s|oyj?|s\.r\.o|a\.s|sp\. z o\. ?o|kft|a[bs](?=$|[,\t\n]| [-·|])"
)
# Payee keys are stored with bills and approved payments, so a change here needs a migration.
_NOT_IN_KEY = frozenset(
    {"ab", "ag", "and", "as", "bv", "co", "company", "corp", "corporation", "eg", "ek", "ev", "gbr", "gmbh",
     "inc", "kg", "limited", "llc", "llp", "ltd", "mbh", "nv", "ohg", "oy", "plc", "sa", "sarl", "sas", "se",
     "sl", "spa", "srl", "the", "ug", "und", "vof"}
)  # fmt: skip
_SHORTEST_STEM = 6


@cache
def legal_form(within: str = "{}") -> re.Pattern[str]:
    """For folded text. `within` is a pattern around the form, with {} in its place."""
    return re.compile(within.replace("{}", f"(?<![a-zß])(?:{_LEGAL_FORMS})(?![a-zß])"))


def name_key(name: str) -> str:
    """The same for "Acme Ltd." and "ACME Limited"."""
    return re.sub(r"\W", "", legal_form(r" {}\.?$").sub("", fold(name).strip()))


def payee_key(name: str | None) -> str:
    """The same for "Druckerei Böhm GmbH" and "DRUCKEREI BOEHM"."""
    from anyascii import anyascii

    words = re.findall("[a-z0-9]+", anyascii(name or "").lower().replace(".", ""))
    telling = [word for word in words if word not in _NOT_IN_KEY] or words
    return re.sub("(?<=[aou])e", "", "".join(telling))


def same_payee(one: str, other: str) -> bool:
    """Compares keys. A name may be given in full on one bill and in short on the next."""
    short, long = sorted((one, other), key=len)
    return bool(short) and (short == long or (len(short) >= _SHORTEST_STEM and long.startswith(short)))
