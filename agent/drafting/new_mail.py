"""Mail that answers nothing: a new one, or a forward."""

import hashlib
import json
from collections.abc import Sequence
from typing import Any

from agent.base.origin import Origin
from agent.gate.gate import Proposal
from agent.mailbox.identity import Identity
from agent.mailbox.sending import content_of
from connectors.mail.compose import Letter
from connectors.mail.message import Address, Attachment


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


def proposal_of(letter: Letter, origin: Origin, proposed_by: str, context: dict[str, Any]) -> Proposal:
    """The same mail proposed twice has one intent, so it waits once, and warns once it has been sent."""
    files = [hashlib.sha256(attachment.data).hexdigest() for attachment in letter.attachments]
    people = [sorted(one.address.lower() for one in line) for line in (letter.to, letter.cc, [letter.sender])]
    same = json.dumps([people, letter.subject.strip(), letter.body.split(), letter.quoted, files])
    intent = f"mail:{hashlib.sha256(same.encode()).hexdigest()}"
    context = {"about": letter.subject, **context}
    return Proposal("mail", intent, content_of(letter), {"to": origin}, proposed_by, context)
