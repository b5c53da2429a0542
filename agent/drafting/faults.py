"""What code can tell about the model's wording: its values, gaps, language and form."""

import re
from collections.abc import Sequence
from functools import cache

from agent.text.grounding import ungrounded
from agent.text.language import UNKNOWN, detect
from agent.text.phrases import resource
from agent.text.values import values_in
from agent.text.words import GAP, straight

_NOT_PROSE = re.compile(r"[{}<>]|^(?:to|b?cc|subject|their email|my [\w ]+|new draft[\w ]*):", re.I | re.M)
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
        mark.kind == "link" or _is_account(mark.text) or not mark.in_mail
        for mark in ungrounded(text, own, theirs, language)
        if mark.kind != "promise"
    )


def is_in_another_language(text: str, language: str) -> bool:
    is_long = len(text.split()) >= _SHORTEST_TO_TELL_LANGUAGE
    return is_long and language != UNKNOWN and detect(text) == "en" != language


def lost(text: str, source: str, language: str) -> list[str]:
    """The values and gaps of `source` that `text` lacks."""
    kept = {
        reading
        for value in values_in(text, language, lenient=True)
        for reading in value.readings | value.implies
    }
    missing = [
        source[value.start : value.end]
        for value in values_in(source, language)
        if not (value.readings | value.implies) & kept
    ]
    return missing + [gap for gap in GAP.findall(source) if gap not in text]


def repeats_an_order(text: str, told: str, language: str) -> bool:
    """Whether a "tell her" that was meant for Sayso has reached the reader."""
    for code in {"en", language}:
        order = rf"\b{{}}[ -]{cue(code, 'reader', '{}').pattern}\b"
        if any(
            match[0].lower() in straight(text).lower() for match in cue(code, "telling", order).finditer(told)
        ):
            return True
    return False


def _is_account(value: str) -> bool:
    return sum(map(str.isdigit, value)) > 8 and not re.search(r"[.,/-]", value)
