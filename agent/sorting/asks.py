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
# All in log-odds: what a word gains in a question, and what the words of an ask need on average.
_IN_QUESTION, _IS_ASKED, _THE_ONLY_ASK = 0.5, 1.5, -2.5
# The cost of beginning or ending an ask inside a sentence.
_AT_A_CLAUSE, _MIDWAY = 1.0, 6.0
# What a word needs to begin a further ask within the same stretch.
_BEGINS_A_SENTENCE, _BEGINS_AT_AND, _BEGINS_MIDWAY = -1.0, 0.5, 3.0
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
        word._replace(inside=row[INSIDE], begins=row[BEGINS], kinds=row[FIRST_KIND:])
        for word, row in zip(_words(text, sheets), scores, strict=False)
    ]
    parts = {part: _evidence(words[part.start : part.stop]) for part in _parts(words, 0)}
    parts = parts or {
        part: _evidence(words[part.start : part.stop]) for part in _parts(words, -_THE_ONLY_ASK)
    }
    needed = min(_IS_ASKED, max(parts.values(), default=0))
    found: list[range] = []
    for part in (part for part, evidence in parts.items() if evidence >= needed):
        if found and _is_one_ask(words, found[-1], part):
            found[-1] = range(found[-1].start, part.stop)
        else:
            found.append(part)
    return _quoted(text, words, [(part, _kind(words, part)) for part in found])


def _evidence(words: list[_Word]) -> float:
    return fmean(word.inside + _IN_QUESTION * word.in_question for word in words)


def _parts(words: list[_Word], leaning: float) -> Iterator[range]:
    """The stretches that ask, cut where a further ask begins."""
    for stretch in _stretches(words, leaning):
        start = stretch.start
        for n in stretch[1:]:
            is_room = words[n].opens_sentence or (n - start >= _FEWEST_WORDS and n + 1 < stretch.stop)
            if is_room and words[n].begins > _needed_to_begin(words, n):
                yield range(start, n)
                start = n
        yield range(start, stretch.stop)


def _stretches(words: list[_Word], leaning: float) -> list[range]:
    """Viterbi's search: the best reading that ends outside an ask, and inside one, each with its borders."""
    outside: tuple[float, tuple[int, ...]] = (0, ())
    inside: tuple[float, tuple[int, ...]] = (-math.inf, ())
    for n, word in enumerate(words):
        ended, begun = ((score - _border(words, n), (*borders, n)) for score, borders in (inside, outside))
        outside, (score, borders) = max(outside, ended), max(inside, begun)
        inside = score + _evidence([word]) + leaning, borders
    borders = (*max(outside, inside)[1], len(words))
    return list(map(range, borders[::2], borders[1::2]))


def _border(words: list[_Word], n: int) -> float:
    if words[n].opens_sentence:
        return 0
    return _AT_A_CLAUSE if words[n - 1].text.endswith(_CLAUSE_END) or _is_at_and(words, n) else _MIDWAY


def _needed_to_begin(words: list[_Word], n: int) -> float:
    if words[n].opens_sentence:
        return _BEGINS_A_SENTENCE
    return _BEGINS_AT_AND if _is_at_and(words, n) else _BEGINS_MIDWAY


def _is_at_and(words: list[_Word], n: int) -> bool:
    return words[n - 1].text.lower() in _AND or words[n].text.lower() in _AND


def _is_one_ask(words: list[_Word], first: range, second: range) -> bool:
    """Like "I can do Monday or Friday. Which suits you?"."""
    kind, opening = _kind(words, first), words[second.start]
    follows = first.stop == second.start and opening.opens_sentence
    explains = not (words[first[-1]].in_question and opening.in_question)
    return follows and explains and kind in _TOLD_IN_TWO and kind == _kind(words, second)


def questions_in(text: str, sheets: list[Sheet]) -> list[Asked]:
    """Without the model: each sentence that ends in a question mark, as an open ask."""
    words = _words(text, sheets)
    sentences = _cut([word.opens_sentence for word in words])
    return _quoted(text, words, [(one, "open") for one in sentences if words[one[0]].in_question])


def _words(text: str, sheets: list[Sheet]) -> list[_Word]:
    return [
        _Word(start, end, text[start:end], Mark.OPENS_SENTENCE in word.marks, Mark.IN_QUESTION in word.marks)
        for sheet in sheets
        for (start, end), word in zip(sheet.spans, sheet.page.words[sheet.first :], strict=False)
    ]


def _cut(opens: list[bool]) -> Iterator[range]:
    starts = [n for n, one in enumerate(opens) if one]
    return map(range, starts, [*starts[1:], len(opens)])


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
