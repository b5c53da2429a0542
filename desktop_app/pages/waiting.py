"""Everything that waits for the person."""

from PySide6.QtWidgets import QWidget

from agent.runs.queue import waiting
from desktop_app.rows import Row, RowList
from desktop_app.text import short_time
from desktop_app.ui import Ui
from desktop_app.widgets import Banner, button, column, heading, row


class WaitingPage(QWidget):
    def __init__(self, ui: Ui) -> None:
        super().__init__()
        self._ui = ui
        self._title = heading("Waiting")
        self.list = RowList(
            "Waiting items", "Nothing waits for you.\nSayso will tell you when something does."
        )
        self.list.opened.connect(ui.review)
        self._review = button("&Review", lambda: ui.review(self.list.current_key()), primary=True)
        self._no_account = Banner("", "info", button("Add an account", lambda: ui.main_window.welcome()))
        self._error = Banner()
        top = row(self._title, self._review)
        top.setStretch(0, 1)
        column(top, self._no_account, self._error, self.list, on=self)
        ui.watch(self, {"queue", "accounts"}, self._load, self._show, self._error.error)

    def _load(self) -> tuple[list[Row], bool]:
        core = self._ui.core
        icons = {name: kind.category for name, kind in core.gate.kinds.items()}
        rows = [
            Row(
                item.name,
                item.title,
                item.detail,
                short_time(item.since),
                "alert" if item.pressing else icons.get(item.kind, "question"),
                item.pressing,
            )
            for item in waiting(core.database)
        ]
        return rows, bool(core.accounts.all())

    def _show(self, loaded: tuple[list[Row], bool]) -> None:
        rows, has_account = loaded
        self._error.say("")
        self.list.show_rows(rows)
        self._title.setText(f"{len(rows)} waiting for you" if rows else "Waiting")
        self._review.setEnabled(bool(rows))
        self._no_account.say("" if has_account else "Sayso has no mail account yet.")
