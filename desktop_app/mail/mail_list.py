"""The list of mails. A table of one column, which places rows of unequal height far quicker than a list."""

from collections.abc import Sequence

from PySide6.QtCore import (
    QAbstractListModel,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QRect,
    Qt,
    Signal,
)
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableView

from agent.inbox.lines import Line
from desktop_app.mail.entries import Entry, badge
from desktop_app.mail.row_painter import RowPainter, draw_heading, row_height
from desktop_app.widgets import theme
from desktop_app.widgets.rows import Index
from desktop_app.widgets.text import one_line, short_time

_Flag = QItemSelectionModel.SelectionFlag
_CHOOSABLE = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable


class _Model(QAbstractListModel):
    def __init__(self, painter: RowPainter) -> None:
        super().__init__(painter)
        self._painter = painter

    def rowCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return 0 if parent.isValid() else len(self._painter.entries)

    def flags(self, index: Index) -> Qt.ItemFlag:
        if not index.isValid() or (kind := self._painter.entries[index.row()].kind) == "heading":
            return Qt.ItemFlag.NoItemFlags
        return Qt.ItemFlag.ItemIsEnabled if kind == "more" else _CHOOSABLE

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        if role != Qt.ItemDataRole.AccessibleTextRole:
            return None
        entry = self._painter.entries[index.row()]
        if not entry.lines:
            return f"{entry.text} {entry.count or ''}"
        line, count = entry.lines[0], f"{entry.count} mails" if entry.count else ""
        unread = "Unread" if self._painter.is_unread(entry) else ""
        told = (unread, line.who, count, line.subject, badge(line)[0], short_time(line.at), line.detail)
        return one_line(". ".join(filter(None, told)), 400)


class MailList(QTableView):
    chosen = Signal()
    """The selection has changed."""
    wants_more = Signal()

    def __init__(self) -> None:
        super().__init__(showGrid=False)
        self.setTabKeyNavigation(False)
        self.setMouseTracking(True)
        self._refilling = False
        self.painter = RowPainter(self)
        self._model = _Model(self.painter)
        self.setAccessibleName("Mails")
        self.setProperty("role", "bare")
        self.setModel(self._model)
        self.setItemDelegate(self.painter)
        self.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.setVerticalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.verticalScrollBar().setSingleStep(24)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.horizontalHeader().hide()
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(1)
        self.verticalHeader().setDefaultSectionSize(row_height("mail"))
        self.verticalScrollBar().valueChanged.connect(self._on_scroll)
        self.clicked.connect(self._on_click)
        self.selectionModel().selectionChanged.connect(
            lambda: None if self._refilling else self.chosen.emit()
        )

    @property
    def entries(self) -> Sequence[Entry]:
        return self.painter.entries

    def chosen_entries(self) -> list[Entry]:
        numbers = {index.row() for index in self.selectedIndexes()}
        return [self.entries[number] for number in sorted(numbers) if self.entries[number].lines]

    def chosen_lines(self) -> list[Line]:
        return list({line.key: line for entry in self.chosen_entries() for line in entry.lines}.values())

    def choose(self, key: str) -> bool:
        """By an entry's key, or that of any mail in it."""
        for number, entry in enumerate(self.entries):
            if entry.key == key or (
                entry.kind != "sender" and any(key in line.in_inbox for line in entry.lines)
            ):
                self._go_to(number)
                return True
        return False

    def step(self, by: int) -> None:
        """With nothing chosen, to the first."""
        start = self.currentIndex().row() + by if self.chosen_entries() else 0
        numbers = (
            range(start, -1, -1) if by < 0 and self.chosen_entries() else range(start, len(self.entries))
        )
        if (number := next((n for n in numbers if self.entries[n].lines), None)) is not None:
            self._go_to(number)
        elif by > 0:
            self.wants_more.emit()

    def show_entries(self, entries: Sequence[Entry], *, same_list: bool) -> None:
        """Keeps the selection. If what was chosen has left its place, what came after it is chosen."""
        before, place = self.chosen_entries(), self.verticalScrollBar().value()
        after = [entry.key for entry in self.entries[self.currentIndex().row() + 1 :][:2000] if entry.lines]
        self._refilling = True
        for rows in ((), entries):  # emptied first, or the table would keep the old heights
            self._model.beginResetModel()
            self.painter.entries = rows
            self._model.endResetModel()
        heights = {kind: row_height(kind) for kind in ("heading", "task", "folded", "more")}
        for number, entry in enumerate(entries):
            if entry.kind in heights:
                self.setRowHeight(number, heights[entry.kind])
        numbers = {entry.key: number for number, entry in enumerate(entries) if entry.lines}
        kept = [numbers[entry.key] for entry in before if entry.key in numbers]
        is_done = len(before) == len(kept) == 1 and before[0].kind == "task" != entries[kept[0]].kind
        if same_list and before and numbers and (is_done or not kept):
            kept = [next((numbers[key] for key in after if key in numbers), max(numbers.values()))]
        self._select(kept if same_list else [])
        self.updateGeometries()
        self.verticalScrollBar().setValue(place if same_list else 0)
        self._refilling = False
        self.chosen.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        """The heading of the section at the top stays there."""
        super().paintEvent(event)
        above = (self.entries[number] for number in range(self.rowAt(0), -1, -1))
        if self.verticalScrollBar().value() and (
            top := next((one for one in above if one.kind == "heading"), None)
        ):
            band = QRect(0, 0, self.viewport().width(), row_height("heading"))
            with QPainter(self.viewport()) as painter:
                painter.fillRect(band, theme.colour("base"))
                painter.fillRect(QRect(0, band.bottom(), band.width(), 1), theme.colour("line"))
                draw_heading(painter, band, top)

    def _on_click(self, index: QModelIndex) -> None:
        if self.entries[index.row()].kind == "more":
            self.wants_more.emit()

    def _on_scroll(self, place: int) -> None:
        self.viewport().update()
        if not self._refilling and place >= self.verticalScrollBar().maximum() - 2 * self.height():
            self.wants_more.emit()

    def _select(self, numbers: list[int]) -> None:
        selection = QItemSelection()
        for number in numbers:
            selection.select(self._model.index(number), self._model.index(number))
        self.selectionModel().select(selection, _Flag.ClearAndSelect)
        if numbers:
            self.selectionModel().setCurrentIndex(self._model.index(numbers[0]), _Flag.NoUpdate)

    def _go_to(self, number: int) -> None:
        self.selectionModel().setCurrentIndex(self._model.index(number), _Flag.ClearAndSelect)
        for near in (max(number - 1, 0), min(number + 1, len(self.entries) - 1), number):
            self.scrollTo(self._model.index(near))
