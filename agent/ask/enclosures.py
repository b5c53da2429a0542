"""Finds what the person wants sent: a file, a fact such as "my VAT number", or a mail's attachment."""

import threading
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from agent.ask import choosing
from agent.ask.mails import Mails
from agent.ask.vocabulary import key_words, pattern, spaced, vocabulary
from agent.base.origin import Origin
from agent.drafting.facts import Said, read_for
from agent.drafting.voice import Voice
from agent.llm.models import Models
from agent.mailbox.originals import Originals
from agent.replies.excerpt import answers_from
from agent.replies.rows import Option
from agent.replies.wants import wants_a_thing
from agent.runs.steps import Steps
from agent.search.library import Library
from agent.search.matching import missing
from agent.search.own import Fact, OwnFile
from agent.search.terms import terms_of
from agent.sorting.asks import Asked
from agent.text.reply_phrases import phrase
from agent.text.secrets import gives_secret, is_private, mentions_password
from connectors.errors import SaysoError
from connectors.models.embedding import Embedder

_WORTH_OFFERING, _LIKELY_FILE, _CLEAR_LEAD = 0.5, 0.65, 0.08
_LIKELY_FACT, _FACTS_COMPARED = 0.15, 4
_HEADING = 120
_SAME_MATTER = 0.25


class Theirs(NamedTuple):
    """The mail that is answered. It helps to tell what the person's words mean, and adds nothing to them."""

    subject: str = ""
    asks: Sequence[Asked] = ()


