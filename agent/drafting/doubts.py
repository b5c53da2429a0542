"""Finds the sentences on whose meaning the model's samples disagree."""

from collections.abc import Sequence

from agent.drafting.faults import cue
from agent.text.phrases import pattern
from agent.text.words import sentences, stems, straight


def doubted(text: str, others: Sequence[str], language: str) -> list[str]:
    """Those whose counterpart in another sample has someone else act, or says the opposite."""
    return [
        sentence
        for sentence in sentences(text)
        if any(_stance(sentence, language) != _stance(_likest(sentence, other), language) for other in others)
    ]


def _likest(sentence: str, text: str) -> str:
    own = stems(sentence)
    return max(sentences(text), key=lambda other: len(own & stems(other)) / (len(own | stems(other)) or 1))


def _stance(sentence: str, language: str) -> tuple[bool, bool]:
    sentence = straight(sentence)
    return bool(cue(language, "i").search(sentence)), bool(pattern(language, "negation").search(sentence))
