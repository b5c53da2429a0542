"""What part an English word can play in a sentence."""

import re
from collections.abc import Collection, Iterator
from functools import cache, lru_cache

from agent.drafting import word_tables
from agent.text.phrases import resource


@cache
def _small_words() -> frozenset[str]:
    return frozenset(resource("phrases", "notes")["closed_class"].split())


@lru_cache(4096)
def roles(word: str) -> frozenset[str]:
    """Of small, noun, plural, adjective, adverb, verb, third, past, participle and ing. None if unknown."""
    word = word.lower()
    if word.partition("'")[0] in _small_words() or word.endswith("n't"):
        return frozenset({"small"})
    lemmas = word_tables.lemmas(word)
    if word.removesuffix("s") in resource("phrases", "notes")["newer_nouns"].split():
        lemmas["NOUN"] = [word.removesuffix("s")]
    found = {role for tag, role in (("ADJ", "adjective"), ("ADV", "adverb")) if tag in lemmas}
    if "NOUN" in lemmas:
        found.add("noun" if word in lemmas["NOUN"] or not word.endswith(("s", "n", "e")) else "plural")
    names = {"VB": "verb", "VBZ": "third", "VBD": "past", "VBN": "participle", "VBG": "ing"}
    for verb in lemmas.get("VERB", ()):
        forms = word_tables.verb_forms(verb)
        found |= {role for tag, role in names.items() if word in forms.get(tag, ())}
    return frozenset(found)


def is_unknown(word: str) -> bool:
    """A name in lower case, a new word or a typing slip."""
    return word.isalpha() and word.islower() and not roles(word)


def without_slips(text: str, names: Collection[str]) -> str:
    """Only such slips as hardly ever make a word of a name, and only where one word fits."""

    def meant(match: re.Match[str]) -> str:
        if match[0] in names or not is_unknown(match[0]):
            return match[0]
        fitting = {word for word in _alike(match[0]) if roles(word)}
        return fitting.pop() if len(fitting) == 1 else match[0]

    return re.sub(r"(?<!\S)[a-z]{5,20}(?=[,.!?]*(?:\s|$))(?![^\[]{0,80}\])", meant, text)


def _alike(word: str) -> Iterator[str]:
    for at in range(1, len(word)):
        before, letter, after = word[:at], word[at], word[at + 1 :]
        yield before + letter * 2 + after
        if letter == before[-1]:
            yield before + after
        if len(word) > 5:
            yield from (before + vowel + letter + after for vowel in "aeiou")
            yield before + after[:1] + letter + after[1:]
        if len(word) > 7 and letter in "aeiou" and after:
            yield from (before + vowel + after for vowel in "aeiou")
