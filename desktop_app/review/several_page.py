"""A question to which the person ticks any number of answers."""

from functools import partial

from PySide6.QtWidgets import QCheckBox, QSizePolicy, QWidget

from agent.store.tables import Question
from desktop_app.review.page import Page
from desktop_app.review.parts import ReviewParts
from desktop_app.widgets.basic import Label, button, column, row
from desktop_app.widgets.text import menu_text, tooltip

_LONGEST_LABEL = 130


class SeveralPage(Page):
    def __init__(self, parts: ReviewParts, question: Question) -> None:
        super().__init__(parts)
        self._question = question
        self.boxes = {choice["value"]: _box(choice["label"]) for choice in question.choices}
        content = QWidget()
        column(Label(question.text), *self.boxes.values(), None, on=content)
        self.arrange(question.title, content, None)
        self._answer = button("", self._submit, primary=True)
        dismiss = self.key_button("Leave them as they are", "Ctrl+D", self._dismiss)
        everything = button("Tick all", self._tick_all)
        self.footer.addLayout(row(self.later_button(), dismiss, None, everything, self._answer))
        for box in self.boxes.values():
            box.toggled.connect(self._count)
        self._count()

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
    box = QCheckBox(menu_text(label, _LONGEST_LABEL))
    box.setToolTip(tooltip(label))
    box.setAccessibleName(label)
    box.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
    return box
