"""Settings: which language model writes the drafts."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QButtonGroup, QCheckBox, QFileDialog, QFormLayout, QRadioButton, QWidget

from agent.llm.models import Choice, Models
from connectors.errors import SaysoError
from connectors.models.catalogue import Listed, gigabytes, offered_models
from connectors.models.endpoint import destination
from connectors.progress import Progress
from desktop_app.widgets.basic import (
    STRETCH,
    Banner,
    Label,
    TaskBar,
    button,
    card,
    column,
    heading,
    line_edit,
    row,
)
from desktop_app.widgets.tasks import Loader

_INDENT = 24


class _Status(NamedTuple):
    in_use: Choice | None
    description: str
    notices: list[str]
    details: dict[str, str]


class ModelSettings(QWidget):
    def __init__(self, models: Models) -> None:
        super().__init__()
        self._models = models
        self.current = heading(scale=1.1)
        self.notices = Banner()
        self.tasks = TaskBar()
        self._group = QButtonGroup(self)
        self._offered = offered_models()
        self._details = {model.id: Label(muted=True) for model in self._offered}
        self.listed = {model.id: QRadioButton(model.name) for model in self._offered}
        self.file_option = QRadioButton("A model file on this computer")
        self.server_option = QRadioButton("A model server, such as Ollama or LM Studio")
        self._file_form, self._server_form = self._make_file_form(), self._make_server_form()
        self._options = card(
            *(self._option(self.listed[id], details) for id, details in self._details.items()),
            self._option(self.file_option, self._file_form),
            self._option(self.server_option, self._server_form),
        )
        self.use = button("Use this model", self._choose, primary=True)
        column(
            card(Label("In use", muted=True), self.current),
            self.notices,
            self._options,
            row(Label("Sayso tries a model on a few samples before using it.", muted=True), self.use),
            self.tasks,
            STRETCH,
            on=self,
        )
        self.use.setFixedWidth(self.use.sizeHint().width() + _INDENT)
        self._group.buttonToggled.connect(self._update_forms)
        self._update_forms()
        self._loader = Loader(self, self._status, self._show, self.notices.error)
        # The first download runs elsewhere, and may finish while this page is open.
        self._refresh = QTimer(self, interval=2000)
        self._refresh.timeout.connect(self._loader.reload)

    def showEvent(self, event: QShowEvent) -> None:
        self._loader.reload()
        self._refresh.start()

    def hideEvent(self, event: QHideEvent) -> None:
        self._refresh.stop()

    def switch_to(self, id: str) -> None:
        if not self.tasks.busy:
            self.listed[id].setChecked(True)
            self._choose()

    def _option(self, radio: QRadioButton, below: QWidget) -> QWidget:
        self._group.addButton(radio)
        below.setContentsMargins(_INDENT, 0, 0, 0)
        option = QWidget()
        column(radio, below, on=option, spacing=2)
        return option

    def _make_file_form(self) -> QWidget:
        self.path = line_edit("Model file", hint="A file that ends in .gguf")
        self.path.textChanged.connect(self._update_forms)
        form = QWidget()
        row(self.path, button("Browse…", self._browse), on=form)
        return form

    def _make_server_form(self) -> QWidget:
        self.url = line_edit("Server address", hint="http://localhost:11434/v1")
        self.model_name = line_edit("Model name", hint="As the server lists it")
        self.api_key = line_edit("API key", hint="Only if the server needs one", secret=True)
        self.consent = QCheckBox("I agree to send my mail there")
        self.warning = Banner()
        self.warning.body.addWidget(self.consent)
        form = QWidget()
        fields = QFormLayout(form)
        fields.setContentsMargins(0, 4, 0, 0)
        fields.addRow("Address", self.url)
        fields.addRow("Model", self.model_name)
        fields.addRow("API key", self.api_key)
        fields.addRow(self.warning)
        self.url.textChanged.connect(self._destination_changed)
        self.model_name.textChanged.connect(self._destination_changed)
        self.consent.toggled.connect(self._update_forms)
        return form

    def _browse(self) -> None:
        path, _ = QFileDialog.getOpenFileName(self, "Choose a model", self.path.text(), "Models (*.gguf)")
        if path:
            self.path.setText(path)

    def _destination_changed(self) -> None:
        try:
            elsewhere = destination(self.url.text(), self.model_name.text())
        except SaysoError:
            elsewhere = None  # still being typed; it is explained when the person chooses it
        warning = f"This model is not on this computer. Your mail and notes would be sent to {elsewhere}."
        self.warning.say(warning if elsewhere else "", "warning")
        self.consent.setChecked(False)
        self._update_forms()

    def _update_forms(self) -> None:
        self._file_form.setVisible(self.file_option.isChecked())
        self._server_form.setVisible(self.server_option.isChecked())
        self._options.setEnabled(not self.tasks.busy)
        self.use.setEnabled(not self.tasks.busy and self._work() is not None)

    def _work(self) -> Callable[[Progress], None] | None:
        """What choosing would do, or None while the form is incomplete."""
        models = self._models
        if self.file_option.isChecked():
            path = self.path.text().strip().strip('"')
            return (lambda progress: models.choose_file(Path(path).expanduser(), progress)) if path else None
        if self.server_option.isChecked():
            url, name, key = self.url.text(), self.model_name.text(), self.api_key.text()
            consent = self.consent.isChecked()
            if not (url.strip() and name.strip()) or (self.warning.label.text() and not consent):
                return None
            return lambda progress: models.choose_endpoint(url, name, key, consent, progress)
        chosen = next((id for id, radio in self.listed.items() if radio.isChecked()), None)
        return (lambda progress: models.choose_listed(chosen, progress)) if chosen else None

    def _choose(self) -> None:
        if work := self._work():
            self.tasks.start("Getting the model ready", work, self._chosen, self._finished)
            self._update_forms()

    def _chosen(self, result: object) -> None:
        self.tasks.banner.say("The model passed, and writes your drafts from now on.", "success")
        self._finished(result)

    def _finished(self, _: object) -> None:
        self._update_forms()
        self._loader.reload()

    def _status(self) -> _Status:
        details = {model.id: _details(model) for model in self._offered}
        return _Status(self._models.in_use(), self._models.describe(), self._models.notices, details)

    def _show(self, status: _Status) -> None:
        self.current.setText(status.description)
        self.notices.say("\n".join(status.notices))
        for id, text in status.details.items():
            self._details[id].setText(text)
        # Only an untouched form is filled in, so that nothing the person typed is replaced.
        if (choice := status.in_use) and not self._group.checkedButton():
            if choice.kind == "listed":
                self.listed[choice.source].setChecked(True)
            elif choice.kind == "file":
                self.path.setText(choice.source)
                self.file_option.setChecked(True)
            else:
                self.url.setText(choice.source)
                self.model_name.setText(choice.model_name)
                self.consent.setChecked(choice.consent)
                self.server_option.setChecked(True)


def _details(model: Listed) -> str:
    size = "Already downloaded." if model.is_here() else f"A download of {gigabytes(model.download_size)}."
    memory = "" if model.fits_memory() else " This computer may have too little memory for it."
    return f"{model.summary} {size} {model.licence} licence.{memory}"