class Enclosures:
    def __init__(
        self, originals: Originals, models: Models, embedder: Embedder, library: Library, mails: Mails
    ) -> None:
        self._originals = originals
        self._models = models
        self._embedder = embedder
        self._library = library
        self._mails = mails

    def for_things(
        self, steps: Steps, things: Sequence[str], reader: str, voice: Voice, theirs: Theirs
    ) -> list[Option] | None:
        """None if the person drops the job."""
        options: list[Option] = []
        for number, thing in enumerate(things):
            suffix = f" {number + 1}" if number else ""

            def find(thing: str = thing) -> dict[str, Any]:
                return self._find(steps, thing, reader, voice, theirs)

            found = steps.do(f"find file{suffix}", find, Origin("file", "your folders"), _told).value
            options += [Option(**one) for one in found.get("answers", [])]
            files = {path: _attaching(Path(path).name, _at(path), voice) for path in found["paths"]}
            files |= {str(n): Option(**one) for n, one in enumerate(found.get("attached", []))}
            if files:
                labels = {value: one.label for value, one in files.items()}
                title = f"Which file is “{thing}”?"
                if not (
                    chosen := choosing.pick(
                        steps, f"which file{suffix}", title, labels, sure=found["by_name"]
                    )
                ):
                    return None
                options.append(files[chosen])
        return list({one.attaches or one.sentence: one for one in options}.values())

    def files_for(self, thing: str, reader: str, cancel: threading.Event) -> tuple[list[OwnFile], bool]:
        """The likeliest by their names, and whether the name leaves no doubt."""
        self._library.catch_up(cancel)
        words = key_words(thing, "file_words")
        # "My CV" may be called Lebenslauf.pdf.
        other_names = next(
            (one for one in map(str.split, vocabulary()["same_things"]) if " ".join(words).lower() in one), []
        )
        files = self._library.own.files(" ".join(other_names or words), reader, "", cancel) if words else []
        names = {n: spaced(one.name) for n, one in enumerate(files)}
        numbers = choosing.named(words, names) or {
            n for name in other_names for n in choosing.named([name], names)
        }
        if named := [files[n] for n in sorted(numbers)]:
            return [one for one in named if one.score >= named[0].score - _CLEAR_LEAD], True
        # In meaning, "list" is close to a file of passwords, and a "signed contract" to a "contract draft".
        alike = [one for one in files if one.score >= _WORTH_OFFERING and not self._is_guarded(one)]
        if called := [one for one in alike if self._is_called(one, words)]:
            return called, len(called) == 1
        return [one for one in alike if one.score >= alike[0].score - _CLEAR_LEAD], False

    def _is_guarded(self, file: OwnFile) -> bool:
        """It goes only by its own name."""
        return is_private(file.name) or mentions_password(
            f"{file.name}\n{self._library.own.text_of(file.source)}"
        )

    def _is_called(self, file: OwnFile, words: list[str]) -> bool:
        """Most of the words are in its name, and the others in its heading."""
        in_name = sum(bool(choosing.named([word], {0: spaced(file.name)})) for word in words)
        return 2 * in_name > len(words) and self._is_headed(file, words)

    def _is_headed(self, file: OwnFile, words: list[str]) -> bool:
        heading = self._library.own.text_of(file.source)[:_HEADING]
        return bool(choosing.named(words, {0: f"{spaced(file.name)} {heading}"}))

    def _agreed(
        self, thing: str, files: list[OwnFile], reader: str, asks: Sequence[Asked], cancel: threading.Event
    ) -> list[OwnFile]:
        """The file that the mail asks for, if the person's words come close to it too."""
        words = key_words(thing, "file_words")
        return [
            one
            for ask in filter(wants_a_thing, asks)
            for one in self._library.own.files(ask.text, reader, "", cancel, ask.before)[:1]
            if one.score >= _WORTH_OFFERING and not self._is_guarded(one)
            if one.source in [file.source for file in files] or (words and self._is_headed(one, words))
        ]

    def _find(self, steps: Steps, thing: str, reader: str, voice: Voice, theirs: Theirs) -> dict[str, Any]:
        files, sure = self.files_for(thing, reader, steps.cancel)
        # "My rate" is a figure, although a file may be called "Rate card".
        is_figure, is_document = (bool(pattern(name).search(thing)) for name in ("figure", "document"))
        ask, answers = self._ask_about(thing, theirs, steps.cancel), list[Option]()
        if (
            not is_figure
            and not (sure and len(files) == 1)
            and (is_document or not ask or ask.kind != "fact")
        ):
            agreed = self._agreed(thing, files, reader, theirs.asks, steps.cancel)
            files, sure = (agreed, True) if len(agreed) == 1 else (files, sure)
        if not sure:
            files = [one for one in files if one.score >= _LIKELY_FILE or is_document]
        sources = [(one.name, one.source) for one in files]
        if not sure and not is_figure and (attached := self._attachments(thing)):
            sources = attached  # anybody can send a file under any name
        elif (is_figure or not (sure or is_document)) and not mentions_password(thing):
            answers = self._fact(thing, voice, theirs.subject, ask, steps.cancel)
        if answers:
            sources = []
        elif not sources and is_document:
            inside = self._library.find_files(" ".join(key_words(thing, "file_words")), choosing.MOST_CHOICES)
            sources = [(path.name, _at(str(path))) for path in inside]
        if not answers and not sources:
            raise SaysoError(
                f"I found no file and no answer for “{thing}”, so I have drafted nothing.",
                "Drop the file on the Ask window, or add its folder in Settings.",
            )
        return {
            "answers": [asdict(one) for one in answers],
            "paths": [source["path"] for _, source in sources if "path" in source],
            "attached": [asdict(_attaching(name, one, voice)) for name, one in sources if "key" in one],
            "by_name": sure and not is_figure,
        }

    def _ask_about(self, thing: str, theirs: Theirs, cancel: threading.Event) -> Asked | None:
        asks = theirs.asks
        if pattern("figure").search(thing):
            asks = [one for one in asks if one.kind != "file"]
            texts = [[one.text for one in asks], [one.before for one in asks]]
            priced = [
                asks[n]
                for some in texts
                for n, text in enumerate(some)
                if pattern("asks_a_price").search(text)
            ]
            return priced[0] if priced else None
        numbers = choosing.named(key_words(thing, "file_words"), {n: one.text for n, one in enumerate(asks)})
        described = {n: [one.text] for n, one in enumerate(asks)}
        numbers = numbers or choosing.meant(thing, described, self._embedder, cancel, _SAME_MATTER)
        return asks[numbers[0]] if numbers else None

    def _attachments(self, thing: str) -> list[tuple[str, dict[str, Any]]]:
        lines = [line for line in self._mails.inbox() if line.mail and line.mail.has_attachment]
        return [
            (file.filename, {"type": "mail", "key": line.key, "name": file.filename})
            for line in self._mails.named(thing, lines)[: choosing.MOST_CHOICES]
            for file in self._originals.read(line.key).attachments
        ]

    def _fact(
        self, thing: str, voice: Voice, subject: str, ask: Asked | None, cancel: threading.Event
    ) -> list[Option]:
        """Only their mail says which price is meant. Other facts are first sought by the person's words."""
        mine = Asked(f"What is your {pattern('number').sub('number', thing)}?", "fact", 0, 0, "")
        tries = [(mine, "")]
        if ask:
            says_more = bool(key_words(pattern("figure").sub("", thing)))
            theirs = replace(ask, text=ask.text + f" ({thing})" * says_more), f"{subject}. {ask.before}"
            tries = [theirs] if pattern("figure").search(thing) else [*tries, theirs]
        for asked, around in tries:
            found = self._library.own.facts(asked.text, cancel, around)
            # Of private lines the model sees only the best, and only if the person named such a thing.
            facts = [
                one
                for n, one in enumerate(found)
                if _may_answer(one, asked is mine and n < 2 and is_private(thing))
            ]
            if not facts or (asked is mine and not self._speaks_of(facts, thing, cancel)):
                continue
            read = partial(self._read, asked, voice, cancel)
            for answer in answers_from(self._library.own, facts, asked.text, read)[:1]:
                said, source = answer.sentence, answer.facts[0]
                doubts = [said] * (not answer.is_sure)
                return [
                    Option(said, said, source.title, source.source, evidence=answer.evidence, doubts=doubts)
                ]
        return []

    def _speaks_of(self, facts: Sequence[Fact], thing: str, cancel: threading.Event) -> bool:
        """Shown lines on something else, a small model answers from those."""
        terms, embed = terms_of(" ".join(key_words(thing))), self._library.models.embed(cancel)
        return facts[0].score >= _LIKELY_FACT or any(
            len(missing(terms, f"{one.title} {one.text}", embed)) <= len(terms) // 2
            for one in facts[:_FACTS_COMPARED]
        )

    def _read(self, ask: Asked, voice: Voice, cancel: threading.Event, lines: str, fit: float) -> Said | None:
        model = self._models.get(urgent=True)
        return read_for(
            model, ask.text, lines, language=voice.language, before=ask.before, fit=fit, cancel=cancel
        )


def _may_answer(fact: Fact, also_private: bool) -> bool:
    is_secret = is_private(fact.file or fact.topic) or gives_secret(fact.line)
    return not mentions_password(f"{fact.title}\n{fact.text}") and (also_private or not is_secret)


def with_files(paths: Sequence[str], voice: Voice) -> list[Option]:
    """For those that the person handed over."""
    return [_attaching(Path(path).name, _at(path), voice) for path in paths]


def _at(path: str) -> dict[str, Any]:
    return {"type": "file", "path": path}


def _attaching(name: str, source: dict[str, Any], voice: Voice) -> Option:
    place = Path(source["path"]).parent.name if "path" in source else "a mail"
    return Option(
        f"{name} (in {place})", phrase("attached", voice.language, voice.formal, name), name, source, name
    )


def _told(found: dict[str, Any]) -> str:
    named = [f"{one['sentence']} ({one['source']})" for one in found["answers"]]
    return "\n".join(
        ["Looked it up, and found:", *named, *found["paths"], *(one["label"] for one in found["attached"])]
    )
