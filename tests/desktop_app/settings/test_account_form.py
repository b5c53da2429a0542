# ruff: noqa: F401, F811
import pytest
from PySide6.QtCore import Qt

from desktop_app.settings import account_steps
from desktop_app.settings.account_form import AccountForm
from desktop_app.settings.mail_accounts import AccountSettings, SignInAgain
from tests.servers.dovecot import HOST, PASSWORD
from tests.servers.tokens import CLIENT_ID
from tests.support.accounts import autoconfig_file, bridge, domain, hoster, loopback_only, oauth_servers
from tests.support.windows import find_button, press, text_on


@pytest.fixture
def form(ui):
    made = AccountForm(ui.core.accounts, ui.core.events, ui.core.settings)
    made.show()
    return made


@pytest.fixture
def until(qtbot):
    return lambda condition: qtbot.waitUntil(lambda: bool(condition()), timeout=60_000)


def enter_servers(form, dovecot, smtp):
    form.by_hand.setChecked(True)
    form.imap.setText(f"{HOST}:{dovecot.tls_port}")
    form.smtp.setText(f"{HOST}:{smtp.starttls_port}")


def test_the_steps_follow_the_address_and_their_links_open(qtbot, form, monkeypatch, loopback_only):
    opened = []
    monkeypatch.setattr(account_steps, "open_page", opened.append)
    qtbot.keyClicks(form.address, "me@gmail.com")
    assert "app password" in text_on(form)
    form.steps.list.setFocus()
    form.steps.list.focusNextPrevChild(True)
    qtbot.keyClick(form.steps.list, Qt.Key.Key_Return)
    assert opened == ["https://myaccount.google.com/security"]
    form.use_browser.setChecked(True)
    assert [box.isVisible() for box in (form.password, form.client_secret)] == [False, True]
    form.address.setText("me@outlook.com")
    boxes = (form.password, form.client_id, form.client_secret, form.use_browser)
    assert [box.isVisible() for box in boxes] == [False, True, False, False]
    form.by_hand.setChecked(True)
    assert form.imap.text() == "outlook.office365.com:993"
    form.smtp.setText("mine.test:465")
    form.address.setText("me@bakery.test")
    assert (form.imap.text(), form.smtp.text()) == ("", "mine.test:465")
    assert loopback_only.asked == []


def test_found_servers_are_shown_before_they_get_the_password(form, domain, until):
    domain.pages["autoconfig.bakery.test/mail/config-v1.1.xml"] = autoconfig_file()
    form.address.setText("ines@bakery.test")
    form.password.setText(PASSWORD)
    form.submit()
    until(lambda: "mail.bakery.test" in text_on(form))
    assert domain.asked == ["autoconfig.bakery.test"]


def test_unknown_servers_are_asked_for(form, domain, until):
    form.address.setText("ines@bakery.test")
    form.address.editingFinished.emit()
    until(form.imap.isVisible)
    assert "found no servers" in text_on(form)


def test_a_certificate_is_trusted_by_its_fingerprint(qtbot, ui, form, bridge, until):
    form.address.setText(bridge.user.address)
    form.password.setText(PASSWORD)
    enter_servers(form, bridge.dovecot, bridge.smtp)
    form.submit()
    until(lambda: bridge.fingerprint in text_on(form).replace("\n", ":"))
    assert ui.core.accounts.all() == []
    with qtbot.waitSignal(form.added, timeout=60_000):
        press(qtbot, form, "Trust it for this account")


def test_outlook_signs_in_once_falls_back_to_drafts_and_signs_in_again(
    qtbot, ui, form, hoster, until, monkeypatch
):
    pages = []
    monkeypatch.setattr(
        account_steps, "open_page", lambda url: pages.append(url) or hoster.tokens.browse(url)
    )
    hoster.smtp.faults["auth"] = "535 5.7.139 Disabled"
    form.address.setText(hoster.dovecot.add_user("me@outlook.com").address)
    enter_servers(form, hoster.dovecot, hoster.smtp)
    form.certificate.setText(str(hoster.dovecot.ca_file))
    form.client_id.setText(CLIENT_ID)
    form.submit()
    until(lambda: find_button(form, "Use Drafts instead"))
    with qtbot.waitSignal(form.added, timeout=60_000):
        press(qtbot, form, "Use Drafts instead")
    assert len(pages) == 1

    settings = ui.account_settings()
    settings.show()
    until(lambda: "saved in Drafts" in text_on(settings))
    hoster.smtp.faults.clear()
    press(qtbot, settings, "Sign in again…")
    again = settings.findChild(SignInAgain).form
    until(lambda: again.client_id.text() == CLIENT_ID)
    again.submit()
    until(lambda: "saved in Drafts" not in text_on(settings))
    assert len(pages) == 2
