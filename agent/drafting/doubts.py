"""Where the model could have gone another way, and which sentences that puts in doubt."""

import math
from collections.abc import Sequence

from agent.drafting.faults import cue
from agent.text.phrases import pattern
from agent.text.words import sentences, stems, straight
from connectors.models.base import Completion, Token

_SLIGHTEST_RIVAL = 0.02
_WEIGHT_OF_WHO_ACTS = 4
_LEAST_AGREEMENT = 0.7


def forks(wording: Completion, language: str) -> list[str]:
    """Its beginnings up to a close call, each ending in the word that lost. The weightiest is first."""

    def weight(token: Token) -> float:
        chosen = wording.text[token.start :].lstrip()
        changes_who = _who(chosen, language) != _who(token.rival.lstrip(), language)
        return token.rival_chance * (_WEIGHT_OF_WHO_ACTS if changes_who else 1)

    rivalled = [
        token
        for token in wording.tokens
        if token.rival.strip().isalpha() and token.rival_chance > _SLIGHTEST_RIVAL
    ]
    return [wording.text[: token.start] + token.rival for token in sorted(rivalled, key=weight, reverse=True)]


def doubted(text: str, samples: Sequence[str], first: Completion, language: str) -> list[str]:
    """The sentences that another sample contradicts, and those that few samples would repeat."""
    return [
        sentence
        for sentence in sentences(text)
        if any(
            _stance(sentence, language) != _stance(_likest(sentence, other), language) for other in samples
        )
        or _agreement(sentence, first) < _LEAST_AGREEMENT
    ]


def _agreement(sentence: str, wording: Completion) -> float:
    """The share of samples that would choose the same token, as a geometric mean over the sentence."""
    start = wording.text.find(sentence)
    chances = [token.chance for token in wording.tokens if start - 1 <= token.start < start + len(sentence)]
    return math.prod(chances) ** (1 / len(chances)) if chances and start >= 0 else 1.0


def _who(text: str, language: str) -> str:
    return next((who for who in ("i", "you") if cue(language, who).match(text)), "")


def _likest(sentence: str, text: str) -> str:
    own = stems(sentence)
    return max(sentences(text), key=lambda other: len(own & stems(other)) / (len(own | stems(other)) or 1))


def _stance(sentence: str, language: str) -> tuple[bool, bool]:
    sentence = straight(sentence)
    return bool(cue(language, "i").search(sentence)), bool(pattern(language, "negation").search(sentence))
