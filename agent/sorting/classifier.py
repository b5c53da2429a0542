"""Weighs what a mail says, its headers and what the person has taught, and picks its place."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files

from anyascii import anyascii

from agent.sorting.features import Reading, mail_features
from agent.sorting.regression import Weights, chances, shares
from agent.sorting.sorting import LABELS, Label, Sorting
from agent.text.words import words
from connectors.mail.message import Address, Mail

_KINDS: dict[str, tuple[Label, str]] = {
    "asks": ("reply", "The sender seems to wait for your answer."),
    "delivers": ("reply", "It sends you something, so a short acknowledgement fits."),
    "bill": ("pay", "It asks you to pay."),
    "informs": ("read", "It tells you something and asks for nothing."),
    "receipt": ("read", "It is about money that is paid or collected already."),
    "notice": ("read", "It is a notice from a service."),
    "unanswerable": ("read", "It was sent by a machine or to a list, so Sayso does not answer it."),
    "known": ("read", "It reads like a mass mail or a fraud, but you have written to this sender."),
    "news": ("skip", "It is a newsletter or an advertisement."),
    "pitch": ("skip", "It reads like a sales pitch from a stranger."),
    "scam": ("skip", "It reads like a fraud. Do not follow its links."),
}
_ADVERTISING_ADDRESS = re.compile(r"(?:news\w*|marketing|promo\w*|offers?|angebote|deals|digest)[@.-]")
_SELLING_ADDRESS = re.compile(r"(?:sales|vertrieb|outreach|growth|partnerships?|export)\d*[@.-]")
_NOTICE_ADDRESS = re.compile(
    r"(?:alerts?|notif\w+|benachrichtigung\w*|orders?|bestell\w*|track\w*|ship\w+|versand|security|sicherheit"
    r"|billing|receipts?|tickets|bookings?|buchung)[@.-]"
)
_SERVICE_ADDRESS = re.compile(
    rf"{_ADVERTISING_ADDRESS.pattern}|{_NOTICE_ADDRESS.pattern}|(?:updates?|mailer|team|shop)[@.-]"
)
_AWAY = re.compile(
    r"out of (?:the )?office|auto\w*[- ]?(?:reply|response|antwort)|automatische antwort|abwesen", re.I
)
_LIST_FOOTER = re.compile(
    r"^(?!>).*(?:unsubscribe|abbestellen|désabonn|désinscri|all rights reserved|alle rechte vorbehalten|©"
    r"|(?:e-?mail|message) was sent to|you(?: are|'re)? receiv\w+ this e?-?mail because|vom newsletter)",
    re.I | re.M,
)
_FOOTER_LENGTH = 800
_CONTACT_FORM = re.compile(
    r"^name ?:.*^(?:message|nachricht|enquiry|inquiry|anliegen) ?:", re.I | re.M | re.S
)
_FORM_LENGTH = 1500
# Missing a mail that needs an answer or a payment costs more than being shown one that does not.
_COST_OF_MISSING = 2.5
_SURE = 0.97
_NEVER_RULED_OUT = 0.01  # or no lesson could move a mail that the model is sure of
_MODESTY = 0.9  # on mail unlike its examples, the model is surer than it should be
_LONGEST_QUOTE = 140


@dataclass(frozen=True)
class Context:
    """What Sayso knows beyond the mail itself."""

    written_to: bool = False
    owed: bool | None = None
    """Whether the bill reader found something to pay. None if it found no bill at all."""
    leaning: Mapping[Label, float] = field(default_factory=dict)
    """By how much the person's past decisions multiply each label's odds."""


OWED = Sorting("pay", _SURE, "It holds a bill to pay.")


def decide(mail: Mail, reading: Reading, vectors: list[bytes], context: Context) -> Sorting:
    """Without the vectors of the passages, code decides alone. The confidence is not yet calibrated."""
    if mail.nature == "bounce":
        return Sorting("read", _SURE, "It reports on a mail of yours that has not arrived.")
    if context.owed:
        return OWED
    if mail.nature == "automatic" and _AWAY.match(mail.subject):
        return Sorting("skip", _SURE, "It is an automatic reply.")
    guess = _by_model(mail, reading, vectors, context) if vectors else _by_code(mail, reading, context)
    kinds = dict.fromkeys(_KINDS, 0.0) | guess
    untaught = _choose(_allowed(kinds, mail, context), reading)
    taught = {
        kind: (chance + _NEVER_RULED_OUT) * context.leaning.get(_KINDS[kind][0], 1)
        for kind, chance in kinds.items()
    }
    sorting = _choose(_allowed(taught, mail, context), reading) if context.leaning else untaught
    if sorting.label != untaught.label:
        return Sorting(sorting.label, sorting.confidence, "You treated similar mail this way.")
    return sorting


def _by_model(mail: Mail, reading: Reading, vectors: list[bytes], context: Context) -> dict[str, float]:
    kinds = chances(_weights(), mail_features(reading, vectors))
    kinds = {kind: chance**_MODESTY for kind, chance in kinds.items()}
    personal = mail.nature == "personal"
    for applies, factors in (
        (mail.nature == "bulk", {"asks": 0.03, "informs": 0.03, "news": 3, "scam": 0.1}),
        (mail.nature == "automatic", {"asks": 0.05, "informs": 0.1, "pitch": 0.2, "scam": 0.3}),
        (_ADVERTISING_ADDRESS.match(mail.sender.address), {"news": 4}),
        (not mail.in_reply_to and _SELLING_ADDRESS.match(mail.sender.address), {"pitch": 4}),
        (_NOTICE_ADDRESS.match(mail.sender.address), {"news": 0.3}),
        (personal and _SERVICE_ADDRESS.match(mail.sender.address), {"asks": 0.3, "informs": 0.3}),
        (
            personal and _is_own_address(mail.sender),
            {"notice": 0.15, "receipt": 0.15, "news": 0.3, "scam": 0.5},
        ),
        (personal and _is_brand(mail.sender), {"notice": 3, "receipt": 2, "news": 3, "scam": 3}),
        (
            personal and not mail.in_reply_to and _has_list_footer(mail),
            {"news": 6, "notice": 6, "receipt": 6},
        ),
        (not mail.in_reply_to and reading.cues["leaves_list"], {"news": 4, "pitch": 4}),
        # Whoever starts a conversation mostly wants something, even if they only describe a fault.
        (personal and not mail.in_reply_to, {"informs": 0.6}),
        (personal and mail.in_reply_to, {"asks": 5, "informs": 5, "bill": 5}),
        # A client's first inquiry reads much like a pitch, and losing one costs far more than seeing a pitch.
        (personal, {"pitch": 1.5 * 0.3 ** min(reading.cues["wants_work"], 2)}),
        (reading.cues["pitch"] > 2, {"pitch": 3}),
        (personal and reading.requests, {"informs": 0.3, "notice": 0.6, "news": 0.6}),
        (personal and not reading.cues["link"] and not reading.cues["promotion"], {"news": 0.4}),
        (personal and _CONTACT_FORM.search(mail.new_text[:_FORM_LENGTH]), {"asks": 15}),
        (personal and context.written_to, {"pitch": 0.03, "news": 0.1, "scam": 0.1}),
        (reading.cues["to_many"] and not reading.requests, {"asks": 0.5}),
        (context.owed is False, {"bill": 0.03, "receipt": 3}),
    ):
        if applies:
            kinds |= {kind: kinds[kind] * factor for kind, factor in factors.items()}
    if personal and reading.ends_asking:
        # However much thanks and news come first, the model must not overlook the question after them.
        kinds["asks"] += kinds["informs"] / 2
        kinds["informs"] /= 2
    if reading.needs.kind == "acknowledge" and reading.cues["hands_over"] and not reading.cues["no_reply"]:
        kinds["delivers"] = 0.8 * (kinds["informs"] + kinds["asks"])
        kinds |= {kind: 0.2 * kinds[kind] for kind in ("informs", "asks")}
    return shares(kinds)


def _is_own_address(sender: Address) -> bool:
    """Like "Ann Lee <a.lee@...>", and unlike "Northbank <alerts@...>"."""
    names, local = words(anyascii(sender.name)), sender.address.partition("@")[0]
    return not _SERVICE_ADDRESS.match(sender.address) and any(
        len(name) > 2 and name in local for name in names
    )


def _is_brand(sender: Address) -> bool:
    """Like "Northbank <hello@northbank...>"."""
    domain = sender.address.partition("@")[2]
    return not _is_own_address(sender) and any(
        len(one) > 3 and one in domain for one in words(anyascii(sender.name))
    )


def _has_list_footer(mail: Mail) -> bool:
    return bool(_LIST_FOOTER.search(mail.text[-_FOOTER_LENGTH:]))


def _by_code(mail: Mail, reading: Reading, context: Context) -> dict[str, float]:
    """It leans towards `reply`, since it cannot tell a client from a salesman."""
    cues, needs = reading.cues, reading.needs
    if context.owed is False and not needs.questions:
        return {"receipt": 0.8, "asks": 0.1, "informs": 0.1}
    if context.owed is None and cues["demand"] and cues["amount"] and not cues["settled"]:
        return {"bill": 0.7, "receipt": 0.2, "asks": 0.1}
    if mail.nature == "automatic":
        return {"notice": 0.8, "news": 0.2}
    if mail.nature == "bulk" or (cues["unsubscribe"] and cues["link"] and not context.written_to):
        return {"news": 0.8, "notice": 0.2}
    if needs.kind == "none":
        return {"informs": 0.9, "asks": 0.1}
    if needs.kind == "acknowledge":
        return {"delivers": 0.8, "informs": 0.2}
    return {"asks": 0.9, "informs": 0.1} if needs.questions else {"asks": 0.6, "informs": 0.4}


def _allowed(kinds: dict[str, float], mail: Mail, context: Context) -> dict[str, float]:
    """The two rules that no model and no lesson overrides."""
    personal = mail.nature == "personal"
    if personal and not context.written_to:
        return shares(kinds)
    barred, instead = ("skip", "known") if personal else ("reply", "unanswerable")
    moved = {kind: 0.0 for kind in kinds if _KINDS[kind][0] == barred}
    return shares(kinds | moved | {instead: sum(kinds[kind] for kind in moved)})


def _choose(kinds: dict[str, float], reading: Reading) -> Sorting:
    by_label = {label: sum(kinds[kind] for kind in kinds if _KINDS[kind][0] == label) for label in LABELS}
    needed, rest = (max(pair, key=by_label.__getitem__) for pair in (LABELS[:2], LABELS[2:]))
    at_stake = by_label[needed] + (_COST_OF_MISSING - 1) * (by_label["reply"] + by_label["pay"])
    label = needed if at_stake > by_label[rest] else rest
    kind = max((kind for kind in kinds if _KINDS[kind][0] == label), key=kinds.__getitem__)
    reason = _KINDS[kind][1]
    if kind == "asks" and reading.needs.questions:
        asked = reading.needs.questions[0]
        reason = f"It asks: “{asked[:_LONGEST_QUOTE]}{'…' * (len(asked) > _LONGEST_QUOTE)}”"
    return Sorting(label, min(by_label[label], _SURE), reason)


@cache
def _weights() -> Weights:
    weights: Weights = json.loads((files("resources") / "triage" / "weights.json").read_bytes())
    return weights
