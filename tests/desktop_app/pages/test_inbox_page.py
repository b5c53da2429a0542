from datetime import timedelta

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from agent.base import clock
from agent.inbox.lines import Line
from agent.inbox.snoozes import morning_of
from agent.store.tables import State
from desktop_app.mail.body import Body
from desktop_app.mail.entries import gist
from desktop_app.settings.rule_editor import RuleEditor
from tests.support.mail import SENDER, flags_in
from tests.support.windows import press, text_on

Key = Qt.Key


@pytest.fixture
def page(ui, office, qtbot):
    days = [clock.now() - timedelta(days=number) for number in (3, 2, 1)]
    first = office.receive("About lunch.", subject="Lunch", arrived=days[0])
    office.receive(
        "Is Monday good?\n\n> Earlier words", subject="Re: Lunch", In_Reply_To=first, arrived=days[1]
    )
    for subject in ("<b>Sale</b>", "Last chance"):
        office.receive("Half price!", subject=subject, sender="news@shop.example", List_Id="<shop.example>")
    office.receive("Here.", subject="Proofs", folder="Sent", sender=office.address, to=SENDER)
    office.work()
    for mail in office.core.mailbox.search("half"):
        office.core.triage.correct(mail.key, "skip")
    ui.opened = []
    ui.review = ui.follow = lambda item=None: ui.opened.append(item)
    with qtbot.waitActive(ui.main_window):
        ui.show_main()
    made = ui.open_page("Inbox")
    qtbot.waitUntil(lambda: titles(made) == ["Needs you", "Re: Lunch", "Everything else", "Last chance"])
    return made


def titles(page):
    return [entry.title for entry in page.list.entries]


def type_keys(qtbot, *keys):
    for key in keys:
        if not (QApplication.activePopupWidget() or QApplication.focusWidget()):
            # Off screen, nothing gives the window its focus back after a menu.
            next(
                one for one in QApplication.topLevelWidgets() if one.windowTitle() == "Sayso"
            ).activateWindow()
            qtbot.waitUntil(lambda: QApplication.focusWidget() is not None)
        qtbot.keyClick(QApplication.activePopupWidget() or QApplication.focusWidget(), key)


def test_search_as_you_type_and_read_the_thread(page, qtbot):
    type_keys(qtbot, "/", *"mond")
    qtbot.waitUntil(lambda: titles(page) == ["Re: Lunch"] and page.search.text() == "mond")
    type_keys(qtbot, Key.Key_Return)
    qtbot.waitUntil(lambda: "Is Monday good?" in page_text(page))
    assert [one.cursor.selectedText() for one in page.findChild(Body).extraSelections()] == ["Mond"]
    assert "2 mails in this conversation" in text_on(page) and "Earlier words" not in text_on(page)
    press(qtbot, page, "Show quoted text and signature")
    assert "Earlier words" in text_on(page)


def page_text(page):
    return text_on(page.reader.conversation)


def test_unreadable_mail_is_listed_with_its_reason(page, office, qtbot):
    office.dovecot.deliver(office.user, b"\x01\x02 no mail at all\r\n")
    office.work()
    [mail] = office.core.mailbox.unreadable()
    qtbot.waitUntil(lambda: page.list.choose(mail.key))
    qtbot.waitUntil(lambda: "no mail headers" in page_text(page))


def test_reveal_finds_a_mail_outside_the_list(page, core, qtbot):
    key = core.mailbox.search("proofs")[0].key
    page.reveal(key)
    qtbot.waitUntil(
        lambda: [line.key for line in page.list.chosen_lines()] == [key] and "Here." in page_text(page)
    )


def test_opening_marks_as_read_and_enter_leads_to_what_waits(page, office, ui, qtbot):
    qtbot.waitUntil(lambda: len(page.list.painter.unread) == 4)
    type_keys(qtbot, "j", Key.Key_Return)
    qtbot.waitUntil(lambda: len(page.list.painter.unread) == 2 and ui.opened == ["q1"])
    assert [subject for subject, flags in flags_in(office).items() if flags] == ["Lunch", "Re: Lunch"]


