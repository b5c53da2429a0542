"""A small stacked bar chart. Its figures are also its description, for screen readers."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QLocale, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from desktop_app.widgets import theme


class Series(NamedTuple):
    name: str
    colour: str
    values: Sequence[float]


class BarChart(QWidget):
    def __init__(self, title: str) -> None:
        super().__init__()
        self._labels: Sequence[str] = ()
        self._series: Sequence[Series] = ()
        self.setAccessibleName(title)
        self.setMinimumHeight(self.fontMetrics().height() * 9)

    def plot(self, labels: Sequence[str], *series: Series) -> None:
        self._labels, self._series = labels, series
        columns = (
            f"{label}: " + ", ".join(f"{_number(one.values[n])} {one.name}" for one in series)
            for n, label in enumerate(labels)
        )
        self.setAccessibleDescription("; ".join(columns))
        self.update()

    @property
    def has_figures(self) -> bool:
        return any(any(one.values) for one in self._series)

    def paintEvent(self, event: QPaintEvent) -> None:
        totals = [sum(values) for values in zip(*(one.values for one in self._series), strict=True)]
        with QPainter(self) as painter:
            font = painter.font()
            font.setPointSizeF(font.pointSizeF() * 0.88)
            painter.setFont(font)
            painter.setPen(theme.colour("muted"))
            if any(totals):
                self._draw_legend(painter)
                self._draw_bars(painter, totals)
            else:
                painter.drawText(
                    self.rect(), Qt.AlignmentFlag.AlignCenter, "This fills as you approve, edit and deny."
                )

    def _draw_legend(self, painter: QPainter) -> None:
        left, metrics = 0.0, painter.fontMetrics()
        for one in self._series:
            painter.fillRect(QRectF(left, metrics.height() / 2 - 4, 9, 9), theme.colour(one.colour))
            painter.drawText(int(left) + 13, metrics.ascent(), one.name)
            left += metrics.horizontalAdvance(one.name) + 26

    def _draw_bars(self, painter: QPainter, totals: list[float]) -> None:
        line, centre = painter.fontMetrics().height(), Qt.AlignmentFlag.AlignCenter
        floor, width = self.height() - line - 2, self.width() / len(totals)
        scale = (floor - 2 * line - 4) / max(totals)
        painter.fillRect(QRectF(0, floor, self.width(), 1), theme.colour("line"))
        for n, (label, total) in enumerate(zip(self._labels, totals, strict=True)):
            top = float(floor)
            for one in self._series:
                top -= (height := one.values[n] * scale)
                painter.fillRect(
                    QRectF((n + 0.2) * width, top, width * 0.6, height), theme.colour(one.colour)
                )
            if total:
                painter.drawText(QRectF(n * width, top - line, width, line), centre, _number(total))
            painter.drawText(QRectF(n * width, floor + 2, width, line), centre, label)


def _number(value: float) -> str:
    return QLocale().toString(float(value), "f", 0 if value == int(value) else 1)
