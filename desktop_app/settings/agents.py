"""Other agents: the line that connects one, and which of them may read."""

import json
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QApplication, QCheckBox, QWidget

from agent.ask.agents.agents import Agents
from connectors.installation import command
from desktop_app.widgets.basic import Label, TaskBar, button, card, clear, column, confirm, heading, row
from desktop_app.widgets.text_box import TextBox
from desktop_app.widgets.watcher import Watcher

_ABOUT = (
    "Another agent can propose mails and payments, and ask you questions. It cannot approve anything. "
    "Paste this into the configuration of its MCP client. It is listed here after its first call."
)
_ABOUT_READING = (
    "It could then search and read all your mail and the files in your folders, and may pass them on to "
    "its own provider. Sayso knows a client only by the name that it gives."
)
Client = tuple[str, bool, int]


def configuration(home: Path, demo: bool) -> str:
    program, *start = command()
    home, flags = (home.parent, ["--demo"]) if demo else (home, [])
    server = {"command": program, "args": [*start, *flags, "mcp"], "env": {"SAYSO_HOME": str(home)}}
    return json.dumps({"mcpServers": {"sayso": server}}, ensure_ascii=False)


class AgentSettings(QWidget):
    def __init__(self, agents: Agents, home: Path, demo: bool, watcher: Watcher) -> None:
        super().__init__()
        self._agents = agents
        self._shown: list[Client] | None = None
        self._line = configuration(home, demo)
        self.task = TaskBar()
        self._clients = column(spacing=6)
        line = row(TextBox("Configuration for an MCP client", self._line, "code"), button("Copy", self._copy))
        title = heading("Other agents", 1.1)
        column(title, Label(_ABOUT, muted=True), card(line, margin=8), self.task, self._clients, on=self)
        watcher.watch(self, {"tools", "queue"}, self._load, self._show, self.task.banner.error)

    def _copy(self) -> None:
        QApplication.clipboard().setText(self._line)
        self.task.banner.say("Copied.", "success")

    def _load(self) -> list[Client]:
        waiting = self._agents.waiting()
        return [(client.name, client.may_read, waiting[client.name]) for client in self._agents.clients()]

    def _show(self, clients: list[Client]) -> None:
        if clients != self._shown:
            self._shown = clients
            clear(self._clients)
            for client in clients:
                self._clients.addWidget(self._card(*client))

    def _card(self, name: str, may_read: bool, waiting: int) -> QWidget:
        reads = QCheckBox("May read mail and files")
        reads.setAccessibleName(f"{name} may read mail and files")
        reads.setChecked(may_read)
        reads.clicked.connect(lambda: self._toggle(name, may_read, reads))
        deny = [button(f"Deny the {waiting} waiting…", partial(self._deny_all, name))] if waiting > 1 else []
        return card(heading(name, 1.0), row(reads, None, *deny), margin=10)

    def _toggle(self, name: str, may_read: bool, box: QCheckBox) -> None:
        box.setChecked(may_read)  # until the choice is stored
        if may_read or confirm(self, f"Let “{name}” read?", _ABOUT_READING, "Let it read"):
            self.task.start("Saving", lambda _: self._agents.allow_reading(name, not may_read))

    def _deny_all(self, name: str) -> None:
        if confirm(self, f"Deny all that “{name}” has waiting?", "It is told that you did.", "Deny all"):
            self.task.start("Denying", lambda _: self._agents.deny_all(name))
