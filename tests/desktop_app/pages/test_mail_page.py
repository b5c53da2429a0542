from datetime import timedelta

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu

from agent.base import clock
from agent.store.tables import State
from desktop_app.mail.compose import ComposeWindow
from tests.support.mail import SENDER
from tests.support.windows import press, text_on


@pytest.fixture
def page(ui, office, qtbot):
    days = [clock.now() - timedelta(days=number) for number in (3, 2, 1)]
    first = office.receive("Lunch on Friday?", subject="Lunch", arrived=days[0])
    office.receive("Or Monday.\n\n> Earlier words", subject="Re: Lunch", In_Reply_To=first, arrived=days[1])
    office.receive("Please pay.", subject="<b>Invoice</b>", arrived=days[2])
    office.receive("Here.", subject="Proofs", folder="Sent", sender=office.address, to=SENDER)
    office.dovecot.deliver(office.user, b"\x01\x02 no mail at all\r\n")
    office.core.syncer.sync(office.account)
    ui.opened = []
    ui.review = ui.follow = ui.opened.append
    made = ui.mail_page()
    made.show()
    qtbot.waitUntil(lambda: len(made.list.rows) == 3)
    return made


def titles(page):
    return [row.title for row in page.list.rows]


def test_search_as_you_type_and_read_the_thread(page, qtbot):
    qtbot.keyClicks(page.search, "mond")
    qtbot.waitUntil(lambda: titles(page) == ["Re: Lunch"])
    qtbot.keyClick(page.search, Qt.Key.Key_Return)
    qtbot.waitUntil(lambda: "Or Monday." in text_on(page))
    assert "2 mails in this conversation" in text_on(page) and "Earlier words" not in text_on(page)
    press(qtbot, page, "Show quoted text and signature")
    assert "Earlier words" in text_on(page)


def test_unreadable_mail_is_listed_with_its_reason(page, qtbot):
    press(qtbot, page, "Show")
    qtbot.waitUntil(lambda: titles(page) == ["Unreadable mail"])
    page.list.selectAll()
    qtbot.waitUntil(lambda: "no mail headers" in text_on(page))


def test_reveal_finds_a_mail_outside_the_list(page, core, ui, qtbot):
    key = core.mailbox.search("proofs")[0].key
    page.reveal(key)
    qtbot.waitUntil(lambda: page.list.chosen_keys() == [key] and "Here." in text_on(page))
    press(qtbot, page, "Reply all")
    qtbot.waitUntil(lambda: bool(ui.opened))
    assert core.runner.get(ui.opened[0]).input.items() >= {"mail": key, "everyone": True}.items()


def test_several_mails_stay_chosen_and_are_flagged_moved_and_brought_back(page, core, ui, qtbot):
    page.list.selectAll()
    press(qtbot, page, "Flag")
    qtbot.waitUntil(lambda: all(row.icon == "flag" for row in page.list.rows))
    press(qtbot, page, "Move…")
    qtbot.waitUntil(lambda: bool(page.findChildren(QMenu)))
    menu = page.findChild(QMenu)
    next(entry for entry in menu.actions() if entry.text() == "Archive").trigger()
    menu.close()
    qtbot.waitUntil(lambda: titles(page) == [])
    press(qtbot, page, "Undo")
    qtbot.waitUntil(lambda: len(titles(page)) == 3 and "Undone." in text_on(page))
    page.list.selectAll()
    press(qtbot, page, "Delete…")
    qtbot.waitUntil(lambda: bool(ui.opened))
    assert [action.summary for action in core.gate.in_state(State.WAITING)] == ["Delete 3 mails"]


def test_a_new_mail_survives_an_error_and_a_closed_window(page, core, ui, qtbot):
    press(qtbot, page, "New mail")
    window = page.findChild(ComposeWindow)
    window.to.setText("nobody")
    window.text.setPlainText("Long thought.")
    qtbot.waitUntil(lambda: window.to.suggestions.model().rowCount() == 1)
    press(qtbot, window, "Review…")
    qtbot.waitUntil(lambda: "is not a mail address" in text_on(window))
    window.close()
    press(qtbot, page, "New mail")
    window.to.clear()
    qtbot.keyClicks(window.to, "bo@example.net, lindq")
    for key in (Qt.Key.Key_Down, Qt.Key.Key_Return):
        qtbot.keyClick(window.to.suggestions.popup(), key)
    press(qtbot, window, "Review…")
    qtbot.waitUntil(lambda: bool(ui.opened))
    details = core.gate.review(int(ui.opened[0][1:])).view.details
    assert (details["to"], details["body"]) == (["bo@example.net", "maya@harbour.example"], "Long thought.")
