"""A morning's mail, by keyboard alone, and what a second mail program sees afterwards."""

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from agent.gate.executor import Executor
from agent.store.tables import State
from desktop_app.review.mail_page import MailPage
from tests.support.mail import flags_in
from tests.support.replies import Desk
from tests.support.windows import text_on

Key, Held = Qt.Key, Qt.KeyboardModifier


def press(key, held=Held.NoModifier):
    QTest.keyClick(QApplication.focusWindow(), Key.Key_Shift)  # else a repeat looks held
    QTest.keyClick(QApplication.focusWindow(), key, held)


def test_all_is_handled_on_the_server_too(qtbot, ui, core, office, tmp_path):
    desk = Desk(office, tmp_path / "Documents")
    core.triage.sorted_as = lambda _, keys: {
        one.key for one in core.mailbox.some(keys) if one.nature == "personal"
    }
    for subject in ("Issue 1", "Issue 2"):
        office.receive("Our news.", subject=subject, sender="news@paper.example", List_Id="<paper.example>")
    desk.ask(("yes_no", "Could you start soon?"), subject="Start")
    desk.ask(("yes_no", "Will you join our panel?"), subject="Panel")
    with qtbot.waitActive(ui.main_window):
        ui.show_main()
    inbox, dialog = ui.open_page("Inbox"), ui.dialog
    qtbot.waitUntil(lambda: "2 things need you" in text_on(inbox))

    def reply_to(words):
        qtbot.waitUntil(lambda: isinstance(dialog.page, MailPage) and words in text_on(dialog))
        qtbot.waitUntil(dialog.isActiveWindow)

    press(Key.Key_G)
    reply_to("start soon")
    press(Key.Key_1)
    qtbot.waitUntil(dialog.page.yes.isEnabled)
    press(Key.Key_Return, Held.ControlModifier | Held.ShiftModifier)
    reply_to("our panel")
    press(Key.Key_D, Held.ControlModifier)
    qtbot.waitUntil(lambda: not isinstance(dialog.page, MailPage | None))
    press(Key.Key_Escape)
    core.gate.hurry(core.gate.in_state(State.APPROVED)[0].id)
    for _ in ("send", "file, mark and archive"):
        Executor(core.gate).run_due()
    office.work()

    with qtbot.waitActive(ui.main_window):
        ui.main_window.activateWindow()  # off screen, no window manager does
    qtbot.waitUntil(lambda: len({line.key for entry in inbox.list.entries for line in entry.lines}) == 3)
    qtbot.waitUntil(lambda: "Nothing needs you" in text_on(inbox))
    press(Key.Key_J)
    for _ in range(3):
        press(Key.Key_E)
    qtbot.waitUntil(lambda: not inbox.commands.busy and not inbox.list.entries)

    read = {subject: {"\\Seen"} for subject in ("Issue 1", "Issue 2", "Panel")}
    assert flags_in(office) == {} and len(office.smtp.received) == 1
    assert flags_in(office, "Archive") == read | {"Start": {"\\Seen", "\\Answered"}}
