"""Pages that hold several sections, each built when it is first opened: Activity and Settings."""

from collections.abc import Callable, Collection
from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QButtonGroup, QListWidget, QListWidgetItem, QStackedWidget, QWidget

from desktop_app.widgets import theme
from desktop_app.widgets.basic import button, column, heading, row, rule, scrolling

Builders = dict[str, Callable[[], QWidget]]
_WIDEST_FORM = 820


class _Sections(QWidget):
    def __init__(self, builders: Builders) -> None:
        super().__init__()
        self._builders = builders
        self._stack = QStackedWidget()
        self._frames: dict[str, QWidget] = {}
        self.sections: dict[str, QWidget] = {}

    def open_section(self, title: str) -> QWidget:
        if title not in self.sections:
            self.sections[title] = self._builders[title]()
            self._frames[title] = self._framed(title, self.sections[title])
            self._stack.addWidget(self._frames[title])
        self._stack.setCurrentWidget(self._frames[title])
        return self.sections[title]

    def _framed(self, title: str, section: QWidget) -> QWidget:
        return section


class TabsPage(_Sections):
    def __init__(self, title: str, builders: Builders) -> None:
        super().__init__(builders)
        self._tabs = {name: button(name, partial(self.open_section, name)) for name in builders}
        group = QButtonGroup(self)
        for tab in self._tabs.values():
            tab.setProperty("role", "tab")
            tab.setCheckable(True)
            group.addButton(tab)
        top = row(heading(title), *self._tabs.values(), spacing=theme.TIGHT)
        top.setStretch(0, 1)
        column(top, self._stack, on=self, margin=theme.MARGIN, spacing=theme.WIDE)
        self.setFocusProxy(self.open_section(next(iter(builders))))

    def open_section(self, title: str) -> QWidget:
        self._tabs[title].setChecked(True)
        return super().open_section(title)


class SettingsPage(_Sections):
    def __init__(self, builders: Builders, advanced: Collection[str]) -> None:
        super().__init__(builders)
        self._list = QListWidget()
        self._list.setAccessibleName("Settings")
        self._list.setProperty("role", "sidebar")
        self._list.setFixedWidth(self.fontMetrics().height() * 8)
        self._list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._items: dict[str, QListWidgetItem] = {}
        for title in (*(title for title in builders if title not in advanced), "Advanced", *advanced):
            self._items[title] = item = QListWidgetItem(title, self._list)
            item.setSizeHint(QSize(0, self.fontMetrics().height() + 14))
        divider = self._items["Advanced"]
        divider.setFlags(Qt.ItemFlag.NoItemFlags)
        divider.setFont(theme.font(theme.SMALL, strong=True))
        divider.setSizeHint(QSize(0, self.fontMetrics().height() + 26))
        divider.setTextAlignment(Qt.AlignmentFlag.AlignBottom)
        side = column(self._list, margin=theme.GAP)
        row(side, rule(upright=True), self._stack, on=self, spacing=0)
        self._list.currentTextChanged.connect(self.open_section)
        self.setFocusProxy(self._list)
        self._list.setCurrentRow(0)

    def open_section(self, title: str) -> QWidget:
        self._list.setCurrentItem(self._items[title])
        return super().open_section(title)

    def _framed(self, title: str, section: QWidget) -> QWidget:
        content = QWidget()
        content.setMaximumWidth(_WIDEST_FORM)
        column(heading(title), section, on=content, margin=theme.MARGIN, spacing=12).setStretch(1, 1)
        return scrolling(content, title)
