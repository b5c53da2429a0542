"""Guidelines, saved replies and remembered answers: seen, edited and deleted."""

from functools import partial

from PySide6.QtWidgets import QWidget

from agent.replies.knowledge import Knowledge
from agent.store.knowledge import Guidance
from desktop_app.widgets.basic import Banner, Label, button, card, column, confirm, row
from desktop_app.widgets.rows import Row, RowList
from desktop_app.widgets.tasks import in_background
from desktop_app.widgets.text_box import TextBox
from desktop_app.widgets.watcher import Watcher

_ABOUT = (
    "Save your answers to common questions, and Sayso drafts those replies for you. "
    "Leave a gap such as [price] or [date] for what you fill in each time."
)


class KnowledgeSettings(QWidget):
    def __init__(self, knowledge: Knowledge, watcher: Watcher) -> None:
        super().__init__()
        self._knowledge = knowledge
        self._known: dict[int, Guidance] = {}
        self._editing: Guidance | None = None
        self.list = RowList(
            "Guidelines and remembered answers", "No guidelines yet\nWrite your first one below.", "write"
        )
        self.list.setMinimumHeight(140)
        self.list.selected.connect(lambda key: self._edit(self._known.get(key)))
        self.asked, self.answer = TextBox("When a mail asks"), TextBox("Say")
        self.asked.setPlaceholderText("For example: What do you charge for a logo?")
        self.answer.setPlaceholderText("For example: A logo costs [price], and I could start on [date].")
        self._when = Label(muted=True)
        self._error = Banner()
        self._delete_button = button("&Delete…", self._delete)
        buttons = row(
            button("&New", self._new), self._delete_button, None, button("&Save", self._save, primary=True)
        )
        editor = card(self._when, self.asked, Label("Say", muted=True), self.answer, self._error, buttons)
        column(Label(_ABOUT, muted=True), self.list, editor, on=self).setStretch(1, 1)
        self._edit(None)
        watcher.watch(self, {"knowledge"}, self._knowledge.all, self._show, self._error.error)

    def _show(self, known: list[Guidance]) -> None:
        self._known = {one.id: one for one in known}
        self.list.show_rows([Row(one.id, one.asked, one.answer, one.sender or "Anyone") for one in known])

    def _edit(self, guidance: Guidance | None) -> None:
        self._editing = guidance
        sender = guidance.sender if guidance else ""
        self._when.setText(
            f"When {sender} asks" if sender else "When a mail asks (put other wordings on their own lines)"
        )
        self.asked.begin_editing(guidance.asked if guidance else "")
        self.answer.begin_editing(guidance.answer if guidance else "")
        self._delete_button.setEnabled(guidance is not None)
        self._error.say("")

    def _new(self) -> None:
        self.list.selectionModel().clear()
        self._edit(None)
        self.asked.setFocus()

    def _save(self) -> None:
        which = (self._editing.sender, self._editing.id) if self._editing else ()
        save = partial(self._knowledge.save, self.asked.toPlainText(), self.answer.toPlainText(), *which)
        in_background(self, save, lambda _: self._new(), self._error.error)

    def _delete(self) -> None:
        if self._editing and confirm(self, "Forget this?", self._editing.asked, "Forget"):
            in_background(self, partial(self._knowledge.delete, self._editing.id), failed=self._error.error)
