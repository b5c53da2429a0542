import json
import shlex
import sys

import pytest
from PySide6.QtWidgets import QApplication, QComboBox

from agent.store.tables import State
from desktop_app.cli.arguments import parser
from desktop_app.review.action_page import ActionPage
from desktop_app.settings.tool_form import ToolForm
from desktop_app.settings.tool_run import ToolRun
from desktop_app.widgets.text_box import TextBox
from tests.support.gate import carry_out
from tests.support.tools import TRIALS
from tests.support.windows import find_button, press, text_on


@pytest.fixture
def page(ui, monkeypatch):
    for module in ("tools", "agents"):
        monkeypatch.setattr(f"desktop_app.settings.{module}.confirm", lambda *_: True)
    made = ui.tool_settings()
    made.show()
    return made


def test_a_command_is_added_run_edited_in_the_dialog_and_answered(qtbot, ui, core, page):
    press(qtbot, page, "Add a command…")
    form = page.findChild(ToolForm)
    form.name.setText("Double")
    code = "import sys; print(2 * int(sys.argv[1]), sys.argv[2])"
    form.command.setText(shlex.join([sys.executable, "-c", code]) + " {count} {unit}")
    form.parameters["count"].type.setCurrentText("Whole number")
    form.parameters["unit"].type.setCurrentText("One of")
    press(qtbot, form, "Save")
    assert "no choices for unit" in text_on(form)
    form.parameters["unit"].choices.setText("cups, pots")
    press(qtbot, form, "Save")

    press(qtbot, page, "Run…")
    run = page.findChild(ToolRun)
    run.boxes["count"].setPlainText("many")
    run.boxes["unit"].setCurrentText("cups")
    press(qtbot, run, "Review…")
    qtbot.waitUntil(lambda: "Count must be a whole number" in text_on(run))
    run.boxes["count"].setPlainText("2")
    press(qtbot, run, "Review…")
    qtbot.waitUntil(lambda: bool(core.runner.ready()))
    started = core.runner.advance(core.runner.ready()[0].id)

    qtbot.waitUntil(lambda: isinstance(ui.dialog.page, ActionPage))
    assert " 3  2\n 4  cups" in text_on(ui.dialog)
    press(qtbot, ui.dialog, "Edit")
    next(box for box in ui.dialog.findChildren(TextBox) if box.accessibleName() == "Count").setPlainText("21")
    ui.dialog.findChild(QComboBox).setCurrentText("pots")
    press(qtbot, ui.dialog, "Save changes")
    qtbot.waitUntil(lambda: " 3  21\n 4  pots" in text_on(ui.dialog))
    carry_out(core.gate, core.gate.in_state(State.WAITING)[0].id)
    core.runner.advance(started.id)
    qtbot.waitUntil(lambda: run.answer.toPlainText() == "42 pots")

    before = core.tool_list.tools()
    press(qtbot, page, "Edit…")
    form = page.findChildren(ToolForm)[-1]
    with qtbot.waitSignal(form.accepted):
        press(qtbot, form, "Save")
    assert core.tool_list.tools() == before


def test_a_server_is_added_marked_and_removed(qtbot, core, page, tmp_path):
    press(qtbot, page, "Add an MCP server…")
    form = page.findChild(ToolForm)
    form.name.setText("Trials")
    form.command.setText(shlex.join(TRIALS))
    form.folder.setText(str(tmp_path))
    press(qtbot, form, "Add a secret")
    for box, text in zip(form.secrets[0], ("TRIAL_TOKEN", "s3cret"), strict=True):
        box.setText(text)
    press(qtbot, form, "Connect and save")
    qtbot.waitUntil(lambda: bool(page.list.rows), timeout=60_000)
    first = page.list.rows[0]
    assert (first.title, first.side) == ("Trials: look_up", "Asks first; says it only reads")
    assert core.tool_list.secrets_of(core.tool_list.sources()[0]) == {"TRIAL_TOKEN": "s3cret"}
    press(qtbot, page, "Read-only")
    qtbot.waitUntil(lambda: page.read_only.isChecked() and not page.task.busy)
    assert [tool.read_only for tool in core.tool_list.tools()] == [True, False, False, False]
    press(qtbot, page, "Remove…")
    qtbot.waitUntil(lambda: not page.list.rows)
    assert not find_button(page, "Run…").isEnabled()


def test_an_agent_is_connected_named_and_allowed_to_read(qtbot, ui, core, page):
    press(qtbot, page, "Copy")
    server = json.loads(QApplication.clipboard().text())["mcpServers"]["sayso"]
    assert parser().parse_args(server["args"][3:]).handler == "mcp"
    assert server["env"] == {"SAYSO_HOME": str(core.home)}
    core.agents.answer("Helper", "ask_person", {"question": "Tea?"})
    press(qtbot, page, "May read mail and files")
    qtbot.waitUntil(lambda: core.agents.clients()[0].may_read)
    ui.review()
    qtbot.waitUntil(lambda: "Asked by the agent “Helper”." in text_on(ui.dialog))
