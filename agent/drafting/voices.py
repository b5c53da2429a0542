"""Reads the person's voice from their Sent folder."""

from contextlib import suppress
from functools import lru_cache

from agent.drafting.voice import Voice, voice_for, voice_to
from agent.mailbox.mailbox import FORWARD, Mailbox
from agent.store.cache import StoredMail
from connectors.errors import SaysoError
from connectors.mail.message import Address, Mail

_TO_THIS_PERSON, _TO_ANYBODY = 3, 20
_ENDS = 1500


class Voices:
    def __init__(self, mailbox: Mailbox) -> None:
        self._mailbox = mailbox
        self._text = lru_cache(maxsize=200)(self._read)

    def for_reply(self, mail: Mail, greeted: Address, me: Address) -> Voice:
        return voice_for(mail, self._to(greeted, me), me.name, self._to_anybody(me), greeted.name)

    def for_new_mail(self, to: list[Address], me: Address, notes: str = "", language: str = "") -> Voice:
        single = to[0] if len(to) == 1 else Address("", "")
        return voice_to(single.name, notes, self._to(single, me), me.name, language, self._to_anybody(me))

    def _to(self, reader: Address, me: Address) -> list[str]:
        return self._texts(self._mailbox.sent_to(reader.address, 3 * _TO_THIS_PERSON), me)[:_TO_THIS_PERSON]

    def _to_anybody(self, me: Address) -> list[str]:
        # One with a file is seldom in the cache, and not worth fetching.
        latest = [one for one in self._mailbox.sent(10 * _TO_ANYBODY) if not one.has_attachment]
        return self._texts(latest, me)

    def _texts(self, mails: list[StoredMail], me: Address) -> list[str]:
        """Each of the person's addresses has a signature of its own."""
        texts = []
        own = [one for one in mails if one.sender == me.address.lower() and not FORWARD.match(one.subject)]
        for mail in own[:_TO_ANYBODY]:
            with suppress(SaysoError):
                texts.append(self._text(mail.key))
        return texts

    def _read(self, key: str) -> str:
        from connectors.mail.quotes import without_quotes  # late: the parser is large

        text = without_quotes(self._mailbox.read(key).text).strip()
        return text if len(text) < 2 * _ENDS else f"{text[:_ENDS]}\n{text[-_ENDS:]}"
