"""Finds what the person wants sent: a file, a fact such as "my VAT number", or a mail's attachment."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from agent.ask import choosing
from agent.ask.mails import Mails
from agent.ask.vocabulary import key_words, spaced
from agent.base.origin import Origin
from agent.drafting.facts import word_fact
from agent.drafting.voice import Voice
from agent.llm.models import Models
from agent.mailbox.originals import Originals
from agent.replies.rows import Option, Row
from agent.runs.steps import Steps
from agent.search.library import Library
from agent.search.matching import missing
from agent.search.own import OwnFile
from agent.search.terms import terms_of
from agent.text.reply_phrases import phrase
from agent.text.secrets import mentions_password
from connectors.errors import SaysoError
from connectors.models.embedding import Embedder

FOR_ALL = "fit_for_all_readers"
"""Marks an answer that Sayso would have given to everyone on the mail by itself."""
Rows = Callable[[], Sequence[Row]]
_WORTH_OFFERING, _SURE_FILE, _CLEAR_LEAD = 0.5, 0.65, 0.08
_WORTH_READING, _FACTS_READ = 0.02, 2
_SAME_MATTER = 0.3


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
        self, steps: Steps, things: Sequence[str], reader: str, voice: Voice, rows: Rows
    ) -> list[Option] | None:
        """`rows` are the asks of the mail that is answered. None if the person drops the job."""
        options: list[Option] = []
        for number, thing in enumerate(things):
            suffix = f" {number + 1}" if number else ""

            def find(thing: str = thing) -> dict[str, Any]:
                return self._find(steps, thing, reader, voice, rows)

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
        files = self._library.own.files(" ".join(words), reader, "", cancel) if words else []
        named = [
            files[n] for n in choosing.named(words, {n: spaced(one.name) for n, one in enumerate(files)})
        ]
        files = named or [one for one in files if one.score >= _WORTH_OFFERING]
        files = [one for one in files if one.score >= files[0].score - _CLEAR_LEAD]
        # In meaning, a "signed contract" is close to a "contract draft". One word has no such detail to lose.
        return files, bool(named) or (bool(files) and len(words) == 1 and files[0].score >= _SURE_FILE)

    def _find(self, steps: Steps, thing: str, reader: str, voice: Voice, rows: Rows) -> dict[str, Any]:
        files, sure = self.files_for(thing, reader, steps.cancel)
        answers = self._prepared(steps, thing, rows(), offered=not sure)
        if sure and files[0].name not in [one.attaches for one in answers]:
            answers = []
        sources = [(one.name, one.source) for one in files]
        if not answers and not sure and (attached := self._attachments(thing)):
            sources, sure = attached, False  # anybody can send a file under any name
        elif not answers and not sure:
            answers = self._fact(steps, thing, voice)
        if answers:
            sources = []
        elif not sources:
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
            "by_name": sure,
        }

    def _prepared(self, steps: Steps, thing: str, rows: Sequence[Row], *, offered: bool) -> list[Option]:
        """What Sayso has filled in for the asks that the words are about, and with `offered` what it offers.

        An offer must fit by its own words, or the mail could choose what the person hands over.
        """
        found = {}
        for row in rows:
            facts = (one for one in row.options if one.source and not one.attaches and not one.private)
            if (chosen := row.chosen) and chosen.source:
                text = f"{row.text} {chosen.sentence} {chosen.source}"
                found[text] = replace(chosen, context=chosen.context | {FOR_ALL: True})
            elif offered and (fact := next(facts, None)):
                found[f"{fact.sentence} {fact.source}"] = fact
        scores = choosing.closeness(thing, {text: [text] for text in found}, self._embedder, steps.cancel)
        named = choosing.named(key_words(thing, "file_words"), {text: text for text in found})
        return [one for text, one in found.items() if text in named or scores.get(text, 0) >= _SAME_MATTER]

    def _attachments(self, thing: str) -> list[tuple[str, dict[str, Any]]]:
        lines = [line for line in self._mails.inbox() if line.mail and line.mail.has_attachment]
        return [
            (file.filename, {"type": "mail", "key": line.key, "name": file.filename})
            for line in self._mails.named(thing, lines)[: choosing.MOST_CHOICES]
            for file in self._originals.read(line.key).attachments
        ]

    def _fact(self, steps: Steps, thing: str, voice: Voice) -> list[Option]:
        words = key_words(thing)
        ask, embed = f"What is your {' '.join(words)}?", self._library.models.embed(steps.cancel)
        facts = [
            fact
            for fact in self._library.own.facts(ask, steps.cancel)
            if fact.score >= _WORTH_READING
            and not mentions_password(f"{thing}\n{fact.title}\n{fact.text}")
            and len(missing(terms_of(thing), f"{fact.title} {fact.text}", embed)) <= len(words) // 3
        ]
        for fact in facts[:_FACTS_READ]:
            model = self._models.get(urgent=True)
            if sentence := word_fact(
                model, ask, fact.text, language=voice.language, fit=fact.score, cancel=steps.cancel
            ):
                return [Option(sentence, sentence, fact.title, fact.source, evidence=fact.text)]
        return []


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
