"""A statement's first rows with Sayso's guess, where the person sets each column and sees the result."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QDialog, QFormLayout, QTableWidget, QTableWidgetItem, QWidget

from agent.payments.banks.banks import Banks
from agent.payments.banks.statements.model import ROLES, Doubt, Preview
from agent.payments.dropped import load
from agent.text.money import money
from agent.text.sizes import counted
from connectors.progress import Progress
from desktop_app.widgets.basic import Banner, Label, TaskBar, button, column, fit_to_screen, heading, row
from desktop_app.widgets.text import one_line, short_date

_WIDEST_COLUMN = 240
_CHECK = "Check Sayso’s guess at the top of each column."


class StatementColumns(QDialog):
    """Is accepted once the answers are stored; the caller then imports the file."""

    def __init__(self, banks: Banks, parent: QWidget, path: Path, layout: str = "") -> None:
        super().__init__(parent)
        self.setWindowTitle("Sayso: the columns of a statement")
        self._banks, self._path, self._layout = banks, path, layout
        self._tried: dict[str, str] = {}
        self._doubts: list[Doubt] = []
        self.roles: list[QComboBox] = []
        self.questions: dict[str, QComboBox] = {}
        self._why = Label(_CHECK)
        self._file, self.outcome = _table("The file's first rows"), _table("The lines as Sayso reads them")
        self._form = QFormLayout()
        self._form.setRowWrapPolicy(QFormLayout.RowWrapPolicy.WrapLongRows)
        self._count, self._notes, self.task = heading("", 1.0), Banner(), TaskBar()
        self._import = button("&Import", self._settle, primary=True)
        remembered = Label("Sayso remembers this for files with the same columns.", muted=True)
        buttons = row(remembered, button("Cancel", self.reject), self._import)
        buttons.setStretch(0, 1)
        top = heading(one_line(path.name, 80)), self._why, self._file, self._form
        column(*top, self._count, self.outcome, self._notes, self.task, buttons, on=self, margin=18)
        fit_to_screen(self, 940, 700)
        self.finished.connect(self.task.cancel)
        self.finished.connect(self.deleteLater)
        self._refresh()

    def _refresh(self) -> None:
        tried, layout = dict(self._tried), self._layout

        def work(progress: Progress) -> Preview:
            file = load(self._path)
            return self._banks.preview(file.name, file.data, layout, tried, progress)

        self._import.setEnabled(False)
        self.task.start(
            "Reading", work, lambda shown: self._show(shown) if tried == self._tried else self._refresh()
        )

    def _show(self, shown: Preview) -> None:
        self._layout, self._doubts = shown.layout, shown.doubts
        self._show_file(shown)
        self._show_questions([doubt for doubt in shown.doubts if doubt.topic != "columns"])
        if cause := next((doubt.cause for doubt in shown.doubts if doubt.topic == "columns"), ""):
            self._why.setText(f"{cause} {_CHECK}")
        lines = [
            [
                short_date(line.day) if line.day and line.booked else "Not booked",
                money(-line.amount, line.currency) if line.amount < 0 else "",
                money(line.amount, line.currency) if line.amount >= 0 else "",
                line.name,
                line.text,
            ]
            for line in shown.lines
        ]
        _fill(self.outcome, ["Date", "Money out", "Money in", "Name", "Purpose"], lines, 0)
        self._count.setText(
            "Sayso cannot read it this way"
            if shown.problem
            else f"Sayso reads {counted(shown.count, 'line')}"
        )
        notes = [
            *shown.notes[:2],
            *[f"And {counted(len(shown.notes) - 2, 'more note')}."] * (len(shown.notes) > 2),
        ]
        self._notes.say(shown.problem or "\n".join(notes), "error" if shown.problem else "warning")
        self._import.setEnabled(not shown.problem)

    def _show_file(self, shown: Preview) -> None:
        names = shown.headings or [""] * len(shown.columns)
        names = [one_line(name, 30) or f"Column {number}" for number, name in enumerate(names, 1)]
        if not self.roles:
            self._file.setRowCount(1)
            self._file.setColumnCount(len(names))
            for number, (name, role) in enumerate(zip(names, shown.columns, strict=True)):
                self.roles.append(box := _choice(f"What “{name}” holds", ROLES, role))
                box.currentIndexChanged.connect(partial(self._set_role, box))
                self._file.setCellWidget(0, number, box)
        _fill(self._file, names, shown.rows, 1)

    def _show_questions(self, doubts: list[Doubt]) -> None:
        """The boxes stay while the questions do, so that the keyboard's focus stays too."""
        if list(self.questions) == [doubt.topic for doubt in doubts]:
            return
        while self._form.rowCount():
            self._form.removeRow(0)
        self.questions = {}
        for doubt in doubts:
            self.questions[doubt.topic] = box = _choice(doubt.cause, doubt.choices, doubt.answer)
            box.currentIndexChanged.connect(partial(self._answer, doubt.topic, box))
            self._form.addRow(Label(one_line(doubt.cause, 110), wrap=False), box)

    def _set_role(self, changed: QComboBox, _: int) -> None:
        """A role that only one column can have moves here from where it was."""
        if changed.currentData() not in ("", "text"):
            for box in self.roles:
                if box is not changed and box.currentData() == changed.currentData():
                    box.blockSignals(True)
                    box.setCurrentIndex(0)
                    box.blockSignals(False)
        self._tried["columns"] = ",".join(box.currentData() for box in self.roles)
        self._refresh()

    def _answer(self, topic: str, box: QComboBox, _: int) -> None:
        self._tried[topic] = box.currentData()
        self._refresh()

    def _settle(self) -> None:
        answers = {doubt.topic: doubt.answer for doubt in self._doubts}
        if "columns" in self._tried:
            answers["columns"] = self._tried["columns"]
        self._import.setEnabled(False)
        self.task.start(
            "Saving", lambda _: self._banks.settle(self._layout, answers), lambda _: self.accept()
        )


def _choice(name: str, choices: dict[str, str], chosen: str) -> QComboBox:
    box = QComboBox()
    box.setAccessibleName(name)
    box.setMaxVisibleItems(len(ROLES))
    for value, label in choices.items():
        box.addItem(one_line(label, 60), value)
    box.setCurrentIndex(box.findData(chosen))
    return box


def _table(name: str) -> QTableWidget:
    table = QTableWidget()
    table.setAccessibleName(name)
    table.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
    table.setSelectionMode(QTableWidget.SelectionMode.NoSelection)
    table.setHorizontalScrollMode(QTableWidget.ScrollMode.ScrollPerPixel)
    table.setTabKeyNavigation(False)
    table.setWordWrap(False)
    table.setShowGrid(False)
    table.verticalHeader().hide()
    table.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
    table.horizontalHeader().setStretchLastSection(True)
    table.horizontalHeader().setHighlightSections(False)
    return table


def _fill(table: QTableWidget, names: Sequence[str], rows: Sequence[Sequence[str]], first: int) -> None:
    table.setColumnCount(len(names))
    table.setHorizontalHeaderLabels(names)
    table.setRowCount(first + len(rows))
    for at, cells in enumerate(rows, first):
        for number in range(len(names)):
            text = cells[number] if number < len(cells) else ""
            table.setItem(at, number, QTableWidgetItem(one_line(text, 120)))
    table.resizeRowsToContents()
    table.resizeColumnsToContents()
    for number in range(len(names)):
        table.setColumnWidth(number, min(table.columnWidth(number) + 16, _WIDEST_COLUMN))
