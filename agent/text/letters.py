"""Text without case and accents, and the places of what is found in it."""

import unicodedata
from typing import Generic, NamedTuple, TypeVar

T = TypeVar("T")
_PLAIN = {"’": "'", "‘": "'", "´": "'", "ʼ": "'", "–": "-", "—": "-", "−": "-", "‑": "-", "‐": "-", "º": "°"}


class Found(NamedTuple, Generic[T]):
    value: T
    start: int
    end: int


class _Folding(dict[int, str]):
    def __missing__(self, code: int) -> str:
        character = chr(code)
        self[code] = _PLAIN.get(character) or unicodedata.normalize("NFD", character.lower())[0]
        return self[code]


_FOLDING = _Folding()


def fold(text: str) -> str:
    """Lower case without accents, letter for letter, so that positions stay the same."""
    return text.translate(_FOLDING)
