"""The person's MCP servers and commands, and the agents that use Sayso."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QWidget

from agent.ask.agents.agents import Agents
from agent.runs.runner import Runner
from agent.store.database import Database
from agent.tools.tool_list import Source, Tool, ToolList
from agent.tools.tools import Tools
from connectors.secrets import Secrets
from desktop_app.settings.agents import AgentSettings
from desktop_app.settings.tool_form import ToolForm
from desktop_app.settings.tool_run import ToolRun
from desktop_app.widgets.basic import Label, TaskBar, button, column, confirm, row
from desktop_app.widgets.navigation import Navigation
from desktop_app.widgets.rows import Row, RowList
from desktop_app.widgets.text import one_line
from desktop_app.widgets.watcher import Watcher

_ABOUT = (
    "Jobs that you hand to Sayso can use these tools. Each call waits for your say-so, "
    "unless you mark the tool as read-only."
)
_EMPTY = "No tools yet\nAdd a command, such as one that deploys your site, or an MCP server."
_ABOUT_MARK = (
    "It will run without asking, unless an argument comes from mail or files. "
    "Sayso cannot check that it only reads."
)
Key = tuple[int, int | None]


class ToolSettings(QWidget):
    def __init__(
        self,
        agents: Agents,
        database: Database,
        home: Path,
        runner: Runner,
        secrets: Secrets,
        tool_list: ToolList,
        tools: Tools,
        demo: bool,
        navigation: Navigation,
        watcher: Watcher,
    ) -> None:
        super().__init__()
        self._database = database
        self._runner = runner
        self._secrets = secrets
        self._tool_list = tool_list
        self._tools = tools
        self._navigation = navigation
        self._watcher = watcher
        self._shelf = tool_list
        self._entries: dict[Key, tuple[Source, Tool | None]] = {}
        self.list = RowList("Tools", _EMPTY, "tool")
        self.list.setMinimumHeight(250)
        self.list.selected.connect(self._show_choice)
        self.list.opened.connect(self._run)
        self.task = TaskBar()
        add_command = button("Add a &command…", lambda: ToolForm(secrets, tool_list, self, False).open())
        add_server = button("Add an MCP &server…", lambda: ToolForm(secrets, tool_list, self, True).open())
        self._run_button = button("&Run…", self._run)
        self.read_only = QCheckBox("Read-&only")
        self.read_only.clicked.connect(self._toggle)
        self._refresh = button("Look for changes", self._look_again)
        self._edit_button, self._remove_button = button("Edit…", self._edit), button("Remove…", self._remove)
        self.agents = AgentSettings(agents, home, demo, watcher)
        column(
            Label(_ABOUT, muted=True),
            row(add_command, add_server, None),
            self.list,
            row(
                self._run_button, self.read_only, None, self._refresh, self._edit_button, self._remove_button
            ),
            self.task,
            self.agents,
            on=self,
        ).setStretch(2, 1)
        self._show_choice()
        watcher.watch(self, {"tools"}, self._load, self._show, self.task.banner.error)

    def _load(self) -> dict[Key, tuple[Source, Tool | None]]:
        """A server with no tools still has a row, to edit or remove it by."""
        entries: dict[Key, tuple[Source, Tool | None]] = {
            (tool.source.id, tool.id): (tool.source, tool) for tool in self._shelf.tools()
        }
        filled = {source_id for source_id, _ in entries}
        return entries | {(s.id, None): (s, None) for s in self._shelf.sources() if s.id not in filled}

    def _show(self, entries: dict[Key, tuple[Source, Tool | None]]) -> None:
        added = [key for key in entries if key not in self._entries]
        self._entries = entries
        self.list.show_rows([_row(key, *entry) for key, entry in entries.items()])
        if added:
            self.list.select(added[0])
        self._show_choice()

    def _chosen(self) -> tuple[Source | None, Tool | None]:
        return self._entries.get(self.list.current_key(), (None, None))

    def _show_choice(self) -> None:
        source, tool = self._chosen()
        self.read_only.setChecked(bool(tool and tool.read_only))
        for control in (self._run_button, self.read_only):
            control.setEnabled(tool is not None)
        for control in (self._edit_button, self._remove_button):
            control.setEnabled(source is not None)
        self._refresh.setEnabled(bool(source and source.is_server))

    def _run(self) -> None:
        if tool := self._chosen()[1]:
            ToolRun(
                self._database, self._runner, self._tools, self._navigation, self._watcher, self, tool
            ).show()

    def _toggle(self) -> None:
        self._show_choice()  # until the choice is stored
        if not (tool := self._chosen()[1]):
            return
        claim = "says that it only reads" if _suggested(tool) else "does not say that it only reads"
        parts = [
            one_line(tool.definition.description, 400),
            f"The server {claim}." * tool.source.is_server,
            _ABOUT_MARK,
        ]
        question = one_line(f"Mark {tool.call({}).title} as read-only?")
        if tool.read_only or confirm(self, question, "\n\n".join(filter(None, parts)), "Mark as read-only"):
            self.task.start("Saving", lambda _: self._shelf.mark(tool, not tool.read_only))

    def _look_again(self) -> None:
        if source := self._chosen()[0]:
            done = partial(
                self.task.banner.say, f"{source.name} answered, and its tools are up to date.", "success"
            )
            self.task.start(
                f"Connecting to {source.name}", partial(self._shelf.look_again, source), lambda _: done()
            )

    def _edit(self) -> None:
        source, tool = self._chosen()
        if source:
            ToolForm(
                self._secrets,
                self._tool_list,
                self,
                source.is_server,
                source,
                tool.definition if tool else None,
            ).open()

    def _remove(self) -> None:
        if source := self._chosen()[0]:
            detail = (
                "All its tools go with it. " * source.is_server
                + "Its secrets are deleted, and its waiting calls withdrawn."
            )
            if confirm(self, f"Remove {source.name} from Sayso?", detail, "Remove"):
                self.task.start("Removing", lambda _: self._shelf.remove(source))


def _suggested(tool: Tool) -> bool:
    return bool(tool.definition.hints.get("readOnlyHint"))


def _row(key: Key, source: Source, tool: Tool | None) -> Row:
    if not tool:
        return Row(key, source.name, "This server offers no tools.", icon="tool")
    if tool.read_only:
        side = "Read-only"
    elif tool.mark_was_reset:
        side = "Changed, so it asks again"
    else:
        side = "Asks first; says it only reads" if _suggested(tool) else "Asks first"
    title = f"{source.name}: {tool.definition.name}" if source.is_server else source.name
    return Row(
        key, title, tool.definition.description or str(source.place), side, "tool", tool.mark_was_reset
    )
