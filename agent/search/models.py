"""The two small models that find passages: fetched after the first question, and done without until then."""

import logging
import threading
from collections.abc import Sequence
from functools import partial

from agent.runs.scheduler import Scheduler
from agent.search.matching import Embed
from agent.store.settings import Option, Settings
from connectors.errors import Cancelled, SaysoError
from connectors.models.embedding import Embedder
from connectors.models.reranking import Reranker
from connectors.progress import Progress

log = logging.getLogger(__name__)
JOB = "library models"
_WANTED = Option("library.models_wanted", False)


class LibraryModels:
    def __init__(self, settings: Settings, scheduler: Scheduler, embedder: Embedder) -> None:
        self._settings = settings
        self._scheduler = scheduler
        self._embedder = embedder
        self.reranker = Reranker()

    def want(self) -> None:
        """Only the first call starts the download, so that one which was cancelled waits for its hour."""
        if not self._settings.get(_WANTED):
            self._settings.set(_WANTED, True)
            self._scheduler.run_soon(JOB)

    def ensure(self, progress: Progress) -> None:
        """Downloads what is missing. Blocks."""
        embedder = self._embedder
        embedder.ensure(progress)
        if embedder.ready():
            self.reranker.ensure(progress)

    def embed(self, cancel: threading.Event | None) -> Embed | None:
        embedder = self._embedder
        return partial(embedder.embed, cancel=cancel) if embedder.ready() else None

    def rerank(self, question: str, passages: Sequence[str], cancel: threading.Event | None) -> list[float]:
        """Empty if the reranker is missing or fails."""
        try:
            return self.reranker.scores(question, passages, cancel) if self._ready() else []
        except Cancelled:
            raise
        except SaysoError as error:
            log.warning("Answering without the ranking model: %s", error.headline)
            return []

    def _ready(self) -> bool:
        """The reranker's scores are weighed together with the embedder's, and do poorly alone."""
        return self._embedder.ready() and self.reranker.ready()

    def fetch(self, progress: Progress) -> str:
        if self._ready() or not self._settings.get(_WANTED):
            return ""
        self.ensure(progress)
        return "Downloaded the ranking model." if self._ready() else ""
