"""Answers from the person's files and sent mail, and the rule on who may be given them unasked."""

import re
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import timedelta
from typing import NamedTuple

from agent.base import clock
from agent.replies.audience import Audience
from agent.replies.rows import Option
from agent.search.own import Fact, OwnFile, OwnSources
from agent.text.language import detect
from agent.text.reply_phrases import cue
from agent.text.secrets import gives_secret, is_private, mentions_password
from agent.text.values import values_in
from agent.text.words import capitalised, words
from connectors.mail.message import Address, Mail

WordFact = Callable[[str, str, float], str | None]
"""From an ask, a passage and its score. None if the passage does not answer it."""
_WORTH_READING, _CLEAR_FACT = 0.025, 0.25
_PLAIN_FACT = 0.5
_TOLD_TO_OTHERS = 0.6
"""What was written to somebody else may be about their own job, so it counts for less."""
_WORTH_OFFERING, _CLEAR_FILE, _CLEAR_LEAD = 0.45, 0.65, 0.1
_MOST_READ = 3
_A_RIVAL = 0.5
_CLEARLY_NEWER = timedelta(days=60)
_PRICES_LAST = timedelta(days=365)
_SEVERAL = 2
_FIGURE = re.compile(r"\d(?:[\d.,]*\d)?")
PRIVATE = "This is private. Make sure who is asking before you give it."
_TO_A_STRANGER = "Not filled in, because you have not written to everyone who gets this reply."


class Found(NamedTuple):
    options: list[Option]
    """Best first."""
    sure: bool = False
    """The first may be filled in unasked."""
    aside: str = ""


class LookUp:
    """For one mail."""

    def __init__(
        self,
        own: OwnSources,
        mail: Mail,
        audience: Audience,
        me: Address,
        correspondents: Sequence[Address],
        cancel: threading.Event,
    ) -> None:
        self._own = own
        self._mail = mail
        self._audience = audience
        self._me = me
        self._correspondents = correspondents
        self._cancel = cancel

    def fact(self, ask: str, word: WordFact | None, *, at_least: float = _WORTH_READING) -> Found:
        """Without `word`, the best line is offered as it stands."""
        if mentions_password(ask):
            return Found([], aside=PRIVATE)
        facts = [
            fact
            for fact in self._own.facts(ask, self._cancel)
            if fact.score >= at_least
            and fact.line
            and not fact.line.endswith(",")
            and not mentions_password(f"{fact.title}\n{fact.text}")
        ]
        facts = sorted(map(self._weighed, facts), key=lambda fact: -fact.score)
        if not word:
            return Found([_option(one, one.line, ask) for one in facts[:1] if one.score >= _CLEAR_FACT])
        answers = _worded(facts, ask, word)
        if not answers:
            # The model may be wrong to find nothing in a passage that fits so well.
            return Found([_option(one, one.line, ask) for one in facts[:1] if one.score >= _PLAIN_FACT])
        options = [_option(fact, sentence, ask) for fact, sentence in answers]
        (best, sentence), *rivals = answers
        if options[0].private:
            return Found(options, aside=PRIVATE)
        if rivals:
            return Found(options, aside="Your sources disagree.")
        if not best.file and _is_old_price(best, sentence):
            return Found(options, aside="This is from a mail of more than a year ago.")
        if best.score < _CLEAR_FACT:
            return Found(options)
        given = self._own.told(_distinctive(sentence))
        if best.file:
            given += self._own.given_file(best.file)
        return self._for_this_audience(options, given)

    def file(self, ask: str, cover: Callable[[str], str], *, clearly: bool = False) -> Found:
        """`cover` gives the sentence that goes with a file of this name."""
        about = f"{self._mail.subject} {self._mail.sender.name}"
        files = self._own.files(ask, about, self._me.name, self._cancel)[:3]
        files = [file for file in files if file.score >= (_CLEAR_FILE if clearly else _WORTH_OFFERING)]
        files = [
            file for file in files if not mentions_password(f"{file.name}\n{self._own.text_of(file.source)}")
        ]
        if not files:
            return Found([], aside=PRIVATE if is_private(ask) else "")
        best, *rivals = files = [file for file in files if file.score >= files[0].score - _CLEAR_LEAD]
        options = [
            Option(f"Attach {one.name}", cover(one.name), one.name, one.source, one.name, private=private)
            for one, private in ((file, self._is_private(file, ask)) for file in files)
        ]
        if options[0].private:
            return Found(options, aside=PRIVATE)
        if rivals or best.score < _CLEAR_FILE or self._is_somebody_elses(best):
            return Found(options)
        return self._for_this_audience(options, self._own.given_file(best.name))

    def _weighed(self, fact: Fact) -> Fact:
        is_others = fact.readers and fact.readers.isdisjoint(self._audience.addresses)
        return replace(fact, score=fact.score * _TOLD_TO_OTHERS) if is_others else fact

    def _for_this_audience(self, options: list[Option], given: list[frozenset[str]]) -> Found:
        if self._audience.known or _to_several(given):
            return Found(options, sure=True)
        return Found(options, aside=_TO_A_STRANGER)

    def _is_private(self, file: OwnFile, ask: str) -> bool:
        """Bank details in the foot of a price list or an invoice are no news to those who get it anyway."""
        if is_private(f"{file.name}\n{ask}"):
            return True
        given = self._own.given_file(file.name)
        is_no_news = _to_several(given) or self._audience.addresses <= frozenset().union(*given)
        # An attachment's text is not at hand, so it counts as private unless it is no news.
        text = self._own.text_of(file.source)
        return not is_no_news and (is_private(text) or "key" in file.source)

    def _is_somebody_elses(self, file: OwnFile) -> bool:
        """By a correspondent's surname in its name."""
        here = (self._me, *self._audience.to, *self._audience.cc)
        surnames = {word for one in self._correspondents for word in words(one.name)[1:][-1:]}
        return bool(set(words(file.name)) & surnames - {word for one in here for word in words(one.name)})


