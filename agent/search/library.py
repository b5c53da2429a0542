"""Finds passages in the person's mail and files, and answers from them."""

import re
import threading
from collections.abc import Callable, Sequence
from pathlib import Path

from agent.base.events import Events
from agent.llm.models import Models
from agent.mailbox.mailbox import Mailbox
from agent.policy.folders import Folders
from agent.search.answering import lines_that_matter, short_answer, summary
from agent.search.cutting import pieces
from agent.search.finder import Finder, Found, can_open, titled
from agent.search.indexer import Indexer
from agent.search.models import LibraryModels
from agent.search.own import OwnSources, in_folder
from agent.search.reader import DocumentReader
from agent.search.terms import terms_of
from agent.store.database import Database
from agent.store.files import FileHit, PassageIndex
from agent.store.own import OwnIndex
from agent.store.passage import Answer, Passage
from agent.text.language import detect
from agent.text.sizes import counted
from connectors.documents.sections import MAX_CHARACTERS, Section
from connectors.errors import SaysoError
from connectors.models.embedding import Embedder
from connectors.progress import Progress

_NOTHING = "I found nothing about that in your mail and files."
UNSURE = "I found no clear answer. This comes closest."
PLAUSIBLE = 0.35
_WORTH_READING, _MOST_READ = 0.05, 2
_ALIKE = 0.7
_CATCH_UP_SECONDS = 4.0
_MOST_SUMMARISED = 4


