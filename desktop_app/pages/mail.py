"""Recent mail and search, with the chosen conversation beside it."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QComboBox, QSplitter, QWidget

from agent.drafting.new_mail import Composer
from agent.mailbox.accounts import Accounts
from agent.mailbox.mailbox import Mailbox
from agent.mailbox.originals import Originals
from agent.replies.follow_ups import FollowUps
from agent.replies.reply import Replies
from agent.runs.journal import Journal
from agent.search.library import Library
from agent.tidying.mail_actions import MailActions
from desktop_app.mail.actions import ActionBar
from desktop_app.mail.file_hits import FileHits
from desktop_app.mail.listing import PAGE, VIEWS, Listing, MailList, Wanted, load
from desktop_app.mail.thread import ThreadView
from desktop_app.widgets.basic import Banner, Label, button, card, column, heading, line_edit, row
from desktop_app.widgets.navigation import Navigation
from desktop_app.widgets.tasks import Loader
from desktop_app.widgets.watcher import Watcher

_OPERATORS = (
    "Narrow it down with  from:maya   to:lee   subject:offer   after:2026-03-01   before:2026-06   "
    'has:attachment   "exact words"'
)
_TYPING_PAUSE_MS = 90


class MailPage(QWidget):
    def __init__(
        self,
        accounts: Accounts,
        composer: Composer,
        follow_ups: FollowUps,
        journal: Journal,
        library: Library,
        mail_actions: MailActions,
        mailbox: Mailbox,
        originals: Originals,
        replies: Replies,
        navigation: Navigation,
        watcher: Watcher,
    ) -> None:
        super().__init__()
        self._follow_ups = follow_ups
        self._mailbox = mailbox
        self._wanted = Wanted()
        self._listing = Listing(self._wanted, {}, [], 0)
        self._to_select: str | None = None
        self.search = line_edit("Search", hint="Search all mail and files")
        self.search.setClearButtonEnabled(True)
        self.view = QComboBox()
        self.view.setAccessibleName("Show")
        self.view.setPlaceholderText("Results")
        self.view.addItems(list(VIEWS))
        self.view.setCurrentIndex(0)
        self.list = MailList()
        self.conversation = ThreadView(mailbox, originals)
        self._error = Banner()
        self._unreadable = Banner("", "info", button("Show", lambda: self._change_view("Unreadable")))
        self._hint = Label(_OPERATORS, muted=True)
        sides = QSplitter(childrenCollapsible=False, handleWidth=10)
        sides.setStyleSheet("QSplitter::handle { background: transparent; }")
        self.files = FileHits(library, navigation, watcher, self, self._error)
        column(self.list, self.files, on=(results := QWidget()))
        sides.addWidget(results)
        sides.addWidget(card(self.conversation, margin=10))
        sides.setSizes([380, 500])
        self.bar = ActionBar(
            accounts, composer, journal, mail_actions, mailbox, replies, navigation, watcher, sides
        )
        title = heading("Mail")
        title.setWordWrap(False)
        title.setMinimumWidth(0)
        top = row(title, self.view, self.search, button("New mail", self.bar.new_mail, primary=True))
        parts = (top, self._hint, self.bar, self._unreadable, self._error, sides, self.bar.news)
        column(*parts, on=self, spacing=8).setStretchFactor(sides, 1)

        self._loader = watcher.watch(self, {"mail", "accounts"}, self._load, self._show, self._error.error)
        # Flags are asked of the server, which is too slow to do for each mail that arrives.
        self._flags: Loader = watcher.watch(self, {"flags"}, mail_actions.flagged, self._show_flags)
        self._pause = QTimer(self, singleShot=True, interval=_TYPING_PAUSE_MS)
        self._pause.timeout.connect(self._look)
        self.search.textChanged.connect(lambda: self._pause.start())
        self.search.returnPressed.connect(self._to_results)
        self.view.textActivated.connect(self._change_view)
        self.list.chosen.connect(self._show_chosen)
        # Otherwise Delete, pressed on a file, would mean the mail that was chosen before.
        self.files.list.selected.connect(lambda path: self.list.clearSelection() if path else None)
        self.list.opened.connect(lambda: self.conversation.setFocus())
        self.list.verticalScrollBar().valueChanged.connect(self._more_at_the_end)
        for keys, owner, act in (
            (QKeySequence(QKeySequence.StandardKey.Find), self, self._to_search),
            (QKeySequence(QKeySequence.StandardKey.New), self, self.bar.new_mail),
            (QKeySequence(Qt.Key.Key_Down), self.search, self._to_results),
            (QKeySequence(Qt.Key.Key_Escape), self.search, self.search.clear),
        ):
            shortcut = QShortcut(keys, owner)
            shortcut.activated.connect(act)
            if owner is self.search:
                shortcut.setContext(Qt.ShortcutContext.WidgetShortcut)
        self._show_chosen()

    def reveal(self, key: str) -> None:
        """Selects this mail, however old it is and whichever folder it is in."""
        self.search.clear()
        self._pause.stop()
        self._to_select = key
        self._want(query="", pinned=key)

    def _want(self, **changes: Any) -> None:
        self._wanted = wanted = replace(self._wanted, **changes)
        # A search covers all mail, whichever view it began in.
        self.view.setCurrentIndex(-1 if wanted.query else list(VIEWS).index(wanted.view))
        self._loader.reload()
        self.files.look_for(wanted.query)

    def _look(self) -> None:
        self._want(query=self.search.text().strip(), limit=PAGE, pinned=None)

    def _change_view(self, view: str) -> None:
        self.search.clear()
        self._want(query="", view=view, limit=PAGE, pinned=None)

    def _more_at_the_end(self, place: int) -> None:
        at_end = 0 < place == self.list.verticalScrollBar().maximum()
        if at_end and len(self._listing.mails) >= self._wanted.limit:
            self._want(limit=self._wanted.limit + PAGE)

    def _to_search(self) -> None:
        self.search.setFocus()
        self.search.selectAll()

    def _to_results(self) -> None:
        results = self.files.list if self.files.isVisible() and not self.list.rows else self.list
        if results.rows and not results.selectedIndexes():
            results.select(results.rows[0].key)
        results.setFocus()

    def _load(self) -> Listing:
        return load(self._mailbox, self._follow_ups, self._wanted)

    def _show_flags(self, keys: set[str]) -> None:
        self._want(flagged=frozenset(keys))

    def _show(self, listing: Listing) -> None:
        before, wanted = self._listing.wanted, listing.wanted
        self._listing = listing
        self._error.say("")
        count = listing.unreadable if wanted.view != "Unreadable" and not wanted.query else 0
        self._unreadable.say(f"{count} recent mail{'s' * (count > 1)} could not be read." if count else "")
        self.list.when_empty = "No mail was found." if wanted.query else VIEWS[wanted.view]
        self.list.show_mails(
            listing.rows, same_list=(before.query, before.view) == (wanted.query, wanted.view)
        )
        if wanted.pinned and wanted.pinned == self._to_select:
            self._to_select = None
            if not self.list.choose(wanted.pinned):  # a mail that was given as a file
                self.list.clearSelection()
                self._show_chosen()
                self.conversation.open(wanted.pinned)
                return
        if self.list.chosen_keys():
            self._show_chosen()

    def _show_chosen(self) -> None:
        mails = [mail for key in self.list.chosen_keys() if (mail := self._listing.mails.get(key))]
        self.bar.offer_for(mails, self._listing.wanted.flagged)
        if len(mails) == 1:
            self.conversation.open(mails[0].key)
        else:
            several = "Hold Ctrl or Shift to choose several."
            self.conversation.say(
                f"{len(mails)} mails are chosen." if mails else f"Choose a mail to read it.\n{several}"
            )
