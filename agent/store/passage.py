"""Text as the library keeps it, and as it hands it out."""

from typing import Any, NamedTuple


class Piece(NamedTuple):
    place: str
    """Where in the document it is: "page 3"."""
    context: str
    """What it is about without saying so: the file's name, a heading, a mail's sender and subject."""
    text: str

    @property
    def in_context(self) -> str:
        return f"{self.context}. {self.text}"


class Passage(NamedTuple):
    text: str
    title: str
    """Names the mail or file for people."""
    source: dict[str, Any]
    """{"type": "mail", "key": ...} or {"type": "file", "path": ...}; empty for pasted text."""
    score: float = 0.0
    """From 0 to 1: the chance that it holds the answer."""


class Answer(NamedTuple):
    text: str
    sources: list[Passage]
    """Empty if nothing was found."""
