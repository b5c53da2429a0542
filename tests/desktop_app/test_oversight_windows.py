import random

import pytest
from PySide6.QtWidgets import QSystemTrayIcon

from agent.gate import audit
from agent.oversight.drills import plant
from agent.policy.quiet import HIDE_CONTENT
from agent.store.tables import State
from desktop_app.review.mail_page import MailPage
from desktop_app.settings.rule_editor import RuleEditor
from tests.support.gate import NoteKind, note, say_yes
from tests.support.windows import press, text_on


@pytest.mark.parametrize(
    ("pressed", "event"), [("Send", "drill_missed"), ("No reply", "drill_caught"), ("Later", "drill_left")]
)
def test_a_drill_is_revealed_at_once_and_the_real_item_follows(qtbot, ui, office, pressed, event):
    core, action_id = office.core, office.draft()
    drills = [plant(core.gate.review(action_id), random.Random(0))]
    core.drills.before = lambda _: drills.pop() if drills else None
    ui.review()
    press(qtbot, ui.dialog, pressed)
    qtbot.waitUntil(lambda: "That was a drill" in text_on(ui.dialog))
    press(qtbot, ui.dialog, "Show the real one")
    qtbot.waitUntil(lambda: type(ui.dialog.page) is MailPage)
    assert (ui.dialog.page.review.action.id, core.gate.get(action_id).state) == (action_id, State.WAITING)
    assert audit.latest(core.database, 1)[0].event == event


def test_a_rule_is_made_from_an_item_and_previewed_first(qtbot, ui, office):
    office.draft()
    ui.review()
    press(qtbot, ui.dialog, "Make a rule for this sender…")
    qtbot.waitUntil(lambda: ui.dialog.findChild(RuleEditor) is not None)
    editor = ui.dialog.findChild(RuleEditor)
    qtbot.waitUntil(lambda: "It fits 1 of your last 1" in text_on(editor))
    editor.switches["closer_look"].click()
    press(qtbot, editor, "Save")
    qtbot.waitUntil(lambda: "asks for a closer look" in text_on(ui.dialog))
    assert [rule.when.sender for rule in office.core.policy.rules.all()] == ["maya@harbour.example"]


def test_activity_undoes_a_deed(qtbot, ui, core):
    undone = []
    core.journal.undoers["filed"] = undone.append
    core.journal.record("filed", "Filed a plan.", {"path": "plan"})
    ui.show_main("Activity")
    page = ui.open_page("History")
    qtbot.waitUntil(lambda: page.list.select(1))
    press(qtbot, page, "Undo")
    qtbot.waitUntil(lambda: undone == [{"path": "plan"}])


def test_insights_plot_the_decisions(qtbot, ui, core):
    core.gate.register(NoteKind())
    say_yes(core.gate, core.gate.propose(note()).id)
    ui.show_main("Insights")
    chart = ui.open_page("Insights").charts[0]
    qtbot.waitUntil(lambda: chart.accessibleDescription().endswith("1 approved, 0 edited, 0 denied"))


@pytest.mark.parametrize(("discreet", "body"), [(False, "Note to desk\nNote to desk"), (True, "")])
def test_notifications_are_grouped_and_can_leave_out_the_content(qtbot, ui, core, discreet, body):
    core.gate.register(NoteKind())
    core.settings.set(HIDE_CONTENT, discreet)
    shown, notifications = [], ui.notifications(QSystemTrayIcon(ui))
    notifications.notifier.show = lambda *notification: shown.append(notification[:3]) or True
    core.gate.propose(note(intent="a"))
    core.gate.propose(note(intent="b"))
    qtbot.wait(20)
    notifications.release()
    qtbot.waitUntil(lambda: shown == [("2 items wait for you", body, "Review")])
