"""Each run's timeline, live: what it read, what it concluded and what it will do. Any step can be rewound."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QComboBox, QDialog, QSplitter, QWidget

from agent.gate.gate import Gate
from agent.runs import rewind
from agent.runs.runner import UNFINISHED, Runner
from agent.store.tables import Run, RunState, Step
from desktop_app.widgets.basic import (
    Banner,
    Label,
    button,
    card,
    clear,
    column,
    fit_to_screen,
    heading,
    line_edit,
    row,
    scrolling,
)
from desktop_app.widgets.navigation import Navigation
from desktop_app.widgets.rows import Row, RowList
from desktop_app.widgets.tasks import in_background
from desktop_app.widgets.text import short_time
from desktop_app.widgets.text_box import TextBox
from desktop_app.widgets.watcher import Watcher

_STATES = {
    RunState.READY: ("Working", "It carries on by itself until it needs you."),
    RunState.ASKING: ("Waits for your answer", "Next: once you have answered, it carries on."),
    RunState.AT_GATE: (
        "Waits for your say-so",
        "Nothing happens without your yes.",
    ),
    RunState.FINISHED: ("Finished", ""),
    RunState.FAILED: ("Could not finish", ""),
    RunState.STOPPED: ("Stopped", ""),
}


class ScratchpadPage(QWidget):
    def __init__(self, gate: Gate, runner: Runner, navigation: Navigation, watcher: Watcher) -> None:
        super().__init__()
        self._gate = gate
        self._runner = runner
        self._navigation = navigation
        self._chosen: int | None = None
        self._drawn: object = None
        self.list = RowList(
            "Runs", "No work yet\nEach step that Sayso takes for a reply or a job is shown here.", "write"
        )
        self.list.selected.connect(lambda run_id: self.reveal(run_id) if run_id else None)
        self._error = Banner()
        self._live = TextBox("The draft so far", style="quote")
        self._timeline = column(spacing=6)
        content = QWidget()
        column(self._timeline, self._live, None, on=content)
        self.hint = line_edit("Hint", hint="Add a hint, such as “keep it short”")
        self.hint.returnPressed.connect(self._add_hint)
        self._stop = button("Stop", lambda: self._do(runner.stop, "You stopped it."))
        self._controls = QWidget()
        row(self.hint, button("Add", self._add_hint), self._stop, on=self._controls)
        self._controls.hide()
        sides = QSplitter(childrenCollapsible=False, handleWidth=12)
        sides.addWidget(self.list)
        self._beside = card(scrolling(content, "Timeline"), self._controls)
        sides.addWidget(self._beside)
        sides.setSizes([320, 540])
        column(self._error, sides, on=self).setStretch(1, 1)
        self._loader = watcher.watch(self, {"runs", "queue"}, self._load, self._show, self._error.error)
        watcher.drafting.connect(self._show_draft)

    def reveal(self, run_id: int) -> None:
        if run_id != self._chosen:
            self._chosen = run_id
            self._loader.reload()

    def _load(self) -> tuple[list[Run], Run | None, list[Step]]:
        chosen = self._chosen
        runs = self._runner.latest(200)
        run = self._runner.get(chosen) if chosen else next(iter(runs), None)
        return runs, run, rewind.steps_of(self._gate, run.id) if run else []

    def _show(self, loaded: tuple[list[Run], Run | None, list[Step]]) -> None:
        runs, run, steps = loaded
        self._beside.setVisible(bool(runs))
        with QSignalBlocker(self.list):
            self.list.show_rows([_row(one) for one in runs])
            if run is None or self._chosen not in (None, run.id):
                return
            self._chosen = run.id
            self.list.select(run.id)
        if self._drawn != (look := (run.id, run.state, run.note, len(steps))):
            self._drawn = look
            self._draw(run, steps)

    def _draw(self, run: Run, steps: list[Step]) -> None:
        clear(self._timeline)
        self._live.display("")
        self._timeline.addWidget(heading(run.title, 1.15))
        if run.branch_of:
            earlier = button("Show it", partial(self.reveal, run.branch_of))
            self._timeline.addWidget(Banner("This branched off an earlier run.", "info", earlier))
        for hint in run.input.get("hints", []):
            self._timeline.addWidget(Banner(f"Your hint: {hint}"))
        for number, step in enumerate(steps, 1):
            back = button("Rewind…", partial(self._rewind, step), role="small")
            back.setAccessibleName(f"Rewind to step {number}")
            when = Label(short_time(step.at), muted=True, wrap=False)
            line = row(when, TextBox(f"Step {number}", step.account), back)
            for widget in (when, back):
                line.setAlignment(widget, Qt.AlignmentFlag.AlignTop)
            self._timeline.addLayout(line)
        state, following = _STATES[run.state]
        waits = run.state in (RunState.ASKING, RunState.AT_GATE)
        review = [button("Review", partial(self._navigation.follow, run.id))] if waits else []
        tone = "error" if run.state == RunState.FAILED else "info"
        self._timeline.addWidget(Banner(f"{state}. {run.note or following}", tone, *review))  # type: ignore[arg-type]
        self._controls.setVisible(run.state in UNFINISHED)

    def _show_draft(self, run_id: int, text: str) -> None:
        if run_id == self._chosen:
            self._live.display(text)

    def _do(self, work: Callable[[int, str], Run | None], text: str) -> None:
        def done(branch: Run | None) -> None:
            self._error.say("")
            self.hint.clear()
            if branch:
                self.reveal(branch.id)

        if self._chosen:
            in_background(self, partial(work, self._chosen, text), done, self._error.error)

    def _add_hint(self) -> None:
        self._do(partial(rewind.add_hint, self._gate, self._runner), self.hint.text())

    def _rewind(self, step: Step) -> None:
        RewindDialog(self._gate, self._runner, self, step).open()


class RewindDialog(QDialog):
    def __init__(self, gate: Gate, runner: Runner, page: ScratchpadPage, step: Step) -> None:
        super().__init__(page)
        self._gate = gate
        self._runner = runner
        self._page, self._step = page, step
        self.setWindowTitle("Sayso: rewind")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        fit_to_screen(self, 600, 440)
        self.boxes = {blank["name"]: self._box(blank) for blank in step.form}
        content = QWidget()
        parts = [
            part
            for blank in step.form
            for part in (Label(blank["label"], muted=True), self.boxes[blank["name"]])
        ]
        column(*(parts or [TextBox("The step", step.account)]), None, on=content, spacing=4)
        about = "Change what is wrong, or change nothing to have the step done again. " if step.form else ""
        about += "What this run has waiting is withdrawn. What was sent stays sent."
        self._error = Banner()
        buttons = row(
            button("Cancel", self.reject), None, button("Carry on from here", self._go, primary=True)
        )
        column(
            heading("Rewind"),
            Label(about),
            scrolling(content, "The step"),
            self._error,
            buttons,
            on=self,
            margin=16,
        )

    def _box(self, blank: dict[str, Any]) -> QComboBox | TextBox:
        now = rewind.as_text(self._step, blank["name"])
        if not blank["choices"]:
            text = TextBox(blank["label"])
            text.begin_editing(now)
            return text
        box = QComboBox()
        box.setAccessibleName(blank["label"])
        for value, label in blank["choices"].items():
            box.addItem(label, value)
        box.setCurrentIndex(box.findData(now))
        return box

    def _go(self) -> None:
        step = self._step
        typed = {
            n: box.toPlainText() if isinstance(box, TextBox) else box.currentData()
            for n, box in self.boxes.items()
        }
        edits = {name: text for name, text in typed.items() if text != rewind.as_text(step, name)}

        def done(branch: Run) -> None:
            self._page.reveal(branch.id)
            self.accept()

        work = partial(rewind.rewind, self._gate, self._runner, step.run_id, step.id, edits)
        in_background(self, work, done, self._error.error)


def _row(run: Run) -> Row:
    failed = run.state == RunState.FAILED
    return Row(run.id, run.title, _STATES[run.state][0], short_time(run.created_at), "alert" * failed, failed)
