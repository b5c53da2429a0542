"""Writing a new mail or a forward. It leads to the approval dialog, and sends nothing itself."""

import re

from PySide6.QtCore import QStringListModel, Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QCompleter,
    QFormLayout,
    QLineEdit,
    QPlainTextEdit,
    QWidget,
)

from agent.drafting.new_mail import Composer, Typed
from agent.mailbox.accounts import Accounts
from agent.mailbox.mailbox import Mailbox
from agent.store.cache import StoredMail
from agent.store.mail_accounts import Account
from agent.store.tables import Action
from connectors.mail.compose import bare_subject, format_addresses
from connectors.mail.message import Address
from desktop_app.widgets.basic import Label, TaskBar, button, column, fit_to_screen, line_edit, row
from desktop_app.widgets.navigation import Navigation
from desktop_app.widgets.watcher import Watcher

# Up to the last comma or semicolon that is not inside a quoted name.
_FINISHED = re.compile(r'(?:(?:"[^"]*"|[^",;])*+[,;]\s*)*')


class AddressLine(QLineEdit):
    """Completes the address that is being typed, after any that are finished."""

    def __init__(self, name: str, known: QStringListModel) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.suggestions = QCompleter(known, self)
        self.suggestions.setWidget(self)
        self.suggestions.setFilterMode(Qt.MatchFlag.MatchContains)
        self.suggestions.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        self.suggestions.activated.connect(self._take)
        self.textEdited.connect(self._suggest)

    def _finished(self) -> str:
        found = _FINISHED.match(self.text())
        return found[0] if found else ""

    def _suggest(self, text: str) -> None:
        begun, popup = text[len(self._finished()) :].strip(), self.suggestions.popup()
        self.suggestions.setCompletionPrefix(begun)
        if begun:
            self.suggestions.complete()
        elif popup:
            popup.hide()

    def _take(self, address: str) -> None:
        self.setText(f"{self._finished()}{address}, ")


class ComposeWindow(QWidget):
    queued = Signal()

    def __init__(
        self,
        accounts: Accounts,
        composer: Composer,
        mailbox: Mailbox,
        navigation: Navigation,
        watcher: Watcher,
        owner: QWidget,
        forwarded: StoredMail | None,
    ) -> None:
        super().__init__(owner, Qt.WindowType.Dialog)
        self._accounts = accounts
        self._composer = composer
        self._mailbox = mailbox
        self._navigation = navigation
        self._forwarded = forwarded
        self.setWindowTitle("Sayso: forward" if forwarded else "Sayso: new mail")
        fit_to_screen(self, 640, 500)
        self._known = QStringListModel(self)
        self._from = QComboBox()
        self._from.setAccessibleName("From")
        self._from.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.to, self.cc = AddressLine("To", self._known), AddressLine("Cc", self._known)
        self.subject = line_edit("Subject", f"Fwd: {bare_subject(forwarded.subject)}" if forwarded else "")
        self.text = QPlainTextEdit(tabChangesFocus=True)
        self.text.setAccessibleName("Text")
        self.as_notes = QCheckBox("These are notes: &turn them into sentences, with a greeting")
        form = QFormLayout(fieldGrowthPolicy=QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        for line in (self._from, self.to, self.cc, self.subject):
            form.addRow(line.accessibleName(), line)
        self._form = QWidget()
        column(form, self.text, self.as_notes, on=self._form)
        self._task = TaskBar()
        follows = "The mail and its files follow your text. " if forwarded else ""
        about = Label(f"{follows}Next you see the whole mail, and can attach files with Edit.", muted=True)
        self._next = button("Review…", self._review, primary=True)
        footer = row(about, button("Close", self.close), self._next)
        footer.setStretch(0, 1)
        column(self._form, self._task, footer, on=self, margin=14).setStretch(0, 1)
        QShortcut(QKeySequence("Ctrl+Return"), self, autoRepeat=False).activated.connect(self._next.click)
        QShortcut(QKeySequence(Qt.Key.Key_Escape), self).activated.connect(self.close)
        self.to.setFocus()
        watcher.watch(self, {"accounts"}, self._load, self._fill, self._task.banner.error)

    def _load(self) -> tuple[list[Account], list[Address]]:
        return self._accounts.all(), self._mailbox.known_correspondents()

    def _fill(self, loaded: tuple[list[Account], list[Address]]) -> None:
        accounts, known = loaded
        self._known.setStringList([format_addresses([one]) for one in known])
        chosen = self._from.currentText()
        if not chosen and self._forwarded:
            chosen = next((each.address for each in accounts if each.id == self._forwarded.account_id), "")
        self._from.clear()
        self._from.addItems([address for each in accounts for address in (each.address, *each.aliases)])
        self._from.setCurrentText(chosen)

    def _review(self) -> None:
        typed = Typed(
            self._from.currentText(),
            self.to.text(),
            self.cc.text(),
            self.subject.text(),
            self.text.toPlainText(),
            self.as_notes.isChecked(),
            self._forwarded.key if self._forwarded else None,
        )
        # Whatever was typed from here on would miss the mail.
        self._form.setEnabled(False)
        self._task.start(
            "Preparing the mail",
            lambda progress: self._composer.compose(typed, progress),
            self._hand_over,
            lambda _: self._form.setEnabled(True),
        )

    def _hand_over(self, action: Action) -> None:
        self.close()
        self._navigation.review(f"a{action.id}")
        self.queued.emit()