class Library:
    def __init__(
        self,
        models: Models,
        folders: Folders,
        cache: Database,
        mailbox: Mailbox,
        events: Events,
        embedder: Embedder,
        search_models: LibraryModels,
        word_fact: Callable[..., str | None],
    ) -> None:
        self._word_fact = word_fact
        self._mailbox = mailbox
        self._models = models
        self._folders = folders
        self.models = search_models
        self._index = PassageIndex(cache)
        self._reader = DocumentReader(low_priority=False)
        self._indexer = Indexer(events, embedder, folders, self._index, self._reader)
        self._finder = Finder(cache, folders, self._index, self._indexer, self._reader, search_models)
        self.own = OwnSources(OwnIndex(cache), self._finder, folders, mailbox, search_models)

    def close(self) -> None:
        self._indexer.close()
        self._reader.close()
        self.models.reranker.close()

    def update(self, progress: Progress) -> str:
        return self._indexer.update(progress)

    def read_new_files(self, progress: Progress) -> None:
        """All that a search by keyword needs."""
        self._indexer.read_files(progress)

    def catch_up(self, cancel: threading.Event | None = None) -> int:
        """Reads new files for a few seconds, also on battery. Returns how many are left."""
        return self._indexer.catch_up(_CATCH_UP_SECONDS, cancel)

    def passages(self, question: str, limit: int) -> list[Passage]:
        """Best first, one for each mail or file."""
        self.catch_up()
        return [found.passage for found in _best_first(self._finder.find(question, None), PLAUSIBLE)[:limit]]

    def answer(
        self,
        question: str,
        *,
        as_typed: str = "",
        language: str = "en",
        extra: Sequence[Passage] = (),
        on_text: Callable[[str], None] | None = None,
        cancel: threading.Event | None = None,
    ) -> Answer:
        """`extra` was handed over with the question and goes first. `on_text` gets only checked text.

        `as_typed` is the question in the person's own `language`, if that differs.
        """
        self.models.want()
        questions = list(filter(None, [question, as_typed]))
        found = [one for asked in questions if extra for one in self._finder.among(asked, extra, cancel)]
        answer, unread = self._answer_from(question, as_typed, language, found, cancel), 0
        if not answer:
            unread = self.catch_up(cancel)
            others = [one for asked in questions for one in self._finder.find(asked, cancel)]
            others = [one for one in others if not self._is_outdated(one.passage, question)]
            answer = self._answer_from(question, as_typed, language, others, cancel)
            found = found or [one for one in others if _is_close(one)]
        if not answer and found:
            closest = _alike(_best_first(found))[:2]
            text = "\n\n".join([UNSURE, *(_quoted(one, "") for one in closest)])
            answer = Answer(text, [one.passage for one in closest])
        answer = answer or Answer(self._nothing(unread), [])
        if on_text:
            on_text(answer.text)
        return answer

    def summarise(
        self,
        passages: Sequence[Passage],
        *,
        on_text: Callable[[str], None] | None = None,
        cancel: threading.Event | None = None,
    ) -> Answer:
        """Each mail or file by itself, so that no sentence mixes two."""
        by_source: dict[str, list[Passage]] = {}
        for passage in passages:
            if passage.text.strip():
                by_source.setdefault(str(passage.source or passage.title), []).append(passage)
        if len(by_source) > _MOST_SUMMARISED:
            raise SaysoError(f"Sayso summarises at most {_MOST_SUMMARISED} things at once.", "Give it fewer.")
        model, text = self._models.get(urgent=True), ""
        for some in by_source.values():
            lines = [line for passage in some for line in passage.text.splitlines()]
            more = summary(model, some[0].title, lines, cancel)
            more = "\n\n" * bool(text) + (f"{some[0].title}\n{more}" if len(by_source) > 1 else more)
            text += more
            if on_text:
                on_text(more)
        return Answer(text or "There is no text to summarise.", [some[0] for some in by_source.values()])

    def search_files(self, typed: str, limit: int) -> list[FileHit]:
        """Those that hold each word or "phrase", in their name or their text."""
        roots = [folder.path for folder in self._folders.all()]
        hits = self._index.files_with(typed, limit) if roots else []
        return [hit for hit in hits if can_open(hit.path, roots)]

    def find_files(self, words: str, limit: int) -> list[Path]:
        """For "the signed contract". Files that are called so, if there are any; else those that say so."""
        self.catch_up()
        roots = [folder.path for folder in self._folders.all()]
        paths = self._index.files_called([term.stem for term in terms_of(words)], limit)
        return [Path(path) for path in paths if can_open(path, roots)]

    def read_file(self, path: Path) -> list[Passage]:
        """Any file, also outside the folders. Raises SaysoError if it cannot be read."""
        source = {"type": "file", "path": str(path.absolute())}
        return [
            Passage(one.text, titled(path.name, one), source) for one in self._reader.file(path, "", None)
        ]

    def read_text(self, text: str, title: str) -> list[Passage]:
        """Pasted text, which has no source to open."""
        if len(text) > MAX_CHARACTERS:
            raise SaysoError(
                f"That is longer than {MAX_CHARACTERS:,} characters.", "Give Sayso a part of it."
            )
        return [Passage(one.text, title, {}) for one in pieces([Section(text)], "")]

    def _answer_from(
        self,
        question: str,
        as_typed: str,
        language: str,
        found: Sequence[Found],
        cancel: threading.Event | None,
    ) -> Answer | None:
        ranked = _best_first(found, _WORTH_READING)
        alike = _alike(ranked)
        # A later mail beats an earlier one, as the mail that moves an appointment does.
        mails = {
            one.key: one.date for one in self._mailbox.some([f.passage.source.get("key", "") for f in alike])
        }
        dated = [one for one in alike if one.passage.source.get("key") in mails]
        latest = iter(sorted(dated, key=lambda one: mails[one.passage.source["key"]], reverse=True))

        def word(asked: str, passage: str, language: str, fit: float) -> str | None:
            return self._word_fact(
                self._models.get(urgent=True), asked, passage, language=language, fit=fit, cancel=cancel
            )

        for one in [next(latest) if one in dated else one for one in ranked][:_MOST_READ]:
            asked = as_typed if as_typed and detect(one.passage.text) != "en" else question
            if said := short_answer(word, asked, one, language, self.models.embed(cancel)):
                # Files have no such order, so one that fits alike and has other figures is shown too.
                figures = set(re.findall(r"\d+", said))
                rivals = [
                    other
                    for other in alike
                    if other is not one and other not in dated and _disagrees(other.quote, figures)
                ]
                shown = [one, *rivals[:1]]
                text = "\n\n".join([said, *(_quoted(each, said) for each in shown)])
                return Answer(text, [each.passage for each in shown])
        return None

    def _is_outdated(self, passage: Passage, question: str) -> bool:
        return "path" in passage.source and self.own.is_outdated(in_folder(passage.source["path"]), question)

    def _nothing(self, unread: int) -> str:
        told = [_NOTHING]
        if unread:
            told.append(f"I have yet to read {counted(unread, 'file')}.")
        if problems := len(self._index.problems()):
            told.append(f"I could not read {counted(problems, 'file')}.")
        if not self._folders.all():
            told.append("To let me look in your files too, add a folder in Settings.")
        return " ".join(told)


def _quoted(found: Found, said: str) -> str:
    return f"From {found.passage.title}:\n“{lines_that_matter(found, said)}”"


def _disagrees(line: str, figures: set[str]) -> bool:
    return bool(figures and (theirs := set(re.findall(r"\d+", line))) and not figures <= theirs)


def _is_close(found: Found) -> bool:
    """A mail that only asks the same has no line to show but its greeting or signature."""
    return found.passage.score >= PLAUSIBLE and bool(re.search(r"\d|[.!]$", found.quote))


def _alike(ranked: Sequence[Found]) -> list[Found]:
    """Those that fit nearly as well as the best, and speak of the same in much the same words."""
    said = [{term.stem for term in terms_of(one.quote) if term.stem.isalpha()} for one in ranked]
    return [
        one
        for one, stems in zip(ranked, said, strict=True)
        if one.passage.score >= ranked[0].passage.score * _ALIKE and 3 * len(stems & said[0]) >= len(said[0])
    ]


def _best_first(found: Sequence[Found], least: float = 0) -> list[Found]:
    """One for each mail or file."""
    best: dict[str, Found] = {}
    for one in sorted(found, key=lambda one: -one.passage.score):
        if one.passage.score >= least:
            best.setdefault(str(one.passage.source), one)
    return list(best.values())
