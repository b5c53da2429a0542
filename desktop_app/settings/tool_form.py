"""The form for an MCP server or a named command."""

import shlex
from collections.abc import Callable
from functools import partial
from itertools import pairwise

from PySide6.QtWidgets import QComboBox, QDialog, QFileDialog, QFormLayout, QLineEdit, QSpinBox, QWidget

from agent.tools.commands import Parameter, parameters_of
from agent.tools.tool_list import Source, ToolList
from connectors.errors import SaysoError
from connectors.progress import Progress
from connectors.secrets import Secrets
from connectors.tools.call import PLACEHOLDER, Definition
from connectors.tools.place import LONGEST_SECONDS, Place, split
from desktop_app.widgets.basic import Label, TaskBar, button, column, fit_to_screen, line_edit, row, scrolling
from desktop_app.widgets.tasks import in_background

_ABOUT_SERVERS = (
    "Give the command that starts the server, or its address. Sayso connects to learn its tools. "
    "A server is a program with your rights, so add only one that you trust."
)
_ABOUT_COMMANDS = "Write {name} where a value should go. The command runs as it stands, with no shell."
_ABOUT_SECRETS = "Secrets are kept in your keyring. A program gets them as environment variables"
_TYPES = {"Text": "string", "Whole number": "integer", "Number": "number", "One of": "choice"}


class _ParameterRow(QWidget):
    def __init__(self, parameter: Parameter) -> None:
        super().__init__()
        self._name = name = parameter.name
        self.type = QComboBox()
        self.type.setAccessibleName(f"Type of {name}")
        for label, kind in _TYPES.items():
            self.type.addItem(label, kind)
        self.choices = line_edit(f"Choices for {name}", ", ".join(parameter.choices), hint="staging, live")
        row(Label(name, wrap=False), self.type, self.choices, None, on=self).setStretch(2, 10)
        self.type.setCurrentIndex(self.type.findData("choice" if parameter.choices else parameter.type))
        self.choices.setVisible(bool(parameter.choices))
        self.type.currentIndexChanged.connect(
            lambda: self.choices.setVisible(self.type.currentData() == "choice")
        )

    def parameter(self) -> Parameter:
        if self.type.currentData() != "choice":
            return Parameter(self._name, self.type.currentData())
        choices = tuple(dict.fromkeys(filter(None, map(str.strip, self.choices.text().split(",")))))
        if not choices:
            raise SaysoError(f"There are no choices for {self._name} yet.", "List them with commas between.")
        return Parameter(self._name, choices=choices)


