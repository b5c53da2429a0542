"""The inbox: search, the list of conversations, and beside it the chosen one or the day's summary."""

from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QSplitter, QStackedWidget, QWidget

from agent.inbox.overview import PAGE
from agent.sorting.sorting import LABELS
from agent.text.sizes import counted
from desktop_app.mail import entries
from desktop_app.mail.actions import ActionParts, Actions
from desktop_app.mail.day import Day
from desktop_app.mail.file_hits import FileHits
from desktop_app.mail.list_head import ListHead
from desktop_app.mail.listing import VIEWS, Listing, Listings, Wanted
from desktop_app.mail.mail_list import MailList
from desktop_app.mail.next_step import has_next_step
from desktop_app.mail.reader import Reader
from desktop_app.mail.toolbar import Toolbar
from desktop_app.widgets import theme
from desktop_app.widgets.basic import column, row, rule
from desktop_app.widgets.buttons import on_key
from desktop_app.widgets.painting import Emptiness
from desktop_app.widgets.tasks import in_background
from desktop_app.widgets.toast import Toast
from desktop_app.widgets.watcher import Watcher

_TOPICS = {"mail", "accounts", "queue", "runs", "sorting", "inbox", "bills"}
_NOTHING_FOUND = "search", "No mail found\nCheck the spelling, or try fewer words."
_NO_ACCOUNT = "mail", "No mail yet\nIt is listed here once you add an account."
_ROWS_FIRST_MS = 60
"""Connecting to the server would hold up the first drawing of the rows."""
_READ_AFTER_MS = 700
"""A mail that is only passed on the way to another stays unread."""


