"""What the review window's pages share: a sentence on top, the item, its source, and fixed buttons."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QPushButton, QSplitter, QWidget

from connectors.errors import SaysoError
from desktop_app.review.bill_source import BillSource
from desktop_app.review.mail_source import MarkedMail
from desktop_app.review.parts import ReviewParts
from desktop_app.widgets import theme
from desktop_app.widgets.basic import Banner, Label, button, card, column, heading, row, scrolling
from desktop_app.widgets.buttons import key_name, with_key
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

    def __init__(self, parts: ReviewParts) -> None:
        super().__init__()
        self.parts = parts
        self.busy = False
        self.left = False
        """The window has moved on, and the page only stands until the next is drawn."""
        self.is_beside_mail = False
        self.item: str | None = None
        """The name of what it shows in the queue."""
        self.banner = Banner()
        self.position = Label(muted=True, wrap=False)
        self.footer = column()

    def arrange(
        self,
        headline: str,
        content: QWidget,
        source: dict[str, Any] | None,
        *,
        below: QWidget | None = None,
        marked: Sequence[str] = (),
        verdict: tuple[str, str] | None = None,
    ) -> None:
        """`below` stays in view under the content. `marked` are quotations of a source that is a mail.

        A `verdict`, with its colour, matters more than the act, and stands above the headline.
        """
        self.headline = heading(one_line(headline, _LONGEST_HEADLINE))
        titles = column(self.headline, spacing=0)
        if verdict:
            titles.insertWidget(0, above := heading(verdict[0]))
            above.setProperty("role", verdict[1])
            self.headline.setFont(theme.font(theme.SUBTITLE))
        self.area = scrolling(content, headline)
        self.is_beside_mail = bool(source and source["type"] == "mail")
        sides = QSplitter(childrenCollapsible=False, handleWidth=12)
        if source and source["type"] == "mail":
            always = button(
                "Make a rule for this sender…", partial(self._make_rule, source["key"]), role="small"
            )
            mail = MarkedMail(self.parts.originals, source["key"], marked)
            sides.addWidget(card(mail, row(None, always)))
        elif source:
            sides.addWidget(
                card(BillSource(self.parts.bills, self.parts.originals, source), margin=theme.GAP)
            )
        sides.addWidget(card(self.area, *filter(None, [below])))
        # A bill's page has small print.
        sides.setSizes([3800, 6200] if self.is_beside_mail else [5200, 4800])
        top = row(titles, self.position)
        top.setStretch(0, 1)
        top.setContentsMargins(theme.TIGHT, 0, theme.TIGHT, 0)
        column(top, sides, self.banner, self.footer, on=self).setStretch(1, 1)
        self.setFocusProxy(self.area)

    def key_button(
        self, text: str, keys: str, act: Callable[[], object], *, shown: bool = True
    ) -> QPushButton:
        """Shortcuts never repeat, so a held key cannot run through the queue."""
        made = button(text, act)
        with_key(made, keys) if shown else made.setToolTip(key_name(keys))
        shortcut = QShortcut(QKeySequence(keys), made)
        shortcut.setAutoRepeat(False)
        shortcut.activated.connect(made.click)
        return made

    def later_button(self) -> QPushButton:
        made = with_key(button("Later", self.later), "Esc")
        made.setToolTip("Skip this for now. It stays in your inbox.")
        return made

    def snooze_button(self) -> QPushButton:
        def choose() -> None:
            if self.item:
                self.parts.navigation.snooze(made, self.item, self.finished.emit)

        made = self.key_button("Snooze", "Ctrl+H", lambda: self.leave(choose))
        return made

    def holds_input(self) -> bool:
        """While true, news from the agent does not replace the page."""
        return False

    def leave(self, then: Callable[[], object]) -> None:
        """Calls `then` once nothing that was typed would be lost, which may be never."""
        if not self.holds_input():
            then()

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
