"""Weighs what the model read in a mail, its headers and what the person has taught, and picks its place."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from anyascii import anyascii

from agent.sorting.kinds import MAIL_KINDS
from agent.sorting.reading import Reading, shares
from agent.sorting.sorting import LABELS, Label, Sorting
from agent.text.words import words
from connectors.mail.message import Address, Mail

_LABEL_OF: dict[str, Label] = MAIL_KINDS | {"unanswerable": "read", "known": "read"}
_REASONS = {
    "asks": "The sender seems to wait for your answer.",
    "bill": "It asks you to pay.",
    "informs": "It tells you something and asks nothing of you.",
    "receipt": "It is about money that is paid or collected already.",
    "notice": "It is a notice.",
    "unanswerable": "It was sent by a machine or to a list, so Sayso does not answer it.",
    "known": "It reads like a mass mail or a fraud, but you have written to this sender.",
    "news": "It is a newsletter or an advertisement.",
    "pitch": "It reads like a sales pitch from a stranger.",
    "scam": "It reads like a fraud. Do not follow its links.",
}
_ADVERTISING_ADDRESS = re.compile(r"(?:news\w*|marketing|promo\w*|offers?|angebote|deals|digest)[@.-]")
_SELLING_ADDRESS = re.compile(r"(?:sales|vertrieb|outreach|growth|partnerships?|export)\d*[@.-]")
_NOTICE_ADDRESS = re.compile(
    r"(?:alerts?|notif\w+|benachrichtigung\w*|orders?|bestell\w*|track\w*|ship\w+|versand|security|sicherheit"
    r"|billing|receipts?|tickets|bookings?|buchung)[@.-]"
)
_LIST_FOOTER = re.compile(
    r"^(?!>).*(?:unsubscribe|abbestellen|désabonn|désinscri|all rights reserved|alle rechte vorbehalten|©"
    r"|(?:e-?mail|message) was sent to|you(?: are|'re)? receiv\w+ this e?-?mail because|vom newsletter)",
    re.I | re.M,
)
_FOOTER_LENGTH = 800
_BY_SERVICES = ("notice", "receipt", "news", "scam")
_AWAY = re.compile(
    r"out of (?:the )?office|auto\w*[- ]?(?:reply|response|antwort)|automatische antwort|abwesen", re.I
)
# A mail is raised when its chance of needing an answer or a payment is above this.
_WORTH_RAISING = 0.27
_SURE = 0.97
_NEVER_RULED_OUT = 0.01  # or no lesson could move a mail that the model is sure of
_LONGEST_QUOTE = 140
_FEW_WORDS = 4


@dataclass(frozen=True)
class Context:
    """What Sayso knows beyond the mail itself."""

    written_to: bool = False
    owed: bool | None = None
    """Whether the bill reader found something to pay. None if it found no bill at all."""
    leaning: Mapping[Label, float] = field(default_factory=dict)
    """By how much the person's past decisions multiply each label's odds."""


OWED = Sorting("pay", _SURE, "It holds a bill to pay.")


def settled_by_code(mail: Mail, owed: bool | None) -> Sorting | None:
    """For a mail that the model need not read."""
    if mail.nature == "bounce":
        return Sorting("read", _SURE, "It reports on a mail of yours that has not arrived.")
    if owed:
        return OWED
    if mail.calendar_messages():
        return Sorting(
            "read", _SURE, "It comes from a calendar. An open invitation is asked about by itself."
        )
    if mail.nature == "automatic" and _AWAY.match(mail.subject):
        return Sorting("skip", _SURE, "It is an automatic reply.")
    return None


def decide(mail: Mail, reading: Reading, context: Context) -> Sorting:
    """The confidence is not yet calibrated."""
    guess = _with_headers(reading.kinds, mail, context) if reading.kinds else _by_code(mail, reading, context)
    kinds = dict.fromkeys(_LABEL_OF, 0.0) | guess
    untaught = _choose(_allowed(kinds, mail, context), reading)
    taught = {
        kind: (chance + _NEVER_RULED_OUT) * context.leaning.get(_LABEL_OF[kind], 1)
        for kind, chance in kinds.items()
    }
    sorting = _choose(_allowed(taught, mail, context), reading) if context.leaning else untaught
    if sorting.label != untaught.label:
        return Sorting(sorting.label, sorting.confidence, "You treated similar mail this way.")
    return sorting


def _with_headers(kinds: dict[str, float], mail: Mail, context: Context) -> dict[str, float]:
    """Adds what the examples could not teach: they have no list headers, senders or history."""
    personal, sender = mail.nature == "personal", mail.sender.address
    for applies, factors in (
        (mail.nature == "bulk", {"asks": 0.03, "informs": 0.03, "bill": 0.3, "news": 3, "scam": 0.1}),
        (mail.nature == "automatic", {"asks": 0.05, "informs": 0.1, "pitch": 0.2, "scam": 0.3}),
        (_ADVERTISING_ADDRESS.match(sender), {"news": 4}),
        (not mail.in_reply_to and _SELLING_ADDRESS.match(sender), {"pitch": 4}),
        (_NOTICE_ADDRESS.match(sender), {"news": 0.3}),
        (personal and _is_own_address(mail.sender), {"notice": 0.3, "receipt": 0.3, "news": 0.3}),
        (personal and not mail.in_reply_to and _is_brand(mail.sender), dict.fromkeys(_BY_SERVICES, 3)),
        (
            personal and not mail.in_reply_to and _LIST_FOOTER.search(mail.text[-_FOOTER_LENGTH:]),
            {"news": 6, "notice": 6, "receipt": 6, "pitch": 3},
        ),
        (personal and mail.in_reply_to, {"asks": 1.5, "informs": 1.5}),
        # A contact form names the visitor in Reply-To.
        (personal and _answers_go_elsewhere(mail), {"asks": 3}),
        (personal and context.written_to, {"pitch": 0.03, "news": 0.1, "scam": 0.1}),
        (context.owed is False, {"bill": 0.03, "receipt": 3}),
    ):
        if applies:
            kinds = kinds | {kind: kinds[kind] * factor for kind, factor in factors.items()}
    return shares(kinds)


def _is_own_address(sender: Address) -> bool:
    """Like "Ann Lee <a.lee@...>", and unlike "Northbank <alerts@...>"."""
    return any(
        len(name) > 2 and name in sender.address.partition("@")[0] for name in words(anyascii(sender.name))
    )


def _is_brand(sender: Address) -> bool:
    """Like "Northbank <hello@northbank...>"."""
    domain = sender.address.partition("@")[2]
    return not _is_own_address(sender) and any(
        len(one) > 3 and one in domain for one in words(anyascii(sender.name))
    )


def _answers_go_elsewhere(mail: Mail) -> bool:
    return any(
        one.address.partition("@")[2] != mail.sender.address.partition("@")[2] for one in mail.reply_to
    )


def _by_code(mail: Mail, reading: Reading, context: Context) -> dict[str, float]:
    """Until the model is there. It cannot tell a request from a report, so it leans towards `reply`."""
    if context.owed is False and not reading.asks:
        return {"receipt": 0.8, "asks": 0.1, "informs": 0.1}
    if mail.nature == "automatic":
        return {"notice": 0.8, "news": 0.2}
    if mail.nature == "bulk":
        return {"news": 0.8, "notice": 0.2}
    if reading.asks:
        return {"asks": 0.9, "informs": 0.1}
    is_slight = len(mail.new_text.split()) <= _FEW_WORDS and "?" not in mail.subject
    return (
        {"informs": 0.8, "asks": 0.2} if reading.only_copied or is_slight else {"asks": 0.6, "informs": 0.4}
    )


def _allowed(kinds: dict[str, float], mail: Mail, context: Context) -> dict[str, float]:
    """The two rules that no model and no lesson overrides."""
    personal = mail.nature == "personal"
    if personal and not context.written_to:
        return shares(kinds)
    barred, instead = ("skip", "known") if personal else ("reply", "unanswerable")
    moved = {kind: 0.0 for kind in kinds if _LABEL_OF[kind] == barred}
    return shares(kinds | moved | {instead: sum(kinds[kind] for kind in moved)})


def _choose(kinds: dict[str, float], reading: Reading) -> Sorting:
    by_label = {label: sum(kinds[kind] for kind in kinds if _LABEL_OF[kind] == label) for label in LABELS}
    is_raised = by_label["reply"] + by_label["pay"] > _WORTH_RAISING
    label = max(LABELS[:2] if is_raised else LABELS[2:], key=by_label.__getitem__)
    kind = max((kind for kind in kinds if _LABEL_OF[kind] == label), key=kinds.__getitem__)
    reason = _REASONS[kind]
    if kind == "asks" and reading.asks:
        asked = reading.asks[0].text
        reason = f"It asks: “{asked[:_LONGEST_QUOTE]}{'…' * (len(asked) > _LONGEST_QUOTE)}”"
    elif kind == "informs" and reading.only_copied:
        reason = "You are only copied, and it asks nothing of you."
    return Sorting(label, min(by_label[label], _SURE), reason)
