"""Tells text that must never go into a draft unasked. In doubt it is private, which costs one key."""

import re

from agent.text.reply_phrases import cue
from agent.text.words import straight

_IBAN = re.compile(r"\b[A-Z]{2}\d\d(?: ?[A-Z\d]{4}){3}")
_LONG_NUMBER = re.compile(r"(?<![\d.,])\d(?:[ /-]?\d){7,}|\b[A-Z]{1,2} ?\d(?: ?\d){5,}")
_NO_SUM_OR_MEASURE = r"(?![.,]?\d| ?(?:[£$€]|[cm]m\b))"
# Four digits or more that are no sum, year or measure.
_CODE = re.compile(
    rf"(?<![£$€\d])(?<!\d[.,])(?<![£$€] )(?!20[123]\d\b)\d(?:[ -]?\d){{3,}}{_NO_SUM_OR_MEASURE}"
)
# What is called a code is one, though it be short or look like a year.
_NAMED_CODE = re.compile(
    rf"(?:code|combination|padlock|token)(?: ist?|:| =)? +(?=\w{{3}})[a-z]*\d\w*\b{_NO_SUM_OR_MEASURE}", re.I
)
_FILE_ENDING = re.compile(r"\S\.[a-z]{2,4}$", re.I)
_UNDER_A_HEADING = 3
_DAY = re.compile(r"\b(?:\d{4}-\d\d-\d\d|\d\d/\d\d/\d{4}|\d{4} ?- ?\d{4})\b")
_LIKE_A_PASSWORD = re.compile(
    r"(?<!\S)(?=\S{8,40}(?!\S))(?=\S*[a-z]{2})(?=\S*[A-Z])(?=\S*\d)[^\s@/.]+\.?(?!\S)"
)


def mentions_password(text: str) -> bool:
    return bool(cue("password").search(straight(text))) or _beside_a_code(text, "maybe_password")


def is_private(text: str) -> bool:
    """Whether it speaks of passwords, identity, bank details, income or health."""
    says_so = any(map(_says_it_is_private, straight(text).splitlines())) or _IBAN.search(text)
    return bool(says_so) or mentions_password(text) or _beside_a_code(text, "maybe_private")


def _says_it_is_private(line: str) -> bool:
    is_named_so = _FILE_ENDING.search(line) and cue("private_file").search(line)
    return bool(is_named_so or cue("private").search(line))


def _beside_a_code(text: str, name: str) -> bool:
    """On the word's own line, or just below where the word alone is a heading or a file's name."""
    lines, heading = list(filter(str.strip, text.splitlines())), cue(name, r"\W*{}(?:\.\w.*|\W*)")
    return any(
        _has_a_code(near)
        for n, line in enumerate(lines)
        if cue(name).search(line)
        for near in lines[n : n + 1 + _UNDER_A_HEADING * bool(heading.fullmatch(line))]
    )


def _has_a_code(line: str) -> bool:
    return bool(_CODE.search(_DAY.sub("", line)) or _NAMED_CODE.search(line) or _LIKE_A_PASSWORD.search(line))


def gives_secret(sentence: str) -> bool:
    """Also for a long number or a jumble of characters of which nothing says what it is."""
    unexplained = _LONG_NUMBER.search(_DAY.sub("", sentence)) and not cue("public_number").search(sentence)
    return is_private(sentence) or bool(unexplained or _LIKE_A_PASSWORD.search(sentence))
