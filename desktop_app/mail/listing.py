"""What the list of mails shows."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from PySide6.QtCore import QItemSelectionModel, Signal
from PySide6.QtWidgets import QAbstractItemView

from agent.base import clock
from agent.mailbox.mailbox import Mailbox
from agent.replies.follow_ups import FollowUps
from agent.store.cache import StoredMail
from desktop_app.widgets.rows import Row, RowList
from desktop_app.widgets.text import short_time

PAGE = 100
VIEWS = {
    # title: what stands in for an empty list
    "Inbox": "Your inbox is empty.",
    "All mail": "No mail has been fetched yet.",
    "Sent": "No sent mail has been fetched yet.",
    "Flagged": "No mail is flagged, or your mail server cannot be reached.",
    "Unanswered": "None of your recent questions is waiting for an answer.",
    "Unreadable": "Sayso could read all your mail.",
}
_NEWS_FOR = timedelta(days=7)
_Flag = QItemSelectionModel.SelectionFlag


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
    mails: dict[str, StoredMail]
    rows: list[Row]
    unreadable: int
    """How many arrived lately. Older ones are listed, but not pointed out."""


def load(mailbox: Mailbox, follow_ups: FollowUps, wanted: Wanted) -> Listing:
    limit = wanted.limit
    unreadable = [] if wanted.query else mailbox.unreadable()
    if wanted.query:
        found = mailbox.search(wanted.query, limit)
    else:
        found = {
            "Inbox": lambda: mailbox.inbox(limit),
            "All mail": lambda: mailbox.recent(limit),
            "Sent": lambda: mailbox.sent(limit),
            "Flagged": lambda: mailbox.some(wanted.flagged, limit),
            "Unanswered": follow_ups.unanswered,
            "Unreadable": lambda: unreadable[:limit],
        }[wanted.view]()
    if wanted.pinned and all(mail.key != wanted.pinned for mail in found):
        found = mailbox.some([wanted.pinned]) + found
    rows = [_row(mail, mail.key in wanted.flagged) for mail in found]
    lately = sum(clock.now() - mail.arrived < _NEWS_FOR for mail in unreadable)
    return Listing(wanted, {mail.key: mail for mail in found}, rows, lately)


def who_wrote(mail: StoredMail) -> str:
    return "You" if mail.in_sent else mail.sender_name or mail.sender or "Unknown sender"


def _row(mail: StoredMail, flagged: bool) -> Row:
    when = short_time(mail.date)
    if mail.unreadable:
        return Row(mail.key, "Unreadable mail", mail.unreadable, when, "alert", True)
    icon = "flag" if flagged else "sent" if mail.in_sent else "attachment" if mail.has_attachment else "mail"
    subject, detail = mail.subject or "(no subject)", f"{who_wrote(mail)}: {mail.preview}".removesuffix(": ")
    return Row(mail.key, subject, detail, f"Flagged · {when}" if flagged else when, icon, flagged)


class MailList(RowList):
    chosen = Signal()
    """The selection has changed."""

    def __init__(self) -> None:
        super().__init__("Mails", "")
        self._refilling = False
        self.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.selectionModel().selectionChanged.connect(
            lambda: None if self._refilling else self.chosen.emit()
        )

    def chosen_keys(self) -> list[str]:
        return [self.rows[number].key for number in sorted(index.row() for index in self.selectedIndexes())]

    def choose(self, key: str) -> bool:
        self.clearSelection()
        return self.select(key)

    def show_mails(self, rows: Sequence[Row], *, same_list: bool) -> None:
        """Keeps the selection. If the chosen mail has left the list, the one that took its place follows."""
        before, place = self.chosen_keys(), self.currentIndex().row()
        self._refilling = True
        self.show_rows(rows)
        self.clearSelection()
        kept = set(before)
        numbers = [number for number, row in enumerate(rows) if row.key in kept]
        if same_list and len(before) == 1 and rows and not numbers:
            numbers = [min(max(place, 0), len(rows) - 1)]
            self.selectionModel().setCurrentIndex(self.model().index(numbers[0], 0), _Flag.NoUpdate)
        for number in numbers:
            self.selectionModel().select(self.model().index(number, 0), _Flag.Select)
        if not same_list:
            self.scrollToTop()
        self._refilling = False
        if self.chosen_keys() != before:
            self.chosen.emit()
