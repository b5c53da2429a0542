"""A warning, with the tick or the typing that it may demand."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox

from agent.gate.kind import Caution, Response
from agent.payments.bills.checks import SIGNS_OF_FORGERY
from desktop_app.widgets.basic import Banner, Label, button, line_edit, row
from desktop_app.widgets.text import menu_text


class CautionBanner(Banner):
    responded = Signal()
    chose = Signal(str)

    def __init__(self, caution: Caution) -> None:
        is_grave = caution.blocks or caution.code in SIGNS_OF_FORGERY
        super().__init__(caution.text, "error" if is_grave else "warning")
        self.caution = caution
        self._tick = QCheckBox(menu_text(caution.tick, 120))
        self._typed = line_edit(caution.prompt)
        for number, value in enumerate(caution.choices, 1):
            self.body.addLayout(
                row(button(f"{number}   {menu_text(value)}", partial(self.chose.emit, value)), None)
            )
        if caution.tick:
            self._tick.toggled.connect(self.responded)
            self.body.addWidget(self._tick)
        if caution.expects:
            self._typed.setMaximumWidth(110)
            self._typed.textChanged.connect(self.responded)
            self.body.addLayout(row(Label(caution.prompt), self._typed))

    def response(self) -> Response:
        return Response(self._tick.isChecked(), self._typed.text())
