"""Mail that answers nothing: a new one, or a forward."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from agent.base.origin import PERSON, Origin
from agent.drafting.notes import word_notes
from agent.drafting.voices import Voices
from agent.gate.audit import SAYSO
from agent.gate.gate import Gate, Proposal
from agent.llm.models import Models
from agent.mailbox.accounts import Accounts
from agent.mailbox.identity import Identity, signed
from agent.mailbox.mailbox import Mailbox
from agent.mailbox.originals import Originals
from agent.mailbox.sending import content_of
from agent.store.tables import Action
from connectors.errors import SaysoError
from connectors.mail.compose import Letter, forward, parse_addresses
from connectors.mail.message import Address, Attachment
from connectors.progress import Progress


@dataclass(frozen=True)
class Typed:
    """What the person filled in."""

    sender: str
    to: str
    cc: str = ""
    subject: str = ""
    text: str = ""
    as_notes: bool = False
    """Whether the model turns `text` into sentences."""
    forwards: str | None = None
    """The key of a mail to pass on."""
    attachments: Sequence[Attachment] = ()


def new_mail(
    identity: Identity,
    to: list[Address],
    subject: str,
    body: str,
    origin: Origin,
    proposed_by: str,
    attachments: Sequence[Attachment] = (),
) -> Proposal:
    letter = Letter(sender=identity.sender, to=to, subject=subject, body=body, attachments=list(attachments))
    return proposal_of(letter, origin, proposed_by, {})


class Composer:
    """Turns what the person typed into a mail that waits at the gate."""

    def __init__(
        self, gate: Gate, accounts: Accounts, mailbox: Mailbox, originals: Originals, models: Models
    ) -> None:
        self._gate = gate
        self._accounts = accounts
        self._mailbox = mailbox
        self._originals = originals
        self._models = models

    def compose(self, typed: Typed, progress: Progress | None = None) -> Action:
        progress = progress or Progress()
        to, cc = parse_addresses(typed.to), parse_addresses(typed.cc)
        if not to:
            raise SaysoError("This mail has no recipient.", "Add an address under To.")
        if not (typed.text.strip() or typed.forwards or typed.attachments):
            raise SaysoError("This mail has no text yet.")
        account = next(
            (each for each in self._accounts.all() if typed.sender.lower() in each.addresses), None
        )
        if not account:
            raise SaysoError("Sayso has no mail account to send this from.", "Add one in Settings.")
        letter = Letter(Address(account.name, typed.sender), to)
        context: dict[str, Any] = {}
        if typed.forwards:
            progress.update("Fetching the mail")
            letter = forward(self._originals.read(typed.forwards), letter.sender, to, "")
            context["source"] = {"type": "mail", "key": typed.forwards}
        body = typed.text
        if typed.as_notes and body.strip():
            body, remarks = self._in_sentences(body, to, letter.sender, progress)
            supplied = [typed.text, account.signature, account.name]
            context |= {"machine_text": body, "supplied": supplied, "remarks": remarks}
        letter = replace(
            letter,
            cc=cc,
            subject=typed.subject or letter.subject,
            body=signed(body, account.signature),
            attachments=[*letter.attachments, *typed.attachments],
        )
        progress.update("Preparing the mail")
        return self._gate.propose(proposal_of(letter, PERSON, SAYSO, context), announce=False)

    def _in_sentences(
        self, notes: str, to: list[Address], me: Address, progress: Progress
    ) -> tuple[str, list[str]]:
        if not self._models.ready():
            raise SaysoError(
                "The language model is not set up yet.", "Wait for it, or use your text as typed."
            )
        progress.update("Writing")
        voice = Voices(self._mailbox).for_new_mail(to, me, notes)
        worded = word_notes(
            self._models.get(urgent=True), "", notes, language=voice.language, cancel=progress.cancel
        )
        remark = "Your notes stand as you typed them: the model could not improve on them safely."
        return f"{voice.greeting}\n\n{worded.text}\n\n{voice.sign_off}".strip(), [remark] * worded.as_typed


def proposal_of(letter: Letter, origin: Origin, proposed_by: str, context: dict[str, Any]) -> Proposal:
    """The same mail proposed twice has one intent, so it waits once, and warns once it has been sent."""
    files = [hashlib.sha256(attachment.data).hexdigest() for attachment in letter.attachments]
    people = [sorted(one.address.lower() for one in line) for line in (letter.to, letter.cc, [letter.sender])]
    same = json.dumps([people, letter.subject.strip(), letter.body.split(), letter.quoted, files])
    intent = f"mail:{hashlib.sha256(same.encode()).hexdigest()}"
    context = {"about": letter.subject, **context}
    return Proposal("mail", intent, content_of(letter), {"to": origin}, proposed_by, context)
