"""Settings: one tab a section, each built when it is first opened."""

from collections.abc import Callable

from PySide6.QtWidgets import QTabWidget, QWidget

from desktop_app.widgets.basic import column, heading, scrolling


class SettingsPage(QWidget):
    def __init__(self, builders: dict[str, Callable[[], QWidget]]) -> None:
        super().__init__()
        self._builders = builders
        self.sections: dict[str, QWidget] = {}
        self._tabs = QTabWidget()
        self._tabs.setAccessibleName("Settings")
        for title in self._builders:
            self._tabs.addTab(QWidget(), title)
        self._tabs.currentChanged.connect(self._build)
        column(heading("Settings"), self._tabs, on=self)
        self._build(0)

    def open_section(self, title: str) -> QWidget:
        self._tabs.setCurrentIndex(list(self._builders).index(title))
        return self.sections[title]

    def _build(self, number: int) -> None:
        title = list(self._builders)[number]
        if title not in self.sections:
            self.sections[title] = section = self._builders[title]()
            column(scrolling(section, title), on=self._tabs.widget(number), margin=14)
