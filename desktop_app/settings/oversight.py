"""How much Sayso does by itself, when it may notify, and drills."""

from PySide6.QtCore import QTime
from PySide6.QtWidgets import QCheckBox, QRadioButton, QSpinBox, QTimeEdit, QWidget

from agent.oversight.drills import DRILLS
from agent.oversight.summary import ANNOUNCE
from agent.policy.confidence import THRESHOLD
from agent.policy.levels import DESCRIPTIONS, LEVEL
from agent.policy.quiet import HIDE_CONTENT, QUIET_HOURS, REVIEW_TIMES
from agent.store.settings import Option
from desktop_app.widgets.basic import Label, Part, card, column, heading, row
from desktop_app.widgets.options import Options, Switch

ABOUT_DRILLS = (
    "About one mail in a hundred is first shown as a copy with a planted error, to keep you sharp. "
    "Such a copy can never be sent, and Sayso tells you at once. None comes in your first 20 reviews."
)


def drill_switch(options: Options) -> Switch:
    return Switch(options, DRILLS, "Test me with a drill now and then")


class _Times(QWidget):
    """A check box with two times of day."""

    def __init__(
        self, options: Options, option: Option[list[str]], label: str, between: str, usual: list[str]
    ) -> None:
        super().__init__()
        self._options = options
        self._option = option
        self.switch = QCheckBox(label)
        self._times = [QTimeEdit(QTime.fromString(at, "HH:mm")) for at in usual]
        for box, name in zip(self._times, (label, f"{label}, {between}"), strict=True):
            box.setAccessibleName(name)
            box.setKeyboardTracking(False)
            box.setEnabled(False)
            self.switch.toggled.connect(box.setEnabled)
            box.timeChanged.connect(self._store)
        self.switch.clicked.connect(self._store)
        row(self.switch, self._times[0], Label(between, wrap=False), self._times[1], None, on=self)
        options.follow(self, option, self._show)

    def _show(self, times: list[str]) -> None:
        self.switch.setChecked(bool(times))
        for box, at in zip(self._times, times, strict=False):
            box.blockSignals(True)
            box.setTime(QTime.fromString(at, "HH:mm"))
            box.blockSignals(False)

    def _store(self) -> None:
        times = [box.time().toString("HH:mm") for box in self._times] if self.switch.isChecked() else []
        self._options.store(self, self._option, times)


class OversightSettings(QWidget):
    def __init__(self, options: Options) -> None:
        super().__init__()
        self._levels: dict[str, QRadioButton] = {}
        choices: list[Part] = []
        for level, (name, meaning) in DESCRIPTIONS.items():
            self._levels[level] = choice = QRadioButton(name)
            choice.clicked.connect(lambda _, chosen=level.value: options.store(self, LEVEL, chosen))
            choice.setAccessibleDescription(meaning)
            about = Label(meaning, muted=True)
            about.setContentsMargins(24, 0, 0, 0)
            choices.append(column(choice, about, spacing=0))
        self._threshold = QSpinBox(minimum=0, maximum=99, singleStep=5, suffix="%")
        self._threshold.setKeyboardTracking(False)
        self._threshold.setAccessibleName("Ask me when it is less sure than")
        self._threshold.valueChanged.connect(lambda percent: options.store(self, THRESHOLD, percent / 100))
        autonomy = card(
            heading("What Sayso does by itself", 1.1),
            Label("Whichever you pick, Sayso asks before it sends, pays or deletes.", muted=True),
            *choices,
            row(Label(self._threshold.accessibleName(), wrap=False), self._threshold, None),
        )
        notifications = card(
            heading("Notifications", 1.1),
            _Times(options, QUIET_HOURS, "Do not disturb from", "until", ["22:00", "07:00"]),
            _Times(options, REVIEW_TIMES, "Notify me only at", "and", ["09:00", "16:00"]),
            Switch(options, ANNOUNCE, "Show the day’s summary at 8 each morning"),
            Switch(options, HIDE_CONTENT, "Hide names and subjects in notifications"),
        )
        drills = card(heading("Drills", 1.1), drill_switch(options), Label(ABOUT_DRILLS, muted=True))
        column(autonomy, notifications, drills, None, on=self)
        options.follow(self, LEVEL, lambda level: self._levels[level].setChecked(True))
        options.follow(self, THRESHOLD, self._show_threshold)

    def _show_threshold(self, threshold: float) -> None:
        self._threshold.blockSignals(True)
        self._threshold.setValue(round(threshold * 100))
        self._threshold.blockSignals(False)
