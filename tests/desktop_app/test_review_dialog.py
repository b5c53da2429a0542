import pytest
from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QCheckBox, QLineEdit

from agent.gate.executor import Executor
from agent.gate.kind import Caution
from agent.runs.questions import Ask
from agent.store.tables import State
from connectors.errors import OutcomeUnknown
from desktop_app.review.action_page import ActionPage
from desktop_app.review.question_page import QuestionPage
from desktop_app.widgets.text_box import TextBox
from tests.support.gate import NoteKind, carry_out, note
from tests.support.windows import find_button, press, text_on

CTRL = Qt.KeyboardModifier.ControlModifier
NONE = Qt.KeyboardModifier.NoModifier


@pytest.fixture
def kind(core):
    core.gate.register(made := NoteKind())
    return made


def key(window, which, modifiers=NONE, *, repeat=False):
    QApplication.sendEvent(
        window.focusWidget() or window, QKeyEvent(QEvent.Type.KeyPress, which, modifiers, "", repeat)
    )


def opened(qtbot, ui, page_type=ActionPage):
    ui.review()
    qtbot.waitUntil(lambda: isinstance(ui.dialog.page, page_type))
    return ui.dialog


def armed(qtbot, dialog):
    qtbot.waitUntil(lambda: isinstance(dialog.page, ActionPage) and dialog.page.yes.isEnabled())


def states(core):
    return [action.state for action in core.gate.in_state(*State)]


def test_only_a_fresh_ctrl_enter_after_the_second_approves(qtbot, ui, core, kind):
    core.gate.propose(note())
    dialog = opened(qtbot, ui)
    assert dialog.windowTitle().startswith("Sayso: review")
    key(dialog, Qt.Key.Key_Return, CTRL)
    armed(qtbot, dialog)
    key(dialog, Qt.Key.Key_Return, CTRL, repeat=True)
    key(dialog, Qt.Key.Key_Return)
    dialog.page.yes.setFocus()
    key(dialog, Qt.Key.Key_Return)
    key(dialog, Qt.Key.Key_Enter)
    assert not dialog.page.busy and states(core) == [State.WAITING]
    key(dialog, Qt.Key.Key_Return, CTRL)
    qtbot.waitUntil(lambda: states(core) == [State.APPROVED])


def test_a_repeat_that_qt_did_not_mark_is_still_a_repeat(qtbot, ui, core, kind):
    core.gate.propose(note())
    dialog = opened(qtbot, ui)
    armed(qtbot, dialog)

    def send(kind_of_event, at):
        event = QKeyEvent(kind_of_event, Qt.Key.Key_Return, CTRL)
        event.setTimestamp(at)
        QApplication.sendEvent(dialog.windowHandle(), event)

    send(QEvent.Type.KeyRelease, 5000)
    send(QEvent.Type.KeyPress, 5000)
    assert not dialog.page.busy
    send(QEvent.Type.KeyPress, 5400)
    qtbot.waitUntil(lambda: states(core) == [State.APPROVED])


def test_the_next_item_follows_with_a_second_of_its_own_and_undo_brings_the_first_back(qtbot, ui, core, kind):
    core.gate.propose(note("first", "a"))
    core.gate.propose(note("second", "b"))
    dialog = opened(qtbot, ui)
    press(qtbot, dialog, "Run")
    qtbot.waitUntil(lambda: "second" in text_on(dialog))
    assert not dialog.page.yes.isEnabled()
    press(qtbot, dialog, "Undo")
    qtbot.waitUntil(lambda: "first" in text_on(dialog))
    assert states(core) == [State.WAITING] * 2


@pytest.mark.parametrize("change", ["content", "warnings", "hidden"])
def test_any_change_restarts_the_second(qtbot, ui, core, kind, change):
    action = core.gate.propose(note())
    dialog = opened(qtbot, ui)
    armed(qtbot, dialog)
    if change == "content":
        core.gate.edit(action.id, action.digest, {"text": "news"})
    elif change == "warnings":
        kind.cautions = [Caution("stale", "news")]
        core.events.changed.emit("mail")
    else:
        dialog.hide()
        dialog.show()
    qtbot.waitUntil(lambda: change == "hidden" or "news" in text_on(dialog))
    assert not dialog.page.yes.isEnabled()


def test_escape_means_later_and_keeps_an_edit(qtbot, ui, core, kind):
    action = core.gate.propose(note())
    dialog = opened(qtbot, ui)
    press(qtbot, dialog, "Edit")
    dialog.focusWidget().setPlainText("edited")
    key(dialog, Qt.Key.Key_Escape)
    qtbot.waitUntil(lambda: not dialog.isVisible())
    assert (states(core), core.gate.review(action.id).content.payload) == ([State.WAITING], b"edited")


def test_ctrl_enter_while_editing_saves_and_does_not_approve(qtbot, ui, core, kind):
    core.gate.propose(note())
    dialog = opened(qtbot, ui)
    armed(qtbot, dialog)
    press(qtbot, dialog, "Edit")
    dialog.focusWidget().setPlainText("edited")
    key(dialog, Qt.Key.Key_Return, CTRL)
    key(dialog, Qt.Key.Key_Return, CTRL)
    qtbot.waitUntil(lambda: dialog.page.review.action.version == 2)
    assert states(core) == [State.WAITING]


