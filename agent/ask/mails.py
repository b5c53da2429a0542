"""Which mail the person means by "Will's email", "the Guild invoice" or "the recruiter"."""

import threading
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from agent.ask import choosing
from agent.ask.planner import Planner
from agent.ask.vocabulary import key_words, language_named
from agent.base.origin import Origin
from agent.inbox.lines import Line
from agent.inbox.overview import Overview
from agent.mailbox.mailbox import Mailbox
from agent.runs.steps import Steps
from agent.text.dates import day
from agent.text.language import detect
from connectors.errors import SaysoError
from connectors.models.embedding import Embedder

_COMPARED, _SEARCHED = 80, 20
_RELATED, _THE_SAME = 0.25, 0.55
_CLEAR_LEAD = 2


class Fitting(NamedTuple):
    lines: list[Line]
    """The likeliest first."""
    sure: bool = False
    """They are named or clearly described, and no mere guess."""


class Mails:
    def __init__(self, mailbox: Mailbox, overview: Overview, embedder: Embedder, planner: Planner) -> None:
        self._mailbox = mailbox
        self._overview = overview
        self._embedder = embedder
        self._planner = planner

    def inbox(self) -> list[Line]:
        """What needs the person comes first."""
        parts = self._overview.sections()
        rest = [line for lines in parts.rest for line in lines]
        lines = (*parts.needs_you, *parts.to_read, *rest, *parts.snoozed)
        return [line for line in lines if line.mail and not line.mail.in_sent]

    def personal(self) -> list[Line]:
        return [line for line in self.inbox() if line.mail and line.mail.nature == "personal"]

    def fitting(self, phrase: str, lines: Sequence[Line], cancel: threading.Event) -> Fitting:
        if named := self.named(phrase, lines):
            return Fitting(named, sure=True)
        if not (words := key_words(phrase, "mail_words")) or not lines:
            return Fitting([])
        # Where one word names the sender, the others only have to choose among that sender's mails.
        if theirs := [
            line for line in lines if any(choosing.called([word], {0: line.who}) for word in words)
        ]:
            return Fitting(self.on_topic(phrase, theirs, cancel) or theirs, sure=len(theirs) == 1)
        subjects = {n: [line.subject] for n, line in enumerate(lines[:_COMPARED])}
        if len(words) > 1 and (
            alike := choosing.meant(" ".join(words), subjects, self._embedder, cancel, _THE_SAME)
        ):
            return Fitting([lines[n] for n in alike], sure=len(alike) == 1)  # its subject, in other words
        typical = self._planner.words_from(" ".join(words), cancel)
        texts = {n: f"{_address(one)} {_text(one)}" for n, one in enumerate(lines[:_COMPARED])}
        hits = Counter(n for word in dict.fromkeys([*words, *typical]) for n in choosing.named([word], texts))
        close = choosing.closeness(" ".join(typical), {n: [texts[n]] for n in hits}, self._embedder, cancel)
        ranked = sorted(hits, key=lambda n: (-hits[n], -close.get(n, 0)))
        best, second = [*(hits[n] for n in ranked), 0, 0][:2]
        is_clear = best - second >= _CLEAR_LEAD
        return Fitting([lines[n] for n in ranked[: 1 if is_clear else choosing.MOST_CHOICES]], is_clear)

    def on_topic(self, topic: str, lines: Sequence[Line], cancel: threading.Event) -> list[Line]:
        """Among a few, such as one sender's: by their words, or else by their meaning."""
        texts = {n: [_text(line)] for n, line in enumerate(lines)}
        return self.named(topic, lines) or [
            lines[n] for n in choosing.meant(topic, texts, self._embedder, cancel, _RELATED)
        ]

    def named(
        self, phrase: str, lines: Sequence[Line], *, anywhere: bool = False, heads_only: bool = False
    ) -> list[Line]:
        """By the sender if that is enough, else with the subject, else with the text and the files' names.

        With `anywhere`, those that fit by the sender and those that fit by the subject all count.
        """
        if not (words := key_words(phrase, "mail_words")):
            return []
        senders = {n: line.who for n, line in enumerate(lines)}
        heads = {n: f"{line.who} {_address(line)} {line.subject}" for n, line in enumerate(lines)}
        found = [choosing.called(words, senders), *(choosing.named(words, one) for one in (senders, heads))]
        found.append([n for n, line in enumerate(lines) if _fits_by_address(words, line, heads[n])])
        if language := len(words) == 1 and language_named(words[0]):  # "the French mail"
            found.append([n for n, line in enumerate(lines) if detect(_preview(line)) == language])
        if not heads_only and not any(found):
            whole = {n: f"{heads[n]} {_preview(one)} {self._file_names(one)}" for n, one in enumerate(lines)}
            found.append(choosing.named(words, whole))
        numbers = (
            dict.fromkeys(n for some in found for n in some) if anywhere else next(filter(None, found), [])
        )
        return [lines[n] for n in numbers]

    def anywhere(self, phrase: str, cancel: threading.Event) -> Fitting:
        """Looks beyond the inbox if nothing there is named."""
        inbox = self.inbox()
        if not self.named(phrase, inbox) and (words := key_words(phrase, "mail_words")):
            mails = [one for one in self._mailbox.search(" ".join(words), _SEARCHED) if not one.in_sent]
            if mails:
                lines = [Line.of(one) for one in sorted(mails, key=lambda one: one.date, reverse=True)]
                return Fitting(self.named(phrase, lines) or lines, sure=True)
        return self.fitting(phrase, inbox, cancel)

    def _file_names(self, line: Line) -> str:
        with suppress(SaysoError):
            if line.mail and line.mail.has_attachment and line.mail.nature == "personal":
                return " ".join(file.filename for file in self._mailbox.read(line.mail.key).attachments)
        return ""


def pick_mail(steps: Steps, phrase: str, find: Callable[[], Fitting], missing: str = "") -> str | None:
    """The key of the one that `find` gives, or that the person chooses. None if they give no answer."""

    def look() -> dict[str, Any]:
        lines, sure = find()
        if not lines:
            raise no_such_mail(phrase, missing)
        return {"mails": {line.key: label_of(line) for line in lines[: choosing.MOST_CHOICES]}, "sure": sure}

    def told(found: dict[str, Any]) -> str:
        return "\n".join([f"Looked for “{phrase}” in your mail, and found:", *found["mails"].values()])

    found = steps.do(f"find mail {phrase}", look, Origin("mail", "your mail"), told).value
    title = f"Which mail is “{phrase}”?" if phrase else "Which mail do you mean?"
    return choosing.pick(steps, f"which mail {phrase}", title, found["mails"], sure=found["sure"])


def no_such_mail(phrase: str, headline: str = "") -> SaysoError:
    headline = headline or (
        f"I found no mail for “{phrase}”." if phrase else "I don't know which mail you mean."
    )
    return SaysoError(headline, "Name its sender or a word of its subject.")


def label_of(line: Line) -> str:
    return f"{line.who}: “{line.subject}”, {day(line.at.astimezone().date())}"


def _fits_by_address(words: list[str], line: Line, head: str) -> bool:
    """ "The bank alert" is from alerts@strathbank.example."""
    rest = [word for word in words if not choosing.in_address([word], _address(line))]
    return rest != words and bool(choosing.named(rest, {0: head}))


def _address(line: Line) -> str:
    return line.mail.sender if line.mail and not line.mail.in_sent else ""


def _text(line: Line) -> str:
    return f"{line.who}: {line.subject}. {_preview(line)}"


def _preview(line: Line) -> str:
    return line.mail.preview if line.mail else line.detail
