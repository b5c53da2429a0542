"""A question to which the person ticks any number of answers."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QCheckBox, QLayout, QWidget

from agent.store.tables import Question
from desktop_app.review.page import Page
from desktop_app.review.parts import ReviewParts
from desktop_app.widgets.basic import Label, button, column, row, rule
from desktop_app.widgets.text import one_line

_LONGEST_LABEL = 400


class SeveralPage(Page):
    def __init__(self, parts: ReviewParts, question: Question) -> None:
        super().__init__(parts)
        self._question = question
        self.boxes = {choice["value"]: _box(choice["label"]) for choice in question.choices}
        content = QWidget()
        lines = [_line(box) for box in self.boxes.values()]
        column(Label(question.text, muted=True), *lines, None, on=content, spacing=12)
        self.arrange(question.title, content, None)
        self._answer = button("", self._submit, primary=True)
        dismiss = self.key_button("Leave them as they are", "Ctrl+D", self._dismiss)
        everything = button("Tick all", self._tick_all)
        self.footer.addLayout(row(self.later_button(), dismiss, None, everything, self._answer))
        for box in self.boxes.values():
            box.toggled.connect(self._count)
        self._count()
        self.setFocusProxy(next(iter(self.boxes.values()), self.area))

    def confirm_key(self) -> None:
        """The key that approved the item before must not answer "none" here."""
        if self._ticked():
            self._submit()

    def _submit(self) -> None:
        answer = partial(self.parts.questions.answer, self._question.id, " ".join(self._ticked()))
        self.do(answer, lambda _: self.wants_run.emit(self._question.run_id))

    def _ticked(self) -> list[str]:
        return [value for value, box in self.boxes.items() if box.isChecked()]

    def _count(self) -> None:
        count = len(self._ticked())
        self._answer.setText({0: "None of them", 1: "This one"}.get(count, f"These {count}"))

    def _tick_all(self) -> None:
        for box in self.boxes.values():
            box.setChecked(True)

    def _dismiss(self) -> None:
        self.do(partial(self.parts.questions.dismiss, self._question.id), lambda _: self.finished.emit())


def _box(label: str) -> QCheckBox:
    box = QCheckBox()
    box.setAccessibleName(one_line(label, _LONGEST_LABEL))
    return box


def _line(box: QCheckBox) -> QLayout:
    """A check box cannot wrap its own text."""
    line = row(box, _Caption(box))
    line.setStretch(1, 1)
    line.setAlignment(box, Qt.AlignmentFlag.AlignTop)
    return column(rule(), line, spacing=12)


class _Caption(Label):
    def __init__(self, box: QCheckBox) -> None:
        super().__init__(box.accessibleName())
        self._box = box

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._box.click()