def test_deny_carries_its_reason(qtbot, ui, core, kind):
    action = core.gate.propose(note())
    dialog = opened(qtbot, ui)
    press(qtbot, dialog, "Deny")
    dialog.focusWidget().setText("Not now")
    press(qtbot, dialog, "Deny")
    qtbot.waitUntil(lambda: states(core) == [State.DENIED])
    assert core.gate.get(action.id).note == "Not now"


def test_a_demand_must_be_met_before_the_button_works(qtbot, ui, core, kind):
    kind.cautions = [
        Caution("changed_account", "New account.", "to", tick="I phoned", prompt="Type", expects="1234")
    ]
    core.gate.propose(note())
    dialog = opened(qtbot, ui)
    qtbot.waitUntil(lambda: dialog.page.seconds_shown > 1.2)
    dialog.page.fields.findChild(QCheckBox).click()
    assert not dialog.page.yes.isEnabled()
    dialog.page.fields.findChild(QLineEdit).setText("1234")
    press(qtbot, dialog, "Run")
    qtbot.waitUntil(lambda: states(core) == [State.APPROVED])


def test_a_huge_action_is_whole_and_the_buttons_stay_on_screen(qtbot, ui, core, kind):
    """Peers have cut off the action, and pushed the buttons out of the window."""
    text = "w" * 5000 + "\n" + "A line.\n" * 900 + "the end"
    kind.cautions = [Caution("new_recipient", "x" * 3000)]
    core.gate.propose(note(text, proposed_by="y" * 3000))
    ui.dialog.resize(800, 600)
    dialog = opened(qtbot, ui)
    qtbot.waitUntil(lambda: "to see the rest" in text_on(dialog))
    assert not dialog.page.yes.isEnabled()
    dialog.page.area.verticalScrollBar().setValue(10**6)
    armed(qtbot, dialog)
    box = next(box for box in dialog.findChildren(TextBox) if box.accessibleName() == "Text")
    assert box.toPlainText() == text and box.height() >= box.document().size().height()
    assert dialog.page.area.verticalScrollBar().maximum() > 10_000
    assert (dialog.width(), dialog.height()) == (800, 600)
    for name in ("Run", "Edit", "Deny", "Later"):
        button = find_button(dialog, name)
        assert dialog.rect().contains(button.mapTo(dialog, QPoint(button.width(), button.height())))


def test_one_endless_line_is_drawn_whole_in_pieces(qtbot, ui, core, kind):
    core.gate.propose(note("w" * 100_000))
    box = next(box for box in opened(qtbot, ui).findChildren(TextBox) if box.accessibleName() == "Text")
    lines = box.toPlainText().splitlines()
    assert ("".join(lines), max(map(len, lines))) == ("w" * 100_000, 2000)


def test_a_value_that_a_warning_offers_is_one_key_away(qtbot, ui, core, kind):
    kind.cautions = [Caution("differ", "Two readings.", "text", choices=("one", "other"))]
    action = core.gate.propose(note())
    dialog = opened(qtbot, ui)
    qtbot.waitUntil(dialog.isActiveWindow)
    qtbot.keyClick(dialog.focusWidget(), "2")
    qtbot.waitUntil(lambda: core.gate.review(action.id).content.payload == b"other")


def test_the_counter_counts_up(qtbot, ui, core, kind):
    for intent in "abc":
        core.gate.propose(note(intent, intent))
    dialog = opened(qtbot, ui)
    press(qtbot, dialog, "Run")
    qtbot.waitUntil(lambda: dialog.page.position.text() == "2 of 3")
    press(qtbot, dialog, "Later")
    qtbot.waitUntil(lambda: dialog.page.position.text() == "3 of 3")


def test_a_secret_is_masked_and_notes_survive_later(qtbot, ui, core):
    core.questions.open(Ask("Colour?", ""))
    core.questions.open(Ask("Code?", "", "secret"))
    dialog = opened(qtbot, ui, QuestionPage)
    dialog.page.notes.setText("blue")
    press(qtbot, dialog, "Later")
    qtbot.waitUntil(lambda: dialog.page.notes.echoMode() == QLineEdit.EchoMode.Password)
    ui.review()
    qtbot.waitUntil(lambda: dialog.page.notes.text() == "blue")


def test_an_unknown_outcome_is_shown_as_unknown_and_the_person_can_settle_it(qtbot, ui, core, kind):
    def cut():
        raise OutcomeUnknown("The line went dead.")

    kind.after = cut
    carry_out(core.gate, core.gate.propose(note()).id)
    ui.review()
    qtbot.waitUntil(lambda: "Unknown whether it was run" in text_on(ui.dialog))
    assert "The line went dead." in text_on(ui.dialog)
    press(qtbot, ui.dialog, "It was run")
    qtbot.waitUntil(lambda: states(core) == [State.DONE])
    Executor(core.gate).run_due()
    assert len(kind.world) == 1
