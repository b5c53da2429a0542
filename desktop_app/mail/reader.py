"""Beside the list: the chosen conversation, or what several chosen mails are."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QAbstractSlider, QWidget

from agent.inbox.lines import Line
from agent.sorting.sorting import LABELS, Sorting
from agent.sorting.triage import Triage
from agent.text.sizes import counted
from desktop_app.mail.next_step import NextStep
from desktop_app.mail.thread import ThreadView
from desktop_app.widgets import theme
from desktop_app.widgets.basic import Label, button, column, heading, row, scrolling
from desktop_app.widgets.buttons import pop_up
from desktop_app.widgets.rows import Row, RowList
from desktop_app.widgets.tasks import in_background
from desktop_app.widgets.text import one_line, short_time

_WIDEST = 860
_PLACES = {"reply": "Needs a reply", "pay": "To pay", "read": "To read", "skip": "Everything else"}


class Reader(QWidget):
    wants = Signal(object)
    """The key of one of several mails."""
    sorted = Signal(str)
    """The person says where the mail belongs."""

    def __init__(self, next_step: NextStep, thread: ThreadView, triage: Triage) -> None:
        super().__init__()
        self.next_step, self.conversation, self._triage = next_step, thread, triage
        self._key: str | None = None
        self._subject, self._why = heading(), Label(muted=True)
        self._sorting, self._place = QWidget(), button("", self._offer_places, role="small")
        self._place.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._place.setFont(theme.font(theme.SMALL))
        row(self._why, self._place, on=self._sorting).setStretch(0, 1)
        self._subject.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._why.setFont(theme.font(theme.SMALL))
        self._several = RowList("The chosen mails", "", bare=True)
        self._several.clicked.connect(lambda: self.wants.emit(self._several.current_key()))
        self._several.opened.connect(self.wants)
        content = QWidget()
        content.setMaximumWidth(_WIDEST)
        self._parts = column(
            self._subject,
            next_step,
            thread,
            self._several,
            None,
            self._sorting,
            on=content,
            spacing=theme.WIDE,
        )
        self._parts.setContentsMargins(theme.MARGIN, theme.WIDE, theme.MARGIN, theme.WIDE)
        self._parts.setStretchFactor(self._several, 100)
        self._parts.setStretch(4, 1)
        self._area = scrolling(content, "Conversation")
        column(self._area, on=self)
        self.setFocusProxy(self._area)
        self._sorting.hide()

    def read(self, lines: Sequence[Line]) -> None:
        line = lines[0] if len(lines) == 1 else None
        key = line.mail.key if line and line.mail else None
        if key != self._key:
            self._key = key
            self._sorting.hide()
            self._area.verticalScrollBar().setValue(0)
        self.next_step.describe(line)
        self.conversation.open(key)
        self._several.setVisible(len(lines) > 1)
        if line:
            self._subject.setText(one_line(line.subject or line.who, 130) or "(no subject)")
        elif lines:
            senders = {one.who for one in lines}
            whose = f"from {one_line(lines[0].who, 80)}" if len(senders) == 1 else "are chosen"
            self._subject.setText(f"{counted(len(lines), 'mail')} {whose}")
            self._several.show_rows(
                [Row(one.key, one.subject or one.who, one.detail, short_time(one.at)) for one in lines]
            )
        if key:
            in_background(self, partial(self._triage.sorting_of, key), partial(self._explain, key))

    def read_file(self, key: str) -> None:
        """A mail that was given as a file, and so is in no list."""
        self.read([])
        self._subject.setText("A mail from a file")
        self.conversation.open(key)

    def page(self, *, down: bool) -> None:
        step = QAbstractSlider.SliderAction
        self._area.verticalScrollBar().triggerAction(
            step.SliderPageStepAdd if down else step.SliderPageStepSub
        )

    def _offer_places(self) -> None:
        places = {
            f"{_PLACES[one]}\t{key}": partial(self.sorted.emit, one) for key, one in enumerate(LABELS, 1)
        }
        pop_up(self._place, "Sort as", places)

    def _explain(self, key: str, sorting: Sorting | None) -> None:
        if sorting and key == self._key:
            self._why.setText(one_line(sorting.reason, 90))
            self._place.setText(f"Sorted as “{_PLACES[sorting.label]}”. Change…")
            self._sorting.show()
