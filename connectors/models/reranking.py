"""Reads a question together with each passage, and judges how well the passage answers it."""

import threading
from collections.abc import Sequence

from connectors.child import Child
from connectors.idle_child import IdleChild
from connectors.models.catalogue import listed_reranker
from connectors.models.fetch import fetch
from connectors.models.hosted import IDLE_SECONDS
from connectors.progress import Progress

# Somebody is waiting, and can be answered without it.
_SILENCE_SECONDS = 60.0


class Reranker(IdleChild):
    def __init__(self, idle_seconds: float = IDLE_SECONDS) -> None:
        super().__init__(Child("ranking model", low_priority=False), idle_seconds)

    def ready(self) -> bool:
        return listed_reranker().path.exists()

    def ensure(self, progress: Progress) -> None:
        """Downloads the model if it is missing. Blocks."""
        fetch(listed_reranker(), progress)

    def scores(
        self, question: str, passages: Sequence[str], cancel: threading.Event | None = None
    ) -> list[float]:
        """From about -10 for an unrelated passage to 10 for a plain answer. It must be `ready`."""
        if not passages:
            return []
        with self._using(cancel) as child:
            function, path = "connectors.models.reranking_runtime:scores", listed_reranker().path
            return list(
                child.call(function, path, question, passages, timeout=_SILENCE_SECONDS, cancel=cancel)
            )
