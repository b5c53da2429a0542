"""Marks what a draft states or promises although the person did not supply it."""

import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from functools import cache
from typing import Literal, NamedTuple

from agent.text.dates import names_of
from agent.text.language import detect
from agent.text.letters import fold
from agent.text.phrases import LANGUAGES, pattern, phrases_in
from agent.text.values import values_in
from agent.text.words import split_by_negation, stem, stems, straight, words

_YES = re.compile(r"(?im)^\W*(?:yes|ja|oui|s[iíì]|only (?:until|till|by|from|after|before))\b")


class Mark(NamedTuple):
    start: int
    end: int
    text: str
    kind: Literal["number", "date", "link", "promise"]
    in_mail: bool


def ungrounded(body: str, supplied: Sequence[str], mail_text: str = "", language: str = "") -> list[Mark]:
    """In the order of `body`, never overlapping. Without `language`, that of `body` is guessed."""
    language = language or detect(body)
    given, in_mail = (
        _Source([*supplied, _days_meant(" ".join(supplied), language)], language),
        _Source([mail_text], language),
    )
    marks = [
        Mark(v.start, v.end, body[v.start : v.end], v.kind, bool(v.readings & in_mail.values))
        for v in values_in(body, language)
        if not v.readings & given.values
    ]
    marks += [
        Mark(start, end, body[start:end], "promise", act in in_mail.acts)
        for start, end, act in _promises(body, language)
        # A yes supplies "Yes, I can do that", which takes on no more than was asked.
        if act not in given.acts and not (given.agrees and act == stem("do"))
    ]
    return _apart(marks, body)


def _days_meant(text: str, language: str) -> str:
    """The days and months that hurried words stand for: "thrusday", "tomorow", "giov"."""
    language = language if language in LANGUAGES else "en"
    tomorrow = phrases_in(language)["values"]["relative"]["tomorrow"].split("|")[0]
    names = [
        *names_of("days", language, False),
        *(names_of("months", language, False) if language != "en" else ()),
    ]
    days = {fold(day): day for day in [*names, tomorrow]}
    meant = []
    for word in {fold(word) for word in words(text) if len(word) > 2}:
        alike = [day for day in days if day[0] == word[:1]]
        meant += get_close_matches(word, alike, 1, 0.85)
        # English has its short names among the values, and "Tom" is no day.
        meant += [day for day in alike if day.startswith(word) and language != "en"]
    return ", ".join(days[day] for day in meant)


class _Source:
    def __init__(self, texts: Sequence[str], body_language: str) -> None:
        self.values: set[str] = set()
        self.acts: set[str] = set()
        self.agrees = False
        for text in texts:
            own = detect(text)
            for language in {body_language, own if own in LANGUAGES else "en"}:
                for value in values_in(text, language, lenient=True):
                    self.values |= value.readings | value.implies
                self.acts |= {act for _, _, act in _promises(text, language)}
            # "can't pay" does not supply "I will pay".
            affirmed = split_by_negation(text, own if own in LANGUAGES else body_language)[0]
            self.acts |= stems(affirmed)
            if _YES.search(affirmed):
                self.agrees = True


@cache
def _promise_patterns(language: str) -> list[re.Pattern[str]]:
    return [re.compile(form, re.I) for form in phrases_in(language)["patterns"]["promises"]]


def _promises(text: str, language: str) -> Iterator[tuple[int, int, str]]:
    """Each with the stem of the word that says what is promised."""
    text = pattern(language, "courtesy").sub(lambda match: " " * len(match[0]), straight(text))
    for form in _promise_patterns(language):
        for match in form.finditer(text):
            before = re.split(r"[,.;!?\n]", text[max(0, match.start() - 30) : match.start()])[-1]
            if not pattern(language, "negation").search(before + text[match.start() : match.end() + 2]):
                yield match.start(), match.end(), stem(match[1].split()[0])


def _apart(marks: list[Mark], body: str) -> list[Mark]:
    """A promise gives way to a value inside it."""
    kept: list[Mark] = []
    for mark in sorted(marks):
        if kept and mark.start < kept[-1].end:
            earlier = kept.pop()
            if mark.kind == "promise":
                kept.append(earlier)
                continue
            if text := body[earlier.start : mark.start].rstrip():
                kept.append(earlier._replace(end=earlier.start + len(text), text=text))
        kept.append(mark)
    return kept
