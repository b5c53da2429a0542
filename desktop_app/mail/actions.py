"""The buttons and keys for the chosen mails."""

from collections.abc import Callable, Collection
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QMenu, QPushButton, QWidget

from agent.drafting.new_mail import Composer
from agent.mailbox.accounts import Accounts
from agent.mailbox.mailbox import Mailbox
from agent.replies.reply import Replies
from agent.runs.journal import Journal
from agent.store.cache import StoredMail
from agent.store.jobs import JournalEntry
from agent.store.tables import Action
from agent.tidying.mail_actions import MailActions
from agent.tidying.moving import folder_title
from desktop_app.mail.compose import ComposeWindow
from desktop_app.widgets.basic import Banner, bring_forward, button, row
from desktop_app.widgets.navigation import Navigation
from desktop_app.widgets.tasks import in_background
from desktop_app.widgets.text import menu_text
from desktop_app.widgets.watcher import Watcher

T = TypeVar("T")


class ActionBar(QWidget):
    """Its keys work while the focus is within `reading`, so that they never fire while the person types."""

    def __init__(
        self,
        accounts: Accounts,
        composer: Composer,
        journal: Journal,
        mail_actions: MailActions,
        mailbox: Mailbox,
        replies: Replies,
        navigation: Navigation,
        watcher: Watcher,
        reading: QWidget,
    ) -> None:
        super().__init__()
        self._accounts = accounts
        self._composer = composer
        self._journal = journal
        self._mailbox = mailbox
        self._replies = replies
        self._navigation = navigation
        self._watcher = watcher
        self._reading, self._actions = reading, mail_actions
        self._mails: list[StoredMail] = []
        self._all_flagged = False
        self._deed: JournalEntry | None = None
        self._drafts: dict[str | None, ComposeWindow] = {}
        self._busy = False
        # Not Ctrl+Z, which takes back a yes anywhere in this window.
        self._undo = self._button("Undo", "Z", self._take_back)
        self.news = Banner("", "info", self._undo)
        """What is under way, and how it went. The page places it."""
        self._for_one = [
            self._button("Reply", "R", partial(self._reply, False)),
            self._button("Reply all", "A", partial(self._reply, True)),
            self._button("Forward", "F", lambda: self._compose(self._mails[0])),
        ]
        self._archive = self._button("Archive", "E", self._archive_them)
        self._move = self._button("Move…", "M", self._ask_where)
        self._flag = self._button("Flag", "S", self._flag_them)
        self._delete = self._button("Delete…", "Del", self._delete_them)
        self._leave = self._button("Unsubscribe…", "U", self._unsubscribe)
        filing = (self._archive, self._move, self._flag, self._delete, self._leave)
        row(*self._for_one, None, *filing, on=self, spacing=5)

    def offer_for(self, mails: list[StoredMail], flagged: Collection[str]) -> None:
        self._mails = mails
        self._all_flagged = bool(mails) and all(mail.key in flagged for mail in mails)
        for each in self._for_one:
            each.setEnabled(len(mails) == 1 and not mails[0].unreadable)
        self._archive.setEnabled(any(mail.in_inbox for mail in mails))
        self._move.setEnabled(len({mail.account_id for mail in mails}) == 1)
        self._flag.setEnabled(bool(mails))
        self._flag.setText("Unflag" if self._all_flagged else "Flag")
        self._delete.setEnabled(bool(mails))
        self._leave.setEnabled(bool(self._from_lists()))

    def new_mail(self) -> None:
        self._compose(None)

    def _button(self, text: str, keys: str, act: Callable[[], object]) -> QPushButton:
        made = button(text, act)
        made.setToolTip(f"Key: {QKeySequence(keys).toString(QKeySequence.SequenceFormat.NativeText)}")
        shortcut = QShortcut(QKeySequence(keys), self._reading)
        shortcut.setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        shortcut.setAutoRepeat(False)
        shortcut.activated.connect(lambda: made.click() if made.isVisible() else None)
        return made

    def _keys(self) -> list[str]:
        return [mail.key for mail in self._mails]

    def _from_lists(self) -> list[str]:
        return [m.key for m in self._mails if m.nature in ("bulk", "automatic") and not m.unreadable]

    def _start(self, label: str, work: Callable[[], T], done: Callable[[T], object]) -> None:
        """One at a time. Each is a few commands to the server, which cannot be broken off half-way."""

        def end(then: Callable[[Any], object], result: object) -> None:
            self._busy = False
            self.news.say("")
            then(result)

        if not self._busy:
            self._busy = True
            self._undo.hide()
            self.news.say(f"{label}…")
            in_background(self, work, partial(end, done), partial(end, self.news.error))

    def _reply(self, everyone: bool) -> None:
        start = partial(self._replies.start, self._mails[0].key, None, everyone=everyone)
        self._start("Opening the mail", start, lambda run: self._navigation.follow(run.id))

    def _compose(self, forwarded: StoredMail | None) -> None:
        """A window that was closed comes back with what was typed in it."""
        key = forwarded.key if forwarded else None
        if key not in self._drafts:
            self._drafts[key] = ComposeWindow(
                self._accounts,
                self._composer,
                self._mailbox,
                self._navigation,
                self._watcher,
                self,
                forwarded,
            )
            self._drafts[key].queued.connect(lambda: self._drafts.pop(key).deleteLater())
        bring_forward(self._drafts[key])

    def _archive_them(self) -> None:
        self._start("Archiving", partial(self._actions.archive, self._keys()), self._offer_undo)

    def _flag_them(self) -> None:
        change = partial(self._actions.flag, self._keys(), not self._all_flagged)
        self._start("Changing the flag", change, self._offer_undo)

    def _ask_where(self) -> None:
        keys = self._keys()

        def offer(folders: list[str]) -> None:
            menu = QMenu(self)
            menu.setAccessibleName("Folders")
            menu.setStyleSheet("QMenu { menu-scrollable: 1; }")
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            for folder in folders:
                move = partial(self._actions.move, keys, folder)
                entry = menu.addAction(menu_text(folder_title(folder)))
                entry.triggered.connect(
                    lambda _=False, move=move: self._start("Moving", move, self._offer_undo)
                )
            menu.popup(self._move.mapToGlobal(self._move.rect().bottomLeft()))

        self._start("Fetching your folders", partial(self._actions.folders, self._mails[0].account_id), offer)

    def _delete_them(self) -> None:
        self._start("Listing the mail", partial(self._actions.delete, self._keys()), self._review)

    def _unsubscribe(self) -> None:
        def queued(result: tuple[list[Action], str]) -> None:
            self.news.say(result[1], "warning")
            self._review(result[0])

        self._start("Looking for the way out", partial(self._actions.unsubscribe, self._from_lists()), queued)

    def _review(self, actions: list[Action]) -> None:
        self._navigation.review(f"a{actions[0].id}")

    def _offer_undo(self, deed: JournalEntry) -> None:
        self._deed = deed
        self._undo.show()
        self.news.say(deed.text, "success")

    def _take_back(self) -> None:
        if self._deed:
            undo = partial(self._journal.undo, self._deed.id)
            self._start("Undoing", undo, lambda _: self.news.say("Undone.", "success"))
