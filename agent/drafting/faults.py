"""What code can tell about the model's wording: its values, gaps, language and form."""

import re
from collections.abc import Sequence
from functools import cache

from agent.text.grounding import ungrounded
from agent.text.language import UNKNOWN, detect
from agent.text.phrases import resource
from agent.text.words import GAP, sentences, straight, words

_NOT_PROSE = re.compile(
    r"[{}<>]|^(?:to|b?cc|subject|their email|my (?:notes|draft|files|reply)):", re.I | re.M
)
_NUMBER = re.compile(r"\d+(?:[.,:]\d+)*")
_DIGIT_FOR_A_WORD = re.compile(r"\b(?:b4|gr8|l8r|f2f|[124](?= [a-z])|1st|2nd|3rd|eod)\b")
_ONE_QUESTION_MARK = re.compile(r"(?<![?!])\?(?![?!)])")
_SHORTEST_TO_TELL_LANGUAGE = 7


@cache
def cue(language: str, name: str, within: str = r"\b{}\b") -> re.Pattern[str]:
    """From resources/phrases/wording.toml. For another language it matches nothing."""
    form = resource("phrases", "wording").get(language, {}).get(name, "(?!)")
    return re.compile(within.replace("{}", f"(?:{form})"), re.I)


def is_unusable(text: str, language: str, own: Sequence[str], theirs: str = "") -> bool:
    """`own` is what the person gave. Their mail may lend a day or a number, but never a link."""
    given = "\n".join(own)
    if not text or (_NOT_PROSE.search(text) and not _NOT_PROSE.search(given)):
        return True
    if not set(GAP.findall(text)) <= set(GAP.findall(given)):
        return True
    return any(
        mark.kind == "link"
        or _is_account(mark.text)
        or not (mark.in_mail or _has_digits_of(mark.text, f"{given} {theirs}"))
        for mark in ungrounded(text, own, theirs, language)
        if mark.kind != "promise"
    )


def is_in_another_language(text: str, language: str) -> bool:
    is_long = len(text.split()) >= _SHORTEST_TO_TELL_LANGUAGE
    return is_long and language != UNKNOWN and detect(text) == "en" != language


def lost(text: str, source: str, language: str) -> list[str]:
    """The values and gaps of `source` that `text` lacks."""
    missing = [
        mark.text
        for mark in ungrounded(_DIGIT_FOR_A_WORD.sub(" ", source), [text], language=language)
        if mark.kind != "promise" and not _has_digits_of(mark.text, text)
    ]
    return missing + [gap for gap in GAP.findall(source) if gap not in text]


def loses_a_question(text: str, notes: str) -> bool:
    """ "swollen, normal?" must not become "which is normal". Doubled marks only exclaim."""
    return bool(_ONE_QUESTION_MARK.search(notes)) and "?" not in text


def asks_it_back(text: str, theirs: str, notes: str) -> bool:
    """Whether one of their own questions has been copied into the reply."""
    asked = [set(words(one)) for one in sentences(theirs) if one.endswith("?")]
    own = [set(words(one)) for one in sentences(text) if one.endswith("?")]
    return any(one in asked and not one <= set(words(notes)) for one in own)


def repeats_an_order(text: str, told: str, language: str) -> bool:
    """Whether a "tell her" or a "less formal" that was meant for Sayso has reached the reader."""
    text, told = straight(text).lower(), straight(told).lower()
    for code in {"en", language}:
        to_reader = rf"(?:^|[.,!?] )({{}}[ -]{cue(code, 'reader', '{}').pattern})\b"
        orders = cue(code, "telling", to_reader)
        if set(orders.findall(told)) & set(orders.findall(text)):
            return True
        # Amid other words it may be meant for the reader: "can you make the intro shorter".
        manners = cue(code, "manner", r"(?:^|[.,!?] |\b(?:it|and|but) )({})(?=$|[.,!?]| and| but)").findall(
            told
        )
        if any(manner in text for manner in manners):
            return True
    return False


def _is_account(value: str) -> bool:
    return sum(map(str.isdigit, value)) > 8 and not re.search(r"[.,/-]", value)


def _has_digits_of(value: str, text: str) -> bool:
    """ "5y" may become "5 years". The review marks such a value, but it is no reason to drop a wording."""
    numbers = _NUMBER.findall(value)
    return bool(numbers) and set(numbers) <= set(_NUMBER.findall(text))
