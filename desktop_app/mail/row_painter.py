"""Draws the rows of the mail list."""

from collections.abc import Collection, Sequence

from PySide6.QtCore import QModelIndex, QObject, QPersistentModelIndex, QRect, Qt
from PySide6.QtGui import QFontMetrics, QPainter
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from agent.inbox.lines import Line
from desktop_app.mail.entries import Entry, badge, gist
from desktop_app.widgets import theme
from desktop_app.widgets.painting import AVATAR, draw_at_end, draw_avatar, draw_icon_at_end, draw_text
from desktop_app.widgets.text import sentence, short_time

_INSET, _PADDING, _LEAST_PREVIEW = 18, 9, 110
_ICONS = {
    "pay": "payment",
    "answer": "question",
    "attention": "alert",
    "draft": "write",
    "unreadable": "alert",
}


def _line_height() -> int:
    return QFontMetrics(theme.font()).height() + 2


def row_height(kind: str) -> int:
    lines = {"task": 3, "mail": 2, "sender": 2}.get(kind, 1)
    return lines * _line_height() + 2 * _PADDING - (4 if kind == "folded" else 0)


def draw_heading(painter: QPainter, row: QRect, entry: Entry) -> None:
    area, strong = row.adjusted(_INSET, theme.TIGHT, -12, 0), entry.kind == "heading"
    taken = draw_text(painter, area, entry.text, theme.font(strong=strong), "text" if strong else "accent")
    count = f"{entry.count:,}" if entry.count else ""
    draw_text(painter, area.adjusted(taken + theme.GAP, 0, 0, 0), count, theme.font(), "muted")
    draw_at_end(painter, area, "Most pressing first" if entry.text == "Needs you" else "", "muted")


class RowPainter(QStyledItemDelegate):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.entries: Sequence[Entry] = ()
        self.unread: Collection[str] = ()
        self.flagged: Collection[str] = ()

    def is_unread(self, entry: Entry) -> bool:
        return any(key in self.unread for line in entry.lines for key in line.in_inbox)

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        entry, area = self.entries[index.row()], option.rect.adjusted(_INSET, _PADDING, -12, -_PADDING)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if entry.lines:
            self._ground(painter, option)
            self._conversation(painter, area, entry, bool(option.state & QStyle.StateFlag.State_Selected))
        else:
            draw_heading(painter, option.rect, entry)
        painter.restore()

    def _ground(self, painter: QPainter, option: QStyleOptionViewItem) -> None:
        selected = option.state & QStyle.StateFlag.State_Selected
        if selected or option.state & QStyle.StateFlag.State_MouseOver:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.colour("selected" if selected else "hover"))
            painter.drawRoundedRect(option.rect.adjusted(4, 1, -2, -1), 8, 8)

    def _conversation(self, painter: QPainter, area: QRect, entry: Entry, selected: bool) -> None:
        line, unread, height = entry.lines[0], self.is_unread(entry), _line_height()
        folded = entry.kind == "folded"
        first = QRect(area.left() + AVATAR + 10, area.top() - 2 * folded, area.width() - AVATAR - 10, height)
        second, third = first.translated(0, height), first.translated(0, 2 * height)
        face = QRect(area.left(), area.top() + height - AVATAR // 2, AVATAR, AVATAR)
        if unread:
            dot = (
                (first.left() - 14, first.center().y() - 2)
                if folded
                else (face.left() - 10, face.center().y() - 2)
            )
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.colour("accent"))
            painter.drawEllipse(*dot, 6, 6)
        self._time(painter, first, line)
        if folded:
            draw_text(painter, first, entry.title, theme.font(strong=unread), "text")
            return
        icon = "" if line.mail and not line.mail.unreadable else _ICONS.get(line.state, "waiting")
        address = line.mail.sender if line.mail and not line.mail.in_sent else line.who
        draw_avatar(painter, face, line.who.removeprefix("To "), address, icon)
        count = entry.count or line.size
        taken = draw_text(
            painter, first.adjusted(0, 0, -26 * (count > 1), 0), line.who, theme.font(strong=unread), "text"
        )
        if count > 1:
            draw_text(
                painter, first.adjusted(taken + 6, 0, 0, 0), str(count), theme.font(theme.SMALL), "muted"
            )
        if entry.kind == "sender":
            draw_icon_at_end(painter, second, "down" if entry.is_open else "right", "muted")
            draw_text(
                painter, second, " · ".join(one.subject for one in entry.lines[:6]), theme.font(), "muted"
            )
            return
        words, colour, ground = badge(line)
        draw_at_end(painter, second, words, colour, "base" if selected and ground else ground)
        subject = "" if line.state == "unreadable" else entry.title
        taken = draw_text(painter, second, subject, theme.font(), "text")
        rest = third if entry.kind == "task" else second.adjusted(taken + theme.GAP * bool(taken), 0, 0, 0)
        if rest.width() > _LEAST_PREVIEW:
            draw_text(
                painter,
                rest,
                sentence(gist(line)),
                theme.font(),
                "alert" if line.state == "suspect" else "muted",
            )

    def _time(self, painter: QPainter, area: QRect, line: Line) -> None:
        draw_at_end(painter, area, short_time(line.at), "muted")
        if line.mail and line.mail.has_attachment:
            draw_icon_at_end(painter, area, "attachment", "faint")
        if any(key in self.flagged for key in (line.key, *line.in_inbox)):
            draw_icon_at_end(painter, area, "flag", "alert")
