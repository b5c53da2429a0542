"""A warning, with the tick or the typing that it may demand."""

import re
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QPushButton, QWidget

from agent.gate.kind import Caution, Response
from agent.payments.bills.checks import SIGNS_OF_FORGERY
from desktop_app.widgets import theme
from desktop_app.widgets.basic import Banner, Label, column, line_edit, row
from desktop_app.widgets.buttons import choice_button, key_name
from desktop_app.widgets.text import menu_text


def _laid_out(text: str) -> str:
    """A line for each sentence, and no break inside an account or phone number."""
    whole = re.sub(r"(?<=[0-9A-Z]{2}) (?=[0-9A-Z]{2,4}\b)", "\xa0", text)
    return re.sub(r"(?<=\w\w\.) (?=[A-Z][a-z])", "\n", whole)


class CautionBanner(Banner):
    responded = Signal()
    chose = Signal(str)

    def __init__(self, caution: Caution, first_key: int = 1) -> None:
        is_grave = caution.blocks or caution.code in SIGNS_OF_FORGERY
        super().__init__(
            _laid_out(caution.text) if caution.code == "changed_account" else caution.text,
            "error" if is_grave else "warning",
        )
        self.caution = caution
        self._tick = QCheckBox(menu_text(caution.tick, 120))
        self._typed = line_edit(caution.prompt)
        controls = column(spacing=theme.TIGHT)
        self._choices: dict[str, QPushButton] = {}
        for number, value in enumerate(caution.choices, first_key):
            choice = choice_button(str(number), menu_text(value), partial(self.chose.emit, value))
            choice.setAutoExclusive(True)
            self._choices[value] = choice
            controls.addLayout(row(choice, None))
        if caution.tick:
            self._tick.toggled.connect(self.responded)
            controls.addWidget(self._tick)
        if caution.expects:
            self._typed.setFixedWidth(80)
            self._typed.textChanged.connect(self.responded)
            controls.addLayout(row(Label(caution.prompt), self._typed))
        if controls.count():
            controls.setContentsMargins(theme.MARGIN, 0, 0, 0)
            self.body.addLayout(controls)

    def mark_chosen(self, value: str) -> None:
        if value in self._choices:
            self._choices[value].setCheckable(True)
            self._choices[value].setChecked(True)

    def wanted(self) -> tuple[str, QWidget]:
        """While it is not met: what the person must do, and where."""
        if self.caution.code == "gap":
            return f"{key_name('Ctrl+Return')} goes to the next gap", self
        if self.caution.blocks:
            return "Resolve the red warning first", self
        if self.caution.tick and not self._tick.isChecked():
            must_phone = self.caution.code == "changed_account"
            return "Phone them before you pay" if must_phone else "Check the warning first", self._tick
        is_wrong = len(self._typed.text().strip()) >= len(self.caution.expects)
        return (
            "What you typed does not match" if is_wrong else "Type the last four characters first",
            self._typed,
        )

    def response(self) -> Response:
        return Response(self._tick.isChecked(), self._typed.text())
