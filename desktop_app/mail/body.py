"""The text of a mail, with its links and attached pictures. It can load nothing, from the web or the disk."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QBuffer, QByteArray, QEvent, QSize, Qt, QUrl
from PySide6.QtGui import (
    QCursor,
    QDesktopServices,
    QImage,
    QImageReader,
    QKeyEvent,
    QResizeEvent,
    QTextCursor,
    QTextOption,
)
from PySide6.QtWidgets import QSizePolicy, QTextBrowser, QToolTip

from desktop_app.widgets import theme
from desktop_app.widgets.text import one_line, tooltip

_TALLEST, _MOST_MARKS = 30_000, 200
_MOST_PIXELS = 50_000_000
_FORMATS = (b"png", b"jpeg", b"jpg", b"gif", b"webp")
_STYLE = """
p, div, li {{ line-height: 125%; }} p {{ margin: 0 0 10px; }} pre {{ white-space: pre-wrap; }}
h1 {{ font-size: x-large; }} h2 {{ font-size: large; }} h3 {{ font-size: medium; }}
h1, h2, h3 {{ font-weight: 600; margin: 14px 0 6px; }} b {{ font-weight: 600; }}
a {{ color: {accent}; }} blockquote {{ color: {muted}; margin: 6px 0 6px 16px; }}
table {{ border-collapse: collapse; margin: 6px 0 12px; }}
td {{ padding: 5px 18px 5px 0; }} td.data {{ border-bottom: 1px solid {line}; }} small {{ color: {muted}; }}
td.button {{ background: {accent}; padding: 8px 18px; }}
a.button {{ color: {on_accent}; font-weight: 600; text-decoration: none; }}
"""


def picture_from(data: bytes, longest: int) -> QImage:
    """Off the GUI thread. Null unless it is an ordinary picture of a sensible size."""
    buffer = QBuffer()
    buffer.setData(QByteArray(data))
    reader = QImageReader(buffer)
    reader.setAutoTransform(True)
    if (
        reader.format().data() not in _FORMATS
        or (size := reader.size()).width() * size.height() > _MOST_PIXELS
    ):
        return QImage()
    if max(size.width(), size.height()) > longest:
        reader.setScaledSize(size.scaled(QSize(longest, longest), Qt.AspectRatioMode.KeepAspectRatio))
    return reader.read()


class Body(QTextBrowser):
    """As tall as its text."""

    def __init__(self) -> None:
        super().__init__(openLinks=False)
        self._html = ""
        self._pictures: dict[str, QImage] = {}
        self.setAccessibleName("Text of the mail")
        self.setProperty("role", "plain")
        self.document().setDefaultFont(font := theme.font(theme.READING))
        self.setFont(font)
        self.setMaximumWidth(self.fontMetrics().averageCharWidth() * 88)
        self.setWordWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.document().setDocumentMargin(0)
        self.document().setIndentWidth(22)
        self.document().documentLayout().documentSizeChanged.connect(self._fit_height)
        self.highlighted.connect(self._show_address)
        self.anchorClicked.connect(self._open)

    def display(self, html: str, pictures: dict[str, QImage]) -> None:
        self._html, self._pictures = html, pictures
        colours = {name: theme.colour(name).name() for name in ("accent", "on_accent", "muted", "line")}
        self.document().setDefaultStyleSheet(_STYLE.format(**colours))
        self.setHtml(html)
        self._fit_pictures()

    def mark(self, words: Sequence[str]) -> None:
        """Where a search matched."""
        marks: list[QTextBrowser.ExtraSelection] = []
        for word in words:
            found = self.document().find(word)
            while not found.isNull() and len(marks) < _MOST_MARKS:
                marks.append(mark := QTextBrowser.ExtraSelection())
                mark.cursor = found
                mark.format.setBackground(theme.colour("mark"))
                found = self.document().find(word, found)
        self.setExtraSelections(marks)

    def loadResource(self, kind: int, name: QUrl | str) -> Any:
        # Given nothing, Qt would look for a file of that name.
        blank = QImage(1, 1, QImage.Format.Format_ARGB32)
        blank.fill(Qt.GlobalColor.transparent)
        found = self._pictures.get(QUrl.fromPercentEncoding(QUrl(name).toEncoded()), blank)
        return blank if found.isNull() else found

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown):
            event.ignore()  # for the conversation around it, which scrolls
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self._fit_pictures()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.StyleChange and self._html:
            self.display(self._html, self._pictures)

    def _fit_pictures(self) -> None:
        """None is wider than the text."""
        found = self.document().find("\ufffc") if self._pictures else QTextCursor()
        while not found.isNull():
            look = found.charFormat().toImageFormat()
            if look.isValid():
                wanted = look.property(look.Property.UserProperty) or look.width()
                wanted = wanted or self.loadResource(0, look.name()).width()
                look.setProperty(look.Property.UserProperty, wanted)
                look.setWidth(min(wanted, self.viewport().width()))
                found.setCharFormat(look)
                block = found.blockFormat()
                block.setLineHeight(100, block.LineHeightTypes.ProportionalHeight.value)
                found.setBlockFormat(block)
            found = self.document().find("\ufffc", found)

    def _fit_height(self) -> None:
        height = int(self.document().size().height()) + 2 * self.frameWidth() + 1
        self.setFixedHeight(min(height, _TALLEST))
        policy = Qt.ScrollBarPolicy
        self.setVerticalScrollBarPolicy(
            policy.ScrollBarAlwaysOn if height > _TALLEST else policy.ScrollBarAlwaysOff
        )

    def _show_address(self, address: QUrl) -> None:
        if address.isEmpty():
            QToolTip.hideText()
            return
        # Encoded, so that a look-alike letter shows, and without what stands before an "@".
        address = QUrl(address)
        address.setUserInfo("")
        real = bytes(address.toEncoded().data()).decode().replace("://@", "://", 1)
        place = QCursor.pos() if self.underMouse() else self.mapToGlobal(self.cursorRect().bottomLeft())
        QToolTip.showText(place, tooltip(one_line(real, 160)), self)

    def _open(self, address: QUrl) -> None:
        if address.scheme() in ("http", "https", "mailto"):
            QDesktopServices.openUrl(address)
