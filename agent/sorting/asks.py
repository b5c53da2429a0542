"""What a mail asks of the person: the model's scores for each word, made into whole quotations."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from agent.sorting.kinds import ASK_KINDS, BEGINS, FIRST_KIND, INSIDE, AskKind
from agent.sorting.pages import Mark, Sheet
from connectors.models.tagging import Tagged

__all__ = ["AskKind", "Asked", "asks_by_model", "questions_in"]

_MOST_ASKS = 12
_LONGEST_BEFORE = 240
# The chances from which a clause counts as asked, and a word as the beginning of another ask.
_IS_ASKED, _IS_ASKED_IN_A_STATEMENT, _THE_ONLY_ASK = 0.5, 0.65, 0.1
_BEGINS_ANEW, _BEGINS_AFTER_AND, _BEGINS_MIDWAY = 0.3, 0.4, 0.85
_AND = frozenset(["and", "und", "et", "y", "e"])
_TOLD_IN_TWO = ("choice", "time", "open")
_FEWEST_WORDS = 3
_CLAUSE_END = (",", ";", ":", "，", "-", "–", "—")
_BULLET = re.compile(r"[-*•–:]|\(?\w{1,2}\)|\d{1,2}\.")


@dataclass(frozen=True, slots=True)
class Asked:
    text: str
    """The quotation `mail.new_text[start:end]`, on one line."""
    kind: AskKind
    start: int
    end: int
    before: str
    """The sentence that leads up to it, or nothing."""


class _Word(NamedTuple):
    start: int
    end: int
    text: str
    opens_sentence: bool
    in_question: bool
    inside: float = 0.0
    begins: float = 0.0
    kinds: Sequence[float] = ()


def asks_by_model(text: str, sheets: list[Sheet], tagged: list[Tagged]) -> list[Asked]:
    """In the order of the mail. `tagged` has the scores of the first sheets, or of all."""
    scores = [
        row
        for sheet, page in zip(sheets, tagged, strict=False)
        for row in page.words[sheet.first : sheet.first + len(sheet.spans)]
    ]
    words = [
        word._replace(inside=_chance(row[INSIDE]), begins=_chance(row[BEGINS]), kinds=row[FIRST_KIND:])
        for word, row in zip(_words(text, sheets), scores, strict=False)
    ]
    chances = {clause: fmean(words[n].inside for n in clause) for clause in _clauses(words)}
    best = max(chances.values(), default=0)
    found: list[range] = []
    for clause, chance in chances.items():
        needed = _IS_ASKED if words[clause.start].in_question else _IS_ASKED_IN_A_STATEMENT
        if chance < min(needed, max(best, _THE_ONLY_ASK)):
            continue
        if found and found[-1].stop == clause.start and _goes_on(words, found[-1], clause):
            found[-1] = range(found[-1].start, clause.stop)
        else:
            found.append(clause)
    return _quoted(text, words, [(part, _kind(words, part)) for part in found])


def _goes_on(words: list[_Word], ask: range, clause: range) -> bool:
    """Whether a clause belongs to the ask that ends just before it."""
    last, first = words[ask[-1]], words[clause.start]
    if first.opens_sentence:
        # "I can do Monday or Friday. Which suits you?" is one ask.
        kind = _kind(words, ask)
        explains = (
            kind in _TOLD_IN_TWO and kind == _kind(words, clause) and last.in_question != first.in_question
        )
        return explains or first.begins < _BEGINS_ANEW
    if len(ask) < _FEWEST_WORDS:
        return True
    if last.text.lower() in _AND or first.text.lower() in _AND:
        return max(word.begins for word in words[clause.start : clause.stop][:2]) < _BEGINS_AFTER_AND
    return first.begins < _BEGINS_MIDWAY


def questions_in(text: str, sheets: list[Sheet]) -> list[Asked]:
    """Without the model: each sentence that ends in a question mark, as an open ask."""
    words = _words(text, sheets)
    sentences = _cut([word.opens_sentence for word in words])
    return _quoted(text, words, [(one, "open") for one in sentences if words[one[0]].in_question])


def _chance(log_odds: float) -> float:
    return 0.5 + math.tanh(log_odds / 2) / 2


def _words(text: str, sheets: list[Sheet]) -> list[_Word]:
    return [
        _Word(start, end, text[start:end], Mark.OPENS_SENTENCE in word.marks, Mark.IN_QUESTION in word.marks)
        for sheet in sheets
        for (start, end), word in zip(sheet.spans, sheet.page.words[sheet.first :], strict=False)
    ]


def _cut(opens: list[bool]) -> Iterator[range]:
    starts = [n for n, one in enumerate(opens) if one]
    return map(range, starts, [*starts[1:], len(opens)])


def _clauses(words: list[_Word]) -> Iterator[range]:
    return _cut(
        [
            word.opens_sentence
            or words[n - 1].text.endswith(_CLAUSE_END)
            or (word.inside > _IS_ASKED and word.begins > _needed_to_begin(words[n - 1]))
            for n, word in enumerate(words)
        ]
    )


def _needed_to_begin(before: _Word) -> float:
    return _BEGINS_AFTER_AND if before.text.lower() in _AND else _BEGINS_MIDWAY


def _kind(words: list[_Word], part: range) -> AskKind:
    totals = [sum(words[place].kinds[n] for place in part) for n in range(len(ASK_KINDS))]
    return ASK_KINDS[totals.index(max(totals))]


def _quoted(text: str, words: list[_Word], found: list[tuple[range, AskKind]]) -> list[Asked]:
    asks: dict[str, Asked] = {}
    for part, kind in found:
        first = part.start + bool(len(part) > 1 and _BULLET.fullmatch(words[part.start].text))
        start, last = words[first].start, part[-1] - (len(part) > 1 and words[part[-1]].text.lower() in _AND)
        end = start + len(text[start : words[last].end].rstrip(" \n" + "".join(_CLAUSE_END)))
        quotation = " ".join(text[start:end].split())
        if any(map(str.isalnum, quotation)):
            asks.setdefault(quotation, Asked(quotation, kind, start, end, _before(words, part.start)))
    return list(asks.values())[:_MOST_ASKS]


def _before(words: list[_Word], place: int) -> str:
    """For an ask in mid-sentence, that sentence's beginning."""
    start = next((n for n in reversed(range(place - 1)) if words[n].opens_sentence), 0)
    before = " ".join(word.text for word in words[start:place])
    return before if len(before) <= _LONGEST_BEFORE else before[-_LONGEST_BEFORE:].partition(" ")[2]
