"""A question for the person, with one-click answers and a field for notes."""

from functools import partial

from PySide6.QtWidgets import QLineEdit, QSizePolicy, QWidget

from agent.gate.audit import SAYSO
from agent.store.tables import Question
from desktop_app.review.page import Page
from desktop_app.review.parts import ReviewParts
from desktop_app.widgets.basic import Banner, Label, button, column, line_edit, row
from desktop_app.widgets.text import full_time, menu_text, tooltip
from desktop_app.widgets.text_box import TextBox


class QuestionPage(Page):
    def __init__(self, parts: ReviewParts, question: Question, typed: str = "") -> None:
        super().__init__(parts)
        self.question = question
        asked = TextBox("The question", question.text, "letter")
        content = QWidget()
        layout = column(
            Banner(f"Asked by {question.asked_by}." if question.asked_by != SAYSO else ""), on=content
        )
        layout.addWidget(Banner(question.context.get("doubt") or ""))
        layout.addWidget(asked)
        choices = question.choices or (
            [{"label": "Done", "value": "done"}] if question.style == "task" else []
        )
        for number, choice in enumerate(choices, 1):
            keys = f"Ctrl+{number}" if number < 10 else ""
            label = menu_text(choice["label"], 66 if question.context.get("source") else 110)
            answer = self.key_button(label, keys, partial(self._answer, choice["value"]))
            answer.setProperty("role", "framed")
            answer.setAccessibleName(choice["label"])
            answer.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            answer.setToolTip(tooltip(choice["label"]))
            layout.addWidget(answer)
        self.notes: QLineEdit = line_edit("Your answer", typed, secret=question.style == "secret")
        takes_text = question.style in ("text", "secret")
        if takes_text:
            self.notes.returnPressed.connect(self.confirm_key)
            layout.addSpacing(4)
            layout.addWidget(Label("Or in your own words:" if choices else "Your answer:", muted=True))
            layout.addWidget(self.notes)
        layout.addStretch()
        layout.addWidget(
            Label(f"With no answer by {full_time(question.deadline)}, Sayso moves on.", muted=True)
        )
        self.arrange(question.title, content, question.context.get("source"))
        dismiss = self.key_button(question.context.get("dismiss", "Dismiss"), "Ctrl+D", self._dismiss)
        buttons = row(self.later_button(), dismiss, None)
        self.footer.addLayout(buttons)
        if takes_text:
            submit = button("Answer", self.confirm_key, primary=True)
            submit.setEnabled(bool(typed))
            self.notes.textChanged.connect(lambda text: submit.setEnabled(bool(text.strip())))
            buttons.addWidget(submit)
            self.setFocusProxy(self.notes)

    def confirm_key(self) -> None:
        if self.notes.text().strip():
            self._answer("")

    def _answer(self, chosen: str) -> None:
        question = self.question
        text = "\n".join(part for part in (chosen, self.notes.text().strip()) if part)

        def answered(_: None) -> None:
            self.finished.emit() if question.run_id is None else self.wants_run.emit(question.run_id)

        self.do(partial(self.parts.questions.answer, question.id, text), answered)

    def _dismiss(self) -> None:
        self.do(partial(self.parts.questions.dismiss, self.question.id), lambda _: self.finished.emit())
