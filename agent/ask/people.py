"""Whom the person means by a name or by "my accountant"."""

import threading
from contextlib import suppress
from difflib import get_close_matches
from typing import Any, Literal

from agent.ask import choosing
from agent.ask.mails import Mails
from agent.ask.vocabulary import key_words, keys
from agent.base.origin import CODE
from agent.inbox.lines import Line
from agent.mailbox.mailbox import Mailbox
from agent.replies.letters import Letters
from agent.runs.journal import Journal
from agent.runs.questions import Choice
from agent.runs.steps import Steps
from agent.store.settings import Option, Settings
from connectors.errors import SaysoError
from connectors.mail.compose import format_addresses, parse_addresses
from connectors.mail.message import Address

Purpose = Literal["new", "enclose", "reply"]
"""A new mail, an answer that hands something over, or an answer in the person's words alone."""
REMEMBERED = "person_remembered"
_CALLED = Option[dict[str, str]]("ask.people_called", {})
_MAILS_READ = 5
_SHORTEST_STEM, _MISSPELT = 3, 0.8


class People:
    def __init__(
        self, settings: Settings, journal: Journal, mailbox: Mailbox, letters: Letters, mails: Mails
    ) -> None:
        self._settings = settings
        self._journal = journal
        self._mailbox = mailbox
        self._letters = letters
        self._mails = mails

    def meant(self, steps: Steps, name: str, purpose: Purpose) -> list[Address]:
        """Empty if the person was asked and gave no answer.

        Anybody can write under any name. So a mere sender counts only when their mail is answered.
        """
        if "@" in name:
            return parse_addresses(name)

        def told(found: dict[str, Any]) -> str:
            return f"Looked for “{name}” in your mail: {'; '.join(found['known']) or 'nobody for sure'}."

        found = steps.do(f"find {name}", lambda: self._look_up(name, purpose, steps.cancel), CODE, told).value
        if found["known"]:
            labels = {one: one for one in found["known"]}
            chosen = choosing.pick(steps, f"which {name}", f"Which “{name}” do you mean?", labels)
            return parse_addresses(chosen or "")
        choices = tuple(Choice(one, one) for one in found["like"])
        title, attempt = f"Who is “{name}”? Choose, or type the mail address.", 1
        if not choices:
            title = f"I know nobody called “{name}”. What is their mail address?"
        while typed := steps.ask(
            f"address of {name} {attempt}", choosing.asking(steps, title, choices)
        ).value:
            try:
                people = parse_addresses(typed.splitlines()[-1])  # typed text follows a chosen offer
            except SaysoError as error:
                title, attempt = f"{error.headline} What is the mail address of “{name}”?", attempt + 1
            else:
                self._remember(steps, name, format_addresses(people))
                return people
        return []

    def remembered(self, name: str) -> list[Address]:
        return parse_addresses(self._settings.get(_CALLED).get(_key_of(name), ""))

    def forget(self, data: dict[str, Any]) -> None:
        """Activity's undo."""
        name, called = data["name"], self._settings.get(_CALLED)
        self._settings.set(_CALLED, {key: one for key, one in called.items() if key != _key_of(name)})

    def known_as(self, name: str) -> list[Address]:
        """Among those whom the person has written to."""
        words, known = _words_of(name), self._mailbox.known_correspondents()
        by_name = choosing.called(words, {one: one.name or one.address.partition("@")[0] for one in known})
        by_address = [one for one in known if choosing.in_address(words, one.address)]
        return by_name or self.remembered(name) or (by_address if len(by_address) == 1 else [])

    def introductions(self, name: str) -> list[tuple[Line, Address]]:
        """The mails in which a correspondent introduces somebody of this name, and that somebody."""
        found = []
        for line in self._mails.named(" ".join(_words_of(name)[:1]), self._mails.personal(), anywhere=True):
            audience = self._letters.addressed(line.key).audience
            if audience.introduced and self._mailbox.has_written_to(_sender(line).address):
                found += [
                    (line, one)
                    for one in choosing.called(_words_of(name), {one: one.name for one in audience.to})
                ]
        return found

    def _remember(self, steps: Steps, name: str, addresses: str) -> None:
        def store() -> None:
            if _key_of(name):
                self._settings.set(_CALLED, self._settings.get(_CALLED) | {_key_of(name): addresses})
                self._journal.record(REMEMBERED, account, {"name": name})

        account = f"Remembered that “{name}” is {addresses}."
        steps.do(f"remember {name}", store, CODE, lambda _: account)

    def _look_up(self, name: str, purpose: Purpose, cancel: threading.Event) -> dict[str, list[str]]:
        known, personal = self.known_as(name), self._mails.personal()
        if (
            not known
            and purpose == "reply"
            and not choosing.called(_words_of(name), {one.key: one.who for one in personal})
        ):
            known = [one for _, one in self.introductions(name)]
        if purpose != "new" and len(known) > 1:
            writing = {_sender(line).address for line in personal if line.state not in ("", "replied")}
            known = [one for one in known if one.address.lower() in writing] or known
        like: list[Address] = []
        if not known:
            lines, sure = self._mails.fitting(" ".join(_words_of(name)), personal, cancel)
            senders = list(dict.fromkeys(map(_sender, lines)))
            copied = self._copied(name)
            # A mail that only mentions Daniel is not from Daniel, and gets nothing that is meant for him.
            words = _words_of(name)
            theirs = choosing.called(words, {one: one.name for one in senders})
            theirs = theirs or [one for one in senders if choosing.in_address(words, one.address)]
            # Nor does a guess at who "my dentist" is: that is asked once.
            headed = self._mails.named(name, personal, heads_only=True)
            is_headed = bool(headed) and headed == self._mails.named(name, personal)
            is_described = purpose == "reply" and not copied and is_headed
            known = (theirs or senders * is_described) if purpose != "new" and sure else []
            like = [*copied, *senders * sure, *self._alike(name), *self._signing_as(name), *senders]
            like.sort(key=lambda one: one not in copied and not self._mailbox.has_written_to(one.address))
        offers = {one.address.lower(): one for one in like}.values()
        return {
            "known": [format_addresses([one]) for one in known],
            "like": [format_addresses([one]) for one in offers][: choosing.MOST_CHOICES],
        }

    def _copied(self, name: str) -> list[Address]:
        """Those of this name who got a mail together with the person."""
        words, people = _words_of(name), list[Address]()
        for stored in self._mailbox.search(" ".join(words), _MAILS_READ):
            with suppress(SaysoError):
                mail = self._mailbox.read(stored.key)
                people += [*mail.to, *mail.cc]
        return choosing.called(words, {one: one.name for one in people})

    def _signing_as(self, name: str) -> list[Address]:
        """Correspondents whose mail has the words, as a signature has "Chartered Accountant"."""
        found = self._mailbox.search(" ".join(_words_of(name)), 4 * _MAILS_READ)
        senders = {mail.sender for mail in found if not mail.from_me}
        return [one for one in self._mailbox.known_correspondents() if one.address.lower() in senders]

    def _alike(self, name: str) -> list[Address]:
        """Correspondents who share a part of the name, are spelt nearly so, or have it in their address."""
        wanted = [key for key in _key_of(name).split() if len(key) >= _SHORTEST_STEM]
        return [
            one
            for one in self._mailbox.known_correspondents()
            if any(part.startswith(key) for part in keys(f"{one.name} {one.address}") for key in wanted)
            or choosing.in_address(wanted, one.address)
            or any(get_close_matches(key, keys(one.name), cutoff=_MISSPELT) for key in wanted)
        ]


def _words_of(name: str) -> list[str]:
    return key_words(name, "titles", "mail_words") or name.split()[-1:]


def _key_of(name: str) -> str:
    return " ".join(keys(" ".join(_words_of(name))))


def _sender(line: Line) -> Address:
    assert line.mail
    return Address(line.mail.sender_name, line.mail.sender)
