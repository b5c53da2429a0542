"""Turns texts into vectors that lie close together when the texts mean the same, in some fifty languages."""

import math
import operator
import threading
from collections.abc import Callable, Sequence
from heapq import nlargest

from connectors.child import Child
from connectors.errors import Unavailable
from connectors.idle_child import IdleChild
from connectors.models.catalogue import listed_embedder
from connectors.models.fetch import fetch
from connectors.models.hosted import IDLE_SECONDS
from connectors.progress import Progress

_TEXTS_AT_ONCE = 32
_LONGEST_TEXT = 2000  # far more than the 128 tokens that the model reads
_SILENCE_SECONDS = 300.0
# sumprod is new in 3.12.
_dot: Callable[[Sequence[float], Sequence[float]], float] = getattr(
    math, "sumprod", lambda a, b: sum(map(operator.mul, a, b))
)


class Embedder(IdleChild):
    def __init__(self, idle_seconds: float = IDLE_SECONDS) -> None:
        super().__init__(Child("search model", low_priority=True), idle_seconds)

    def ready(self) -> bool:
        return listed_embedder().path.exists()

    def ensure(self, progress: Progress) -> None:
        """Downloads the model if it is missing. Blocks."""
        fetch(listed_embedder(), progress)

    def embed(
        self, texts: Sequence[str], cancel: threading.Event | None = None, *, in_background: bool = False
    ) -> list[bytes]:
        """One float32 vector of length 1 for each text, from its first 128 tokens (some 80 words)."""
        self._require()
        vectors: list[bytes] = []
        # In portions, so that one search need not wait for a whole folder.
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            some = [text[:_LONGEST_TEXT] for text in texts[start : start + _TEXTS_AT_ONCE]]
            with self._using(cancel, in_background=in_background) as child:
                function, path = "connectors.models.embedding_runtime:embed", listed_embedder().path
                vectors += child.call(function, path, some, timeout=_SILENCE_SECONDS, cancel=cancel)
        return vectors

    def _require(self) -> None:
        if not self.ready():
            raise Unavailable(
                "The search model has not been downloaded yet.",
                "Sayso fetches it by itself once it has an account and a connection.",
            )


def numbers(vector: bytes) -> list[float]:
    return list(memoryview(vector).cast("f"))


def dot(a: Sequence[float], b: Sequence[float]) -> float:
    return float(_dot(a, b))


def similarity(a: bytes, b: bytes) -> float:
    """The cosine: 1 for the same meaning, near 0 for unrelated texts."""
    return dot(numbers(a), numbers(b))


def nearest(query: bytes, many: Sequence[bytes], limit: int) -> list[tuple[int, float]]:
    """Places in `many` with their similarity, best first."""
    wanted = numbers(query)
    return nlargest(limit, enumerate(dot(wanted, numbers(one)) for one in many), key=operator.itemgetter(1))
