"""The list of the person's rules."""

from functools import partial

from PySide6.QtWidgets import QWidget

from agent.policy.policy import Policy
from agent.policy.rules import Rule, Then, When
from desktop_app.widgets.basic import Banner, Label, button, column, confirm, row
from desktop_app.widgets.navigation import Navigation
from desktop_app.widgets.rows import Row, RowList
from desktop_app.widgets.tasks import in_background
from desktop_app.widgets.text import sentence
from desktop_app.widgets.watcher import Watcher


class RuleSettings(QWidget):
    def __init__(self, policy: Policy, navigation: Navigation, watcher: Watcher) -> None:
        super().__init__()
        self._policy = policy
        self._navigation = navigation
        self._error = Banner()
        self.list = RowList(
            "Rules", "No rules yet\nMake one here, or press A on a mail in your inbox.", "settings"
        )
        self.list.opened.connect(self._edit)
        edit = button("&Edit…", lambda: self._edit(self.list.current_key()))
        delete = button("&Delete…", self._delete)
        for control in (edit, delete):
            control.setEnabled(False)
            self.list.selected.connect(lambda rule, control=control: control.setEnabled(rule is not None))
        new = button("&New rule…", lambda: self._edit(Rule(When(), Then())))
        about = Label(
            "Rules tidy your mail, or make Sayso more careful. They never send, pay or delete.", muted=True
        )
        column(about, self._error, self.list, row(new, None, delete, edit), on=self)
        watcher.watch(self, {"settings"}, self._load, self.list.show_rows, self._error.error)

    def _load(self) -> list[Row]:
        rules = self._policy.rules.all()
        return [Row(rule, str(rule.when), sentence(str(rule.then)), icon="settings") for rule in rules]

    def _edit(self, rule: Rule) -> None:
        self._navigation.edit_rule(self, rule)

    def _delete(self) -> None:
        rule = self.list.current_key()
        if confirm(self, "Delete this rule?", str(rule), "Delete"):
            in_background(self, partial(self._policy.rules.delete, rule), failed=self._error.error)
