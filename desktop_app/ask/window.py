"""A small window that takes a question or a job, with the clipboard and dropped files."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, QMimeData, Qt
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QKeyEvent, QKeySequence
from PySide6.QtWidgets import (
    QApplication,
    QFileDialog,
    QHBoxLayout,
    QLineEdit,
    QPushButton,
    QSizePolicy,
    QWidget,
)

from agent.ask.assistant import LONGEST_PASTE, MOST_FILES, Assistant
from agent.ask.planner import LONGEST_REQUEST
from agent.ask.reminders import Reminders
from agent.ask.result import Request, Result
from agent.store.ask import Reminder
from connectors.errors import Cancelled, SaysoError
from desktop_app.widgets.basic import Label, TaskBar, button, clear, column, fit_to_screen, row, scrolling
from desktop_app.widgets.navigation import Navigation
from desktop_app.widgets.tasks import in_background, on_gui_thread
from desktop_app.widgets.text import full_time, menu_text, one_line, source_name, tooltip
from desktop_app.widgets.text_box import TextBox
from desktop_app.widgets.watcher import Watcher

_EXAMPLES = """Ask about your mail and files, or hand over a job:

When does the lease end?
Yes to Ben, then archive
Send Maya the contract and my VAT number
Forward the hosting invoice to my accountant
What's due? Who hasn't answered? What's on Friday?
Snooze Will's mail till tomorrow
Remind me on Friday to call the bank

