"""Shows the recovery key of the backups, and asks for it."""

from collections.abc import Callable

from PySide6.QtGui import QFontDatabase, QGuiApplication
from PySide6.QtWidgets import QCheckBox, QDialog, QWidget

from connectors.backup.key import Key
from connectors.errors import SaysoError
from desktop_app.widgets.basic import Banner, Label, button, column, heading, line_edit, row

_WHY = (
    "Backups outside Sayso's data folder are encrypted. If you lose this computer, only this key opens them, "
    "and nobody can make you another."
)
_WHERE = "Write it down or put it in your password manager. Keep it away from this computer and the backups."


class _KeyDialog(QDialog):
    def __init__(self, parent: QWidget, written: str) -> None:
        super().__init__(parent)
        self.setWindowTitle("Sayso: recovery key")
        self.field = line_edit("Recovery key", written, hint="XXXX-XXXX-XXXX-…")
        self.field.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.field.setMinimumWidth(self.field.fontMetrics().horizontalAdvance("X") * 52)
        self.banner = Banner()
        self.finished.connect(self.deleteLater)


class ShowKey(_KeyDialog):
    """With `then`, the key is new, and the person says that they have kept it before anything goes on."""

    def __init__(self, parent: QWidget, key: Key, then: Callable[[], object] | None = None) -> None:
        super().__init__(parent, key.written)
        self.field.setReadOnly(True)
        title = heading("Keep your recovery key" if then else "Your recovery key")
        shown = row(self.field, button("Copy", self._copy))
        layout = column(title, Label(_WHY), shown, Label(_WHERE), self.banner, on=self, margin=18)
        if not then:
            layout.addLayout(row(None, button("Close", self.accept, primary=True)))
            return
        kept, onward = QCheckBox("I have kept it somewhere safe"), button("Go on", self.accept, primary=True)
        onward.setEnabled(False)
        kept.toggled.connect(onward.setEnabled)
        self.accepted.connect(then)
        layout.addLayout(row(kept, None, button("Cancel", self.reject), onward))

    def _copy(self) -> None:
        QGuiApplication.clipboard().setText(self.field.text())
        self.banner.say("Copied.", "success")


class EnterKey(_KeyDialog):
    def __init__(self, parent: QWidget, then: Callable[[Key], object]) -> None:
        super().__init__(parent, "")
        self._then = then
        self.field.returnPressed.connect(self._take)
        about = Label("Sayso showed it before the first encrypted backup. This computer will remember it.")
        buttons = row(
            None, button("Cancel", self.reject), button("Open the backups", self._take, primary=True)
        )
        column(heading("Enter the recovery key"), about, self.field, self.banner, buttons, on=self, margin=18)

    def _take(self) -> None:
        try:
            key = Key.parse(self.field.text())
        except SaysoError as error:
            self.banner.error(error)
            return
        self._then(key)
        self.accept()
