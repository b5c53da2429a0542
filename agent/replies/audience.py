"""Who gets a reply, and whether they may be told things unasked."""

from collections.abc import Collection
from dataclasses import dataclass

from agent.mailbox.lookalike import same_organisation
from agent.mailbox.mailbox import Mailbox
from agent.text.reply_phrases import cue
from agent.text.words import words
from connectors.mail.compose import reply_to
from connectors.mail.message import Address, Mail

_A_CROWD = 8


@dataclass(frozen=True)
class Audience:
    to: list[Address]
    cc: list[Address]
    others: list[Address]
    """All the others on the mail, whether they stay on or not."""
    introduced: bool
    known: bool
    """Each is someone whom the person has written to, or a colleague in copy of such a one."""

    @property
    def addresses(self) -> set[str]:
        return {one.address.lower() for one in (*self.to, *self.cc)}


def audience_of(
    mail: Mail, me: Address, own: Collection[str], mailbox: Mailbox, everyone: bool | None = None
) -> Audience:
    """Unless the person says otherwise, those on To and Cc stay on, short of a list or a crowd."""
    letter = reply_to(mail, me, "", everyone=True, own=own)
    to, others = letter.to, letter.cc
    if everyone is None:
        everyone = len(others) < _A_CROWD and not {"list-id", "list-post"} & mail.headers.keys()
    cc = others if everyone else []
    strangers = [one for one in (*to, *cc) if not mailbox.has_written_to(one.address)]
    # Anybody can write under a known name, and put themselves in Reply-To or in copy.
    known = all(one in cc and same_organisation(one.address, to[0].address) for one in strangers)
    named = set(words(mail.new_text))
    new = [one for one in cc if one in strangers and named & set(words(one.name)[:1])]
    if len(new) == 1 and cue("introduction").search(f"{mail.subject}\n{mail.new_text}"):
        return Audience(new, [*to, *(one for one in cc if one not in new)], others, True, known)
    return Audience(to, cc, others, False, known)
