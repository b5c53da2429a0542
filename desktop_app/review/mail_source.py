"""The mail beside an item, with what it asks marked, and what it quotes folded."""

import re
from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QSizePolicy, QWidget

from agent.mailbox.originals import Originals
from connectors.mail.message import Mail
from connectors.visible import visible
from desktop_app.widgets.basic import Banner, column, scrolling
from desktop_app.widgets.mail_view import MailView
from desktop_app.widgets.tasks import in_background
from desktop_app.widgets.text_box import TextBox


class MarkedMail(QWidget):
    def __init__(self, originals: Originals, key: str, quotations: Sequence[str]) -> None:
        super().__init__()
        self._quotations = [visible(one) for one in quotations if one]
        banner = Banner()
        self._layout = column(banner, on=self)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Expanding)
        in_background(self, partial(originals.read, key), self._show, banner.error)

    def _show(self, mail: Mail) -> None:
        view = MailView(mail, folded=bool(self._quotations or mail.in_reply_to))
        self._layout.addWidget(scrolling(view, "The original mail"))
        self._mark(view.text)

    def _mark(self, box: TextBox) -> None:
        """A quotation is on one line, and may join asks that stand apart."""
        text = box.toPlainText()
        parts = [part for one in self._quotations for part in re.split(r"(?<=\?) ", one)]
        found = (re.search(r"\s+".join(map(re.escape, part.split())), text) for part in parts)
        box.mark(text, [one.span() for one in found if one], "selected")
        QTimer.singleShot(100, box, box.scroll_to_first_mark)  # once it is laid out
