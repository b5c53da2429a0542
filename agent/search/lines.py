"""Ranks single lines for an ask, so that the language model can read the best few of all sources at once."""

import math
import re
from collections.abc import Callable, Sequence
from itertools import zip_longest
from statistics import fmean
from typing import NamedTuple

from agent.search.matching import Embed, literal
from agent.search.ranking import Rerank
from agent.search.terms import terms_of
from agent.text.phrases import resource
from agent.text.reply_phrases import cue
from agent.text.words import sentences
from connectors.models.embedding import dot, similarity

_JUDGED = 20
_NOT_JUDGED = -9.0
_IN_THE_TITLE = 0.6


class Line(NamedTuple):
    title: str
    text: str

    @property
    def titled(self) -> str:
        return f"{self.title}: {self.text}"


class _Signs(NamedTuple):
    words: float
    words_around: float
    named: float
    """How much of the line the ask names: all of "Vignette: 155"."""
    meaning: float
    meaning_around: float
    wanted_value: float
    judged: float
    constant: float


# Rounded from a fit to the asks of tests/benchmarks/data/morning_*.json.
_WEIGHTS = {
    "reranker": _Signs(2.5, 1.5, 2.0, 4.0, 4.0, 2.0, 0.45, -4.5),
    "embedder": _Signs(4.0, 1.5, 2.0, 6.0, 4.5, 2.0, 0.0, -8.5),
    "keywords": _Signs(7.0, 2.0, 2.0, 0.0, 0.0, 1.5, 0.0, -5.0),
}


class LineRanker:
    def __init__(
        self,
        lines: Sequence[Line],
        rarities: Callable[[Sequence[str]], list[float]],
        embed: Embed | None,
        rerank: Rerank,
    ) -> None:
        self._lines = lines
        self._rarities = rarities
        self._embed = embed
        self._rerank = rerank
        self._terms = [[term for term in terms_of(line.text) if term.stem.isalpha()] for line in lines]
        self._vectors = embed([line.titled for line in lines]) if embed else []

    def rank(self, ask: str, around: str) -> list[tuple[int, float]]:
        """Places among the lines, each with its chance of answering, best first.

        `around` is what the mail says before the ask. The parts of "your address and number" take turns.
        """
        rankings = [self._ranked(part, around) for part in parts_of(ask)]
        best: dict[int, float] = {}
        for number, chance in (one for row in zip_longest(*rankings) for one in row):
            best[number] = max(chance, best.get(number, 0))
        return list(best.items())

    def _ranked(self, ask: str, around: str) -> list[tuple[int, float]]:
        wanted, worth = _wanted(ask)
        whole = f"{around} {ask}"
        # "And what does it cost?" is about what came before it.
        if len(terms_of(ask)) < 2 and cue("stands_for").search(ask):
            ask = " ".join([*sentences(around)[-1:], ask])
        named = [fmean(literal(terms, ask) or [0]) for terms in self._terms]
        columns = (self._by_words(ask), self._by_words(around), named, *self._by_meaning(ask, whole))
        signs = [
            _Signs._make([*some, worth * bool(wanted.search(line.text)), _NOT_JUDGED, 1])
            for line, *some in zip(self._lines, *columns, strict=True)
        ]
        weights = _WEIGHTS["embedder" if self._embed else "keywords"]
        likely = sorted(range(len(signs)), key=lambda n: -dot(weights, signs[n]))[:_JUDGED]
        for n, judged in zip(
            likely, self._rerank(ask, [self._lines[n].titled for n in likely]), strict=False
        ):
            signs[n], weights = signs[n]._replace(judged=judged), _WEIGHTS["reranker"]
        chances = [(n, 1 / (1 + math.exp(-dot(weights, signs[n])))) for n in likely]
        return sorted(chances, key=lambda one: -one[1])

    def _by_words(self, text: str) -> list[float]:
        terms = terms_of(text)
        weights = [rarity**2 for rarity in self._rarities([term.stem for term in terms])]

        def share(line: Line) -> float:
            both = zip(literal(terms, line.text), literal(terms, line.title), strict=True)
            matches = [max(own * (own > 0.5), _IN_THE_TITLE * near * (near > 0.5)) for own, near in both]
            return dot(weights, matches) / (sum(weights) or 1)

        return [share(line) for line in self._lines]

    def _by_meaning(self, *texts: str) -> list[list[float]]:
        if not self._embed:
            return [[0.0] * len(self._lines) for _ in texts]
        return [[similarity(asked, one) for one in self._vectors] for asked in self._embed(texts)]


def parts_of(ask: str) -> list[str]:
    """The things that it lists, if each has words of its own. Otherwise the whole."""
    parts = [part.strip(" ,") for part in cue("as_well", r"(?<= ){}(?= )").split(ask)]
    return parts if len(parts) <= 3 and all(map(terms_of, parts)) else [ask]


def wants_a_detail(ask: str) -> bool:
    """An address or a number, and not the document that has it."""
    kinds = resource("phrases", "questions")["looks"]
    return any(re.search(kinds[kind][0], ask, re.I) for kind in ("address", "phone", "code"))


def speaks_of_a_price(text: str) -> bool:
    return bool(re.search(resource("phrases", "questions")["looks"]["price"][0], text, re.I))


def lacks_a_figure(answer: str, ask: str) -> bool:
    """Whether it asks how much or how long, and the answer names no amount."""
    kinds = resource("phrases", "questions")["looks"]
    asks, look = kinds["count"]
    return bool(re.search(asks, ask, re.I) and not re.search(look, answer))


def _wanted(ask: str) -> tuple[re.Pattern[str], float]:
    """The look of the value that it asks for, and how much that counts.

    No embedding knows that "4 Sheep Lane" is an address.
    """
    kinds = resource("phrases", "questions")["looks"].values()
    look = next((look for asks, look in kinds if re.search(asks, ask, re.I)), None)
    return (re.compile(look), 1.25) if look else (re.compile(r"\d"), 0.3)
