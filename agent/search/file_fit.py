"""How well a file fits an ask for one: by its name, by its kind, and by the meaning of its first lines."""

import math
import re
from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from agent.search.matching import Embed, literal
from agent.search.ranking import Rerank
from agent.search.terms import content_words, terms_of
from agent.text.language import detect
from agent.text.phrases import resource
from agent.text.reply_phrases import cue
from connectors.models.embedding import dot, similarity

_OF_ITS_KIND, _BY_ITS_HEADING = 0.8, 0.68
_ONLY_PERHAPS = 0.6
_JUDGED = 6
_OPENING = 160
# Of the name's words, the name's meaning, the opening's meaning, the reranker's judgement, and a constant.
_WEIGHTS = (4.4, 3.7, 5.5, 0.4, -1.8)
_UNJUDGED = -8.0


class Described(NamedTuple):
    name: str
    words: str
    """The name without its version and the person's own name."""
    text: str
    """Its beginning, if that is at hand."""

    @property
    def opening(self) -> str:
        return f"{self.words}. {' '.join(self.text.split())[:_OPENING]}"


def fits(
    files: Sequence[Described], ask: str, about: str, embed: Embed | None, rerank: Rerank
) -> list[float]:
    """From 0 to 1 for each. Only words can make a fit clear: by meaning, all certificates are alike."""
    thing = " ".join(content_words(cue("sending").sub(" ", ask))) or ask
    named = [_named(file, ask, about) for file in files]
    kinds = [_of_its_kind(file, ask) for file in files]
    closeness, meant = [0.0] * len(files), [0.0] * len(files)
    if embed and files:
        asked, *vectors = embed([thing, *(one.words for one in files), *(one.opening for one in files)])
        closeness = [similarity(asked, one) for one in vectors]
        signs = [[named[n], closeness[n], closeness[len(files) + n], _UNJUDGED, 1] for n in range(len(files))]
        likely = sorted(range(len(files)), key=lambda n: -dot(_WEIGHTS, signs[n]))[:_JUDGED]
        for n, judged in zip(likely, rerank(thing, [files[n].opening for n in likely]), strict=False):
            signs[n][3] = judged
        meant = [min(_ONLY_PERHAPS, 0.75 / (1 + math.exp(-dot(_WEIGHTS, one)))) for one in signs]
    scores = []
    for n, file in enumerate(files):
        by_words = max(named[n] + 0.5 * closeness[n] * bool(named[n]), kinds[n] and kinds[n] + 0.3 * named[n])
        is_another = (any(kinds) and not kinds[n]) or _lacks_a_word(file, ask)
        score = max(meant[n], min(by_words, _ONLY_PERHAPS if is_another else 1.0))
        scores.append(0.0 if _has_other_numbers(file, ask) else score)
    return scores


def _named(file: Described, ask: str, about: str) -> float:
    """The ask must name the file. Sender and subject only add to that."""
    terms = [one for one in terms_of(file.words) if not cue("any_copy").match(one.word)] or terms_of(
        file.words
    )
    asked = [term.word for term in terms_of(ask) if len(term.word) > 3]
    # People clip words: a "tech sheet", a "cert".
    clipped = [
        0.8 * any(term.word.startswith(one) and term.word[len(one) + 2 :] for one in asked) for term in terms
    ]

    def matches(text: str) -> list[float]:
        return [
            max(one * (one > 0.6), short) for one, short in zip(literal(terms, text), clipped, strict=True)
        ]

    in_ask = max(matches(ask), default=0)
    return in_ask and 0.25 * in_ask + 0.4 * fmean(matches(f"{ask} {about}"))


def _kinds_in(text: str) -> list[re.Pattern[str]]:
    forms = resource("phrases", "questions")["papers"].values()
    return [kind for form in forms if (kind := re.compile(rf"\b(?:{form})\b", re.I)).search(text)]


def _of_its_kind(file: Described, ask: str) -> float:
    """A rate card is a Preisliste, and "scan004.pdf" says in its first line what it is."""
    kinds, heading = _kinds_in(ask), file.text.partition("\n")[0][:80]
    if any(kind.search(file.words) for kind in kinds):
        return _OF_ITS_KIND
    return _BY_ITS_HEADING * (not _kinds_in(file.words) and any(kind.search(heading) for kind in kinds))


def _lacks_a_word(file: Described, ask: str) -> bool:
    """Whether the ask narrows the name down to something else: a DBS certificate is not the insurer's."""
    for kind in _kinds_in(ask):
        if kind.search(f"{file.words}\n{file.text}"):
            ask = kind.sub(file.words.replace("\\", "").partition(" ")[0], ask)

    def is_in(word: str, text: str) -> bool:
        return min(literal(terms_of(word), text), default=0) > 0.6

    def narrows(word: str) -> bool:
        says_nothing = not terms_of(word) or cue("sending").match(word) or cue("any_copy").match(word)
        return not says_nothing and not is_in(word, f"{file.name} {file.text}")

    is_english = detect(ask) in ("en", "und")
    return any(
        (is_in(second, file.words) and narrows(first))
        or (is_english and is_in(first, file.words) and narrows(second))
        for clause in re.split(r"[,.;:?!()]", ask)
        for first, second in pairwise(re.findall(r"[^\W_]+", clause))
    )


def _has_other_numbers(file: Described, ask: str) -> bool:
    asked, numbers = (set(re.findall(r"\d{2,}", text)) for text in (ask, file.name))
    return bool(asked and numbers and not asked & numbers)
