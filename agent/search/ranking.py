"""Scores passages against a question: by their words, by their meaning, and by the reranker's judgement."""

import math
import re
from collections.abc import Callable, Sequence
from statistics import median
from typing import NamedTuple

from agent.search.matching import Embed, literal
from agent.search.terms import Term
from agent.store.passage import Piece
from agent.text.language import UNKNOWN, detect
from agent.text.phrases import resource
from agent.text.values import values_in
from connectors.models.embedding import dot, similarity

Rerank = Callable[[str, Sequence[str]], list[float]]
"""Gives no scores if the reranker is not there."""
_LOOKED_AT_CLOSELY = 10
_USUALLY_JUDGED = -6.0


class Candidate(NamedTuple):
    piece: Piece
    source: str
    """The same for the passages of one mail or file."""
    vector: bytes | None


class Signs(NamedTuple):
    """What speaks for a passage. A sign is 0 while the model that gives it is missing."""

    terms_in_line: float = 0
    things_in_source: float = 0
    """Word for word: the flight to Lisbon is very like the flight to Oslo, and no answer at all."""
    wanted_value: float = 0
    line_closeness: float = 0
    closeness: float = 0
    judged: float = 0
    usually_judged: float = 0
    """For some questions, such as "how much", the reranker likes any passage with a number."""
    english: float = 0
    """The reranker is stricter when question and passage are both in English."""
    constant: float = 1


# Printed by `python -m tests.benchmarks.answers_fit`.
_WEIGHTS = {
    "reranker": Signs(0.00, 3.75, 1.36, 6.30, 0.00, 0.67, -0.44, 1.07, -6.84),
    "embedder": Signs(1.72, 3.95, 1.87, 6.53, 7.79, 0.00, 0.00, 0.00, -10.56),
    "keywords": Signs(5.39, 3.97, 3.18, 0.00, 0.00, 0.00, 0.00, 0.00, -8.24),
}


class Fit(NamedTuple):
    number: int
    """The passage's place among those that were ranked."""
    score: float
    """The chance that it holds the answer."""
    quote: str
    """Its line that answers best."""
    signs: Signs


class Ranker:
    def __init__(
        self,
        question: str,
        terms: Sequence[Term],
        rarities: Sequence[float],
        embed: Embed | None,
        rerank: Rerank,
    ) -> None:
        self._question = question
        self._terms = terms
        self._weights = [rarity**2 for rarity in rarities]
        self._embed = embed
        self._rerank = rerank
        self._vectors: dict[str, bytes] = {}
        wants = resource("phrases", "questions")["wants"]
        self._wants = next((kind for kind, form in wants.items() if re.search(form, question, re.I)), None)

    def rank(self, candidates: Sequence[Candidate]) -> list[Fit]:
        """The few that fit best, best first."""
        matches = [literal(self._terms, _statements(one.piece)) for one in candidates]
        chosen = self._shortlist(candidates, matches)
        self._learn([line for n in chosen for line in _lines(candidates[n].piece)])
        judged = self._rerank(self._question, [candidates[n].piece.in_context for n in chosen])
        weights = _WEIGHTS["reranker" if judged else "embedder" if self._embed else "keywords"]
        # Filled up, or the only passage of a pasted text would be measured against itself.
        usual = median(judged + [_USUALLY_JUDGED] * (_LOOKED_AT_CLOSELY - len(judged)))
        fits = []
        for place, n in enumerate(chosen):
            piece, source, _ = candidates[n]
            same = [matches[m] for m, one in enumerate(candidates) if one.source == source]
            quote, signs = self._best_line(piece, matches[n])
            signs = signs._replace(
                things_in_source=max(map(self._things_named, same)),
                closeness=self._closeness(piece.in_context),
            )
            if judged:
                english = all(detect(text) in ("en", UNKNOWN) for text in (self._question, piece.text))
                signs = signs._replace(judged=judged[place], usually_judged=usual, english=english)
            fits.append(Fit(n, 1 / (1 + math.exp(-dot(weights, signs))), quote, signs))
        return sorted(fits, key=lambda fit: -fit.score)

    def _shortlist(self, candidates: Sequence[Candidate], matches: Sequence[Sequence[float]]) -> list[int]:
        texts = [one.piece.in_context for one in candidates]
        self._vectors |= {one.piece.in_context: one.vector for one in candidates if one.vector}
        by_words = sorted(range(len(texts)), key=lambda n: -self._covered(matches[n]))
        self._learn([self._question, *(texts[n] for n in by_words[:_LOOKED_AT_CLOSELY])])
        rough = {n: 0.6 * self._covered(matches[n]) + self._closeness(texts[n]) for n in by_words}
        return sorted(rough, key=lambda n: -rough[n])[:_LOOKED_AT_CLOSELY]

    def _best_line(self, piece: Piece, whole: Sequence[float]) -> tuple[str, Signs]:
        """A term counts most in the line itself, then in the title, then elsewhere in the passage."""
        around, lines = literal(self._terms, piece.context), {}
        for line in _lines(piece):
            matches = zip(literal(self._terms, line), around, whole, strict=True)
            lines[line] = Signs(
                terms_in_line=self._covered([max(own, 0.9 * near, 0.65 * far) for own, near, far in matches]),
                wanted_value=self._has_wanted_value(line),
                line_closeness=self._closeness(line),
            )

        def worth(line: str) -> float:
            signs, is_heading = lines[line], len(line.split()) < 9 and not re.search(r"[.!:;]", line)
            return signs.terms_in_line + signs.line_closeness + 0.3 * signs.wanted_value - 0.2 * is_heading

        best = max(lines, key=worth)
        return best, lines[best]

    def _things_named(self, matches: Sequence[float]) -> float:
        things = [weight * term.is_thing for weight, term in zip(self._weights, self._terms, strict=True)]
        return dot(things, matches) / sum(things) if any(things) else self._covered(matches)

    def _has_wanted_value(self, line: str) -> bool:
        values = (value for language in ("en", "de") for value in values_in(line, language))
        return not self._wants or any(value.is_moment == (self._wants == "moment") for value in values)

    def _covered(self, matches: Sequence[float]) -> float:
        return dot(self._weights, matches) / (sum(self._weights) or 1)

    def _closeness(self, text: str) -> float:
        vector = self._vectors.get(text)
        return similarity(self._vectors[self._question], vector) if vector and self._embed else 0.0

    def _learn(self, texts: Sequence[str]) -> None:
        if self._embed and (new := [text for text in dict.fromkeys(texts) if text not in self._vectors]):
            self._vectors |= dict(zip(new, self._embed(new), strict=True))


def _lines(piece: Piece) -> list[str]:
    """Somebody who asks the same has not answered."""
    return [line for line in piece.text.splitlines() if not line.endswith("?")] or [""]


def _statements(piece: Piece) -> str:
    return " ".join([piece.context, *_lines(piece)])
