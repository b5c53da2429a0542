"""Which of a question's terms a text has."""

from collections.abc import Callable, Sequence

from anyascii import anyascii

from agent.search.terms import Term, content_words, without_ending
from connectors.models.embedding import dot, numbers

Embed = Callable[[Sequence[str]], list[bytes]]
_PRESENT = 0.6
# How much of the way from a usual word to the term itself a synonym goes.
_SYNONYM = 0.46


def literal(terms: Sequence[Term], text: str) -> list[float]:
    """From 0 to 1 for each term. Also as a part of a compound, either way round: "Miete" and "Kaltmiete"."""
    words = {_bare(word) for word in content_words(text)}
    parts = [part for word in words if len(part := without_ending(word)) > 3 and part.isalpha()]

    def match(term: Term) -> float:
        stem, whole = _bare(term.stem), _bare(term.word)
        if len(stem) < 4 or not stem.isalpha():
            return float(stem in words or f"{stem}s" in words)
        if any(word.startswith(stem) and len(whole) - len(word) < 5 for word in words):
            return 1.0
        spelt = {n for part in parts if (at := whole.find(part)) >= 0 for n in range(at, at + len(part))}
        root = without_ending(whole)
        return max(0.8 * any(root in word for word in words), len(spelt) / len(whole))

    return [match(term) for term in terms]


def missing(terms: Sequence[Term], text: str, embed: Embed | None) -> list[Term]:
    """Those that it has neither as a word, nor as a synonym or a translation."""
    absent = [term for term, match in zip(terms, literal(terms, text), strict=True) if match < _PRESENT]
    words = list({word.lower() for word in content_words(text) if word.isalpha()})
    if not (embed and absent and words):
        return absent
    vectors = [numbers(one) for one in embed(words)]

    def has_synonym(vector: list[float]) -> bool:
        """The model puts all words that it hardly knows close together, so each term has its own scale."""
        row = sorted(dot(vector, one) for one in vectors)
        usual = min(row[len(row) * 4 // 5], 0.9) if len(row) > 10 else 0.5
        return (row[-1] - usual) / (1 - usual) >= _SYNONYM

    asked = zip(absent, embed([term.word for term in absent]), strict=True)
    return [term for term, vector in asked if not (term.word.isalpha() and has_synonym(numbers(vector)))]


def _bare(word: str) -> str:
    return anyascii(word).lower()
