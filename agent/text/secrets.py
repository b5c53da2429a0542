"""Tells text that must never go into a draft unasked. In doubt it is private, which costs one key."""

import re

from agent.text.reply_phrases import cue
from agent.text.words import straight

_IBAN = re.compile(r"\b[A-Z]{2}\d\d(?: ?[A-Z\d]{4}){3}")
_LONG_NUMBER = re.compile(r"(?<![\d.,])\d(?:[ /-]?\d){7,}|\b[A-Z]{1,2} ?\d(?: ?\d){5,}")
_DAY = re.compile(r"\b(?:\d{4}-\d\d-\d\d|\d\d/\d\d/\d{4}|\d{4} ?- ?\d{4})\b")
_LIKE_A_PASSWORD = re.compile(
    r"(?<!\S)(?=\S{8,40}(?!\S))(?=\S*[a-z]{2})(?=\S*[A-Z])(?=\S*\d)[^\s@/.]+\.?(?!\S)"
)


def mentions_password(text: str) -> bool:
    return bool(cue("password").search(straight(text)))


def is_private(text: str) -> bool:
    """Whether it speaks of passwords, identity, bank details, income or health."""
    return mentions_password(text) or bool(cue("private").search(straight(text)) or _IBAN.search(text))


def gives_secret(sentence: str) -> bool:
    """Also for a long number or a jumble of characters of which nothing says what it is."""
    unexplained = _LONG_NUMBER.search(_DAY.sub("", sentence)) and not cue("public_number").search(sentence)
    return is_private(sentence) or bool(unexplained or _LIKE_A_PASSWORD.search(sentence))
