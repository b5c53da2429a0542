"""Finds the facts and files that a mail asks for, in the person's folders and in what they have sent."""

import re
import threading
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path, PurePath
from typing import Any

from agent.base import clock
from agent.mailbox.mailbox import FORWARD, Mailbox
from agent.policy.folders import Folders
from agent.search.file_fit import Described, fits
from agent.search.finder import Finder, can_open, titled
from agent.search.lines import Line, LineRanker, parts_of
from agent.search.models import LibraryModels
from agent.search.terms import terms_of
from agent.store.files import Stored
from agent.store.own import OwnIndex
from agent.text.language import detect
from agent.text.reply_phrases import cue
from agent.text.values import values_in
from agent.text.words import sentences
from connectors.errors import SaysoError
from connectors.mail.compose import bare_subject

_NAMES_COMPARED = 40
_SENT_MAILS_OPENED = 4
_PASSAGES_READ = 40
_LONGEST_TOPIC = 40
_YEARS_BACK = 5
_PASSAGES_SKIMMED = 3
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_PAGE = re.compile(r", page \d+$")
_LONG_AGO = datetime(1970, 1, 2, tzinfo=UTC)


@dataclass(frozen=True)
class Fact:
    line: str
    text: str
    """The passage that it stands in."""
    topic: str
    """A file's name as words, or a mail's subject."""
    title: str
    source: dict[str, Any]
    score: float
    dated: datetime
    file: str = ""
    """The name of the file or attachment that it is in."""
    readers: frozenset[str] = frozenset()
    """Whom it was sent to, if it is in a mail."""


@dataclass(frozen=True)
class OwnFile:
    name: str
    source: dict[str, Any]
    """A file's path, or a sent mail's key with the `name` of its attachment."""
    dated: datetime
    score: float = 0.0
    """From 0 to 1: how well it fits the ask."""


class OwnSources:
    def __init__(
        self, index: OwnIndex, finder: Finder, folders: Folders, mailbox: Mailbox, models: LibraryModels
    ) -> None:
        self._index = index
        self._finder = finder
        self._folders = folders
        self._mailbox = mailbox
        self._models = models

    def facts(self, ask: str, cancel: threading.Event | None, around: str = "") -> list[Fact]:
        """Lines that may answer it, best first. Never from others' mail or an outdated file.

        `around` is the subject and what the mail says before the ask.
        """
        questions = [*parts_of(ask), f"{around} {ask}"] if around else parts_of(ask)
        found = [fact for one in self._finder.own_passages(questions, cancel) for fact in self._lines_of(one)]
        found.sort(key=lambda fact: (bool(fact.file), fact.dated))
        files = {_place(one): OwnFile(one.file, one.source, one.dated) for one in found if one.file}
        outdated = {place for place, file in files.items() if self.is_outdated(file, ask)}
        # "Is it still 475?" names nothing. The line that once said 475 does.
        said = ask if len(terms_of(ask)) > 2 else " ".join([*sentences(around)[-1:], ask])
        sums = {said[one.start : one.end] for one in values_in(said, detect(said)) if one.is_money}
        if once := [fact.line for fact in found if any(one in fact.line for one in sums)]:
            ask = f"{ask} {re.sub('|'.join(map(re.escape, sums)), '', once[-1])}"
        # A signature stands in each mail, and counts once.
        facts = list({one.line: one for one in found if _place(one) not in outdated}.values())
        ranker = LineRanker(
            [Line(one.topic, one.line) for one in facts],
            self._index.rarities,
            self._models.embed(cancel),
            partial(self._models.rerank, cancel=cancel),
        )
        return [replace(facts[n], score=score) for n, score in ranker.rank(ask, around)] if facts else []

    def _lines_of(self, stored: Stored) -> list[Fact]:
        piece, readers, subject = stored.piece, frozenset[str](), ""
        if stored.path:
            file, title = in_folder(stored.path), titled(stored.title, piece)
        else:
            key = stored.mail_key or ""
            dated, subject = self._index.sent(key)
            if FORWARD.match(subject):
                return []
            file = OwnFile(_PAGE.sub("", piece.place), {"type": "mail", "key": key}, dated)
            title, readers = file.name or stored.title, self._index.readers_of(key)
        topic = (PurePath(file.name).stem.replace("_", " ") or bare_subject(subject))[:_LONGEST_TOPIC]
        return [
            Fact(line, piece.text, topic, title, file.source, 0, file.dated, file.name, readers)
            for line in piece.text.splitlines()
            if _says_something(line, in_file=bool(file.name))
        ]

    def files(
        self, ask: str, about: str, own_name: str, cancel: threading.Event | None = None, before: str = ""
    ) -> list[OwnFile]:
        """Best first. `about` is the sender and the subject, which tell one client's file from another's.

        `before` leads up to the ask, and names the file where the ask only says "it".
        """
        if (
            sentences(before)
            and cue("stands_for").search(ask)
            and len(terms_of(cue("sending").sub("", ask))) < 2
        ):
            ask = f"{sentences(before)[-1]} {ask}"
        stems, roots = [term.stem for term in terms_of(ask)], [one.path for one in self._folders.all()]
        paths = [
            *self._index.files_named_like(stems, _NAMES_COMPARED),
            *self._index.newest_files(_NAMES_COMPARED),
        ]
        found = [in_folder(path) for path in dict.fromkeys(paths) if can_open(path, roots)]
        in_folders = {file.name for file in found}
        found = _current(
            [*found, *(one for one in self._attachments(stems) if one.name not in in_folders)], ask
        )
        described = [
            Described(one.name, _in_words(one.name, own_name), self.text_of(one.source, _PASSAGES_SKIMMED))
            for one in found
        ]
        scores = fits(
            described, ask, about, self._models.embed(cancel), partial(self._models.rerank, cancel=cancel)
        )
        files = [replace(file, score=score) for file, score in zip(found, scores, strict=True)]
        return sorted(files, key=lambda file: (file.score, file.dated), reverse=True)

    def text_of(self, source: dict[str, Any], passages: int = _PASSAGES_READ) -> str:
        """The beginning of a file in the folders. Empty for an attachment."""
        return self._index.text_of(source["path"], passages) if source["type"] == "file" else ""

    def given_file(self, name: str) -> list[frozenset[str]]:
        """The recipients of each mail with which the person has sent this file, or another year's."""
        file, this_year = PurePath(name), clock.now().year
        plain = _YEAR.sub("", file.stem).strip(" _-") or file.stem
        years = [f"{plain} {year}{file.suffix}" for year in range(this_year - _YEARS_BACK, this_year + 1)]
        names = dict.fromkeys([name, f"{plain}{file.suffix}", *years])
        return [readers for one in names for readers in self._index.given_to([one], attached=True)]

    def told(self, values: Sequence[str]) -> list[frozenset[str]]:
        """The recipients of each mail in which the person has written all of these."""
        return self._index.given_to(values)

    def _attachments(self, stems: Sequence[str]) -> Iterable[OwnFile]:
        for key in self._index.sent_with_files(stems, _SENT_MAILS_OPENED):
            dated, subject = self._index.sent(key)
            with suppress(SaysoError):  # an old, large mail may be out of reach just now
                for file in [] if FORWARD.match(subject) else self._mailbox.read(key).attachments:
                    yield OwnFile(file.filename, {"type": "mail", "key": key, "name": file.filename}, dated)

    def is_outdated(self, file: OwnFile, ask: str) -> bool:
        """An attachment also gives way to the same file in the folders."""
        stems = [term.stem for term in terms_of(_without_version(file.name))]
        alike = [in_folder(path) for path in self._index.files_called(stems, _NAMES_COMPARED)]
        is_copy = "key" in file.source and file.name in [one.name for one in alike]
        return is_copy or file not in _current([file, *alike], ask)


