"""The main window: a sidebar, and pages that are built when they are first opened."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import (
    QListWidget,
    QListWidgetItem,
    QPushButton,
    QStackedWidget,
    QSystemTrayIcon,
    QWidget,
)

from agent.app.background import Background
from agent.gate.gate import Gate
from agent.policy.policy import Policy
from desktop_app.review.outgoing import Outgoing
from desktop_app.shell.help import HelpMenu
from desktop_app.shell.status_panel import StateLine, StatusPanel
from desktop_app.widgets import theme
from desktop_app.widgets.basic import button, column, dropped_paths, fit_to_screen, row
from desktop_app.widgets.navigation import Navigation
from desktop_app.widgets.watcher import Watcher

PageSpecs = dict[str, tuple[str, Callable[[], QWidget]]]
"""Under each title, an icon and what builds the page."""


class MainWindow(QWidget):
    def __init__(
        self,
        background: Background,
        gate: Gate,
        home: Path,
        policy: Policy,
        demo: bool,
        navigation: Navigation,
        watcher: Watcher,
        specs: PageSpecs,
    ) -> None:
        super().__init__()
        self._navigation = navigation
        self._specs = specs
        self.pages: dict[str, QWidget] = {}
        self.setWindowTitle("Sayso (demo)" if demo else "Sayso")
        fit_to_screen(self, 1060, 680)
        self.setAcceptDrops(True)
        self._stack = QStackedWidget()
        self._sidebar = QListWidget()
        self._sidebar.setAccessibleName("Pages")
        self._sidebar.setProperty("role", "sidebar")
        self._sidebar.setIconSize(QSize(20, 20))
        self._sidebar.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        for title, (icon, _) in self._specs.items():
            item = QListWidgetItem(theme.icon(icon), title, self._sidebar)
            item.setSizeHint(QSize(0, self.fontMetrics().height() + 18))
        self._sidebar.currentTextChanged.connect(self._show_page)
        side = QWidget()
        side.setFixedWidth(self.fontMetrics().height() * 9 + 10)
        self.help = HelpMenu(home, self)
        help_button = QPushButton("Help")
        help_button.setMenu(self.help)
        foot = column(StateLine(background, policy, watcher), help_button, spacing=4)
        column(button("Ask Sayso…", navigation.ask), self._sidebar, foot, on=side)
        outgoing = Outgoing(gate, policy, watcher)
        outgoing.undone.connect(navigation.review)
        content = column(StatusPanel(background, navigation, watcher), outgoing, self._stack, spacing=4)
        content.setStretch(2, 1)
        row(side, content, on=self, margin=14, spacing=14)
        QShortcut(QKeySequence("Ctrl+Q"), self).activated.connect(navigation.quit)
        QShortcut(QKeySequence.StandardKey.Close, self).activated.connect(self.close)
        QShortcut(QKeySequence.StandardKey.HelpContents, self).activated.connect(help_button.showMenu)
        self._sidebar.setCurrentRow(0)

    def open_page(self, title: str) -> QWidget:
        self._sidebar.setCurrentRow(list(self._specs).index(title))
        return self.pages[title]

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

    def _show_page(self, title: str) -> None:
        if title not in self.pages:
            self.pages[title] = self._specs[title][1]()
            self._stack.addWidget(self.pages[title])
        self._stack.setCurrentWidget(self.pages[title])
