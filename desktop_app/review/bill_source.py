"""The bill that a payment came from, with the values that were read marked on its page."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QStackedWidget, QWidget

from agent.gate.kind import File
from agent.mailbox.originals import Originals
from agent.payments.bills.bills import Bills
from agent.payments.bills.checks import SOURCES
from agent.payments.reading.bill import Bill, Box
from desktop_app.widgets import theme
from desktop_app.widgets.basic import Banner, Label, button, column, row, scrolling
from desktop_app.widgets.files import open_file
from desktop_app.widgets.mail_view import MailSource
from desktop_app.widgets.tasks import in_background
from desktop_app.widgets.text import one_line
from desktop_app.widgets.text_box import TextBox

_PIXELS = 1300
_MARKED = {
    "payee": "Payee",
    "iban": "IBAN",
    "account": "Account",
    "amount": "Amount",
    "reference": "Reference",
    "number": "Number",
    "due": "Due",
}
# The page is white in both themes.
_MARK = QColor("#ffe08a")


@dataclass(frozen=True)
class _Loaded:
    bill: Bill
    mail_key: str | None
    file: File | None
    pages: int
    mail_text: str


class PagePicture(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.picture, self.boxes = QImage(), list[Box]()
        policy = QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)

    def display(self, picture: QImage, boxes: list[Box]) -> None:
        self.picture, self.boxes = picture, boxes
        self.updateGeometry()
        self.update()

    def heightForWidth(self, width: int) -> int:
        return min(width * self.picture.height() // max(1, self.picture.width()), 20_000)

    def sizeHint(self) -> QSize:
        return QSize(300, self.heightForWidth(300))

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.picture.isNull():
            return
        width, height = self.width(), self.heightForWidth(self.width())
        # The painter's own scaling drops the thin strokes of small print.
        pixels = QSize(width, height) * self.devicePixelRatio()
        fitted = self.picture.scaled(pixels, mode=Qt.TransformationMode.SmoothTransformation)
        with QPainter(self) as painter:
            painter.drawImage(QRectF(0, 0, width, height), fitted)
            painter.setPen(theme.colour("line"))
            painter.drawRect(0, 0, width - 1, height - 1)
            painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_Darken)
            for left, top, right, bottom in self.boxes:
                area = QRectF(left * width, top * height, (right - left) * width, (bottom - top) * height)
                painter.fillRect(area.adjusted(-2, -2, 2, 2), _MARK)


class BillSource(QWidget):
    def __init__(self, bills: Bills, originals: Originals, source: dict[str, Any]) -> None:
        super().__init__()
        self._bills = bills
        self._originals = originals
        self._page = 0
        self.picture = PagePicture()
        self._banner = Banner("Opening the bill…")
        self._views = QStackedWidget()
        self._position = Label(muted=True, wrap=False)
        self._bar = row()
        column(self._banner, self._views, self._bar, on=self, spacing=6).setStretch(1, 1)
        in_background(self, partial(self._load, source["id"]), self._show, self._banner.error)

    def _load(self, bill_id: int) -> _Loaded:
        stored, document = self._bills.get(bill_id), self._bills.document(bill_id)
        pages = self._bills.reader.page_count(*document) if document else 0
        in_the_mail = stored.mail_key and not stored.file_name
        text = self._originals.read(stored.mail_key).new_text if stored.mail_key and in_the_mail else ""
        return _Loaded(
            Bill.from_json(stored.reading), stored.mail_key, document and File(*document), pages, text
        )

    def _show(self, loaded: _Loaded) -> None:
        self._loaded = loaded
        places = [place for name in _MARKED for place in loaded.bill.places.get(name, [])]
        self._boxes = [(place.page, place.box) for place in places if place.box]
        content = QWidget()
        column(
            self.picture if loaded.pages else _in_words(loaded),
            None,
            on=content,
            margin=0 if loaded.pages else theme.GAP,
        )
        self._views.addWidget(area := scrolling(content, "The bill"))
        if loaded.pages:
            # A bar that came and went would change the page's width, and with it the need for a bar.
            area.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        if loaded.pages > 1:
            for text, name, step in (("‹", "Previous page", -1), ("›", "Next page", 1)):
                turn = button(text, partial(self._turn, step))
                turn.setAccessibleName(name)
                turn.setFixedWidth(32)
                self._bar.addWidget(turn)
            self._bar.addWidget(self._position)
        self._bar.addStretch()
        if loaded.mail_key:
            self._switch = button("Show the mail", self._switch_view)
            self._bar.addWidget(self._switch)
        if loaded.file:
            self._bar.addWidget(button("Open the file", partial(open_file, self, loaded.file, self._banner)))
        if loaded.pages:
            self._turn(
                next((place.page or 0 for place in loaded.bill.places.get("amount", []) if place.box), 0)
            )
        else:
            self._banner.say("")

    def _switch_view(self) -> None:
        if self._views.count() == 1:
            self._views.addWidget(MailSource(self._originals, {"key": self._loaded.mail_key}))
        self._views.setCurrentIndex(1 - self._views.currentIndex())
        self._switch.setText("Show the bill" if self._views.currentIndex() else "Show the mail")

    def _turn(self, step: int) -> None:
        file, pages = self._loaded.file, self._loaded.pages
        assert file
        self._page = page = (self._page + step) % pages

        def render() -> QImage:
            return QImage.fromData(self._bills.reader.render_page(file.name, file.data, page, _PIXELS))

        def draw(picture: QImage) -> None:
            if page == self._page:
                self._banner.say("")
                self._position.setText(f"{page + 1} of {pages}")
                self.picture.setAccessibleName(f"Page {page + 1} of {one_line(file.name)}")
                self.picture.display(picture, [box for on, box in self._boxes if on == page])

        in_background(self, render, draw, self._banner.error)


def _in_words(loaded: _Loaded) -> TextBox:
    """A mail's text with its values marked, or else what a file without pages says."""
    places = loaded.bill.places
    if text := loaded.mail_text.strip():
        quotes = [place.quote for name in _MARKED for place in places.get(name, []) if place.quote]
        quotes += loaded.bill.account_fields.values()
        box = TextBox("Text of the mail", style="letter")
        box.display(text, [(at, at + len(quote)) for quote in quotes if (at := text.find(quote)) >= 0])
        return box
    lines = [
        f"{label}, in {SOURCES[place.source]}:\n{place.quote}"
        for name, label in _MARKED.items()
        for place in places.get(name, [])
    ]
    return TextBox("What was read", "\n\n".join(lines) or "This payment came with no bill.")
