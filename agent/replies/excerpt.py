"""Has the model read the few best lines for an ask, and traces its answer back to them."""

import re
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import NamedTuple

from agent.base import clock
from agent.drafting.facts import Said
from agent.search.lines import lacks_a_figure, speaks_of_a_price
from agent.search.matching import literal
from agent.search.own import Fact, OwnSources
from agent.search.terms import terms_of
from agent.text.language import UNKNOWN, detect
from agent.text.reply_phrases import cue
from agent.text.values import values_in
from agent.text.words import capitalised

Read = Callable[[str, float], Said | None]
"""The model's answer from these lines, given the search's chance that they hold one."""
_MOST_LINES = 6
_MOST_CHARACTERS = 420
_FAR_BEHIND = 0.1
_LONGEST_NOTE = 90
_CLEARLY_NEWER = timedelta(days=60)
_PRICES_LAST = timedelta(days=365)
_THE_SAME_THING = 0.5
_FIGURE = re.compile(r"\d(?:[\d.,]*\d)?")


class Answer(NamedTuple):
    sentence: str
    facts: list[Fact]
    """The lines that it rests on."""
    evidence: str
    is_sure: bool


def answers_from(own: OwnSources, facts: Sequence[Fact], ask: str, read: Read) -> list[Answer]:
    """One answer, none, or two that disagree. Lines of which one is clearly the newer do not disagree."""

    def answer(shown: Sequence[Fact]) -> list[Answer]:
        text = _as_text(shown, own)
        if not shown or not (said := read(text, max(one.score for one in shown))):
            return []
        sentence = _without_false_yes(said.text, ask)
        used = _behind(sentence, shown, ask)
        sentence = _with_tax_note(sentence, used[0], own) if used else sentence
        is_whole = bool(used) and not lacks_a_figure(sentence, ask)
        return [Answer(sentence, used or [*shown], text, said.is_sure and is_whole)]

    if not (found := answer(_worth_reading(facts))):
        return []
    first = found[0].facts[0]
    rivals = [one for one in _rivals_of(first, facts) if first.dated - one.dated < _CLEARLY_NEWER]
    found += [one for one in answer(rivals[:1]) if not figures(one.sentence) <= figures(found[0].sentence)]
    return sorted(found, key=lambda one: one.facts[0].dated, reverse=True)


def _worth_reading(facts: Sequence[Fact]) -> list[Fact]:
    """The first of them, without those that a newer one has overtaken. Each line costs half a second."""
    best = max((one.score for one in facts), default=0)
    facts = [one for n, one in enumerate(facts) if n < 2 or one.score >= best * _FAR_BEHIND]
    has_price = any(has_money(one.line) and not is_old_price(one) for one in facts)
    chosen, room = list[Fact](), _MOST_CHARACTERS
    for fact in facts:
        is_overtaken = any(one.dated - fact.dated > _CLEARLY_NEWER for one in _rivals_of(fact, facts))
        if not is_overtaken and not (has_price and is_old_price(fact)) and len(fact.line) <= room:
            chosen.append(fact)
            room -= len(fact.line)
    return chosen[:_MOST_LINES]


def _as_text(facts: Sequence[Fact], own: OwnSources) -> str:
    """In the form that the adapter was taught. A price goes with its file's word on tax."""
    parts = []
    for title in dict.fromkeys(one.title for one in facts):
        first, *_ = same = [one for one in facts if one.title == title]
        lines, whole = [one.line for one in same], own.text_of(first.source) or first.text
        lines.sort(key=whole.find)
        if any(map(has_money, lines)):
            lines += [one for one in _tax_note(first, own) if one not in lines]
        parts.append(f"{first.topic}: {'; '.join(lines)}")
    return " • ".join(parts)


def _tax_note(fact: Fact, own: OwnSources) -> list[str]:
    lines = (own.text_of(fact.source) or fact.text).splitlines() if fact.file else []
    notes = (one for one in lines if cue("tax_note").search(one) and not has_money(one))
    return [one for one in notes if len(one) <= _LONGEST_NOTE][:1]


def _with_tax_note(sentence: str, fact: Fact, own: OwnSources) -> str:
    """Without it, a net price reads as the whole."""
    if not _is_a_price(sentence) or not _is_a_price(fact.line) or cue("tax").search(sentence):
        return sentence
    is_same_language = detect(sentence) == detect(fact.text) or UNKNOWN in (
        detect(sentence),
        detect(fact.text),
    )
    return " ".join(
        [sentence, *(one for one in _tax_note(fact, own) if is_same_language and one.endswith("."))]
    )


def _is_a_price(text: str) -> bool:
    """A price list may name its currency once, at the top."""
    return has_money(text) or bool(figures(text) and speaks_of_a_price(text))


def _behind(sentence: str, facts: Sequence[Fact], ask: str) -> list[Fact]:
    """The lines that gave it its figures and its new words. Empty if none did."""
    asked = {term.stem for term in terms_of(ask, limit=None)}
    terms = [one for one in terms_of(sentence, limit=None) if one.stem.isalpha()]
    gives = [
        (figures(sentence) & figures(fact.line))
        | {term.stem for term, match in zip(terms, literal(terms, fact.line), strict=True) if match > 0.6}
        for fact in facts
    ]

    def worth(given: set[str]) -> float:
        return sum(2 if one.isdigit() else 0.4 if one in asked else 1 for one in given)

    used: list[Fact] = []
    while gives and worth(most := max(gives, key=worth)) >= (2 if used else 0.8):
        used.append(facts[gives.index(most)])
        gives = [given - most for given in gives]
    return used


def _rivals_of(fact: Fact, facts: Sequence[Fact]) -> list[Fact]:
    """Lines of other sources that give other figures for the same thing."""

    def about(line: str) -> set[str]:
        return {term.stem for term in terms_of(line) if term.stem.isalpha()}

    def disagrees(other: Fact) -> bool:
        mine, theirs, words = figures(fact.line), figures(other.line), (about(fact.line), about(other.line))
        is_same_thing = len(words[0] & words[1]) >= _THE_SAME_THING * max(1, *map(len, words))
        is_other = not (mine <= theirs or theirs <= mine)
        return is_same_thing and is_other and has_money(fact.line) == has_money(other.line)

    return [one for one in facts if one.source != fact.source and disagrees(one)]


def _without_false_yes(sentence: str, ask: str) -> str:
    """Asked whether it is still 225, the model may say: Yes, it is 290."""
    asked, said = figures(ask), figures(sentence)
    is_other = has_money(ask) and said and not asked & said
    return capitalised(cue("yes", r"^{}, ").sub("", sentence)) if is_other else sentence


def figures(text: str) -> set[str]:
    """Without their separators, which differ between languages."""
    return {re.sub(r"[.,]00$|\D", "", one) for one in _FIGURE.findall(text)}


def has_money(text: str) -> bool:
    return any(one.is_money and "%" not in text[one.start : one.end] for one in values_in(text, detect(text)))


def is_old_price(fact: Fact) -> bool:
    return not fact.file and clock.now() - fact.dated > _PRICES_LAST and has_money(fact.line)
