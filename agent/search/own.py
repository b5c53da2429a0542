"""Finds the facts and files that a mail asks for, in the person's folders and in what they have sent."""

import re
import threading
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path, PurePath
from statistics import fmean
from typing import Any

from agent.mailbox.mailbox import FORWARD, Mailbox
from agent.policy.folders import Folders
from agent.search.finder import Finder, can_open
from agent.search.matching import literal
from agent.search.models import LibraryModels
from agent.search.terms import terms_of
from agent.store.own import OwnIndex
from agent.text.reply_phrases import cue
from connectors.errors import SaysoError
from connectors.models.embedding import similarity

_NAMES_COMPARED = 40
_SENT_MAILS_OPENED = 4
_PASSAGES_READ = 40
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_PAGE = re.compile(r", page \d+$")
_LONG_AGO = datetime(1970, 1, 2, tzinfo=UTC)


@dataclass(frozen=True)
class Fact:
    text: str
    line: str
    """The one of its lines that fits best."""
    title: str
    source: dict[str, Any]
    score: float
    dated: datetime
    file: str = ""
    """The name of the file or attachment that it is in."""
    readers: frozenset[str] = frozenset()
    """Whom it was written to, if it is in a mail's text."""


@dataclass(frozen=True)
class OwnFile:
    name: str
    source: dict[str, Any]
    """A file's path, or a sent mail's key with the `name` of its attachment."""
    dated: datetime
    score: float = 0.0
    """From 0 to 1: how well its name fits."""


class OwnSources:
    def __init__(
        self, index: OwnIndex, finder: Finder, folders: Folders, mailbox: Mailbox, models: LibraryModels
    ) -> None:
        self._index = index
        self._finder = finder
        self._folders = folders
        self._mailbox = mailbox
        self._models = models

    def facts(self, ask: str, cancel: threading.Event | None) -> list[Fact]:
        """Passages that may answer it, best first. Never from others' mail or an outdated file."""
        facts = []
        for found in self._finder.find(ask, cancel, own=True):
            text, title, source, score = found.passage
            if source["type"] == "file":
                file = in_folder(source["path"])
            else:
                dated, subject = self._index.sent(source["key"])
                file = OwnFile(_PAGE.sub("", found.place), source, dated)
                if FORWARD.match(subject):
                    continue
            if not file.name:
                readers = self._index.readers_of(source["key"])
                facts.append(Fact(text, found.quote, title, source, score, file.dated, readers=readers))
            elif not self.is_outdated(file, ask):
                name = title if source["type"] == "file" else file.name
                facts.append(Fact(text, found.quote, name, source, score, file.dated, file.name))
        return facts

    def files(
        self, ask: str, about: str, own_name: str, cancel: threading.Event | None = None
    ) -> list[OwnFile]:
        """Best first. `about` is the sender and the subject, which tell one client's file from another's."""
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
        names = [_in_words(file.name, own_name) for file in found]
        embed = self._models.embed(cancel)
        asked, *vectors = embed([ask, *names]) if embed and found else [b""] * (len(found) + 1)
        files = [
            replace(
                file, score=_fit(words, file.name, ask, about, similarity(asked, vector) if vector else 0)
            )
            for file, words, vector in zip(found, names, vectors, strict=True)
        ]
        return sorted(files, key=lambda file: (file.score, file.dated), reverse=True)

    def text_of(self, source: dict[str, Any]) -> str:
        """The beginning of a file in the folders. Empty for an attachment."""
        return self._index.text_of(source["path"], _PASSAGES_READ) if source["type"] == "file" else ""

    def given_file(self, name: str) -> list[frozenset[str]]:
        """The recipients of each mail with which the person has sent a file of this name."""
        return self._index.given_to([name], attached=True)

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


def _fit(words: str, name: str, ask: str, about: str, closeness: float) -> float:
    """The ask must name the file, by a word or by meaning. Sender and subject only add to that."""
    asked_numbers, numbers = (set(re.findall(r"\d{2,}", text)) for text in (ask, name))
    if not (terms := terms_of(words)) or (asked_numbers and numbers and not asked_numbers & numbers):
        return 0.0
    in_ask = [match * (match > 0.6) for match in literal(terms, ask)]
    named = fmean(match * (match > 0.6) for match in literal(terms, f"{ask} {about}")) if any(in_ask) else 0
    return min(1.0, max(0.25 * max(in_ask) + 0.4 * named + 0.5 * closeness, closeness))