def test_quick_keys_clear_the_inbox_and_each_step_is_undone(page, office, qtbot):
    type_keys(qtbot, "j", "e", "e")
    assert titles(page) == []
    qtbot.waitUntil(lambda: not page.commands.busy and "Nothing needs you" in text_on(page))
    assert list(flags_in(office, "Archive").values()) == [{"\\Seen"}] * 4
    type_keys(qtbot, "z", "z")
    qtbot.waitUntil(lambda: not page.commands.busy and "Undone." in text_on(page))
    assert len(flags_in(office)) == 4


def test_a_snoozed_mail_leaves_and_can_be_brought_back(page, qtbot):
    type_keys(qtbot, "j", "h", "t")
    qtbot.waitUntil(lambda: "Snoozed until tomorrow" in text_on(page) and "Re: Lunch" not in titles(page))
    type_keys(qtbot, "v", "n")
    qtbot.waitUntil(lambda: titles(page) == ["Re: Lunch"])
    type_keys(qtbot, "j", "h")
    qtbot.waitUntil(lambda: titles(page) == [])


def test_a_day_for_the_snooze_is_picked_by_key_and_never_lies_in_the_past(page, core, qtbot):
    type_keys(qtbot, "j", "h", "d")
    qtbot.waitUntil(lambda: bool((dialog := QApplication.activeModalWidget()) and dialog.isActiveWindow()))
    type_keys(qtbot, Key.Key_Up, Key.Key_Left, Key.Key_Down, Key.Key_Return)
    qtbot.waitUntil(lambda: "Snoozed until" in text_on(page) and "Re: Lunch" not in titles(page))
    [line] = core.overview.sections().snoozed
    assert line.remind_at == morning_of(clock.now().astimezone().date() + timedelta(days=8))


def test_a_narrow_window_keeps_only_the_icons_of_its_sidebar(page, ui, qtbot):
    for width, text in ((1280, "Bills"), (1024, "")):
        ui.main_window.resize(width, 600)
        qtbot.waitUntil(lambda text=text: ui.main_window.sidebar.tabs["Bills"].text().strip() == text)


def test_several_mails_stay_chosen_and_are_flagged_moved_and_brought_back(page, core, ui, qtbot):
    page.list.selectAll()
    type_keys(qtbot, "s")
    qtbot.waitUntil(lambda: len(page.list.painter.flagged) == 4)
    type_keys(qtbot, "m")
    qtbot.waitUntil(lambda: QApplication.activePopupWidget() is not None)
    menu = QApplication.activePopupWidget()
    next(entry for entry in menu.actions() if entry.text() == "Archive").trigger()
    menu.close()
    qtbot.waitUntil(lambda: "Last chance" not in titles(page))
    press(qtbot, page, "Undo  (Z)")
    qtbot.waitUntil(lambda: "Last chance" in titles(page) and "Undone." in text_on(page))
    page.list.selectAll()
    page.toolbar.run("Del")
    qtbot.waitUntil(lambda: bool(ui.opened))
    assert [action.summary for action in core.gate.in_state(State.WAITING)] == ["Delete 4 mails"]


def test_it_says_why_and_one_key_corrects(page, office, qtbot):
    type_keys(qtbot, "j")
    qtbot.waitUntil(lambda: "It asks: “Is Monday good?”" in text_on(page))
    type_keys(qtbot, "3")
    qtbot.waitUntil(lambda: titles(page)[:2] == ["To read", "Re: Lunch"])
    assert office.work() == []


def test_a_refused_correction_says_why(page, qtbot):
    type_keys(qtbot, "j", "j", Key.Key_Right, "j", "1")
    qtbot.waitUntil(lambda: "Sayso does not answer it" in text_on(page))
    assert titles(page)[-2:] == ["Last chance", "<b>Sale</b>"]


def test_always_opens_a_rule_for_the_sender(page, ui, qtbot):
    type_keys(qtbot, "j", "a")
    qtbot.waitUntil(lambda: bool(ui.main_window.findChildren(RuleEditor)))


def test_a_row_does_not_repeat_its_subject(office):
    office.receive("The proofs are in the post.", subject="On the way")
    office.work()
    [mail] = office.core.mailbox.search("proofs")
    line = Line(mail.key, "Maya", mail.subject, mail.subject, mail.date, mail=mail)
    assert gist(line) == "The proofs are in the post."
