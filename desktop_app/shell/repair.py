"""The window for when Sayso cannot go on. It is accepted once a new start is worth trying."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFileDialog

from agent.backups import takeover
from agent.backups.keys import KeyNeeded, Keys
from agent.store.database import DamagedData
from connectors.backup.home import SET_ASIDE
from connectors.backup.key import Key
from connectors.backup.store import is_store
from connectors.errors import SaysoError
from connectors.progress import Progress
from connectors.secrets import Secrets
from desktop_app.settings.recovery_key import EnterKey
from desktop_app.widgets.basic import STRETCH, Label, TaskBar, button, column, confirm, heading, row
from desktop_app.widgets.text import full_time

_SINCE = (
    "What happened since then is missing from it, so Sayso starts paused. Check what waits before you resume."
)
_AFRESH = (
    "You add your accounts again. Sayso will not know which bills you have paid, so check each one "
    "against your bank account. Your mail on the server is not touched."
)


class RepairDialog(QDialog):
    def __init__(self, home: Path, error: SaysoError) -> None:
        super().__init__()
        self._home = home
        self._keys = Keys(home, Secrets())
        self._backups: list[takeover.Backup] = []
        self.setWindowTitle("Sayso cannot go on")
        self.setWindowModality(Qt.WindowModality.ApplicationModal)
        self.setMinimumWidth(self.fontMetrics().height() * 36)
        self._advice, self._task = Label(), TaskBar()
        quit_ = button("Quit", self.reject)
        if isinstance(error, DamagedData):
            self._restore = button("Restore the backup", self._restore_newest, primary=True)
            self._restore.hide()
            afresh, other = button("Start afresh…", self._start_afresh), button("Find backups…", self._find)
            buttons = row(afresh, other, STRETCH, quit_, self._restore)
            self._look_in(lambda: takeover.known_places(home))
        else:
            self._advice.setText(error.advice)
            buttons = row(STRETCH, quit_, button("Try again", self.accept, primary=True))
        title = heading(error.headline)
        column(title, self._advice, self._task, STRETCH, buttons, on=self, margin=18, spacing=12)
        # It may appear while the person is typing elsewhere, so no button has the focus at first.
        self._advice.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._advice.setFocus()
        self._fit()

    def _fit(self) -> None:
        self.resize(self.minimumWidth(), self.heightForWidth(self.minimumWidth()))

    def _look_in(self, places: Callable[[], set[Path]], key: Key | None = None) -> None:
        def look(_: Progress) -> tuple[list[takeover.Backup], list[str], bool]:
            if key:
                self._keys.keep(key)
            found = places()
            backups, problems = takeover.backups_in(found, self._keys)
            locked = [problem.headline for problem in problems if isinstance(problem, KeyNeeded)]
            notes = [
                f"The backups in {place} cannot be reached: plug in their disk and choose Find backups."
                for place in sorted(found)
                if not is_store(place)
            ]
            if takeover.is_staged(self._home):
                notes.append("If you have just restored, close any other program that uses Sayso first.")
            return backups, locked + notes, bool(locked)

        def show(found: tuple[list[takeover.Backup], list[str], bool]) -> None:
            backups, notes, locked = found
            self._offer(backups, notes)
            if locked:
                EnterKey(self, lambda key: self._look_in(places, key)).open()

        self._task.start("Looking for backups", look, show)

    def _offer(self, backups: list[takeover.Backup], notes: list[str]) -> None:
        self._backups = backups
        offer = "No backup was found. If you have one on another disk, plug it in and choose Find backups."
        if backups:
            (place, _), snapshot = backups[0]
            offer = f"There is a backup of {full_time(snapshot.at)} in {place}. {_SINCE}"
        kept = f"Nothing is sent or paid meanwhile. The damaged data is kept, in {self._home / SET_ASIDE}."
        self._advice.setText("\n\n".join([offer, *notes, kept]))
        self._restore.setVisible(bool(backups))
        self._fit()

    def _restore_newest(self) -> None:
        def offer_the_one_before(error: SaysoError) -> None:
            if isinstance(error, takeover.NotWhole):
                self._offer(self._backups[1:], [])

        self._task.start(
            "Restoring",
            lambda progress: self._backups[0].stage(self._home, progress),
            lambda _: self.accept(),
            offer_the_one_before,
        )

    def _find(self) -> None:
        if chosen := QFileDialog.getExistingDirectory(self, "The folder or disk with Sayso’s backups"):
            self._look_in(lambda: {takeover.store_meant_by(Path(chosen))})

    def _start_afresh(self) -> None:
        if confirm(self, "Start with no accounts and no history?", _AFRESH, "Start afresh"):
            self._task.start("", lambda _: takeover.stage_nothing(self._home), lambda _: self.accept())
