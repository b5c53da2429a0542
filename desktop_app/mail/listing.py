"""Loads what the list of mails shows. Nothing here draws."""

from dataclasses import dataclass, field

from agent.inbox.lines import Line, Sections
from agent.inbox.overview import PAGE, Overview
from agent.mailbox.accounts import Accounts
from agent.mailbox.mailbox import Mailbox

VIEWS = {
    # title: the icon and the words that stand in for an empty list
    "Inbox": ("check", "All done\nYour inbox is empty."),
    "Snoozed": ("clock", "Nothing is snoozed\nPress H on a mail to put it off."),
    "Flagged": (
        "flag",
        "Nothing is flagged\nPress S on a mail. Flags show only while your mail server can be reached.",
    ),
    "Sent": ("sent", "No sent mail yet\nWhat you send, from any program, is listed here."),
    "All mail": ("mail", "No mail yet\nIt is listed here as soon as it is fetched."),
    "Unreadable": ("check", "Nothing is unreadable\nSayso could read all your mail."),
}


@dataclass(frozen=True)
class Wanted:
    view: str = "Inbox"
    query: str = ""
    limit: int = PAGE
    pinned: str | None = None
    """A mail to list whether it belongs to the view or not."""
    flagged: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Listing:
    wanted: Wanted
    sections: Sections | None = None
    """For the inbox. Any other view is a plain list of lines."""
    lines: list[Line] = field(default_factory=list)
    has_account: bool = True


class Listings:
    def __init__(self, accounts: Accounts, mailbox: Mailbox, overview: Overview) -> None:
        self._accounts, self._mailbox, self._overview = accounts, mailbox, overview

    def load(self, wanted: Wanted) -> Listing:
        mailbox, limit, has_account = self._mailbox, wanted.limit, bool(self._accounts.all())
        if wanted.query:
            return Listing(wanted, None, self._overview.lines_of(mailbox.search(wanted.query, limit)))
        if wanted.view in ("Inbox", "Snoozed"):
            sections = self._overview.sections(limit)
            if wanted.view == "Snoozed":
                return Listing(wanted, None, sections.snoozed)
            return Listing(wanted, sections, has_account=has_account)
        mails = {
            "All mail": lambda: mailbox.recent(limit),
            "Sent": lambda: mailbox.sent(limit),
            "Flagged": lambda: mailbox.some(wanted.flagged, limit),
            "Unreadable": lambda: mailbox.unreadable()[:limit],
        }[wanted.view]()
        if wanted.pinned and all(mail.key != wanted.pinned for mail in mails):
            mails = mailbox.some([wanted.pinned]) + mails
        return Listing(wanted, None, self._overview.lines_of(mails))
