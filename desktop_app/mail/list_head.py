"""Above the list of mails: which view it shows, and search."""

from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QWidget

from desktop_app.mail.listing import VIEWS
from desktop_app.widgets import theme
from desktop_app.widgets.basic import Label, column, row, search_field
from desktop_app.widgets.buttons import IconButton, key_cap, on_key, pop_up

_OPERATORS = "Narrow with from: to: after: has:attachment"
_TYPING_PAUSE_MS = 90


class ListHead(QWidget):
    asked = Signal(str, str)
    """The view, and the words to search all mail for instead."""
    left = Signal()
    """The person goes on from the search field to the results."""

    def __init__(self) -> None:
        super().__init__()
        self._view = "Inbox"
        self._views = IconButton("down", self._view, self.offer_views, "V", "quiet")
        self._views.setFont(theme.font(theme.SUBTITLE, strong=True))
        self._views.setLayoutDirection(Qt.LayoutDirection.RightToLeft)
        self.search = search_field("Search", "Search mail and files")
        self.search.setToolTip("Search  (/)")
        cap = key_cap("/")
        row(None, cap, on=self.search, margin=6)
        self.search.textChanged.connect(lambda text: cap.setVisible(not text))
        self._hint = Label(_OPERATORS, muted=True)
        self._hint.setFont(theme.font(theme.SMALL))
        self._hint.setContentsMargins(10, 0, 0, 0)
        column(row(self._views, self.search), self._hint, on=self, spacing=theme.GAP).setContentsMargins(
            8, 8, 12, 8
        )
        self._hint.hide()
        self._pause = QTimer(self, singleShot=True, interval=_TYPING_PAUSE_MS)
        self._pause.timeout.connect(self._ask)
        self.search.textChanged.connect(lambda: self._pause.start())
        self.search.returnPressed.connect(self.left)
        on_key(self.search, "Down", self.left.emit)

    def offer_views(self) -> None:
        pop_up(
            self._views,
            "Show",
            {f"&{view}".replace("&Sn", "S&n"): partial(self._change, view) for view in VIEWS},
        )

    def show_view(self, view: str) -> None:
        self._view = view
        self.search.clear()
        self._pause.stop()
        self._name_view()

    def show_count(self, found: str) -> None:
        self._hint.setText(f"{found} · {_OPERATORS}")

    def _change(self, view: str) -> None:
        self.show_view(view)
        self._ask()

    def _ask(self) -> None:
        self._name_view()
        self.asked.emit(self._view, self.search.text().strip())

    def _name_view(self) -> None:
        searching = bool(self.search.text().strip())
        self._views.rename("Results" if searching else self._view)
        self._hint.setVisible(searching)
