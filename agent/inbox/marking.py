"""Tells the mail server what has been read and answered, so that other mail programs know it too."""

from collections.abc import Collection
from contextlib import suppress

from agent.gate.audit import PERSON
from agent.mailbox.accounts import Accounts
from agent.mailbox.mailbox import Mailbox
from agent.store.settings import Option, Settings
from agent.store.tables import Action
from agent.tidying.moving import MailMover, NothingToDo
from connectors.errors import SaysoError

MARK_READ = Option("mark_read", True)
MARK_ANSWERED = Option("mark_answered", True)


class Marking:
    """Each method waits for the server."""

    def __init__(self, settings: Settings, accounts: Accounts, mailbox: Mailbox, mover: MailMover) -> None:
        self._settings = settings
        self._accounts = accounts
        self._mailbox = mailbox
        self._mover = mover
        self._unread: dict[int, set[str]] = {}

    def unread(self) -> set[str]:
        """The keys of the newest unread mails in each inbox. For a server out of reach, as they last were."""
        accounts = self._accounts.all()
        for account in accounts:
            with suppress(SaysoError):
                self._unread[account.id] = self._mover.unread(account)
        return {key for account in accounts for key in self._unread.get(account.id, ())}

    def set_read(self, keys: Collection[str], read: bool = True) -> None:
        self._mover.mark(keys, read=read)

    def opened(self, keys: Collection[str]) -> None:
        if self._settings.get(MARK_READ):
            self.set_read(keys)

    def after_sending(self, action: Action) -> None:
        """May be called more than once for one mail."""
        answers = action.context.get("answers")
        if not answers or "follows" in action.context:
            return
        if self._settings.get(MARK_ANSWERED):
            self._mover.mark([answers["key"]], read=True, answered=True)
        # Only what was there when the reply was drafted: a newer mail has not been dealt with.
        known = [answers["key"], *answers["thread"]]
        in_inbox = [mail.key for mail in self._mailbox.some(known, len(known)) if mail.in_inbox]
        if action.context.get("archive") and in_inbox:
            self.opened(in_inbox)
            with suppress(NothingToDo):
                self._mover.move(in_inbox, None, PERSON)
