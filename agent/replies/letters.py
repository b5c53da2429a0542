"""Everything of a reply but its answers: sender, recipients, greeting, closing, quotation and files."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from agent.drafting.voice import Voice
from agent.drafting.voices import Voices
from agent.gate.kind import File
from agent.mailbox.accounts import Accounts
from agent.mailbox.identity import Identity, identity_for, signed
from agent.mailbox.mailbox import Mailbox
from agent.mailbox.originals import Originals
from agent.mailbox.sending import attachment_of, file_at
from agent.replies.audience import Audience, audience_of
from agent.replies.rows import Frame, Option, Row, answers, details_of, stored
from agent.text.values import values_in
from agent.text.words import GAP
from connectors.errors import SaysoError
from connectors.mail.compose import Letter, reply_to
from connectors.mail.message import Address, Mail


@dataclass(frozen=True)
class Addressed:
    """A reply that has yet to be written."""

    key: str
    mail: Mail
    identity: Identity
    audience: Audience
    voice: Voice

    @property
    def frame(self) -> Frame:
        return frame_of(self.voice, self.identity.signature)

    def copied_to(self, people: Sequence[Address]) -> "Addressed":
        more = [one for one in people if one.address.lower() not in self.audience.addresses]
        return replace(self, audience=replace(self.audience, cc=[*self.audience.cc, *more]))

    def letter(self, body: str, files: Sequence[File] = ()) -> Letter:
        return replace(
            reply_to(self.mail, self.identity.sender, body),
            to=self.audience.to,
            cc=self.audience.cc,
            attachments=[attachment_of(file) for file in files],
        )


class Letters:
    def __init__(self, accounts: Accounts, mailbox: Mailbox, originals: Originals, voices: Voices) -> None:
        self._accounts = accounts
        self._mailbox = mailbox
        self._originals = originals
        self._voices = voices

    def addressed(self, key: str, everyone: bool | None = None) -> Addressed:
        mail = self._originals.read(key)
        identity = identity_for(self._accounts.all(), mail, self._mailbox.get(key))
        audience = audience_of(mail, identity.sender, self._accounts.own_addresses(), self._mailbox, everyone)
        greeted = audience.to[0] if audience.introduced else mail.sender
        return Addressed(
            key, mail, identity, audience, self._voices.for_reply(mail, greeted, identity.sender)
        )

    def files_of(self, rows: Sequence[Row], problems: list[str]) -> list[File]:
        """Those that the chosen answers attach. One that has gone is named in `problems`."""
        files = []
        for option in answers(rows):
            try:
                files += [self.file_of(option)] if option.attaches else []
            except SaysoError as error:
                problems.append(error.headline)
        return list(dict.fromkeys(files))

    def file_of(self, option: Option) -> File:
        source = option.opens or {}
        if "path" in source:
            return file_at(Path(source["path"]))
        for file in self._originals.read(source["key"]).attachments:
            if file.filename == option.attaches:
                return File(file.filename, file.data)
        raise SaysoError(f"{option.attaches} is no longer in your sent mail.")


def frame_of(voice: Voice, signature: str) -> Frame:
    """A signature from Settings goes before the one from Sent."""
    closing = signed(voice.sign_off, signature) if signature.strip() else voice.closing
    return Frame(voice.greeting, closing.strip("\n"), voice.language)


def context_of(rows: Sequence[Row], frame: Frame, loose: Sequence[Option]) -> dict[str, Any]:
    """What the screen and the checks need. `loose` is wording that belongs to no row."""
    options = [*answers(rows), *loose]
    worded = [option for option in options if option.evidence is not None]
    # To name the day that was asked about is to answer, and invents nothing.
    days = [
        row.text[value.start : value.end]
        for row in rows
        if row.chosen
        for value in values_in(row.text, frame.language)
        if value.is_moment
    ]
    as_given = [option.sentence for option in options if option.evidence is None]
    context = {
        "rows": stored(rows),
        "asks": details_of(rows),
        "loose": [asdict(option) for option in loose],
        "frame": asdict(frame),
        "machine_text": "\n".join(option.sentence for option in worded),
        "supplied": [
            *(option.evidence for option in worded),
            *as_given,
            *days,
            frame.greeting,
            frame.closing,
        ],
        "gaps": [gap for option in options for gap in GAP.findall(option.notes)],
    }
    for row in rows:
        context |= row.chosen.context if row.chosen and row.chosen in row.options else row.context
    return context
