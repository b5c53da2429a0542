"""Everything that waits for the person."""

from PySide6.QtWidgets import QWidget

from agent.gate.gate import Gate
from agent.mailbox.accounts import Accounts
from agent.runs.queue import waiting
from agent.store.database import Database
from desktop_app.widgets.basic import Banner, button, column, heading, row
from desktop_app.widgets.navigation import Navigation
from desktop_app.widgets.rows import Row, RowList
from desktop_app.widgets.text import short_time
from desktop_app.widgets.watcher import Watcher


class WaitingPage(QWidget):
    def __init__(
        self, accounts: Accounts, database: Database, gate: Gate, navigation: Navigation, watcher: Watcher
    ) -> None:
        super().__init__()
        self._accounts = accounts
        self._database = database
        self._gate = gate
        self._title = heading("Waiting")
        self.list = RowList(
            "Waiting items", "Nothing waits for you.\nSayso will tell you when something does."
        )
        self.list.opened.connect(navigation.review)
        self._review = button("&Review", lambda: navigation.review(self.list.current_key()), primary=True)
        self._no_account = Banner("", "info", button("Add an account", navigation.welcome))
        self._error = Banner()
        top = row(self._title, self._review)
        top.setStretch(0, 1)
        column(top, self._no_account, self._error, self.list, on=self)
        watcher.watch(self, {"queue", "accounts"}, self._load, self._show, self._error.error)

    def _load(self) -> tuple[list[Row], bool]:
        icons = {name: kind.category for name, kind in self._gate.kinds.items()}
        rows = [
            Row(
                item.name,
                item.title,
                item.detail,
                short_time(item.since),
                "alert" if item.pressing else icons.get(item.kind, "question"),
                item.pressing,
            )
            for item in waiting(self._database)
        ]
        return rows, bool(self._accounts.all())

    def _show(self, loaded: tuple[list[Row], bool]) -> None:
        rows, has_account = loaded
        self._error.say("")
        self.list.show_rows(rows)
        self._title.setText(f"{len(rows)} waiting for you" if rows else "Waiting")
        self._review.setEnabled(bool(rows))
        self._no_account.say("" if has_account else "Sayso has no mail account yet.")
