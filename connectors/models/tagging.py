"""The taught encoder, which gives scores for a whole text and for each of its words."""

import threading
from pathlib import Path
from typing import NamedTuple

from connectors.child import Child
from connectors.idle_child import IdleChild
from connectors.models.catalogue import listed_tagger
from connectors.models.fetch import fetch
from connectors.models.hosted import IDLE_SECONDS
from connectors.progress import Progress

_SILENCE_SECONDS = 300.0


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


class Tagger(IdleChild):
    def __init__(self, idle_seconds: float = IDLE_SECONDS) -> None:
        super().__init__(Child("sorting model", low_priority=True), idle_seconds)

    def ready(self) -> bool:
        return listed_tagger().path.exists()

    def ensure(self, progress: Progress) -> None:
        """Downloads the model if it is missing. Blocks."""
        fetch(listed_tagger(), progress)

    def tag(self, taught: Path, pages: list[Page], cancel: threading.Event | None = None) -> list[Tagged]:
        """Reads each page with the weights that teaching has saved in `taught`. It must be `ready`."""
        with self._using(cancel) as child:
            function, path = "connectors.models.tagging_runtime:tag", listed_tagger().path
            return list(child.call(function, path, taught, pages, timeout=_SILENCE_SECONDS, cancel=cancel))
