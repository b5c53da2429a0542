"""The files that a search finds, below the mails."""

from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from agent.search.library import Library
from agent.store.files import FileHit
from agent.text.sizes import counted
from desktop_app.widgets.basic import Label, button, column, row, rule
from desktop_app.widgets.navigation import Navigation
from desktop_app.widgets.rows import Row, RowList
from desktop_app.widgets.tasks import Loader
from desktop_app.widgets.watcher import Watcher

_MOST = 100


class FileHits(QWidget):
    """Hidden while there are none."""

    failed = Signal(object)

    def __init__(self, library: Library, navigation: Navigation, watcher: Watcher) -> None:
        super().__init__()
        self._library = library
        self._navigation = navigation
        self._query = ""
        self.list = RowList("Files", "", bare=True)
        self._count = Label(muted=True, wrap=False)
        self._open = button("Open file", lambda: self._open_file(self.list.current_key()))
        self._open.setEnabled(False)
        top = row(self._count, None, self._open)
        top.setContentsMargins(18, 8, 12, 0)
        column(rule(), top, self.list, on=self, spacing=4)
        self.list.opened.connect(self._open_file)
        self.list.selected.connect(lambda path: self._open.setEnabled(bool(path)))
        self._loader: Loader = watcher.watch(
            self, {"library", "folders"}, self._load, self._show, self.failed.emit
        )
        self.hide()

    def look_for(self, query: str) -> None:
        if query != self._query:
            self._query = query
            self._loader.reload()

    def _load(self) -> list[FileHit]:
        return self._library.search_files(self._query, _MOST)

    def _show(self, hits: list[FileHit]) -> None:
        self.list.show_rows([_row(hit) for hit in hits])
        self._count.setText(f"The best {_MOST} files" if len(hits) == _MOST else counted(len(hits), "file"))
        self.setMaximumHeight(len(hits) * self.list.sizeHintForRow(0) + 2 * self._open.sizeHint().height())
        self.setVisible(bool(hits))

    def _open_file(self, path: str | None) -> None:
        if path:
            self._navigation.open_source({"type": "file", "path": path})


def _row(hit: FileHit) -> Row:
    path = Path(hit.path)
    return Row(
        hit.path, path.name, hit.problem or hit.excerpt or str(path.parent), path.parent.name[:24], "file"
    )
