"""A row for each thing that a mail asks: its answer with the source, or choices on one key each."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QCheckBox, QFrame, QPushButton, QSizePolicy, QWidget

from agent.replies.rows import LATER, Option, Row
from desktop_app.widgets import theme
from desktop_app.widgets.basic import Label, column, line_edit, restyle, row, rule, small
from desktop_app.widgets.buttons import IconButton, choice_button
from desktop_app.widgets.text import menu_text, one_line, sentence, source_name, tooltip

LEFT_OUT = Option("Leave out", "")
# In pixels, for the narrowest window.
_ONE_LINE, _FOR_NOTES, _BETWEEN = 540, 110, 6
_NO_KEYS = (
    Qt.KeyboardModifier.NoModifier,
    Qt.KeyboardModifier.KeypadModifier,
    Qt.KeyboardModifier.ShiftModifier,
)


class AskRow(QFrame):
    picked = Signal(Option)
    typed = Signal(str)
    entered = Signal()
    moved = Signal(int)

    def __init__(self, ask: Row, *, is_alone: bool, open_source: Callable[[dict[str, Any]], None]) -> None:
        super().__init__()
        self._ask, self._open_source = ask, open_source
        self.options = [*ask.options[:9], *([] if is_alone else [LEFT_OUT])]
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName(ask.text or "Your answer")
        self._tick = Label(wrap=False)
        self._tick.setPixmap(theme.pixmap("check", 16, theme.colour("accent")))
        self._question = Label(sentence(one_line(ask.text or "What would you like to say?", 300)))
        self._source = IconButton("file", "", self._open, role="small")
        self._source.setFont(theme.font(theme.SMALL))
        self.keep = QCheckBox()
        self.notes = line_edit("Your answer in a few words", hint="or a few words…")
        self.notes.returnPressed.connect(self.submit)
        self._buttons = [self._button(number, option) for number, option in enumerate(self.options)]
        self._choices = QWidget()
        column(*self._lines(), on=self._choices, spacing=_BETWEEN)
        head = row(self._question, self._source, self._tick, spacing=theme.TIGHT)
        head.setStretch(0, 1)
        self._aside = small("\n".join(one_line(line) for line in ask.aside[:8]))
        column(head, self._aside, self._choices, self.keep, on=self, spacing=6)
        self._aside.setHidden(not ask.aside)
        self.show_answer(ask)

    def show_answer(self, ask: Row) -> None:
        self._ask, chosen = ask, ask.chosen
        for option, key in zip(self.options, self._buttons, strict=True):
            key.setChecked(bool(chosen and option.label == chosen.label))
        self._tick.setVisible(chosen is not None)
        self._question.setFont(theme.font(strong=chosen is None))
        shown = chosen or next((one for one in ask.options[:1] if one.source), None)
        self._source.setVisible(bool(shown and shown.source))
        if shown and shown.source:
            name = source_name(shown.source)
            self._source.become("mail" if (shown.opens or {}).get("key") else "file", menu_text(name, 42))
            self._source.setToolTip(tooltip(f"From {name}\n{shown.evidence or ''}".strip()))
        self._shown = shown
        is_own = (
            ask.by_person and chosen and not chosen.source and chosen.label not in (LATER, LEFT_OUT.label)
        )
        lasts = chosen and (chosen.recurs or (chosen.notes and ask.kind in ("fact", "yes_no", "open")))
        self.keep.setVisible(bool(is_own and lasts and ask.text))
        again = "You have answered this before. Keep it as a guideline"
        self.keep.setText(again if chosen and chosen.recurs else "Remember this for when they ask again")
        choices = ", ".join(f"{self._key(n)} {one.label}" for n, one in enumerate(self.options))
        self.setAccessibleDescription(
            f"{f'Answered: {chosen.sentence}' if chosen else 'Open'}. Keys: {choices}"
        )

    def set_active(self, active: bool) -> None:
        """An answered row folds its choices away, which keeps the draft in view."""
        restyle(self, "role", "tinted" if active else "plain")
        self.setContentsMargins(10, 8 if active else 2, 10, 8 if active else 2)
        self._choices.setHidden(not active and self._ask.chosen is not None and not self.notes.text())

    def press(self, digit: str) -> bool:
        """False if no choice has this key."""
        option = next((one for n, one in enumerate(self.options) if self._key(n) == digit), None)
        if option:
            self.picked.emit(option)
        return option is not None

    def submit(self) -> None:
        if notes := self.notes.text().strip():
            self.typed.emit(notes)

    def focusInEvent(self, event: QFocusEvent) -> None:
        self.entered.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        text, steps = event.text(), {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}
        if event.modifiers() not in _NO_KEYS or event.isAutoRepeat():
            event.ignore()
        elif event.key() in steps:
            self.moved.emit(steps[Qt.Key(event.key())])
        elif not (text.isprintable() and text.strip()):
            event.ignore()
        elif not self.press(text):
            self.notes.setFocus()
            self.notes.insert(text)

    def _key(self, number: int) -> str:
        return "0" if self.options[number] is LEFT_OUT else str(number + 1)

    def _button(self, number: int, option: Option) -> QPushButton:
        label = "I'll get back to you" if option.label == LATER else option.label
        made = choice_button(self._key(number), menu_text(label, 90), partial(self._clicked, option))
        made.setCheckable(True)
        made.setFocusPolicy(
            Qt.FocusPolicy.NoFocus
        )  # the row takes the keys, and tells a screen reader of them
        made.setAccessibleName(option.label)
        made.setToolTip(
            tooltip(
                "\n".join(
                    filter(None, [option.sentence, option.source and f"From {source_name(option.source)}"])
                )
            )
        )
        if made.sizeHint().width() > _ONE_LINE - _FOR_NOTES:
            made.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        return made

    def _lines(self) -> list[QWidget]:
        """A long choice has a line to itself. Short ones share, and the field for notes comes last."""
        lines: list[list[QWidget]] = []
        room = 0
        for key in self._buttons:
            is_long = key.sizePolicy().horizontalPolicy() == QSizePolicy.Policy.Ignored
            width = 2 * _ONE_LINE if is_long else key.sizeHint().width() + _BETWEEN
            if width > room:
                lines.append([])
                room = _ONE_LINE
            lines[-1].append(key)
            room -= width
        lines[-1].append(self.notes) if lines and room >= _FOR_NOTES else lines.append([self.notes])
        widgets = [QWidget() for _ in lines]
        for widget, line in zip(widgets, lines, strict=True):
            fills = line[-1].sizePolicy().horizontalPolicy() != QSizePolicy.Policy.Minimum
            row(*line, *([] if fills else [None]), on=widget, spacing=_BETWEEN)
        return widgets

    def _clicked(self, option: Option) -> None:
        self.setFocus()
        self.picked.emit(option)

    def _open(self) -> None:
        if self._shown and self._shown.opens:
            self._open_source(self._shown.opens)


class AskRows(QWidget):
    picked = Signal(int, Option)
    typed = Signal(int, str)
    typing = Signal(int, str)

    def __init__(self, asks: Sequence[Row], open_source: Callable[[dict[str, Any]], None]) -> None:
        super().__init__()
        self.rows = [AskRow(ask, is_alone=len(asks) == 1, open_source=open_source) for ask in asks]
        self.active = next((n for n, ask in enumerate(asks) if not ask.chosen), len(asks) - 1)
        for number, one in enumerate(self.rows):
            one.picked.connect(partial(self.picked.emit, number))
            one.typed.connect(partial(self.typed.emit, number))
            one.notes.textEdited.connect(partial(self.typing.emit, number))
            one.entered.connect(partial(self._activate, number))
            one.moved.connect(lambda step, number=number: self.go_to(number + step))
            one.set_active(number == self.active and not asks[number].chosen)
        column(*self.rows, rule(), on=self, spacing=theme.TIGHT)

    def show_answers(self, asks: Sequence[Row]) -> None:
        self.setVisible(bool(asks))
        for one, ask in zip(self.rows, asks, strict=False):
            one.show_answer(ask)

    def press(self, digit: str) -> None:
        self.rows[self.active].press(digit)

    def go_to(self, number: int) -> None:
        if 0 <= number < len(self.rows):
            self._activate(number)
            self.rows[number].setFocus()

    def _activate(self, number: int) -> None:
        self.active = number
        for place, one in enumerate(self.rows):
            one.set_active(place == number)