class ToolForm(QDialog):
    def __init__(
        self,
        secrets: Secrets,
        tool_list: ToolList,
        parent: QWidget,
        is_server: bool,
        source: Source | None = None,
        definition: Definition | None = None,
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Sayso: MCP server" if is_server else "Sayso: command")
        self._shelf, self._is_server, self._source = tool_list, is_server, source
        self._keyring = secrets
        place = source.place if source else Place()
        self.name = line_edit(
            "Name", source.name if source else "", hint="Git" if is_server else "Deploy the site"
        )
        self.description = line_edit(
            "What it does",
            definition.description if definition else "",
            hint="Helps Sayso to pick it for a job",
        )
        self.command = line_edit(
            "Command or address" if is_server else "Command",
            place.url or " ".join(w if PLACEHOLDER.fullmatch(w) else shlex.quote(w) for w in place.command),
            hint="uvx mcp-server-git, or https://…" if is_server else "git push live {branch}",
        )
        self.folder = line_edit("Folder", place.folder, hint="Where it runs. Your home folder, if empty")
        self.seconds = QSpinBox(
            minimum=1, maximum=LONGEST_SECONDS, value=int(place.seconds), suffix=" seconds"
        )
        self.seconds.setAccessibleName("Time limit")
        self.parameters: dict[str, _ParameterRow] = {}
        self.secrets: list[tuple[QLineEdit, QLineEdit]] = []
        self._parameter_rows, self._secret_rows = column(spacing=4), column(spacing=4)
        self._choose = button("Choose…", self._choose_folder)
        self._add_secret_button = button("Add a secret", lambda: self.add_secret().setFocus())
        self.task = TaskBar()
        self._save = button("Connect and save" if is_server else "Save", self.save, primary=True)
        self._cancel = button("Cancel", self.reject)
        self._arrange()
        for parameter in parameters_of(definition) if definition and not is_server else ():
            self._add_parameter(parameter)
        for name in place.secret_names:
            self.add_secret(name)
        self.command.setCursorPosition(0)
        self.command.textChanged.connect(self._follow_command)
        self._follow_command()
        self.finished.connect(self.task.cancel)
        self.finished.connect(self.deleteLater)

    def add_secret(self, name: str = "") -> QLineEdit:
        name_box = line_edit("Name of the secret", name, hint="Name; empty to remove it")
        value = line_edit("Value of the secret", hint="Unchanged" if name else "Value", secret=True)
        self._secret_rows.addLayout(row(name_box, value))
        self.secrets.append((name_box, value))
        self._order_tabs()
        in_background(self, lambda: self._keyring.in_memory_only, self._warn_of_no_keyring)
        return name_box

    def save(self) -> None:
        try:
            store = self._as_typed()
        except SaysoError as error:
            self.task.banner.error(error)
        else:
            self.task.start("Connecting" if self._is_server else "Saving", store, lambda _: self.accept())

    def _as_typed(self) -> Callable[[Progress], object]:
        typed, seconds, name = self.command.text().strip(), self.seconds.value(), self.name.text()
        if self._has_address():
            place = Place(url=typed, seconds=seconds)
        else:
            place = Place(split(typed), self.folder.text().strip(), seconds=seconds)
        if any(value.text() and not key.text().strip() for key, value in self.secrets):
            raise SaysoError("A secret has a value but no name.")
        secrets = {key.text().strip(): value.text() for key, value in self.secrets if key.text().strip()}
        if self._is_server:
            return partial(self._shelf.save_server, name, place, secrets, self._source)
        parameters = [self.parameters[each].parameter() for each in self._placeholders()]
        description = self.description.text()
        return lambda _: self._shelf.save_command(name, place, parameters, description, secrets, self._source)

    def _arrange(self) -> None:
        content = QWidget()
        self._form = form = QFormLayout(content)
        form.setContentsMargins(0, 0, 0, 0)
        form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        form.addRow(Label(_ABOUT_SERVERS if self._is_server else _ABOUT_COMMANDS, muted=True))
        for box in (self.name, self.description, self.command):
            form.addRow(box.accessibleName(), box)
        self._folder_row = row(self.folder, self._choose)
        form.addRow("Parameters", self._parameter_rows)
        form.addRow("Folder", self._folder_row)
        form.addRow("Time limit", row(self.seconds, None))
        about = Label(_ABOUT_SECRETS + (", an address as headers." if self._is_server else "."), muted=True)
        form.addRow(
            "Secrets", column(self._secret_rows, row(self._add_secret_button, None), about, spacing=4)
        )
        form.setRowVisible(self.description, not self._is_server)
        buttons = row(None, self._cancel, self._save)
        column(scrolling(content, self.windowTitle()), self.task, buttons, on=self, margin=18).setStretch(
            0, 1
        )
        fit_to_screen(self, 680, 500)
        self.name.setFocus()

    def _warn_of_no_keyring(self, in_memory_only: bool) -> None:
        if in_memory_only:
            self.task.banner.say(
                "There is no keyring here, so secrets last only until Sayso quits.", "warning"
            )

    def _has_address(self) -> bool:
        return self._is_server and self.command.text().strip().lower().startswith(("http://", "https://"))

    def _placeholders(self) -> list[str]:
        return [] if self._is_server else list(dict.fromkeys(PLACEHOLDER.findall(self.command.text())))

    def _follow_command(self) -> None:
        """A row that is no longer named only hides, so a slip of the finger loses no choices."""
        wanted = self._placeholders()
        for name in wanted:
            if name not in self.parameters:
                self._add_parameter(Parameter(name))
        self._form.setRowVisible(self._parameter_rows, bool(wanted))
        for name, parameter_row in self.parameters.items():
            parameter_row.setVisible(name in wanted)
        self._form.setRowVisible(self._folder_row, not self._has_address())
        self._order_tabs()

    def _add_parameter(self, parameter: Parameter) -> None:
        self.parameters[parameter.name] = made = _ParameterRow(parameter)
        self._parameter_rows.addWidget(made)

    def _order_tabs(self) -> None:
        typed = [box for each in self.parameters.values() for box in (each.type, each.choices)]
        secrets = [box for pair in self.secrets for box in pair]
        middle = [*typed, self.folder, self._choose, self.seconds, *secrets, self._add_secret_button]
        for first, second in pairwise(
            [self.name, self.description, self.command, *middle, self._cancel, self._save]
        ):
            self.setTabOrder(first, second)

    def _choose_folder(self) -> None:
        if chosen := QFileDialog.getExistingDirectory(self, "The folder that it runs in", self.folder.text()):
            self.folder.setText(chosen)
