"""What lists and tiles draw by hand: a line of text, initials in a circle, and a small label."""

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QFont, QFontMetrics, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from desktop_app.widgets import theme
from desktop_app.widgets.text import one_line

AVATAR = 34
_TITLES = ("dr", "prof", "mr", "mrs", "ms", "the")
_MIDDLE = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignAbsolute


def draw_text(
    painter: QPainter,
    area: QRect,
    text: str,
    font: QFont,
    colour: str,
    cut: Qt.TextElideMode = Qt.TextElideMode.ElideRight,
) -> int:
    """Returns the width that it took."""
    metrics = QFontMetrics(font)
    fitted = metrics.elidedText(one_line(text), cut, area.width())
    painter.setFont(font)
    painter.setPen(theme.colour(colour))
    painter.drawText(area, _MIDDLE | Qt.AlignmentFlag.AlignLeft, fitted)
    return metrics.horizontalAdvance(fitted)


def draw_at_end(painter: QPainter, area: QRect, text: str, colour: str, ground: str = "") -> None:
    """Small text, on a rounded `ground` if there is one. `area` is shortened by the room that it took."""
    if not text:
        return
    font, text = theme.font(theme.SMALL, strong=colour != "muted" and bool(ground)), one_line(text, 40)
    width = QFontMetrics(font).horizontalAdvance(text) + (14 if ground else 1)
    place = QRect(area.right() - width + 1, area.top(), width, area.height())
    if ground:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.colour(ground))
        painter.drawRoundedRect(place, 5, 5)
    painter.setFont(font)
    painter.setPen(theme.colour(colour))
    painter.drawText(place, Qt.AlignmentFlag.AlignCenter, text)
    area.setRight(place.left() - theme.GAP)


def draw_icon_at_end(painter: QPainter, area: QRect, icon: str, colour: str) -> None:
    theme.icon(icon, colour).paint(painter, QRect(area.right() - 13, area.center().y() - 6, 14, 14))
    area.setRight(area.right() - 14 - theme.TIGHT)


def draw_emptiness(painter: QPainter, area: QRect, text: str, icon: str) -> None:
    """In place of an empty list. The first line is a heading, and the rest says what would fill the list."""
    title, _, rest = text.partition("\n")
    flags = Qt.AlignmentFlag.AlignHCenter | Qt.TextFlag.TextWordWrap
    side, has_icon = max(theme.MARGIN, (area.width() - 360) // 2), icon and area.height() > 170
    below = area.adjusted(side, area.height() // 2 - (0 if has_icon else 28), -side, 0)
    if has_icon:
        disc = QRect(area.center().x() - 28, below.top() - 68, 56, 56)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.colour("selected"))
        painter.drawEllipse(disc)
        theme.icon(icon, "accent").paint(painter, disc.adjusted(14, 14, -14, -14))
    for words, font, colour in (
        (title, theme.font(theme.SUBTITLE, strong=True), "text"),
        (rest, theme.font(), "muted"),
    ):
        painter.setFont(font)
        painter.setPen(theme.colour(colour))
        below.setTop(painter.drawText(below, flags, words).bottom() + theme.GAP)


class Emptiness(QWidget):
    def __init__(self, icon: str = "", text: str = "") -> None:
        super().__init__()
        self.setMinimumHeight(200)
        self.say(icon, text)

    def say(self, icon: str, text: str) -> None:
        self._icon, self._text = icon, text
        self.setAccessibleName(text)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            draw_emptiness(painter, self.rect(), self._text, self._icon)


def initials(name: str) -> str:
    words = [word for word in name[:100].partition("@")[0].replace(".", " ").split() if word[0].isalnum()]
    words = [word for word in words if word.lower() not in _TITLES] or words
    return "".join(word[0] for word in words[:2]).upper() or "?"


def draw_avatar(painter: QPainter, area: QRect, name: str, address: str, icon: str = "") -> None:
    ground, letters = (
        (theme.colour("hover"), theme.colour("muted")) if icon else theme.avatar_colours(address)
    )
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(ground)
    painter.drawEllipse(area)
    if icon:
        theme.icon(icon).paint(painter, area.adjusted(8, 8, -8, -8))
        return
    painter.setFont(theme.font(theme.SMALL, strong=True))
    painter.setPen(letters)
    painter.drawText(area, Qt.AlignmentFlag.AlignCenter, initials(name))


class Avatar(QWidget):
    def __init__(self, name: str, address: str) -> None:
        super().__init__()
        self._name, self._address = name, address
        self.setFixedSize(AVATAR, AVATAR)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            draw_avatar(painter, self.rect(), self._name, self._address)
