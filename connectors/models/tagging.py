"""What goes to the taught encoder, and what comes back: scores for a whole text and for each of its words."""

from typing import NamedTuple


class Word(NamedTuple):
    text: str
    marks: tuple[int, ...]
    """What is known of it beyond its letters. Each number stands for a learned vector."""


class Page(NamedTuple):
    """As much as the encoder reads at once."""

    words: list[Word]
    facts: tuple[int, ...]
    """Marks that hold for every word."""


class Tagged(NamedTuple):
    """Log-odds. Words beyond the encoder's 512 tokens get the lowest."""

    whole: list[float]
    words: list[list[float]]
