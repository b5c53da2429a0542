"""A mail's files as tiles. Pictures and PDFs show what they hold, and open large without another program."""

from contextlib import suppress
from functools import partial
from pathlib import PurePath

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QImage, QPainter, QPainterPath, QPaintEvent, QPixmap, QResizeEvent
from PySide6.QtWidgets import QAbstractButton, QDialog, QGridLayout, QLabel, QWidget

from agent.gate.kind import File
from agent.payments.reading.reader import BillReader
from connectors.errors import SaysoError
from desktop_app.mail.body import picture_from
from desktop_app.widgets import theme
from desktop_app.widgets.basic import Banner, Label, button, column, fit_to_screen, heading, row, scrolling
from desktop_app.widgets.buttons import IconButton, on_key
from desktop_app.widgets.files import open_file
from desktop_app.widgets.painting import draw_text
from desktop_app.widgets.tasks import in_background
from desktop_app.widgets.text import file_size, one_line

_TILE, _PICTURE_HEIGHT, _MOST_PREVIEWS, _MOST_TILES = 176, 96, 6, 60
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp")


def _is_pdf(file: File) -> bool:
    return file.data.startswith(b"%PDF")


def _page(reader: BillReader, file: File, number: int, width: int) -> QImage:
    if _is_pdf(file):
        return QImage.fromData(reader.render_page(file.name, file.data, number, width))
    return picture_from(file.data, width)


class _Tile(QAbstractButton):
    def __init__(self, file: File, picture_height: int) -> None:
        super().__init__()
        self._file, self._top = file, picture_height
        self.picture = QImage()
        self.setAccessibleName(f"Open {one_line(file.name)}")
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setFixedSize(_TILE, picture_height + 2 * self.fontMetrics().height() + 14)

    def show_picture(self, picture: QImage) -> None:
        self.picture = picture
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        outline, top = QPainterPath(), QRect(0, 0, _TILE, self._top)
        outline.addRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 8, 8)
        with QPainter(self) as painter:
            painter.setRenderHints(
                QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
            )
            painter.setClipPath(outline)
            painter.fillRect(top, theme.colour("hover"))
            if self.picture.isNull() and self._top:
                theme.icon("file", "faint").paint(painter, top.adjusted(0, 30, 0, -30))
            elif self._top:
                wide = self.picture.width()
                painter.drawImage(top, self.picture, QRect(0, 0, wide, wide * _PICTURE_HEIGHT // _TILE))
            painter.setClipping(False)
            painter.fillRect(QRect(0, self._top, _TILE, bool(self._top)), theme.colour("line"))
            painter.setPen(theme.colour("accent" if self.hasFocus() or self.underMouse() else "edge"))
            painter.drawPath(outline)
            line = self.fontMetrics().height()
            name = QRect(10, self._top + 7, _TILE - 20, line)
            kind = PurePath(self._file.name).suffix[1:9].upper() or "File"
            draw_text(painter, name, self._file.name, theme.font(), "text", Qt.TextElideMode.ElideMiddle)
            about = f"{kind} · {file_size(len(self._file.data))}"
            draw_text(painter, name.translated(0, line), about, theme.font(theme.SMALL), "muted")


class Attachments(QWidget):
    def __init__(self, reader: BillReader, files: list[File]) -> None:
        super().__init__()
        self._reader = reader
        self._banner = Banner(
            f"{len(files) - _MOST_TILES} more files are not shown." if files[_MOST_TILES:] else ""
        )
        has_preview = any(_is_pdf(file) or PurePath(file.name).suffix.lower() in _PICTURES for file in files)
        self.tiles = [_Tile(file, _PICTURE_HEIGHT * has_preview) for file in files[:_MOST_TILES]]
        self._grid = QGridLayout()
        self._grid.setSpacing(theme.GAP)
        self._columns = 0
        column(row(self._grid, None), self._banner, on=self)
        self.setMinimumWidth(_TILE)
        self._arrange(1)
        for number, (tile, file) in enumerate(zip(self.tiles, files, strict=False)):
            tile.clicked.connect(partial(self._open, file))
            if has_preview and number < _MOST_PREVIEWS:
                in_background(tile, partial(self._small, file), tile.show_picture)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange(max(1, (self.width() + theme.GAP) // (_TILE + theme.GAP)))

    def _arrange(self, columns: int) -> None:
        if columns != self._columns:
            self._columns = columns
            for number, tile in enumerate(self.tiles):
                self._grid.addWidget(tile, *divmod(number, columns))

    def _small(self, file: File) -> QImage:
        with suppress(SaysoError):  # said when it is opened
            return _page(self._reader, file, 0, 2 * _TILE)
        return QImage()

    def _open(self, file: File, *_: object) -> None:
        def show(is_picture: bool) -> None:
            if is_picture or _is_pdf(file):
                Preview(self._reader, file, self.window()).show()
            else:
                open_file(self, file, self._banner)

        in_background(self, lambda: not picture_from(file.data, 16).isNull(), show)


class Preview(QDialog):
    def __init__(self, reader: BillReader, file: File, parent: QWidget) -> None:
        super().__init__(parent)
        self._reader, self._file = reader, file
        self._number, self._count = 0, 1
        self.setWindowTitle(f"Sayso: {one_line(file.name, 80)}")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        fit_to_screen(self, 900, 1000)
        self.page = QLabel(alignment=Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignTop)
        self._banner, self._position = Banner(), Label(muted=True, wrap=False)
        back = IconButton("left", "Previous page", partial(self._turn, -1), "Left")
        onward = IconButton("right", "Next page", partial(self._turn, 1), "Right")
        self._paging = QWidget()
        row(back, self._position, onward, on=self._paging)
        elsewhere = button("Open in another program", partial(open_file, self, file, self._banner))
        top = row(heading(one_line(file.name, 80), theme.SUBTITLE), self._paging, elsewhere)
        top.setStretch(0, 1)
        area = scrolling(self.page, "The file")
        column(top, self._banner, area, on=self, margin=theme.WIDE)
        self._paging.hide()
        area.setFocus()
        on_key(self, "Left", back.click)
        on_key(self, "Right", onward.click)
        self._turn(0)

    def _turn(self, step: int) -> None:
        self._number = number = (self._number + step) % self._count
        ratio, file = self.devicePixelRatio(), self._file
        width = int((self.width() - 3 * theme.WIDE) * ratio)

        def render() -> tuple[QImage, int]:
            count = self._reader.page_count(file.name, file.data) if _is_pdf(file) else 1
            return _page(self._reader, file, number, width), max(count, 1)

        def draw(rendered: tuple[QImage, int]) -> None:
            picture, self._count = rendered
            if number == self._number:
                picture.setDevicePixelRatio(ratio)
                self.page.setPixmap(QPixmap.fromImage(picture))
                self._position.setText(f"{number + 1} of {self._count}")
                self._paging.setVisible(self._count > 1)

        in_background(self, render, draw, self._banner.error)
