"""Running a tool by hand: a form made from its schema, and then its answer."""

from functools import partial

from PySide6.QtWidgets import QComboBox, QDialog, QWidget

from agent.runs.queue import waiting
from agent.runs.runner import Runner
from agent.store.database import Database
from agent.store.tables import Run, RunState
from agent.tools import forms
from agent.tools.tool_list import Tool
from agent.tools.tools import Tools
from desktop_app.widgets.basic import (
    Banner,
    Label,
    TaskBar,
    button,
    card,
    column,
    fit_to_screen,
    heading,
    row,
    scrolling,
)
from desktop_app.widgets.navigation import Navigation
from desktop_app.widgets.text import one_line
from desktop_app.widgets.text_box import TextBox
from desktop_app.widgets.watcher import Watcher

_HINTS = {"integer": "A whole number", "number": "A number", "json": 'As JSON, such as ["a", "b"]'}
_ENDED = (RunState.FINISHED, RunState.FAILED, RunState.STOPPED)


class ToolRun(QDialog):
    """Not modal, since the review window opens beside it."""

    def __init__(
        self,
        database: Database,
        runner: Runner,
        tools: Tools,
        navigation: Navigation,
        watcher: Watcher,
        parent: QWidget,
        tool: Tool,
    ) -> None:
        super().__init__(parent)
        self._database = database
        self._runner = runner
        self._tools = tools
        self._navigation = navigation
        self.setWindowTitle("Sayso: run a tool")
        self._tool = tool
        self._run_id: int | None = None
        self._offered: str | None = None
        self.boxes: dict[str, TextBox | QComboBox] = {}
        content = QWidget()
        self._fields = column(on=content, spacing=4)
        if tool.definition.description:
            self._fields.addWidget(Label(one_line(tool.definition.description, 600), muted=True))
        for slot in forms.slots(tool.definition.schema):
            self._add(slot)
        self.answer = TextBox("The tool's answer", style="code")
        self._answer_card = card(heading("Answer", 1.1), self.answer)
        self._fields.addSpacing(8)
        self._fields.addWidget(self._answer_card)
        self._answer_card.hide()
        self._fields.addStretch()
        self.task = TaskBar()
        self._stop = button("Stop", self._stop_run)
        self._news = Banner("", "info", self._stop)
        self._go = button("Run" if tool.read_only else "Review…", self._start, primary=True)
        title = heading(one_line(f"Run {tool.call({}).title}", 120))
        self._area = scrolling(content, "Arguments")
        self._area.verticalScrollBar().rangeChanged.connect(self._scroll_to_answer)
        buttons = row(None, button("Close", self.reject), self._go)
        column(title, self._area, self.task, self._news, buttons, on=self, margin=18).setStretch(1, 1)
        fit_to_screen(self, 640, 520)
        next(iter(self.boxes.values()), self._go).setFocus()
        self._loader = watcher.watch(self, {"runs", "queue"}, self._load, self._show, self.task.banner.error)
        self.finished.connect(self.deleteLater)

    def _add(self, slot: forms.Slot) -> None:
        box: TextBox | QComboBox
        if slot.choices:
            box = QComboBox()
            box.setAccessibleName(slot.label)
            box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            for label in ("", *(label for label, _ in slot.choices)):
                box.addItem(one_line(label), label)
        else:
            box = TextBox(slot.label)
            box.begin_editing("")
            box.setPlaceholderText(_HINTS.get(slot.type, ""))
        self.boxes[slot.name] = box
        self._fields.addSpacing(6)
        self._fields.addWidget(Label(slot.label if slot.required else f"{slot.label} (optional)"))
        self._fields.addWidget(box)
        if slot.description:
            self._fields.addWidget(Label(one_line(slot.description, 400), muted=True))

    def _start(self) -> None:
        typed = {
            name: box.toPlainText() if isinstance(box, TextBox) else str(box.currentData())
            for name, box in self.boxes.items()
        }
        self.task.start("Starting", lambda _: self._tools.start(self._tool.id, typed), self._started)

    def _started(self, run: Run) -> None:
        self._run_id = run.id
        self._show((run, None))
        self._loader.reload()

    def _scroll_to_answer(self) -> None:
        if self.focusWidget() is self.answer:
            self._area.verticalScrollBar().setValue(self._answer_card.y())

    def _stop_run(self) -> None:
        if self._run_id:
            stop = partial(self._runner.stop, self._run_id, "You stopped it.")
            self.task.start("Stopping", lambda _: stop())

    def _load(self) -> tuple[Run, str | None] | None:
        run_id = self._run_id
        if not run_id:
            return None
        return self._runner.get(run_id), next(
            (i.name for i in waiting(self._database) if i.run_id == run_id), None
        )

    def _show(self, loaded: tuple[Run, str | None] | None) -> None:
        if not loaded or loaded[0].id != self._run_id:
            return
        run, item = loaded
        ended = run.state in _ENDED
        self._go.setEnabled(ended)
        self._news.say("" if ended else "It waits for your say-so." if item else "Under way…")
        # Once it is approved, only the review window can take it back.
        self._stop.setVisible(bool(item) or run.state == RunState.READY)
        self._answer_card.setVisible(ended)
        if ended:
            self._run_id = None
            self.answer.display(run.note)
            self.answer.setFocus()
        elif item and item != self._offered:
            self._offered = item
            self._navigation.review(item)
