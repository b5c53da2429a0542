"""Gathers the passages that could answer a question, by keyword and by meaning, and has them ranked."""

import os
import threading
from collections.abc import Sequence
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple

from agent.policy.folders import Folders
from agent.search.indexer import Indexer, is_within
from agent.search.models import LibraryModels
from agent.search.ranking import Candidate, Ranker, Signs
from agent.search.reader import DocumentReader
from agent.search.terms import terms_of
from agent.store.database import Database
from agent.store.files import OWN_PASSAGE, PassageIndex, Stored
from agent.store.passage import Passage, Piece

_CANDIDATES = 30
_OWN_CANDIDATES = 36
_OLDER_MAILS = 10
_GIVEN_BY_MEANING = 30
_LONGEST_QUESTION = 600


class Found(NamedTuple):
    passage: Passage
    quote: str
    context: str
    signs: Signs


class Finder:
    def __init__(
        self,
        cache: Database,
        folders: Folders,
        index: PassageIndex,
        indexer: Indexer,
        reader: DocumentReader,
        models: LibraryModels,
    ) -> None:
        self._cache = cache
        self._folders = folders
        self._search_models = models
        self._index = index
        self._indexer = indexer
        self._reader = reader

    def find(self, question: str, cancel: threading.Event | None) -> list[Found]:
        question = _cleaned(question)
        if not (stored := self._candidates(question, _CANDIDATES, cancel, own=False)):
            return []
        ranker = self._ranker(question, cancel)
        fits = ranker.rank(
            [Candidate(one.piece, str(one.path or one.mail_key), one.vector) for one in stored]
        )
        return [
            Found(
                _passage(stored[fit.number], fit.score),
                fit.quote,
                stored[fit.number].piece.context,
                fit.signs,
            )
            for fit in fits
        ]

    def own_passages(self, questions: Sequence[str], cancel: threading.Event | None) -> list[Stored]:
        """Of files and sent mail, unranked."""
        each = _OWN_CANDIDATES // len(questions)
        found = (
            one for asked in questions for one in self._candidates(_cleaned(asked), each, cancel, own=True)
        )
        return list({one.id: one for one in found}.values())

    def among(self, question: str, given: Sequence[Passage], cancel: threading.Event | None) -> list[Found]:
        question, given = _cleaned(question), [passage for passage in given if passage.text.strip()]
        pieces = [Piece("", passage.title, passage.text) for passage in given]
        ranker, embed = self._ranker(question, cancel), self._search_models.embed(cancel)
        vectors = embed([piece.in_context for piece in pieces[:_GIVEN_BY_MEANING]]) if embed else []
        sources = [str(passage.source or passage.title) for passage in given]
        candidates = [Candidate(*one) for one in zip_longest(pieces, sources, vectors)]
        return [
            Found(given[fit.number]._replace(score=fit.score), fit.quote, given[fit.number].title, fit.signs)
            for fit in ranker.rank(candidates)
        ]

    def _candidates(
        self, question: str, each: int, cancel: threading.Event | None, own: bool
    ) -> list[Stored]:
        """`each` by keyword, and as many by meaning."""
        index, stems = self._index, [term.stem for term in terms_of(question)]
        self._indexer.add_mails(index.matching_mails_not_here(stems, _OLDER_MAILS, own))
        if not stems or not index.has_any(own):
            return []
        ids, embed = index.matching(stems, each, own), self._search_models.embed(cancel)
        if embed:
            [vector], among = embed([question]), OWN_PASSAGE if own else "1"
            ids += self._reader.nearest(self._cache.path, vector, each, among, cancel)
        roots = [folder.path for folder in self._folders.all()]
        return [one for one in index.get(ids) if not one.path or can_open(one.path, roots)]

    def _ranker(self, question: str, cancel: threading.Event | None) -> Ranker:
        terms = terms_of(question)
        return Ranker(
            question,
            terms,
            self._index.rarities([term.stem for term in terms]),
            self._search_models.embed(cancel),
            partial(self._search_models.rerank, cancel=cancel),
        )


def can_open(path: str, roots: Sequence[Path]) -> bool:
    return is_within(path, roots) and os.path.isfile(path)  # noqa: PTH113  Path.is_file raises without permission


def titled(title: str, piece: Piece) -> str:
    return f"{title}, {piece.place}" if piece.place else title


def _passage(stored: Stored, score: float) -> Passage:
    source: dict[str, Any] = (
        {"type": "file", "path": stored.path} if stored.path else {"type": "mail", "key": stored.mail_key}
    )
    return Passage(stored.piece.text, titled(stored.title, stored.piece), source, score)


def _cleaned(question: str) -> str:
    return " ".join(question[:_LONGEST_QUESTION].encode(errors="replace").decode().split())
