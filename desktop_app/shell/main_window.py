"""The main window: a sidebar, and pages that are built when they are first opened."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QKeySequence, QResizeEvent, QShortcut
from PySide6.QtWidgets import QMenu, QStackedWidget, QSystemTrayIcon, QWidget

from desktop_app.shell.keys import KeySheet
from desktop_app.shell.sidebar import Sidebar
from desktop_app.shell.status_panel import StateLine
from desktop_app.widgets import theme
from desktop_app.widgets.basic import card, column, dropped_paths, fit_to_screen, row
from desktop_app.widgets.buttons import on_key
from desktop_app.widgets.navigation import Navigation

PageSpecs = dict[str, tuple[str, Callable[[], QWidget]]]
"""Under each title, an icon and what builds the page."""
_NARROW = 1150


@dataclass(frozen=True)
class Surroundings:
    """What stays on show beside every page."""

    state: StateLine
    work: QWidget
    problems: QWidget
    offer: QWidget
    outgoing: QWidget
    help: Callable[[QWidget], QMenu]


class MainWindow(QWidget):
    def __init__(self, title: str, specs: PageSpecs, around: Surroundings, navigation: Navigation) -> None:
        super().__init__()
        self._specs, self._navigation, self._outgoing = specs, navigation, around.outgoing
        self.pages: dict[str, QWidget] = {}
        self.setWindowTitle(title)
        fit_to_screen(self, 1280, 800)
        self.setAcceptDrops(True)
        self._stack = QStackedWidget()
        self.help = around.help(self)
        self._work = around.work
        self._content = column(
            card(self._stack, margin=1, role="sheet"), around.offer, around.problems, spacing=0
        )
        self._content.setStretch(0, 1)
        icons = {page: icon for page, (icon, _) in specs.items()}
        self.sidebar = Sidebar(icons, self.open_page, around.state, self.help, navigation)
        self.sidebar.foot.insertWidget(0, self._work)
        row(self.sidebar, self._content, on=self, margin=theme.GAP, spacing=theme.GAP)
        self._outgoing.setParent(self)
        for watched in (self._outgoing, self._stack):
            watched.installEventFilter(self)
        QShortcut(QKeySequence.StandardKey.Close, self).activated.connect(self.close)
        keys: tuple[tuple[str, Callable[[], object]], ...] = (
            ("Ctrl+Q", navigation.quit),
            ("Ctrl+N", navigation.write),
            ("Ctrl+K", navigation.ask),
            ("F1", self.sidebar.help.showMenu),
            ("Ctrl+F", self._search),
            ("/", self._search),
            ("?", lambda: KeySheet(self).open()),
            *((f"Ctrl+{number}", partial(self.open_page, page)) for number, page in enumerate(specs, 1)),
        )
        for key, act in keys:
            on_key(self, key, act)
        self.open_page(next(iter(specs)))

    def open_page(self, title: str) -> QWidget:
        if title not in self.pages:
            self.pages[title] = self._specs[title][1]()
            self._stack.addWidget(self.pages[title])
        self.sidebar.tabs[title].setChecked(True)
        self._stack.setCurrentWidget(page := self.pages[title])
        page.setFocus()
        return page

    def resizeEvent(self, event: QResizeEvent) -> None:
        """A narrow window gives its room to the page: only the sidebar's icons stay."""
        if (narrow := self.width() < _NARROW) != self.sidebar.is_narrow:
            self.sidebar.set_narrow(narrow)
            self._content.addWidget(self._work) if narrow else self.sidebar.foot.insertWidget(0, self._work)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """What is about to go out floats in the corner, so that the page does not move."""
        if event.type() in (QEvent.Type.LayoutRequest, QEvent.Type.Resize):
            width = min(560, self._stack.width() - 2 * theme.WIDE)
            height = max(self._outgoing.heightForWidth(width), 0)
            corner = self._stack.mapTo(self, self._stack.rect().bottomRight())
            self._outgoing.setGeometry(
                corner.x() - width - theme.WIDE, corner.y() - height - theme.WIDE, width, height
            )
        return False

    def closeEvent(self, event: QCloseEvent) -> None:
        # With no tray, this window is the only sign that Sayso runs.
        if not QSystemTrayIcon.isSystemTrayAvailable():
            event.ignore()
            self._navigation.quit()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if event.mimeData().hasUrls():
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.open_page("Bills").add_files(dropped_paths(event))  # type: ignore[attr-defined]

    def _search(self) -> None:
        field = self.open_page("Inbox").search  # type: ignore[attr-defined]
        field.setFocus()
        field.selectAll()
