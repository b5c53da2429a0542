"""Help > Diagnostics: the self-test in a window, and a report to pass on."""

from pathlib import Path

import platformdirs
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QDialog, QFileDialog, QTreeWidget, QTreeWidgetItem

from connectors.errors import SaysoError
from connectors.progress import Progress
from desktop_app import self_test
from desktop_app.self_test import Result
from desktop_app.widgets import theme
from desktop_app.widgets.basic import Label, TaskBar, button, column, fit_to_screen, heading, row
from desktop_app.widgets.tasks import in_background, on_gui_thread
from desktop_app.widgets.text import one_line, sentence, tooltip

_OUTCOMES = {"ok": ("Works", "accent"), "note": ("Limited", "caution"), "failed": ("Failed", "alert")}
_ABOUT_REPORT = "A report holds these results and the end of Sayso's log: no mail, and no passwords."


class Diagnostics(QDialog):
    def __init__(self, home: Path) -> None:
        super().__init__()
        self._home = home
        self._results: list[Result] = []
        self.setWindowTitle("Sayso: diagnostics")
        fit_to_screen(self, 860, 640)
        self._about = Label(muted=True)
        self.table = QTreeWidget()
        self.table.setRootIsDecorated(False)
        self.table.setAccessibleName("Checks")
        self.table.setHeaderLabels(["Check", "Result", "Details"])
        self.task = TaskBar()
        self._again = button("&Check again", self._check)
        self._save = button("&Save a report…", self._choose_file)
        buttons = row(self._again, self._save, None, button("Close", self.reject))
        top = [heading("Diagnostics"), self._about, self.table, self.task]
        column(*top, Label(_ABOUT_REPORT, muted=True), buttons, on=self, margin=18)
        self.rejected.connect(self.task.cancel)
        in_background(self, self_test.about, self._about.setText)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if len(self._results) < len(self_test.CHECKS) and not self.task.busy:
            self._check()

    def _check(self) -> None:
        def work(progress: Progress) -> list[Result]:
            return self_test.run(progress, lambda result: on_gui_thread(self, self._add, result))

        self._results = []
        self.table.clear()
        self.table.setFocus()
        self._allow_buttons(False)
        self.task.start("Checking", work, self._conclude, lambda _: self._allow_buttons(True))

    def _add(self, result: Result) -> None:
        self._results.append(result)
        word, colour = _OUTCOMES[result.outcome]
        item = QTreeWidgetItem(self.table, [result.title, word, sentence(one_line(result.detail))])
        item.setForeground(1, theme.colour(colour))
        item.setToolTip(2, tooltip(result.detail))
        for number in (0, 1):
            self.table.resizeColumnToContents(number)
            self.table.setColumnWidth(number, self.table.columnWidth(number) + theme.WIDE)

    def _conclude(self, results: list[Result]) -> None:
        self._allow_buttons(True)
        causes = [one_line(result.detail, 300) for result in results if result.outcome == "failed"]
        told = "\n".join([self_test.verdict(results), *causes[:2]])
        self.task.banner.say(told, "error" if causes else "success")

    def _allow_buttons(self, allowed: bool) -> None:
        self._again.setEnabled(allowed)
        self._save.setEnabled(allowed)

    def _choose_file(self) -> None:
        suggested = platformdirs.user_documents_path() / "sayso-report.txt"
        if chosen := QFileDialog.getSaveFileName(self, "Save a report", str(suggested), "Text (*.txt)")[0]:
            banner = self.task.banner
            in_background(
                self,
                lambda: self._write(Path(chosen)),
                lambda _: banner.say(f"The report was saved as {chosen}.", "success"),
                banner.error,
            )

    def _write(self, path: Path) -> None:
        try:
            path.write_text(self_test.report(self._results, self._home), "utf-8")
        except OSError as error:
            raise SaysoError(
                f"The report could not be saved: {error.strerror}.", "Choose another folder."
            ) from error
