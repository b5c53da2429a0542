"""Which language a text is in, by its most frequent words."""

import re
from collections import Counter
from functools import cache

from agent.text.phrases import resource
from agent.text.words import words

UNKNOWN = "und"
_SAMPLE = 4000
_LINK = re.compile(r"(?<!\S)\S*(?:@|://)\S*")
_SCRIPTS = {
    "ja": "\u3040-\u30ff",
    "ko": "\uac00-\ud7af",
    "zh": "\u4e00-\u9fff",
    "el": "\u0370-\u03ff",
    "he": "\u0590-\u05ff",
    "th": "\u0e00-\u0e7f",
    UNKNOWN: "\u0400-\u052f\u0600-\u06ff\u0900-\u0dff",  # each shared by many languages
}


@cache
def _speakers() -> dict[str, list[str]]:
    speakers: dict[str, list[str]] = {}
    for language, common in resource("phrases", "common_words").items():
        for word in dict.fromkeys(common.split()):
            speakers.setdefault(word, []).append(language)
    return speakers


def detect(text: str) -> str:
    """An ISO 639-1 code, or "und" when the text does not show it."""
    sample = _LINK.sub(" ", text[:_SAMPLE])
    found = words(sample)
    letters = sum(map(len, found))
    for language, script in _SCRIPTS.items():
        if len(re.findall(f"[{script}]", sample)) > letters * 0.2:
            return language
    scores: dict[str, float] = {}
    hits: Counter[str] = Counter()
    for word, count in Counter(found).items():
        languages = _speakers().get(word, [])
        for language in languages:
            scores[language] = scores.get(language, 0) + min(count, 3) / len(languages)
            hits[language] += count
    if not scores:
        return UNKNOWN
    best = max(scores, key=lambda language: (scores[language], hits[language]))
    # A few short words turn up in any language by chance.
    enough = scores[best] >= min(1 + len(found) / 20, len(found) / 5, 4) and hits[best] >= len(found) * 0.12
    return best if enough else UNKNOWN
