"""Answers from the person's files and sent mail, and the rule on who may be given them unasked."""

import re
import threading
from collections.abc import Callable, Sequence
from typing import NamedTuple

from agent.replies.audience import Audience
from agent.replies.excerpt import Answer, Read, answers_from, has_money, is_old_price
from agent.replies.rows import Option
from agent.search.own import Fact, OwnFile, OwnSources
from agent.text.reply_phrases import cue
from agent.text.secrets import gives_secret, is_private, mentions_password
from agent.text.words import words
from connectors.mail.compose import bare_subject
from connectors.mail.message import Address, Mail

LIKELY = 0.15
_CLEAR_FACT, _CLEAR_IF_TOLD_TO_OTHERS = 0.01, 0.08
_WORTH_OFFERING, _CLEAR_FILE, _CLEAR_LEAD = 0.45, 0.65, 0.1
_SEVERAL = 2
_FIGURE = re.compile(r"\d(?:[\d.,]*\d)?")
PRIVATE = "This is private. Make sure who is asking before you give it."
TO_A_STRANGER = "Not filled in, because you have not written to everyone who gets this reply."
_MEANT_FOR_OTHERS = "Not filled in, because this may hold for somebody else alone."


class Found(NamedTuple):
    options: list[Option]
    """Best first."""
    sure: bool = False
    """The first may be filled in unasked."""
    aside: str = ""
    likely: bool = False
    """The first is most probably right, though it may not be for everyone."""
    score: float = 0.0
    """The search's, of a fact."""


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

    def fact(self, ask: str, before: str, read: Read | None, *, at_least: float) -> Found:
        """Without `read`, the best line is offered as it stands."""
        if mentions_password(ask):
            return Found([], aside=PRIVATE)
        facts = self._own.facts(ask, self._cancel, f"{bare_subject(self._mail.subject)}. {before}")
        facts = [one for one in facts if not mentions_password(f"{one.title}\n{one.text}")]
        if not facts or max(one.score for one in facts) < at_least:
            return Found([])
        # The model never has a private line before it together with others, or it might weave one in.
        private = [one for one in facts if is_private(one.file or one.topic) or gives_secret(one.line)]
        groups = [[one for one in facts if one not in private]]
        if facts[0] in private and (facts[0].score >= LIKELY or is_private(ask)):
            groups.insert(0 if is_private(ask) else 1, private)
        if not read:
            plain = Answer(facts[0].line, facts[:1], facts[0].text, is_sure=False)
            return Found([_option(plain, ask, facts[0] in private)] if facts[0].score >= LIKELY else [])
        for group in groups:
            if answers := answers_from(self._own, group, ask, read):
                return self._judged(answers, ask, is_secret=group is private)
        return Found([])

    def _judged(self, answers: list[Answer], ask: str, *, is_secret: bool) -> Found:
        options, best = [_option(one, ask, is_secret) for one in answers], answers[0]
        if options[0].private:
            return Found(options, aside=PRIVATE)
        if len(answers) > 1:
            return Found(options, aside="Your sources disagree.")
        if any(map(is_old_price, best.facts)):
            return Found(options, aside="This is from a mail of more than a year ago.")
        # An old yes was given to another question.
        is_verdict = any(cue("verdict", r"^{}[,.!]").match(one.line) for one in best.facts if not one.file)
        is_at_hand = any(one.file or one.readers & self._audience.addresses for one in best.facts)
        score = max(one.score for one in best.facts)
        if (
            not best.is_sure
            or is_verdict
            or score < (_CLEAR_FACT if is_at_hand else _CLEAR_IF_TOLD_TO_OTHERS)
        ):
            return Found(options, likely=best.is_sure and not is_verdict)
        if not all(self._may_tell(one) for one in best.facts):
            return Found(
                options, aside=_MEANT_FOR_OTHERS if self._audience.known else TO_A_STRANGER, likely=True
            )
        return Found(options, sure=True, likely=True, score=score)

    def _may_tell(self, fact: Fact) -> bool:
        given = self._own.told(_distinctive(fact.line)) + (
            self._own.given_file(fact.file) if fact.file else []
        )
        is_theirs = not fact.readers.isdisjoint(self._audience.addresses)
        # A sum in a mail to somebody else is about their job, as is a file with their name on it.
        is_others = self._is_somebody_elses(fact.file) if fact.file else has_money(fact.line)
        return _to_several(given) or (self._audience.known and (is_theirs or not is_others))

    def files(self, ask: str, before: str, *, clearly: bool = False) -> list[OwnFile]:
        """The file that it names, or the few that fit alike."""
        about = f"{self._mail.subject} {self._mail.sender.name}"
        files = self._own.files(ask, about, self._me.name, self._cancel, before)[:3]
        files = [
            file
            for file in files
            if file.score >= (_CLEAR_FILE if clearly or is_private(file.name) else _WORTH_OFFERING)
            and not mentions_password(f"{file.name}\n{self._own.text_of(file.source)}")
        ]
        return [file for file in files if file.score >= files[0].score - _CLEAR_LEAD]

    def attaching(self, files: Sequence[OwnFile], ask: str, cover: Callable[[str], str]) -> Found:
        """`cover` gives the sentence that goes with a file of this name."""
        if not files:
            return Found([], aside=PRIVATE if is_private(ask) else "")
        best, *rivals = files
        options = [
            Option(f"Attach {one.name}", cover(one.name), one.name, one.source, one.name, private=private)
            for one, private in ((file, self._is_private(file, ask)) for file in files)
        ]
        if options[0].private:
            return Found(options, aside=PRIVATE)
        if rivals or best.score < _CLEAR_FILE or self._is_somebody_elses(best.name):
            return Found(options)
        if self._audience.known or _to_several(self._own.given_file(best.name)):
            return Found(options, sure=True, likely=True)
        return Found(options, aside=TO_A_STRANGER, likely=True)

    def _is_private(self, file: OwnFile, ask: str) -> bool:
        """Bank details in the foot of a price list or an invoice are no news to those who get it anyway."""
        if is_private(f"{file.name}\n{ask}"):
            return True
        given = self._own.given_file(file.name)
        is_no_news = _to_several(given) or self._audience.addresses <= frozenset().union(*given)
        # An attachment's text is not at hand, so it counts as private unless it is no news.
        text = self._own.text_of(file.source)
        return not is_no_news and (is_private(text) or "key" in file.source)

    def _is_somebody_elses(self, name: str) -> bool:
        """By a correspondent's surname in its name."""
        here = (self._me, *self._audience.to, *self._audience.cc)
        surnames = {word for one in self._correspondents for word in words(one.name)[1:][-1:]}
        return bool(set(words(name)) & surnames - {word for one in here for word in words(one.name)})


def _option(answer: Answer, ask: str, is_secret: bool) -> Option:
    source = " and ".join(list(dict.fromkeys(one.title for one in answer.facts))[:2])
    private = is_secret or is_private(ask) or gives_secret(answer.sentence)
    label = f"Answer from {source}" if private else answer.sentence
    opens = answer.facts[0].source
    return Option(label, answer.sentence, source, opens, evidence=answer.evidence, private=private)


def _distinctive(sentence: str) -> list[str]:
    """Each figure with the words on its two sides: a lone "35" turns up in any mailbox."""
    parts = re.findall(r"[^\W_]+", sentence)
    places = [n for n, part in enumerate(parts) if _FIGURE.search(part)]
    if not places:
        return [" ".join(parts)]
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
