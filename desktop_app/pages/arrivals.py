"""In the demo: the mails that its loopback server has received."""

from PySide6.QtWidgets import QSplitter, QWidget

from connectors.demo.post_office import PostOffice
from connectors.mail.message import Mail
from connectors.mail.parse import parse
from desktop_app.widgets.basic import Label, card, column, scrolling
from desktop_app.widgets.mail_view import MailView
from desktop_app.widgets.rows import Row, RowList
from desktop_app.widgets.text import short_time
from desktop_app.widgets.watcher import Watcher


class ArrivalsPage(QWidget):
    def __init__(self, post_office: PostOffice, watcher: Watcher) -> None:
        super().__init__()
        self._post_office = post_office
        self._mails: dict[str, Mail] = {}
        self.list = RowList(
            "Arrived mails", "Nothing has arrived yet\nSend a reply, and it shows up here.", "sent"
        )
        self.list.selected.connect(self._read)
        self._reader = scrolling(QWidget(), "The mail as it arrived")
        sides = QSplitter(childrenCollapsible=False, handleWidth=12)
        sides.addWidget(self.list)
        self._beside = card(self._reader)
        sides.addWidget(self._beside)
        sides.setSizes([400, 500])
        about = Label("In the demo, mail goes to a server on this computer and no further.", muted=True)
        column(about, sides, on=self).setStretch(1, 1)
        watcher.watch(self, {"arrivals"}, self._load, self._show)

    def _load(self) -> list[tuple[Row, Mail]]:
        loaded = []
        for arrival in sorted(self._post_office.arrived(), key=lambda one: one.at, reverse=True):
            mail = parse(arrival.data)
            to = ", ".join(arrival.recipients)
            loaded.append(
                (Row(str(arrival.path), mail.subject, f"To {to}", short_time(arrival.at), "sent"), mail)
            )
        return loaded

    def _show(self, loaded: list[tuple[Row, Mail]]) -> None:
        self._mails = {row.key: mail for row, mail in loaded}
        self.list.show_rows([row for row, _ in loaded])
        self._beside.setVisible(bool(loaded))
        if loaded and self.list.current_key() is None:
            self.list.select(loaded[0][0].key)

    def _read(self, key: str | None) -> None:
        if key:
            view = MailView(self._mails[key])
            self._reader.setWidget(view)
            view.setAutoFillBackground(False)
