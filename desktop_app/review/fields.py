"""The whole action, field by field, with each warning at the field that it concerns."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QGridLayout, QVBoxLayout, QWidget

from agent.gate.gate import Review
from agent.gate.kind import Field
from agent.oversight.changes import Change
from desktop_app.review.cautions import CautionBanner
from desktop_app.widgets.basic import Banner, Label, column
from desktop_app.widgets.files import FileList
from desktop_app.widgets.text import one_line
from desktop_app.widgets.text_box import TextBox


class _ChoiceBox(QWidget):
    def __init__(self, field: Field) -> None:
        super().__init__()
        self._shown = TextBox(field.label, field.value, "line")
        self.choices = QComboBox()
        self.choices.setAccessibleName(field.label)
        self.choices.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        for choice in dict.fromkeys((*field.choices, field.value)):
            self.choices.addItem(one_line(choice), choice)
        self.choices.setCurrentIndex(self.choices.findData(field.value))
        column(self._shown, self.choices, on=self)
        self.choices.hide()

    def begin_editing(self) -> None:
        self._shown.hide()
        self.choices.show()


class Fields(QWidget):
    responded = Signal()

    def __init__(self, review: Review, changes: Sequence[Change] = (), *, with_remarks: bool = True) -> None:
        super().__init__()
        self._fields = review.view.fields
        self._changes = changes
        self._editors: dict[str, TextBox | _ChoiceBox] = {}
        self._as_opened: dict[str, str] = {}
        self._rows: dict[str, tuple[QWidget, QWidget]] = {}
        self.banners = [CautionBanner(caution) for caution in review.cautions]
        for banner in self.banners:
            banner.responded.connect(self.responded)
        names = {field.name for field in self._fields}
        general = [banner for banner in self.banners if banner.caution.field not in names]
        remarks = review.action.context.get("remarks", []) if with_remarks else []
        self._grid = QGridLayout()
        self._grid.setVerticalSpacing(4)
        self._grid.setColumnStretch(1, 1)
        self.stack: QVBoxLayout = column(
            *general, *(Banner(remark) for remark in remarks), self._grid, None, on=self, spacing=8
        )
        for field in self._fields:
            self._add(field, review.action.context["origins"].get(field.name, {}))

    def begin_editing(self) -> None:
        for field in self._fields:
            if not field.editable or field.style == "files":
                continue
            for part in self._rows[field.name]:
                part.show()
            editor = self._editors[field.name]
            editor.begin_editing(field.value) if isinstance(editor, TextBox) else editor.begin_editing()
            self._as_opened[field.name] = self._value(field.name)
        editable = [field for field in self._fields if field.editable]
        first = next((field for field in editable if field.style == "text"), editable[0])
        self._editors[first.name].setFocus()

    def changes(self) -> dict[str, str]:
        return {name: now for name, before in self._as_opened.items() if (now := self._value(name)) != before}

    def end_of_reading(self) -> int:
        """How far down the person must scroll: past everything but a quoted original."""
        cells = [self._rows[field.name][1] for field in self._fields if field.style != "quote"]
        return max((cell.geometry().bottom() for cell in cells if not cell.isHidden()), default=0)

    def _value(self, name: str) -> str:
        editor = self._editors[name]
        return editor.toPlainText() if isinstance(editor, TextBox) else str(editor.choices.currentData())

    def _add(self, field: Field, origin: dict[str, str]) -> None:
        banners = [banner for banner in self.banners if banner.caution.field == field.name]
        changes = [change for change in self._changes if change.field == field.name]
        notes = [*banners, *(Banner(change.text, "success") for change in changes)]
        editor: TextBox | FileList | _ChoiceBox
        if field.style == "files":
            editor = FileList(field.files)
        elif field.style == "choice":
            editor = _ChoiceBox(field)
        else:
            editor = TextBox(field.label, style=field.style)
            editor.display(field.value, [span for banner in banners for span in banner.caution.spans])
            editor.mark(field.value, [span for change in changes for span in change.spans], "success")
        named = origin.get("label") and origin["source"] != "person"
        source = [Label(f" from {origin['label']}", muted=True)] if named else []
        # Above long text a warning cannot be scrolled out of sight before the text is.
        is_long = field.style in ("text", "quote")
        parts = [*notes, editor, *source] if is_long else [editor, *source, *notes]
        name, cell = Label(field.label, muted=True), QWidget()
        name.setContentsMargins(0, 3, 6, 0)
        name.setMaximumWidth(130)
        name.setMinimumWidth(min(130, name.fontMetrics().horizontalAdvance(field.label) + 10))
        column(*parts, on=cell, spacing=3)
        place = partial(self._grid.addWidget, alignment=Qt.AlignmentFlag.AlignTop)
        if is_long:
            self._grid.setRowMinimumHeight(self._grid.rowCount(), 4)
        number = self._grid.rowCount()
        place(name, number, 0)
        self._grid.addWidget(cell, number, 1)
        self._rows[field.name] = name, cell
        if not isinstance(editor, FileList):
            self._editors[field.name] = editor
        if not (field.value or field.files or notes):
            name.hide()
            cell.hide()
