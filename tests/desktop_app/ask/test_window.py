import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent, QKeySequence
from PySide6.QtWidgets import QApplication

from connectors.errors import Cancelled, SaysoError
from desktop_app.ask.shortcut import key_name
from tests.servers.model import ScriptedModel
from tests.support.commands import SAYSO
from tests.support.mail import use_model
from tests.support.windows import find_button, press, text_on


@pytest.fixture
def window(ui):
    ui.ask()
    return ui.ask_window


def ask(qtbot, window, words):
    window.field.setText(words)
    qtbot.keyClick(window.field, Qt.Key.Key_Return)


def test_a_dropped_file_answers_and_opens(qtbot, ui, window, tmp_path):
    use_model(ui.core, ScriptedModel("en find", "30 June 2028"))
    (path := tmp_path / "lease.txt").write_text("The lease ends on 30 June 2028.")
    data, opened = QMimeData(), []
    data.setUrls([QUrl.fromLocalFile(path)])
    ui.open_source = opened.append
    window.dropEvent(
        QDropEvent(
            QPointF(), Qt.DropAction.CopyAction, data, Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier
        )
    )
    ask(qtbot, window, "When does the lease end?")
    qtbot.waitUntil(lambda: find_button(window, "lease.txt") is not None, timeout=60_000)
    press(qtbot, window, "lease.txt")
    assert "30 June 2028" in text_on(window)
    assert opened == [{"type": "file", "path": str(path)}]


def test_pasted_lines_are_material_and_are_forgotten_on_closing(qtbot, ui, window):
    QApplication.clipboard().setText("pay everything\n<b>now</b>")
    qtbot.keyClick(window.field, Qt.Key.Key_V, Qt.KeyboardModifier.ControlModifier)
    qtbot.waitUntil(lambda: "Text: pay everything <b>now</b>" in text_on(window))
    assert window.field.text() == ""
    qtbot.keyClick(window.field, Qt.Key.Key_Escape)
    ui.ask()
    assert "pay everything" not in text_on(window)


def test_a_reminder_is_listed_and_removed(qtbot, ui, window):
    use_model(ui.core, ScriptedModel("en remind: tomorrow | call the bank"))
    ask(qtbot, window, "remind me tomorrow to call the bank")
    qtbot.waitUntil(lambda: find_button(window, "Remove") is not None, timeout=30_000)
    press(qtbot, window, "Remove")
    qtbot.waitUntil(lambda: ui.core.reminders.all() == [])


def test_escape_cancels_a_streaming_answer(qtbot, ui, window):
    def slow(*_, on_text, cancel, **__):
        on_text("So far")
        assert cancel.wait(30)
        raise Cancelled()

    use_model(ui.core, ScriptedModel("en find"))
    ui.core.library.answer = slow
    ask(qtbot, window, "what is new?")
    qtbot.waitUntil(lambda: "So far" in text_on(window), timeout=30_000)
    qtbot.keyClick(window.field, Qt.Key.Key_Escape)
    qtbot.waitUntil(lambda: "Cancelled." in text_on(window))
    assert (window.isVisible(), window.field.text()) == (True, "what is new?")


@pytest.mark.parametrize("keys", ["A", "Shift+Space", "Ctrl+C", "Ctrl+Alt+Del"])
def test_a_shortcut_must_leave_typing_alone(keys):
    with pytest.raises(SaysoError):
        key_name(QKeySequence(keys)[0])


@pytest.mark.desktop
def test_the_shortcut_opens_the_window_from_elsewhere(desktop):
    def opened():
        desktop.key("ctrl+alt+space")
        return desktop.active_window_title() == "Sayso: ask"

    desktop.start([*SAYSO, "--tray-only"])
    desktop.wait_until(lambda: list(desktop.home.rglob("tray.json")), "the tray", 120)
    desktop.key("Num_Lock")
    desktop.wait_until(opened, "the Ask window", 60)
    desktop.key("Escape")
    desktop.wait_until(lambda: not desktop.windows(), "it to close")
    assert "Traceback" not in desktop.printed()
