"""Has the sorting model read a mail from the person's side."""

import math
import threading
from dataclasses import dataclass
from pathlib import Path

import resources
from agent.mailbox.accounts import Accounts
from agent.mailbox.mailbox import Mailbox
from agent.sorting import terms
from agent.sorting.asks import Asked, asks_by_model, questions_in
from agent.sorting.kinds import MAIL_KINDS
from agent.sorting.pages import Mark, Owner, Sheet, sheets
from connectors.mail.message import Address, Mail
from connectors.models.tagging import Tagged, Tagger

TAUGHT = Path(resources.__file__).with_name("triage") / "sorter.safetensors"
# The model was taught on the first page of each mail, so a later page must be plain to count.
_PLAINLY = 0.8
# How much each opinion counts, and a constant for each kind. Fitted on the tuning sets.
_ENCODER, _TERMS = 0.55, 0.35
_CONSTANTS = (-0.4, -0.09, -0.17, -0.42, 0.2, 0.23, 0.71, -0.05)
# Both opinions heed a question too much, and too little that it does not name the person.
_ASKS_SOMEBODY_ELSE: dict[int, float] = {Mark.IN_CC: -1.5, Mark.GREETS_OTHER: -1.5}


@dataclass(frozen=True)
class Reading:
    asks: list[Asked]
    only_copied: bool
    kinds: dict[str, float] | None = None
    """The chance of each kind of mail. None if code has read it without the model."""


class MailReader:
    def __init__(self, accounts: Accounts, mailbox: Mailbox, tagger: Tagger) -> None:
        self._accounts = accounts
        self._mailbox = mailbox
        self._tagger = tagger

    def by_model(self, mail: Mail, cancel: threading.Event | None = None, *, whole: bool = False) -> Reading:
        """Unless `whole`, it stops after the first page of a mail that cannot be for an answer."""
        pages = self._sheets(mail)
        tagged = self._tagger.tag(TAUGHT, [pages[0].page], cancel)
        if pages[1:] and (whole or _may_ask_later(mail, pages[0])):
            tagged += self._tagger.tag(TAUGHT, [one.page for one in pages[1:]], cancel)
        return reading_of(mail, pages, tagged)

    def by_code(self, mail: Mail) -> Reading:
        pages = self._sheets(mail)
        return Reading(questions_in(mail.new_text, pages), Mark.IN_CC in pages[0].page.facts)

    def _sheets(self, mail: Mail) -> list[Sheet]:
        accounts = self._accounts.all()
        owner = Owner.of(Address(one.name, address) for one in accounts for address in one.addresses)
        parent = self._mailbox.find(mail.in_reply_to) if mail.in_reply_to else None
        follows_own = parent and parent.from_me and mail.sender.address not in owner.addresses
        return sheets(mail, owner, parent.preview if parent and follows_own else None)


def reading_of(mail: Mail, pages: list[Sheet], tagged: list[Tagged]) -> Reading:
    asks = asks_by_model(mail.new_text, pages, tagged)
    kinds = _chances(pages[0], tagged[0])
    for sheet, later in zip(pages[1:], map(_chances, pages[1:], tagged[1:]), strict=False):
        has_ask = any(sheet.spans[0][0] <= ask.start < sheet.spans[-1][1] for ask in asks)
        if has_ask and later["asks"] > max(kinds["asks"], _PLAINLY):
            kinds = later
    return Reading(asks, Mark.IN_CC in pages[0].page.facts, kinds)


def _may_ask_later(mail: Mail, first: Sheet) -> bool:
    return mail.nature == "personal" and Mark.CROWD_IN_TO not in first.page.facts


def _chances(sheet: Sheet, tagged: Tagged) -> dict[str, float]:
    each = zip(tagged.whole, terms.scores(sheet.page), _CONSTANTS, strict=True)
    scores = [_ENCODER * by_encoder + _TERMS * by_terms + constant for by_encoder, by_terms, constant in each]
    if not any(Mark.OWN_NAME in word.marks and Mark.TEXT in word.marks for word in sheet.page.words):
        scores[0] += sum(_ASKS_SOMEBODY_ELSE.get(fact, 0) for fact in sheet.page.facts)
    return shares(
        {kind: math.exp(score - max(scores)) for kind, score in zip(MAIL_KINDS, scores, strict=True)}
    )


def shares(amounts: dict[str, float]) -> dict[str, float]:
    total = sum(amounts.values())
    return {name: amount / total for name, amount in amounts.items()}
