"""The whole action, field by field, with each warning at the field that it concerns."""

from collections.abc import Sequence
from itertools import accumulate

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QGridLayout, QVBoxLayout, QWidget

from agent.gate.gate import Review
from agent.gate.kind import Field
from agent.oversight.changes import Change
from agent.text.money import money, plain_decimal
from desktop_app.review.cautions import CautionBanner
from desktop_app.widgets import theme
from desktop_app.widgets.basic import Banner, Label, column, small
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
        self._rows: dict[str, list[QWidget]] = {}
        self._sum = _sum_in(review)
        first_keys = accumulate((len(caution.choices) for caution in review.cautions), initial=1)
        self.banners = list(map(CautionBanner, review.cautions, first_keys))
        for banner in self.banners:
            banner.responded.connect(self.responded)
        names = {field.name for field in self._fields}
        general = [banner for banner in self.banners if banner.caution.field not in names]
        remarks = review.action.context.get("remarks", []) if with_remarks else []
        self._grid = QGridLayout()
        self._grid.setVerticalSpacing(6)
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
        cells = [cell for one in self._fields if one.style != "quote" for cell in self._rows[one.name]]
        return max((cell.geometry().bottom() for cell in cells if not cell.isHidden()), default=0)

    def _value(self, name: str) -> str:
        editor = self._editors[name]
        return editor.toPlainText() if isinstance(editor, TextBox) else str(editor.choices.currentData())

    def _add(self, field: Field, origin: dict[str, str]) -> None:
        banners = [banner for banner in self.banners if banner.caution.field == field.name]
        for banner in banners:
            banner.mark_chosen(field.value)
        changes = [change for change in self._changes if change.field == field.name]
        notes = [*banners, *(Banner(change.text, "success") for change in changes)]
        editor: TextBox | FileList | _ChoiceBox
        if field.style == "files":
            editor = FileList(field.files)
        elif field.style == "choice":
            editor = _ChoiceBox(field)
        elif field.name == "amount" and self._sum:
            editor = TextBox(field.label, self._sum, "sum")
        else:
            editor = TextBox(field.label, style=field.style)
            editor.display(field.value, [span for banner in banners for span in banner.caution.spans])
            editor.mark(field.value, [span for change in changes for span in change.spans], "success")
        if not isinstance(editor, FileList):
            self._editors[field.name] = editor
        name, cell = Label(field.label, muted=True), QWidget()
        name.setContentsMargins(0, 3, theme.GAP, 0)
        name.setMaximumWidth(130)
        name.setMinimumWidth(min(130, name.fontMetrics().horizontalAdvance(field.label) + 12))
        parts = column(editor, on=cell, spacing=0)
        if origin.get("label") and origin["source"] != "person":
            parts.addWidget(source := small(f"from {origin['label']}"))
            source.setIndent(3)
        # Above long text a warning cannot be scrolled out of sight before the text is.
        is_long = field.style in ("text", "quote")
        self._span(notes if is_long else [])
        number = self._grid.rowCount()
        self._grid.addWidget(name, number, 0, Qt.AlignmentFlag.AlignTop)
        self._grid.addWidget(cell, number, 1)
        self._span([] if is_long else notes)
        self._rows[field.name] = [name, cell, *notes]
        is_said = field.name == "currency" and self._sum
        if not notes and (is_said or not (field.value or field.files)):
            name.hide()
            cell.hide()

    def _span(self, notes: Sequence[QWidget]) -> None:
        for note in notes:
            self._grid.addWidget(note, self._grid.rowCount(), 0, 1, 2)


def _sum_in(review: Review) -> str:
    """A payment's amount and currency are read as one, and edited apart."""
    details = review.view.details if review.kind.name == "payment" else {}
    return money(plain_decimal(details.get("amount")), details.get("currency"))