def _worded(facts: list[Fact], ask: str, word: WordFact) -> list[tuple[Fact, str]]:
    """The answer, or two that disagree and of which neither is clearly the newer."""
    found: list[tuple[Fact, str]] = []
    for fact in facts[:_MOST_READ]:
        if found and (fact.source == found[0][0].source or fact.score < found[0][0].score * _A_RIVAL):
            continue
        if found and not _may_disagree(fact, *found[0]):
            continue
        if sentence := word(ask, _said(fact), fact.score):
            found.append((fact, _without_false_yes(sentence, ask)))
        if len(found) == 2:
            newer, older = sorted(found, key=lambda one: one[0].dated, reverse=True)
            figures = [set(_FIGURE.findall(one[1])) for one in found]
            if figures[0] <= figures[1] or figures[1] <= figures[0]:
                return found[:1]
            return [newer] if newer[0].dated - older[0].dated > _CLEARLY_NEWER else [newer, older]
    return found


def _is_old_price(fact: Fact, sentence: str) -> bool:
    is_price = any(value.is_money for value in values_in(sentence, detect(sentence)))
    return is_price and clock.now() - fact.dated > _PRICES_LAST


def _without_false_yes(sentence: str, ask: str) -> str:
    """Asked whether it is still 225, the model may say: Yes, it is 290."""
    asked, said = set(_FIGURE.findall(ask)), set(_FIGURE.findall(sentence))
    return (
        capitalised(cue("yes", r"^{}, ").sub("", sentence))
        if asked and said and not asked & said
        else sentence
    )


def _may_disagree(fact: Fact, first: Fact, said: str) -> bool:
    """Reading costs seconds, so a passage that is clearly older, or has the same figures, is left unread."""
    figures, theirs = set(_FIGURE.findall(said)), set(_FIGURE.findall(fact.text))
    return bool(figures and theirs) and not figures <= theirs and first.dated - fact.dated < _CLEARLY_NEWER


def _said(fact: Fact) -> str:
    """Without a mail's greeting and sign-off."""
    lines = fact.text.splitlines()
    if not fact.file:
        lines = [
            line for line in lines if len(line.split()) > 3 or line.endswith(".") or _FIGURE.search(line)
        ]
    return "\n".join(lines)


def _option(fact: Fact, sentence: str, ask: str) -> Option:
    private = is_private(f"{ask}\n{fact.title}") or gives_secret(sentence)
    label = f"Answer from {fact.title}" if private else sentence
    return Option(label, sentence, fact.title, fact.source, evidence=fact.text, private=private)


def _distinctive(sentence: str) -> list[str]:
    """Each figure with the words on its two sides: a lone "35" turns up in any mailbox."""
    parts = re.findall(r"[^\W_]+", sentence)
    places = [n for n, part in enumerate(parts) if _FIGURE.search(part)]
    if sum(len(parts[n]) for n in places) > 5:
        return [parts[n] for n in places]
    return [" ".join(parts[max(0, n - 1) : n + 2]) for n in places]


def _to_several(given: list[frozenset[str]]) -> bool:
    """On separate occasions: one mail with three people in copy is one."""
    apart: list[frozenset[str]] = []
    for people in given:
        if all(people.isdisjoint(others) for others in apart):
            apart.append(people)
    return len(apart) >= _SEVERAL
