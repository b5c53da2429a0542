"""The main window's sidebar: its pages, New mail, Ask, and what Sayso is doing."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QBoxLayout, QButtonGroup, QMenu, QWidget

from desktop_app.shell.status_panel import StateLine
from desktop_app.widgets import theme
from desktop_app.widgets.basic import column, restyle, row, small
from desktop_app.widgets.buttons import IconButton, key_name
from desktop_app.widgets.navigation import Navigation

_RAIL = 44


class Sidebar(QWidget):
    def __init__(
        self,
        icons: dict[str, str],
        open_page: Callable[[str], object],
        state: StateLine,
        help_menu: QMenu,
        navigation: Navigation,
    ) -> None:
        super().__init__()
        self.is_narrow, self._state = False, state
        self.tabs = {
            title: IconButton(icon, title, partial(open_page, title), f"Ctrl+{number}", "page")
            for number, (title, icon) in enumerate(icons.items(), 1)
        }
        group = QButtonGroup(self)
        for tab in self.tabs.values():
            tab.setCheckable(True)
            group.addButton(tab)
        write = IconButton("write", "New mail", navigation.write, "Ctrl+N", "framed")
        ask = IconButton("ask", "Ask Sayso", navigation.ask, "Ctrl+K", "page")
        self._named = (write, *self.tabs.values(), ask)
        self._count, self._hint = small(wrap=False), small(key_name("Ctrl+K"), wrap=False)
        self._count.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._count.setMinimumWidth(20)
        self._badge = row(None, self._count, on=self.tabs["Inbox"])
        row(None, self._hint, on=ask).setContentsMargins(0, 0, 10, 0)
        self.help = IconButton("question", "Help", keys="F1")
        self.help.setMenu(help_menu)
        self._last_line = row(state, self.help, spacing=0)
        self.foot = column(self._last_line, spacing=theme.GAP)
        self._wide = ask.sizeHint().width() + self._hint.sizeHint().width() + 2 * theme.WIDE
        tabs = column(*self.tabs.values(), spacing=2)
        column(write, tabs, None, ask, self.foot, on=self, spacing=12).setContentsMargins(
            theme.TIGHT, theme.GAP, 2, 0
        )
        self.set_narrow(False)
        self.show_count(0)

    def show_count(self, waiting: int) -> None:
        self._count.setText("99+" if waiting > 99 else str(waiting))
        self._count.setVisible(bool(waiting))

    def set_narrow(self, narrow: bool) -> None:
        self.is_narrow = narrow
        self.setFixedWidth(_RAIL if narrow else self._wide)
        for named in self._named:
            named.setText("" if narrow else f" {named.accessibleName()}")
        for words in (self._hint, self._state.label):
            words.setHidden(narrow)
        restyle(self._count, "role", "count" if narrow else "muted")
        self._count.setFont(theme.font(0.75 if narrow else theme.BODY))
        self._badge.setContentsMargins(0, 0, 0 if narrow else 10, 0)
        self._badge.setAlignment(
            self._count, Qt.AlignmentFlag.AlignTop if narrow else Qt.AlignmentFlag.AlignVCenter
        )
        self.foot.setContentsMargins(0 if narrow else 10, 0, 0, 0)
        self._last_line.setDirection(
            QBoxLayout.Direction.TopToBottom if narrow else QBoxLayout.Direction.LeftToRight
        )
