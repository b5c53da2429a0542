from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton, QSystemTrayIcon, QWidget

from desktop_app.shell.wizard import Wizard
from tests.servers.dovecot import HOST, PASSWORD
from tests.support.gate import NoteKind, note, say_yes
from tests.support.windows import press, text_on


def test_the_wizard_adds_an_account_and_says_when_there_is_no_keyring(
    qtbot, ui, dovecot, smtp_server, mail_user
):
    ui.show_main()
    ui.welcome()
    wizard = ui.main_window.findChild(Wizard)
    press(qtbot, wizard, "Get started")
    form = wizard.form
    form.address.setText(mail_user.address)
    form.password.setText(PASSWORD)
    form.by_hand.setChecked(True)
    form.imap.setText(f"{HOST}:{dovecot.tls_port}")
    form.smtp.setText(f"{HOST}:{smtp_server.tls_port}")
    press(qtbot, wizard, "Connect")
    qtbot.waitUntil(lambda: "certificate" in form.task.banner.label.text(), timeout=30_000)
    assert ui.core.accounts.all() == []
    form.certificate.setText(str(dovecot.ca_file))
    press(qtbot, wizard, "Connect")
    qtbot.waitUntil(lambda: "no usable keyring" in text_on(wizard))
    qtbot.waitUntil(lambda: "Your calendar" in text_on(wizard), timeout=30_000)
    press(qtbot, wizard, "Continue")
    qtbot.waitUntil(lambda: "Sayso is getting to work" in text_on(wizard))
    assert [account.address for account in ui.core.accounts.all()] == [mail_user.address]


def unnamed_controls(window):
    """A part of another control, such as a spin box's field, goes by that one's name."""
    controls = [
        one
        for one in window.findChildren(QWidget)
        if one.isVisible() and one.focusPolicy() & Qt.FocusPolicy.TabFocus and not one.focusProxy()
    ]
    return [
        type(one).__name__
        for one in controls
        if not (one.accessibleName() or one.parent().accessibleName())
        and not (isinstance(one, QAbstractButton) and one.text())
    ]


def test_each_page_and_section_opens_and_names_its_controls(qtbot, ui, office):
    office.draft()
    window, unnamed = ui.main_window, {}
    for title in ui.pages():
        ui.show_main(title)
        qtbot.wait(100)
        assert window.pages[title].isVisible()
        unnamed[title] = unnamed_controls(window)
    for title in (*ui.activity_sections(), *ui.sections()):
        qtbot.waitUntil(ui.open_page(title).isVisible)
        qtbot.wait(100)
        unnamed[title] = unnamed_controls(window)
    ui.review()
    qtbot.waitUntil(lambda: ui.dialog.page is not None)
    ui.ask()
    unnamed |= {"review": unnamed_controls(ui.dialog), "ask": unnamed_controls(ui.ask_window)}
    assert {title: names for title, names in unnamed.items() if names} == {}


def test_waiting_follows_the_queue_and_opens_the_dialog(qtbot, ui, core):
    core.gate.register(NoteKind())
    ui.show_main("Inbox")
    core.gate.propose(note())
    qtbot.waitUntil(lambda: "1 thing needs you" in text_on(ui.main_window))
    assert not ui.dialog.isVisible()
    press(qtbot, ui.main_window, "Go through them")
    qtbot.waitUntil(lambda: "Note to desk" in text_on(ui.dialog))


def test_the_tray_tells_count_and_state_and_quitting_warns(qtbot, ui, core, monkeypatch):
    core.gate.register(NoteKind())
    icon = QSystemTrayIcon()
    ui.tray(icon)
    action = core.gate.propose(note())
    qtbot.waitUntil(lambda: icon.toolTip() == "Sayso: Up to date · 1 waiting")
    say_yes(core.gate, action.id)
    core.policy.pause(True)
    qtbot.waitUntil(lambda: icon.toolTip() == "Sayso: 1 not run yet · Paused")
    asked = []
    monkeypatch.setattr("desktop_app.app.windows.confirm", lambda _, question, *rest: asked.append(question))
    ui.quit()
    qtbot.waitUntil(lambda: asked == ["One approved item has not gone out yet."])
