"""A provider's numbered steps, with links that open in the browser."""

import html
import re

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QLabel

from desktop_app.widgets.basic import Banner

_LINK = re.compile(r"https://([\w./-]*\w)")


def open_page(url: str) -> bool:
    return QDesktopServices.openUrl(QUrl(url))


class Steps(Banner):
    def __init__(self) -> None:
        super().__init__()
        self.list = QLabel()
        self.list.setTextFormat(Qt.TextFormat.RichText)
        self.list.setWordWrap(True)
        self.list.setMinimumWidth(1)
        self.list.setTextInteractionFlags(Qt.TextInteractionFlag.TextBrowserInteraction)
        self.list.linkActivated.connect(lambda url: open_page(url))
        self.body.addWidget(self.list)

    def walk_through(self, title: str, steps: list[str]) -> None:
        """`steps` are Sayso's own text. Whatever came from the network belongs in the plain `title`."""
        self.say(title)
        self.list.setAccessibleName(" ".join(steps))
        colour = self.palette().text().color().name()
        link = rf'<a href="\g<0>" style="color: {colour}">\1</a>'
        rows = "".join(
            f"<tr><td>{number}.&nbsp;</td><td>{_LINK.sub(link, html.escape(step))}</td></tr>"
            for number, step in enumerate(steps, 1)
        )
        self.list.setText(f'<table cellspacing="3">{rows}</table>')
        self.list.setVisible(bool(steps))
