"""What else can be done with mail. Each method may wait for the server.

`archive`, `move` and `flag` act at once and can be undone; they raise NothingToDo if all is as asked already.
The others only queue something for the person's yes.
"""

from collections.abc import Sequence
from contextlib import suppress

from agent.base.origin import CODE, Origin
from agent.drafting.new_mail import new_mail
from agent.gate.audit import PERSON, SAYSO
from agent.gate.gate import Gate
from agent.mailbox.accounts import Accounts
from agent.mailbox.identity import identity_for
from agent.mailbox.mailbox import Mailbox
from agent.store.jobs import JournalEntry
from agent.store.tables import Action
from agent.tidying.delete_mail import deletion
from agent.tidying.moving import MailMover, named
from agent.tidying.unsubscribe import Subscription, leaving
from connectors.errors import SaysoError
from connectors.mail.lists import leave_by_mail, one_click_link

MOST_AT_ONCE = 1000


class MailActions:
    def __init__(self, gate: Gate, accounts: Accounts, mailbox: Mailbox, mover: MailMover) -> None:
        self._gate = gate
        self._accounts = accounts
        self._mailbox = mailbox
        self._mover = mover

    def archive(self, keys: Sequence[str], actor: str = PERSON) -> JournalEntry:
        return self._mover.move(_batch(keys), None, actor)

    def move(self, keys: Sequence[str], folder: str, actor: str = PERSON) -> JournalEntry:
        """`folder` is one of `folders`."""
        if not folder:
            raise SaysoError("No folder was chosen.")
        return self._mover.move(_batch(keys), folder, actor)

    def flag(self, keys: Sequence[str], on: bool, actor: str = PERSON) -> JournalEntry:
        return self._mover.flag(_batch(keys), on, actor)

    def folders(self, account_id: int) -> list[str]:
        """Where mail can be moved to, "INBOX" first. Trash and Junk are not among them."""
        with self._mover.server(self._accounts.require(account_id)) as server:
            return server.destinations()

    def flagged(self) -> set[str]:
        """The keys of flagged mails, in the accounts that can be reached."""
        keys: set[str] = set()
        for account in self._accounts.all():
            with suppress(SaysoError):
                keys |= self._mover.flagged(account)
        return keys

    def delete(self, keys: Sequence[str], actor: str = PERSON) -> list[Action]:
        """One action for each account."""
        batches = self._mailbox.copies_by_account(_batch(keys))
        proposals = [deletion(*batch, CODE, _proposer(actor)) for batch in batches]
        return [self._gate.propose(proposal, announce=actor != PERSON) for proposal in proposals]

    def unsubscribe(self, keys: Sequence[str], actor: str = PERSON) -> tuple[list[Action], str]:
        """One action for all one-click lists and a mail for each other. Also tells what was left out."""
        proposals, without, proposed_by = [], [], _proposer(actor)
        lists: dict[str, Subscription] = {}
        seen = set()
        for key in _batch(keys):
            mail = self._mailbox.read(key)
            identity = identity_for(self._accounts.all(), mail, self._mailbox.get(key))
            # Each issue of a newsletter has a link of its own.
            same = (mail.sender.address, *mail.headers.get("list-id", []), identity.sender.address)
            if same in seen:
                continue
            if link := one_click_link(mail):
                lists[key] = Subscription(mail.sender.name, mail.sender.address, link)
            elif way := leave_by_mail(mail):
                origin = Origin("mail", "the mail's List-Unsubscribe line", key)
                proposals.append(new_mail(identity, [way.to], way.subject, way.body, origin, proposed_by))
                proposals[-1].context["source"] = {"type": "mail", "key": key}
            else:
                without.append(mail.subject)
                continue
            seen.add(same)
        left_out = f"There is no way for Sayso to unsubscribe in {named(without)}." if without else ""
        if not lists and not proposals:
            raise SaysoError(left_out, "Look for a link at the end of the mail.")
        first = [leaving(lists, proposed_by)] if lists else []
        return [
            self._gate.propose(proposal, announce=actor != PERSON) for proposal in first + proposals
        ], left_out


def _proposer(actor: str) -> str:
    return SAYSO if actor == PERSON else actor


def _batch(keys: Sequence[str]) -> list[str]:
    if not 0 < len(keys) <= MOST_AT_ONCE:
        raise SaysoError(f"Choose from 1 to {MOST_AT_ONCE} mails at a time.")
    return list(dict.fromkeys(keys))