class InboxPage(QWidget):
    def __init__(
        self,
        listings: Listings,
        parts: ActionParts,
        reader: Reader,
        day: Day,
        files: FileHits,
        watcher: Watcher,
    ) -> None:
        super().__init__()
        self._marking, self.reader, self._day, self.files = parts.marking, reader, day, files
        self._navigation = parts.navigation
        self._wanted = Wanted()
        self._listing = Listing(self._wanted)
        self._to_choose: str | None = None
        self._unfolded: set[str] = set()
        self._leaving: set[str] = set()
        self._opened: str | None = None
        self._knows_unread = False
        self.head, self.list, self._empty = ListHead(), MailList(), Emptiness()
        self.search = self.head.search
        self._beside = QStackedWidget()
        self.toast = Toast(self._beside)
        self.commands = Actions(parts, self.toast)
        self.toolbar = Toolbar(self.commands, parts.navigation, self)
        self._lay_out()
        self._dwell = QTimer(self, singleShot=True, interval=_READ_AFTER_MS)
        self._loader = watcher.watch(
            self, _TOPICS, lambda: listings.load(self._wanted), self._show, self.toast.error
        )
        self._watcher, self._flagged, self._asks_server = watcher, parts.mail_actions.flagged, False
        self._connect()
        self._bind_keys()
        self.setFocusProxy(self.list)

    def reveal(self, key: str) -> None:
        """Chooses this mail, however old it is and whichever folder it is in."""
        if not self.list.choose(key):
            self.head.show_view("All mail")
            self._to_choose = key
            self._want(view="All mail", query="", pinned=key)

    def _lay_out(self) -> None:
        left, reading = QWidget(), QWidget()
        parts = column(self.head, rule(), self.list, self._empty, self.files, spacing=0)
        for stretching in (self.list, self._empty, self.files):
            parts.setStretchFactor(stretching, 1)
        row(parts, rule(upright=True), on=left, spacing=0)
        left.setMinimumWidth(320)
        for bar in (self.head, self.toolbar):
            bar.setMinimumHeight(self.head.sizeHint().height())
        self.toolbar.setContentsMargins(theme.WIDE, theme.GAP, theme.WIDE, theme.GAP)
        column(self.toolbar, rule(), self.reader, on=reading, spacing=0)
        self._beside.addWidget(self._day)
        self._beside.addWidget(reading)
        sides = QSplitter(childrenCollapsible=False, handleWidth=1)
        for side, share in ((left, 42), (self._beside, 58)):
            sides.addWidget(side)
            sides.setStretchFactor(sides.count() - 1, share)
        sides.setSizes([4200, 5800])
        column(sides, on=self)
        self._empty.hide()

    def _connect(self) -> None:
        self.head.asked.connect(
            lambda view, query: self._want(view=view, query=query, limit=PAGE, pinned=None)
        )
        self.head.left.connect(self._to_results)
        self.list.chosen.connect(self._show_chosen)
        self.list.clicked.connect(lambda: self._fold(None))
        self.list.doubleClicked.connect(
            lambda index: None if self.list.entries[index.row()].count else self._proceed()
        )
        self.list.wants_more.connect(self._load_more)
        # Otherwise Delete, pressed on a file, would mean the mail that was chosen before.
        self.files.list.selected.connect(lambda path: self.list.clearSelection() if path else None)
        self.files.failed.connect(self.toast.error)
        self.reader.next_step.taken.connect(self._proceed)
        self.reader.conversation.opened.connect(self._on_opened)
        self.reader.sorted.connect(lambda label: self.toolbar.run(str(LABELS.index(label) + 1)))
        self.reader.wants.connect(self._choose_folded)
        self._dwell.timeout.connect(self._mark_read)
        self.commands.leaving.connect(self._hide)
        self.commands.settled.connect(self._loader.reload)

    def _bind_keys(self) -> None:
        for keys, by in (("J", 1), ("K", -1)):
            on_key(self, keys, partial(self._step, by), repeats=True)
        for keys, by in (("Down", 1), ("Up", -1)):
            on_key(self.list, keys, partial(self._step, by), repeats=True)
        for keys, act in (
            ("Return", self._proceed),
            ("Enter", self._proceed),
            ("Right", partial(self._fold, True)),
            ("Left", partial(self._fold, False)),
            ("Space", partial(self.reader.page, down=True)),
            ("Shift+Space", partial(self.reader.page, down=False)),
        ):
            on_key(self.list, keys, act)
        on_key(self, "Esc", self._back)
        on_key(self, "G", self._navigation.review)
        on_key(self, "V", self.head.offer_views)

    def _want(self, **changes: Any) -> None:
        self._wanted = replace(self._wanted, **changes)
        self._loader.reload()
        self.files.look_for(query := self._wanted.query)
        self.reader.conversation.mark(
            [word for word in query.replace('"', " ").split() if ":" not in word][:8]
        )

    def _load_more(self) -> None:
        has_more = any(entry.kind == "more" for entry in self.list.entries[-1:])
        if has_more and self._listing.wanted.limit == self._wanted.limit:
            self._want(limit=self._wanted.limit + max(PAGE, self._wanted.limit // 4))

    def _show(self, listing: Listing) -> None:
        before, wanted = self._listing.wanted, listing.wanted
        self._listing = listing
        QTimer.singleShot(_ROWS_FIRST_MS, self, self._ask_server)
        if not self.commands.busy and not self._loader.is_loading:
            self._leaving.clear()
        if listing.sections:
            self._day.count(listing.sections, listing.has_account)
        view = VIEWS[wanted.view] if listing.has_account else _NO_ACCOUNT
        self._empty.say(*(_NOTHING_FOUND if wanted.query else view))
        self.head.show_count(
            counted(len(listing.lines), "mail") + " or more" * (len(listing.lines) >= wanted.limit)
        )
        self._fill(same_list=(before.query, before.view) == (wanted.query, wanted.view))
        if wanted.pinned and wanted.pinned == self._to_choose:
            self._to_choose = None
            if not self.list.choose(wanted.pinned):
                self._beside.setCurrentIndex(1)
                self.reader.read_file(wanted.pinned)

    def _ask_server(self) -> None:
        """Flags are in every folder, which is too slow to do for each new mail."""
        if not self._asks_server:
            self._asks_server = True
            self._watcher.watch(self, {"seen", "mail"}, self._marking.unread, self._show_unread)
            self._watcher.watch(self, {"flags"}, self._flagged, self._show_flags)

    def _fill(self, *, same_list: bool = True) -> None:
        listing = self._listing
        if listing.sections:
            rows = entries.of_inbox(listing.sections, self._unfolded, self._leaving)
        else:
            rows = entries.plain(listing.lines, len(listing.lines) >= listing.wanted.limit)
        self.list.show_entries(rows, same_list=same_list)
        self._empty.setVisible(not rows)
        self.list.setMaximumHeight(2**20 if rows else 0)  # not hidden, so that it keeps the focus

    def _hide(self, keys: list[str]) -> None:
        self._leaving.update(keys)
        self._fill()

    def _show_unread(self, keys: set[str]) -> None:
        self.list.painter.unread, self._knows_unread = keys, True
        self.list.viewport().update()
        if self._opened:  # it was opened before the server had said that it is unread
            self._dwell.start()
        self._offer()

    def _show_flags(self, keys: set[str]) -> None:
        self.list.painter.flagged = keys
        self._want(flagged=frozenset(keys))

    def _offer(self) -> None:
        self.toolbar.offer_for(self.list.chosen_lines(), self.list.painter.unread, self.list.painter.flagged)

    def _show_chosen(self) -> None:
        lines = self.list.chosen_lines()
        self._offer()
        self.reader.read(lines)
        self._beside.setCurrentIndex(bool(lines))
        self.toast.raise_()

    def _on_opened(self, key: str) -> None:
        self._opened = key
        self._dwell.start()

    def _mark_read(self) -> None:
        lines = self.list.chosen_lines()
        unread = [key for line in lines for key in line.in_inbox if key in self.list.painter.unread]
        if self.isVisible() and unread and [line.key for line in lines] == [self._opened]:
            in_background(self, partial(self._marking.opened, unread), failed=lambda _: None)
        if self._knows_unread:
            self._opened = None

    def _step(self, by: int) -> None:
        self.list.setFocus()
        self.list.step(by)

    def _proceed(self) -> None:
        chosen = self.list.chosen_entries()
        if not chosen:
            self.list.step(1)
        elif chosen[0].kind == "sender":
            self._fold(None)
        elif has_next_step(chosen[0].lines[0]):
            self.commands.proceed(chosen[0].lines[0])
        else:
            self.reader.setFocus()

    def _fold(self, unfold: bool | None) -> None:
        """None turns it the other way."""
        chosen = self.list.chosen_entries()
        if len(chosen) == 1 and chosen[0].kind == "sender" and unfold != chosen[0].is_open:
            self._unfolded ^= {chosen[0].key}
            self._fill()

    def _choose_folded(self, key: str) -> None:
        self._fold(True)
        self.list.choose(key)
        self.list.setFocus()

    def _to_results(self) -> None:
        if self.files.isVisible() and not self.list.entries:
            self.files.list.select(self.files.list.rows[0].key)
            self.files.list.setFocus()
        else:
            self.list.clearSelection()
            self._step(1)

    def _back(self) -> None:
        if self.search.hasFocus() or (self.list.hasFocus() and not self.list.chosen_entries()):
            self.head.show_view("Inbox")
            self._want(view="Inbox", query="", limit=PAGE, pinned=None)
        elif self.list.hasFocus():
            self.list.clearSelection()
        self.list.setFocus()
