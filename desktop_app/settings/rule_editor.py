"""The form for one rule, beside the past mail that it would have applied to."""

from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QDoubleSpinBox,
    QFileDialog,
    QFormLayout,
    QLineEdit,
    QWidget,
)

from agent.policy.levels import DESCRIPTIONS
from agent.policy.policy import Policy
from agent.policy.rules import KINDS, Rule, Then, When
from agent.store.cache import StoredMail
from agent.tidying.by_rules import Tidying
from desktop_app.widgets.basic import (
    Banner,
    Label,
    button,
    column,
    fit_to_screen,
    heading,
    line_edit,
    row,
    scrolling,
)
from desktop_app.widgets.rows import Row, RowList
from desktop_app.widgets.tasks import Loader, in_background
from desktop_app.widgets.text import short_time

_SWITCHES = {
    "never_draft": "Never draft",
    "archive": "Archive it",
    "notify": "Notify me at once",
    "closer_look": "Require a closer look before my yes",
    "must_edit": "Require at least one edit",
    "refuse": "Refuse: never let it be approved",
}


def _choice(name: str, options: dict[str, str], chosen: str) -> QComboBox:
    box = QComboBox()
    box.setAccessibleName(name)
    for value, label in options.items():
        box.addItem(label, value)
    box.setCurrentIndex(box.findData(chosen))
    return box


class RuleEditor(QDialog):
    def __init__(self, policy: Policy, tidying: Tidying, parent: QWidget, rule: Rule) -> None:
        super().__init__(parent)
        self._policy = policy
        self._tidying = tidying
        self._id = rule.id
        self._previewing = When()
        self.setWindowTitle("Sayso: rule")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        fit_to_screen(self, 940, 640)
        self._typing = QTimer(self, singleShot=True, interval=300)
        self._typing.timeout.connect(self._preview)
        form = QWidget()
        conditions, effects = self._conditions(rule.when), self._effects(rule.then)
        column(heading("When", 1.1), conditions, heading("Then", 1.1), effects, None, on=form)
        self.matches = RowList(
            "Past mail that the rule fits",
            "No mail fits\nPast mail that meets the conditions is listed here.",
            "search",
        )
        self._count = Label(muted=True)
        self.error = Banner()
        self.save_button = button("Save", self._save, primary=True)
        sides = row(
            scrolling(form, "The rule"), column(heading("Tried on past mail", 1.1), self._count, self.matches)
        )
        sides.setStretch(0, 1)
        sides.setStretch(1, 1)
        column(
            sides, self.error, row(button("Cancel", self.reject), None, self.save_button), on=self, margin=16
        )
        self._loader = Loader(self, self._try, self._show, self.error.error)
        self._preview()

    def _conditions(self, when: When) -> QFormLayout:
        self.sender_box = line_edit("Sender", when.sender, hint="Address, domain or name")
        self._list = line_edit("Mailing list", when.mailing_list)
        self._words = line_edit("Words", when.words, hint="Any of: offer, quote")
        kinds = {"": "Anything"} | {kind: label.capitalize() for kind, label in KINDS.items()}
        self._kind = _choice("Kind", kinds, when.kind)
        self._amount = QDoubleSpinBox(maximum=10**9, value=float(when.at_least or 0))
        self._amount.setSpecialValueText("Any")
        self._amount.setAccessibleName("Amount of at least")
        for changed in (self._kind.currentIndexChanged, self._amount.valueChanged):
            changed.connect(self._changed)
        form = QFormLayout()
        for control in (self.sender_box, self._list, self._words, self._kind, self._amount):
            form.addRow(control.accessibleName(), control)
            if isinstance(control, QLineEdit):
                control.textChanged.connect(self._changed)
        return form

    def _effects(self, then: Then) -> QFormLayout:
        form = QFormLayout()
        self.switches = {name: QCheckBox(label) for name, label in _SWITCHES.items()}
        for name, switch in self.switches.items():
            switch.setChecked(getattr(then, name))
            form.addRow(switch)
        self._guideline = line_edit("Answer like this", then.guideline, hint="What the reply should say")
        self._move_to = line_edit("Move or label as", then.move_to, hint="A folder of the mailbox")
        self._file_into = line_edit("File attachments in", then.file_into)
        levels = {"": "As for everything else"} | {
            level.value: name for level, (name, _) in DESCRIPTIONS.items()
        }
        self._level = _choice("Level", levels, then.level)
        for control in (self._guideline, self._move_to):
            form.addRow(control.accessibleName(), control)
        form.addRow("File attachments in", row(self._file_into, button("Choose…", self._choose_folder)))
        form.addRow("Level", self._level)
        return form

    def _when(self) -> When:
        typed = (box.text().strip() for box in (self.sender_box, self._list, self._words))
        amount = f"{self._amount.value():.2f}" if self._amount.value() else ""
        return When(*typed, kind=self._kind.currentData(), at_least=amount)  # type: ignore[misc]

    def _changed(self) -> None:
        self.save_button.setEnabled(False)
        self._typing.start()

    def _preview(self) -> None:
        self._previewing = self._when()
        self.save_button.setEnabled(False)
        self._count.setText("Looking…")
        self._loader.reload()

    def _try(self) -> tuple[When, list[StoredMail], int]:
        when = self._previewing
        return when, *(self._tidying.preview(when) if when != When() else ([], 0))

    def _show(self, tried: tuple[When, list[StoredMail], int]) -> None:
        when, mails, total = tried
        rows = [Row(m.key, m.sender_name or m.sender, m.subject, short_time(m.date)) for m in mails]
        self.matches.show_rows(rows)
        told = f"It fits {len(mails)} of your last {total} mails. Mail that is already here is not moved."
        self._count.setText(told if when != When() else "Give a condition to see what it fits.")
        self.save_button.setEnabled(when == self._when())

    def _choose_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "File attachments in"):
            self._file_into.setText(folder)

    def _save(self) -> None:
        then = Then(
            guideline=self._guideline.text().strip(),
            move_to=self._move_to.text().strip(),
            file_into=self._file_into.text().strip(),
            level=self._level.currentData(),
            **{name: switch.isChecked() for name, switch in self.switches.items()},
        )
        save = partial(self._policy.rules.save, Rule(self._when(), then, self._id))
        in_background(self, save, lambda _: self.accept(), self.error.error)