def _place(fact: Fact) -> str:
    return f"{fact.source} {fact.file}"


def _says_something(line: str, in_file: bool) -> bool:
    """Not a question, nor a mail's greeting, thanks, covering note or sign-off."""
    is_frame = len(line.split()) < 4 or bool(cue("covering").search(line))
    return not line.endswith("?") and (in_file or not is_frame or bool(re.search(r"\d|@|\w\.\w", line)))


def _current(files: Collection[OwnFile], ask: str) -> list[OwnFile]:
    """Of the versions of one file, the one whose year is asked for, or else the newest."""
    years = set(_YEAR.findall(ask))

    def worth(file: OwnFile) -> tuple[bool, datetime]:
        return not years.isdisjoint(_YEAR.findall(file.name)), file.dated

    def are_versions(one: OwnFile, other: OwnFile) -> bool:
        # Two clients' folders may each hold a "Contract.pdf".
        is_marked = _has_version(one.name) or _has_version(other.name) or "key" in one.source
        return is_marked and _without_version(one.name) == _without_version(other.name)

    return [
        one
        for one in files
        if not any(worth(other) > worth(one) and are_versions(one, other) for other in files)
    ]


def in_folder(path: str) -> OwnFile:
    return OwnFile(Path(path).name, {"type": "file", "path": path}, _dated(Path(path)))


def _has_version(name: str) -> bool:
    return bool(cue("version").search(PurePath(name).stem))


def _without_version(name: str) -> str:
    return " ".join(re.split(r"[\W_]+", cue("version").sub(" ", PurePath(name).stem))).strip().casefold()


def _dated(path: Path) -> datetime:
    """Copying a folder makes each file new, so what its name says comes first."""
    try:
        changed = datetime.fromtimestamp(path.stat().st_mtime, UTC)
    except (OSError, OverflowError, ValueError):
        return _LONG_AGO
    if cue("outdated").search(path.stem):
        return _LONG_AGO
    return min(
        [changed, *(datetime(int(year), 12, 31, tzinfo=UTC) for year in _YEAR.findall(path.stem)[-1:])]
    )


def _in_words(name: str, own_name: str) -> str:
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name)
    words = _without_version(spaced).split()
    return " ".join([word for word in words if word not in own_name.casefold().split()] or words)
