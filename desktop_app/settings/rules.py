"""The list of the person's rules."""

from functools import partial

from PySide6.QtWidgets import QWidget

from agent.policy.rules import Rule, Then, When
from desktop_app.rows import Row, RowList
from desktop_app.settings.rule_editor import RuleEditor
from desktop_app.tasks import in_background
from desktop_app.ui import Ui
from desktop_app.widgets import Banner, Label, button, column, confirm, row


class RuleSettings(QWidget):
    def __init__(self, ui: Ui) -> None:
        super().__init__()
        self._ui = ui
        self._error = Banner()
        self.list = RowList(
            "Rules", "No rules yet.\nMake one here, or with “Always…” beside a mail under review."
        )
        self.list.opened.connect(self._edit)
        edit = button("&Edit…", lambda: self._edit(self.list.current_key()))
        delete = button("&Delete…", self._delete)
        for control in (edit, delete):
            control.setEnabled(False)
            self.list.selected.connect(lambda rule, control=control: control.setEnabled(rule is not None))
        new = button("&New rule…", lambda: self._edit(Rule(When(), Then())))
        about = Label("A rule can make Sayso more careful. None can send, pay or delete for you.", muted=True)
        column(about, self._error, self.list, row(new, None, delete, edit), on=self)
        ui.watch(self, {"settings"}, self._load, self.list.show_rows, self._error.error)

    def _load(self) -> list[Row]:
        rules = self._ui.core.policy.rules.all()
        return [Row(rule, str(rule.when), str(rule.then), icon="settings") for rule in rules]

    def _edit(self, rule: Rule) -> None:
        RuleEditor(self._ui, self, rule).open()

    def _delete(self) -> None:
        rule = self.list.current_key()
        if confirm(self, "Delete this rule?", str(rule), "Delete"):
            in_background(self, partial(self._ui.core.policy.rules.delete, rule), failed=self._error.error)
