"""The words that say what a text is about."""

import re
from functools import cache
from typing import NamedTuple

from agent.store.search import fold
from agent.text.phrases import resource

_MOST_TERMS = 16
_WORD = re.compile(r"[^\W_]+")
_AFTER_ARTICLE = re.compile(r"(?i)\b(?:the|my|an?|y?our|for|['’]s) (?=(\w+)(?: (\w+))?)")
_ENDING = re.compile(r"(?<=[a-z]{4})(?:ing|ung|ed|es|en|er|s|e|y)$|(?<=^[a-z]{3})s$")


class Term(NamedTuple):
    word: str
    stem: str
    """The beginning that its forms share, as the search index spells it."""
    is_name: bool
    """Also a number, or a German noun: something that other words can hardly stand in for."""
    is_thing: bool
    """A name, or what follows "the" or "my"."""


@cache
def _filler() -> frozenset[str]:
    return frozenset(resource("phrases", "questions")["filler"].split())


def content_words(text: str) -> list[str]:
    return [word for word in _WORD.findall(text) if word.lower() not in _filler()]


def without_ending(word: str) -> str:
    return _ENDING.sub("", word)


def terms_of(text: str, limit: int | None = _MOST_TERMS) -> list[Term]:
    terms, things = {}, {word for pair in _AFTER_ARTICLE.findall(text) for word in pair}
    for word in content_words(text):
        folded = fold(word).strip().lower()
        stem = without_ending(folded)[:7] if folded.isalpha() else folded
        is_name = not word.isalpha() or (word[0].isupper() and not text.startswith(word))
        terms[stem] = Term(word.lower(), stem, is_name, is_name or word in things)
    return list(terms.values())[:limit]
