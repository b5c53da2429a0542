"""A list of two-line rows that stays quick with thousands of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, QRect, QSize, Qt, Signal
from PySide6.QtGui import QFontMetrics, QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from desktop_app.widgets import theme
from desktop_app.widgets.painting import draw_at_end, draw_emptiness, draw_text
from desktop_app.widgets.text import one_line, tooltip

Index = QModelIndex | QPersistentModelIndex


@dataclass(frozen=True)
class Row:
    key: Any
    title: str
    detail: str = ""
    side: str = ""
    icon: str = ""
    alert: bool = False
    amount: str = ""
    """Stands where `side` would, and stands out."""
    late: bool = False
    group: str = ""
    """A heading, drawn above the first of the rows that share it."""


class _Model(QAbstractListModel):
    rows: Sequence[Row] = ()

    def rowCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return 0 if parent.isValid() else len(self.rows)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        row = self.rows[index.row()]
        if role in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.AccessibleTextRole):
            return one_line(f"{row.title}. {row.detail} {row.side}{row.amount}", 400)
        return (
            tooltip(f"{row.title}\n{row.detail}"[:600].strip())
            if role == Qt.ItemDataRole.ToolTipRole
            else None
        )


def _heading_height(option: QStyleOptionViewItem, index: Index) -> int:
    rows, number = index.model().rows, index.row()  # type: ignore[attr-defined]
    begins = rows[number].group != (rows[number - 1].group if number else "")
    return option.fontMetrics.height() + 16 if begins else 0


class _Painter(QStyledItemDelegate):
    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(100, option.fontMetrics.height() * 2 + 20 + _heading_height(option, index))

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        row: Row = index.model().rows[index.row()]  # type: ignore[attr-defined]
        whole = option.rect.adjusted(0, above := _heading_height(option, index), 0, 0)
        area, line = whole.adjusted(12, 9, -12, -9), option.fontMetrics.height() + 1
        painter.save()
        if above:
            title = QRect(area.left() + theme.TIGHT, option.rect.top() + theme.TIGHT, area.width(), above - 4)
            draw_text(painter, title, row.group, theme.font(strong=True), "text")
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        selected = option.state & QStyle.StateFlag.State_Selected
        if selected or option.state & QStyle.StateFlag.State_MouseOver:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.colour("selected" if selected else "hover"))
            painter.drawRoundedRect(whole.adjusted(3, 2, -3, -1), 8, 8)
        tone = "alert" if row.alert else "caution" if row.late else "muted"
        if row.icon:
            icon = theme.icon(row.icon, tone)
            icon.paint(painter, QRect(area.left(), area.center().y() - 9, 20, 20))
            area.setLeft(area.left() + 32)
        top = QRect(area.left(), area.top(), area.width(), line if row.detail else area.height())
        draw_text(painter, top.translated(0, line + 1), row.detail, theme.font(), tone)
        draw_at_end(painter, top, row.side, "muted")
        if row.amount:
            strong = theme.font(strong=True)
            left = top.width() - QFontMetrics(strong).horizontalAdvance(row.amount) - 2
            draw_text(painter, top.adjusted(max(left, 0), 0, 0, 0), row.amount, strong, "text")
            top.setWidth(left - theme.GAP)
        draw_text(painter, top, row.title, theme.font(), "text")
        painter.restore()


class RowList(QListView):
    opened = Signal(object)
    """The key of a row that was double-clicked, or had Enter pressed on it."""
    selected = Signal(object)

    def __init__(self, name: str, when_empty: str, icon: str = "", *, bare: bool = False) -> None:
        super().__init__()
        self.setMouseTracking(True)
        self.when_empty = when_empty
        self._icon = icon
        self._model = _Model(self)
        self.setAccessibleName(name)
        self.setProperty("role", "bare" if bare else "rows")
        self.setModel(self._model)
        self.setItemDelegate(_Painter(self))
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.doubleClicked.connect(lambda: self.opened.emit(self.current_key()))
        self.selectionModel().currentChanged.connect(lambda: self.selected.emit(self.current_key()))

    @property
    def rows(self) -> Sequence[Row]:
        return self._model.rows

    def show_rows(self, rows: Sequence[Row]) -> None:
        """Keeps the selection and the place."""
        if rows == self._model.rows:
            self.viewport().update()
            return
        key, place = self.current_key(), self.verticalScrollBar().value()
        self.setUniformItemSizes(not (rows and rows[0].group))
        self._model.beginResetModel()
        self._model.rows = rows
        self._model.endResetModel()
        if not self.select(key):
            self.selected.emit(None)
        self.verticalScrollBar().setValue(place)

    def select(self, key: Any) -> bool:
        for number, row in enumerate(self._model.rows):
            if key is not None and row.key == key:
                self.setCurrentIndex(self._model.index(number))
                return True
        return False

    def step(self, by: int) -> None:
        if 0 <= (number := self.currentIndex().row() + by) < len(self.rows):
            self.setCurrentIndex(self._model.index(number))

    def current_key(self) -> Any:
        index = self.currentIndex()
        return self._model.rows[index.row()].key if index.isValid() else None

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.currentIndex().isValid():
            self.opened.emit(self.current_key())
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self._model.rows and self.when_empty:
            with QPainter(self.viewport()) as painter:
                draw_emptiness(painter, self.viewport().rect(), self.when_empty, self._icon)