Nothing is sent or paid without your say-so."""


class _Field(QLineEdit):
    """Files, and text that is longer than a request, are handed over and never become the request."""

    def __init__(self, hand_over: Callable[[], None]) -> None:
        super().__init__()
        self._hand_over = hand_over
        self.setAccessibleName("Your question or job")
        self.setPlaceholderText("Ask, or hand over a job")
        self.setAcceptDrops(False)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Paste) and _is_material(
            QApplication.clipboard().mimeData()
        ):
            self._hand_over()
        else:
            super().keyPressEvent(event)


class AskWindow(QWidget):
    def __init__(
        self, assistant: Assistant, reminders: Reminders, navigation: Navigation, watcher: Watcher
    ) -> None:
        super().__init__()
        self._assistant = assistant
        self._reminders = reminders
        self._navigation = navigation
        self._pasted = ""
        self._files: list[Path] = []
        self._streamed = ""
        self.setWindowTitle("Sayso: ask")
        self.setAcceptDrops(True)
        fit_to_screen(self, 620, 460)
        self.field = _Field(self.add_clipboard)
        self.field.returnPressed.connect(self.submit)
        self._go = button("Go", self.submit, primary=True)
        self._task = TaskBar()
        self._answer = TextBox("The answer")
        self._examples = Label(_EXAMPLES, muted=True)
        self._given, self._links, self._reminder_rows = (
            column(spacing=4),
            column(spacing=4),
            column(spacing=4),
        )
        content = QWidget()
        column(self._given, self._examples, self._answer, self._links, None, self._reminder_rows, on=content)
        adding = row(
            button("Add the &clipboard", self.add_clipboard),
            button("Add &files…", self._choose_files),
            Label("or drop files here", muted=True, wrap=False),
            None,
        )
        column(
            row(self.field, self._go), adding, self._task, scrolling(content, "Result"), on=self, margin=14
        )
        self._answer.hide()
        watcher.watch(self, {"reminders"}, reminders.all, self._show_reminders)

    def submit(self) -> None:
        if self._task.busy or not self.field.text().strip():
            return
        request = Request(self.field.text(), self._pasted, tuple(self._files))
        self._streamed = ""
        self._show_text("")
        clear(self._links)
        self._go.setEnabled(False)
        on_text = partial(on_gui_thread, self, self._stream)
        take = partial(self._assistant.take, request, on_text=on_text)
        self._task.start("Reading your request", take, self._done, self._failed)

    def add_clipboard(self) -> None:
        self._add(QApplication.clipboard().mimeData())

    def add_files(self, paths: Sequence[Path]) -> None:
        files = list(dict.fromkeys([*self._files, *paths]))
        if len(files) > MOST_FILES:
            self._task.banner.say(f"Sayso takes {MOST_FILES} files at once. Choose fewer.", "error")
            return
        self._hold(self._pasted, files)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if event.mimeData().hasUrls() or event.mimeData().hasText():
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self._add(event.mimeData())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._task.cancel() if self._task.busy else self.close()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            if isinstance(focused := self.focusWidget(), QPushButton):
                focused.click()
        else:
            super().keyPressEvent(event)

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Show and not event.spontaneous():
            self.field.setFocus()
            self.field.selectAll()
            in_background(self, self._assistant.get_ready)
        elif event.type() == QEvent.Type.Close:
            # What was handed over must not ride along with a job on another day.
            self._hold("", [])
        return super().event(event)

    def _add(self, data: QMimeData | None) -> None:
        text = data.text() if data else ""
        if paths := _files_in(data):
            self.add_files(paths)
        elif not text.strip():
            self._task.banner.say("There is no text or file in that.", "error")
        elif len(text) > LONGEST_PASTE:
            self._task.banner.say(f"That is over {LONGEST_PASTE:,} characters. Copy a part of it.", "error")
        else:
            self._hold(text, self._files)

    def _choose_files(self) -> None:
        self.add_files([Path(name) for name in QFileDialog.getOpenFileNames(self, "Add files")[0]])

    def _hold(self, pasted: str, files: list[Path]) -> None:
        self._pasted, self._files = pasted, files
        self._task.banner.say("")
        clear(self._given)
        if pasted:
            self._given.addLayout(_removable(f"Text: {pasted}", partial(self._hold, "", files)))
        for path in files:
            others = [other for other in files if other != path]
            self._given.addLayout(_removable(f"File: {path.name}", partial(self._hold, pasted, others)))
        self.field.setFocus()

    def _stream(self, piece: str) -> None:
        self._streamed += piece
        self._show_text(self._streamed)

    def _show_text(self, text: str) -> None:
        self._examples.hide()
        self._answer.setVisible(bool(text))
        self._answer.display(text)

    def _done(self, result: Result) -> None:
        self._go.setEnabled(True)
        self._show_text(result.text)
        if result.steps_back:
            self._links.addWidget(_link("Undo", partial(self._undo, result)))
        if result.sources:
            self._links.addWidget(Label("From:", muted=True))
        for passage in result.sources:
            link = _link(source_name(passage.title), partial(self._navigation.open_source, passage.source))
            link.setToolTip(tooltip(passage.text[:600]))
            self._links.addWidget(link)
        for item in result.items:
            verb = "Answer" if item.table == "question" else "Review"
            self._links.addWidget(_link(f"{verb}: {item.title}", partial(self._review, item.name)))
        if result.problems:
            self._task.banner.say(" ".join(result.problems), "error")
        elif result.items:
            self._hold("", [])
            self.field.clear()
            # A person who has gone on to other work meanwhile keeps their focus.
            if self.isActiveWindow() and len(result.items) == len(result.lines):
                self._review(result.items[0].name)
                return
        self.field.selectAll()
        if not self.isActiveWindow():
            in_background(self, partial(self._assistant.announce, result))

    def _undo(self, result: Result) -> None:
        clear(self._links)
        self._task.start(
            "Undoing it", lambda _: result.undo(), lambda _: self._show_text("Undone."), self._failed
        )

    def _failed(self, error: SaysoError) -> None:
        self._go.setEnabled(True)
        self._show_text("Cancelled." if isinstance(error, Cancelled) else "")

    def _review(self, item: str) -> None:
        self.close()
        self._show_text("")
        clear(self._links)
        self._examples.show()
        self._navigation.review(item)

    def _show_reminders(self, reminders: list[Reminder]) -> None:
        clear(self._reminder_rows)
        if reminders:
            self._reminder_rows.addWidget(Label("Reminders", muted=True))
        for reminder in reminders:
            remove = partial(self._reminders.remove, reminder.key)
            text = f"{full_time(reminder.due)}: {reminder.text}"
            self._reminder_rows.addLayout(_removable(text, partial(in_background, self, remove)))


def _files_in(data: QMimeData | None) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()] if data else []


def _is_material(data: QMimeData | None) -> bool:
    text = data.text().strip() if data else ""
    return bool(_files_in(data)) or "\n" in text or len(text) > LONGEST_REQUEST // 10


def _link(text: str, clicked: Callable[[], object]) -> QPushButton:
    link = button(menu_text(text), clicked)
    link.setAccessibleName(f"Open {one_line(text)}")
    link.setStyleSheet("text-align: left; padding: 6px 10px;")
    link.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
    return link


def _removable(text: str, remove: Callable[[], object]) -> QHBoxLayout:
    label, act = Label(one_line(text, 140)), button("Remove", remove)
    act.setAccessibleName(f"Remove {one_line(text, 80)}")
    line = row(label, act)
    line.setStretch(0, 1)
    return line
