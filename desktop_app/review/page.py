"""What the review window's pages share: a sentence on top, the item, its source, and fixed buttons."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QPushButton, QSplitter, QWidget

from connectors.errors import SaysoError
from desktop_app.review.bill_source import BillSource
from desktop_app.review.parts import ReviewParts
from desktop_app.widgets.basic import Banner, Label, button, card, column, heading, row, scrolling
from desktop_app.widgets.mail_view import MailSource
from desktop_app.widgets.tasks import in_background
from desktop_app.widgets.text import one_line

T = TypeVar("T")
_LONGEST_HEADLINE = 140


class Page(QWidget):
    finished = Signal()
    """On to the next item."""
    postponed = Signal()
    wants_run = Signal(int)
    wants_item = Signal(str)
    outdated = Signal()

    holds_input = False
    """While true, news from the agent does not replace the page."""

    def __init__(self, parts: ReviewParts) -> None:
        super().__init__()
        self.parts = parts
        self.busy = False
        self.banner = Banner()
        self.position = Label(muted=True, wrap=False)
        self.footer = column()

    def arrange(self, headline: str, content: QWidget, source: dict[str, Any] | None) -> None:
        self.headline = heading(one_line(headline, _LONGEST_HEADLINE))
        self.area = scrolling(content, headline)
        sides = QSplitter(childrenCollapsible=False, handleWidth=12)
        sides.setStyleSheet("QSplitter::handle { background: transparent; }")
        sides.addWidget(card(self.area))
        if source:
            original = (
                MailSource(self.parts.originals, source)
                if source["type"] == "mail"
                else BillSource(self.parts.bills, self.parts.originals, source)
            )
            caption = row(Label("Where this came from", muted=True, wrap=False), None)
            if source["type"] == "mail":
                always = button("Always…", partial(self._make_rule, source["key"]))
                always.setAccessibleName("Always do something for this sender")
                always.setToolTip("Make a rule for this sender")
                caption.addWidget(always)
            sides.addWidget(card(caption, original))
            sides.setSizes([560, 440])
        top = row(self.headline, self.position)
        top.setStretch(0, 1)
        column(top, sides, self.banner, self.footer, on=self).setStretch(1, 1)
        self.setFocusProxy(self.area)

    def key_button(self, text: str, keys: str, act: Callable[[], object]) -> QPushButton:
        """Shortcuts never repeat, so a held key cannot run through the queue."""
        made = button(text, act)
        made.setToolTip(QKeySequence(keys).toString(QKeySequence.SequenceFormat.NativeText))
        shortcut = QShortcut(QKeySequence(keys), made)
        shortcut.setAutoRepeat(False)
        shortcut.activated.connect(made.click)
        return made

    def later_button(self) -> QPushButton:
        made = button("Later", self.later)
        made.setToolTip(QKeySequence(Qt.Key.Key_Escape).toString(QKeySequence.SequenceFormat.NativeText))
        return made

    def do(self, work: Callable[[], T], done: Callable[[T], object]) -> None:
        """One thing at a time, off the GUI thread."""
        if self.busy:
            return
        self.busy = True

        def succeeded(result: T) -> None:
            self.busy = False
            done(result)

        def failed(error: SaysoError) -> None:
            self.busy = False
            self.banner.error(error)
            self.outdated.emit()

        in_background(self, work, succeeded, failed)

    def _make_rule(self, mail_key: str) -> None:
        self.parts.navigation.rule_for_sender(self, mail_key)

    def later(self) -> None:
        self.postponed.emit()

    def confirm_key(self) -> None:
        """A fresh press of Ctrl+Enter."""
