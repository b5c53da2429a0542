"""After the yes: what the person takes to their bank."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QRectF, QStandardPaths, Qt, Signal
from PySide6.QtGui import QGuiApplication, QImage, QKeySequence, QPainter, QPaintEvent, QShortcut
from PySide6.QtWidgets import QFileDialog, QGridLayout, QLayout, QWidget

from agent.gate.gate import Review
from agent.gate.kind import File
from agent.payments.bills.bills import Bills
from agent.payments.bills.hand_offs import HandedOff
from agent.payments.bills.names import account_parts
from agent.payments.bills.payment import FILE_WAYS, Payment
from agent.store.tables import State
from agent.text.money import plain_amount
from connectors.banks import iban, qr
from connectors.errors import SaysoError
from desktop_app.widgets.basic import Banner, Label, button, clear, column, heading, row
from desktop_app.widgets.buttons import with_key
from desktop_app.widgets.tasks import in_background
from desktop_app.widgets.text_box import TextBox
from desktop_app.widgets.watcher import Watcher

_PAID_KEY = "Ctrl+I"
_MARGIN = 4
_ABOUT_PIXELS = 230
_SWISS_CROSS = 7 / 46


def save_as(parent: QWidget, file: File, banner: Banner) -> None:
    folder = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DownloadLocation)
    if not (chosen := QFileDialog.getSaveFileName(parent, "Save", str(Path(folder) / file.name))[0]):
        return

    def write() -> None:
        try:
            Path(chosen).write_bytes(file.data)
        except OSError as error:
            raise SaysoError(
                f"The file could not be saved: {error.strerror}.", "Choose another place."
            ) from error

    in_background(parent, write, lambda _: banner.say(f"Saved as {chosen}.", "success"), banner.error)


class PaymentCode(QWidget):
    """Black on white in both themes, since not every banking app reads an inverted code."""

    def __init__(self, modules: list[list[bool]], swiss: bool) -> None:
        super().__init__()
        self._swiss = swiss
        side = len(modules) + 2 * _MARGIN
        self._picture = QImage(side, side, QImage.Format.Format_RGB32)
        self._picture.fill(Qt.GlobalColor.white)
        for y, line in enumerate(modules):
            for x in (x for x, dark in enumerate(line) if dark):
                self._picture.setPixelColor(x + _MARGIN, y + _MARGIN, Qt.GlobalColor.black)
        self._scale = max(3, round(_ABOUT_PIXELS / side))
        self.setFixedSize(self._picture.size() * self._scale)
        self.setAccessibleName("QR code for your banking app")

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.drawImage(self.rect(), self._picture)
            if self._swiss:
                size = (self.width() - 2 * _MARGIN * self._scale) * _SWISS_CROSS
                painter.translate(self.width() / 2, self.height() / 2)
                painter.scale(size, size)
                white, black = Qt.GlobalColor.white, Qt.GlobalColor.black
                for wide, high, colour in (
                    (1, 1, white),
                    (0.86, 0.86, black),
                    (0.56, 0.17, white),
                    (0.17, 0.56, white),
                ):
                    painter.fillRect(QRectF(-wide / 2, -high / 2, wide, high), colour)


class HandOff(QWidget):
    paid = Signal(int)
    """The id of the bill."""
    wants_another_way = Signal()

    def __init__(self, bills: Bills, watcher: Watcher, review: Review) -> None:
        super().__init__()
        self._action_id = review.action.id
        self._hand_offs = bills.hand_offs
        self._shown: HandedOff | None = None
        self._banner = Banner()
        self._body = column()
        column(self._body, self._banner, heading("What you approved", 1.1), on=self)
        if review.action.state == State.HANDED_OFF:
            self._loader = watcher.watch(self, {"queue", "bills"}, self._load, self._show, self._withhold)

    def _load(self) -> tuple[HandedOff, list[list[bool]] | None]:
        handed = self._hand_offs.get(self._action_id)
        payload = handed.payment.qr_payload() if handed.payment.way == "app" else None
        return handed, qr.modules(payload) if payload else None

    def _withhold(self, reason: SaysoError) -> None:
        self._shown = None
        clear(self._body)
        self._banner.say(str(reason))

    def _show(self, loaded: tuple[HandedOff, list[list[bool]] | None]) -> None:
        handed, modules = loaded
        if handed == self._shown:
            return
        if self._shown is None:
            self._banner.say("")
        self._shown, payment = handed, handed.payment
        clear(self._body)
        is_next = handed.exported or payment.way not in FILE_WAYS
        paid = button("I paid this", partial(self.paid.emit, handed.bill_id), primary=is_next)
        QShortcut(QKeySequence(_PAID_KEY), paid, autoRepeat=False).activated.connect(paid.click)
        with_key(paid, _PAID_KEY)
        again = button("Pay another way", self.wants_another_way.emit)
        if payment.way in FILE_WAYS:
            self._body.addLayout(self._file_buttons(handed))
            self._body.addLayout(row(paid, again, None))
            return
        if modules:
            advice = Label("Scan this with your banking app, once. Check the payee and the amount there.")
            code = PaymentCode(modules, qr.is_swiss(payment))
            self._body.addLayout(row(code, column(None, advice, paid, again, None), spacing=14))
        self._body.addWidget(
            Label("Or copy each value:" if modules else "Copy each value to your bank:", muted=True)
        )
        self._body.addLayout(self._copy_buttons(payment))
        if not modules:
            self._body.addLayout(row(paid, again, None))

    def _copy_buttons(self, payment: Payment) -> QLayout:
        values = {
            "Payee": payment.payee,
            **account_parts(payment.iban, payment.account),
            f"Amount in {payment.currency}": plain_amount(payment.amount),
            "Reference": payment.reference,
        }
        grid = QGridLayout()
        grid.setVerticalSpacing(2)
        for line, (name, value) in enumerate(values.items()):
            if value:
                copy = button("Copy", partial(self._copy, name, value), role="link")
                copy.setAccessibleName(f"Copy: {name}")
                for place, part in enumerate(
                    (
                        Label(name, muted=True, wrap=False),
                        TextBox(name, iban.grouped(value) if name == "IBAN" else value, "line"),
                        copy,
                    )
                ):
                    grid.addWidget(part, line, place)
        return grid

    def _file_buttons(self, handed: HandedOff) -> QLayout:
        advice = "Save the file and upload it in your online banking, once."
        buttons = [button("Save the file…", partial(self._save, False), primary=not handed.exported)]
        if handed.companions and handed.exported:
            advice += f" It holds {handed.companions + 1} payments."
        elif handed.companions:
            buttons.append(
                button(f"Save one file for all {handed.companions + 1}…", partial(self._save, True))
            )
        return column(Label(advice), row(*buttons, None))

    def _copy(self, name: str, value: str) -> None:
        QGuiApplication.clipboard().setText(value)
        self._banner.say(f"Copied: {name}", "success")

    def _save(self, together: bool) -> None:
        def choose_place(file: File) -> None:
            self._loader.reload()
            save_as(self, file, self._banner)

        export = partial(self._hand_offs.export, self._action_id, together=together)
        in_background(self, export, choose_place, self._banner.error)
