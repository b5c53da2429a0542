import threading

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel

from agent.gate.executor import Executor
from agent.store.tables import State
from desktop_app.review.mail_page import MailPage
from desktop_app.review.mail_source import MarkedMail
from tests.servers.model import ScriptedModel
from tests.support.accounts import propose_mail
from tests.support.mail import SENDER, parsed, use_model
from tests.support.replies import NO, STRANGER, YES, Desk
from tests.support.windows import press, text_on

START = ("yes_no", "Could you start soon?")
WHY = ("open", "What do you think of the sketch?")
CTRL = Qt.KeyboardModifier.ControlModifier


@pytest.fixture
def desk(office, tmp_path):
    return Desk(office, tmp_path / "Documents")


class Person:
    """Has only the keyboard."""

    def __init__(self, qtbot, ui):
        self.wait, self.ui, self.dialog = qtbot.waitUntil, ui, ui.dialog

    @property
    def page(self):
        return self.dialog.page

    def open(self, show=None):
        (show or self.ui.review)()
        self.wait(
            lambda: isinstance(self.page, MailPage) and not self.page.left and self.dialog.isActiveWindow()
        )
        return self.page

    def type(self, text):
        for character in text:
            self.key(Qt.Key.Key_Return) if character == "\n" else QTest.keyClick(
                self.dialog.focusWidget(), character
            )

    def key(self, key, modifiers=Qt.KeyboardModifier.NoModifier):
        QTest.keyClick(self.dialog.windowHandle(), Qt.Key.Key_Shift)  # else a repeat looks held
        QTest.keyClick(self.dialog.windowHandle(), key, modifiers)

    def send(self, modifiers=CTRL):
        self.wait(self.page.yes.isEnabled)
        self.key(Qt.Key.Key_Return, modifiers)

    def approved(self):
        gate = self.ui.core.gate
        self.wait(lambda: bool(gate.in_state(State.APPROVED)))
        return gate.review(gate.in_state(State.APPROVED)[0].id)


@pytest.fixture
def person(qtbot, ui):
    return Person(qtbot, ui)


def test_one_key_shows_the_whole_reply_and_a_second_sends_exactly_that(person, desk):
    desk.ask(START)
    page = person.open()
    person.key(Qt.Key.Key_Return, CTRL)
    person.type("1")
    shown = page.editor.body.toPlainText()
    assert shown == f"Hi Maya,\n\n{YES}\n\nBest,\nRobin" and not page.yes.isEnabled()
    person.send()
    desk.core.gate.hurry(person.approved().action.id)
    Executor(desk.core.gate).run_due()
    [received] = desk.office.smtp.received
    assert parsed(received.data).get_content().replace("\r\n", "\n").startswith(f"{shown}\n\nOn ")


def test_rows_are_answered_in_turn_by_a_key_or_a_few_words_and_none_is_sent_open(person, desk):
    desk.ask(START, WHY)
    page = person.open()
    person.type("2")
    person.wait(lambda: page.seconds_shown > 1.1)
    assert (page.yes.isEnabled(), page.hint.text()) == (False, "Pick an answer first")
    person.type("too dark\n")
    person.wait(lambda: page.draft.text == f"{NO}\n\nToo dark.")
    person.send(CTRL | Qt.KeyboardModifier.ShiftModifier)
    assert person.approved().action.context["archive"] is True


def test_what_is_typed_in_the_draft_goes_with_no_second_look(person, desk):
    desk.office.draft()
    person.open()
    person.wait(person.page.yes.isEnabled)
    person.type(" Bring 2 pens.")
    person.key(Qt.Key.Key_Return, CTRL)
    assert "Thursday works for me. Bring 2 pens.\n" in person.approved().view.details["body"]


def test_typing_that_raises_a_new_warning_is_shown_again(person, desk):
    action_id = desk.office.draft()
    page = person.open()
    person.type(" It is attached.")
    person.send()
    person.wait(lambda: "no file is attached" in text_on(page))
    assert (desk.core.gate.get(action_id).state, page.yes.isEnabled()) == (State.WAITING, False)
    person.send()
    assert person.approved().action.id == action_id


def test_a_reply_to_a_look_alike_is_headed_by_the_doubt(person, desk):
    desk.wrote()
    desk.ask(START, sender=SENDER.replace("harbour", "harb0ur"))
    assert "This may not be who you think" in text_on(person.open())


def test_a_gap_is_filled_where_it_stands(person, desk):
    desk.core.knowledge.save("What does a logo cost?", "A logo costs [price] in all.")
    desk.ask(("fact", "What does a logo cost?"))
    page = person.open()
    person.wait(lambda: page.seconds_shown > 1.1)
    assert not page.yes.isEnabled()
    person.key(Qt.Key.Key_Return, CTRL)
    person.type("900")
    person.send()
    assert "costs 900 in all" in person.approved().view.details["body"]


def test_a_draft_that_is_being_written_cannot_be_approved_and_escape_stops_it(person, desk):
    desk.office.draft()
    release = threading.Event()
    use_model(desk.core, ScriptedModel(lambda _: release.wait(10) and "Thursday it is."))
    page = person.open()
    person.wait(page.yes.isEnabled)
    person.key(Qt.Key.Key_K, CTRL)
    person.type("shorter\n")
    assert not page.yes.isEnabled()
    person.key(Qt.Key.Key_Escape)
    release.set()
    person.wait(page.yes.isEnabled)
    assert (page.draft.text, page.instruction.text()) == ("Thursday works for me.", "shorter")


def test_a_doubted_sentence_is_pointed_out_and_one_key_words_it_anew(person, desk):
    desk.ask(WHY)
    use_model(desk.core, ScriptedModel("I will call.", "Please call."))
    page = person.open()
    person.type("call\n")
    person.wait(lambda: "Check the marked words" in text_on(page))
    assert [mark.cursor.selectedText() for mark in page.editor.body.extraSelections()] == ["I will call."]
    person.key(Qt.Key.Key_R, CTRL)
    person.wait(lambda: page.draft.text == "Please call.")


def test_escape_keeps_picks_and_words_and_a_bad_address_stays_on_screen(person, desk):
    desk.ask(START, WHY)
    page = person.open()
    person.type("1hmm")
    page.editor.boxes["to"].setPlainText("nobody at all")
    person.key(Qt.Key.Key_Escape)
    person.wait(lambda: "nobody" in page.banner.label.text())
    page.editor.boxes["to"].setPlainText("maya@harbour.example")
    person.key(Qt.Key.Key_Escape)
    person.wait(lambda: not person.dialog.isVisible())
    assert person.open().draft.text == f"{YES}\n\nhmm"


def test_a_stranger_gets_a_file_by_one_key_and_one_key_drops_those_in_copy(person, desk):
    desk.shelve({"Price list.md": "A poster costs 420 euros."})
    desk.ask(("file", "Please send your price list."), sender=STRANGER, Cc="Ben <ben@c.example>")
    person.open()
    person.type("1")
    person.key(Qt.Key.Key_L, CTRL)
    person.send()
    details = person.approved().view.details
    assert (details["attachments"], details["cc"]) == (["Price list.md"], [])


def test_a_new_mail_completes_addresses_finds_files_and_survives_a_closed_window(person, desk):
    desk.shelve({"Price list.md": "A poster costs 420 euros."})
    desk.wrote()
    desk.office.work()
    page = person.open(person.dialog.write)
    page.editor.body.insertPlainText("Long thought.")
    person.key(Qt.Key.Key_Escape)
    page = person.open(person.dialog.write)
    to, search = page.editor.boxes["to"], page.editor.file_search
    person.wait(lambda: to.suggestions.model().rowCount() == 1)
    QTest.keyClicks(to, "lindq")
    QTest.keyClick(to.suggestions.popup(), Qt.Key.Key_Return)
    search.setFocus()
    QTest.keyClicks(search, "poster")
    person.wait(lambda: search.suggestions.popup().isVisible())
    QTest.keyClick(search.suggestions.popup(), Qt.Key.Key_Return)
    person.wait(lambda: bool(page.draft.files))
    person.wait(page.yes.isEnabled)
    page.yes.click()
    details = person.approved().view.details
    assert (details["to"], details["attachments"]) == (["maya@harbour.example"], ["Price list.md"])
    assert details["body"].startswith("Long thought.")


def test_undo_takes_the_last_mail_back_although_the_next_draft_has_the_cursor(person, desk):
    first, _ = desk.office.draft(), desk.office.draft(subject="Again")
    person.open()
    person.send()
    person.wait(lambda: person.page.item != f"a{first}" and bool(person.dialog.outgoing.actions_shown))
    person.key(Qt.Key.Key_Z, CTRL)
    person.wait(lambda: person.page.item == f"a{first}")
    assert desk.core.gate.get(first).state == State.WAITING


def test_outside_text_is_plain_and_hidden_characters_show_also_after_an_edit(person, desk):
    desk.office.draft(subject="<b>bold</b> \u202egnp.exe", sender='"<h1>Maya</h1>" <maya@harbour.example>')
    page = person.open()
    page.editor.boxes["subject"].insertPlainText("!")
    assert "<b>bold</b> ‹U+202E›gnp.exe" in text_on(page) and "\u202e" in page.draft.fields["subject"]
    assert all(label.textFormat() == Qt.TextFormat.PlainText for label in page.findChildren(QLabel))


def test_a_mail_with_an_endless_line_is_shown_whole_and_stays_as_it_is(person, desk):
    gate, action_id = desk.core.gate, propose_mail(desk.core)
    gate.edit(action_id, gate.get(action_id).digest, {"body": "w" * 100_000})
    body = person.open().editor.body
    assert body.isReadOnly() and body.toPlainText().replace("\n", "") == body.value() == "w" * 100_000


def test_the_model_reads_the_notes_while_they_are_typed(person, desk):
    desk.ask(WHY)
    read = []
    person.ui.core.models.warm = lambda turns, adapter="": read.append(turns[-1].content)
    person.open()
    person.type("looks good ")
    person.wait(lambda: any(f"{WHY[1]}\nMy notes: looks good\n" in prompt for prompt in read))


def test_one_key_goes_from_gap_to_gap(person, desk):
    desk.core.knowledge.save("What does a logo cost?", "A logo costs [price], from [date].")
    desk.ask(("fact", "What does a logo cost?"))
    page = person.open()
    person.wait(lambda: page.seconds_shown > 1.1)
    person.key(Qt.Key.Key_Return, CTRL)
    person.type("900")
    person.send()
    person.wait(lambda: page.editor.body.textCursor().selectedText() == "[date]")
    assert not desk.core.gate.in_state(State.APPROVED)


def test_the_keys_on_show_work_when_nothing_is_asked_and_the_thread_is_folded(person, desk):
    desk.ask(lead="Perfect, thank you!\n\n> Here is the logo.", In_Reply_To="<1@harbour.example>")
    page = person.open()
    person.wait(lambda: "Perfect" in text_on(page.findChild(MarkedMail)))
    assert "the logo" not in text_on(page.findChild(MarkedMail))
    person.type("1")
    assert page.draft.rows[0].chosen


def test_whoever_chose_reply_starts_in_the_draft_and_the_send_key_leads_to_the_open_row(person, desk):
    item = desk.ask(lead="Perfect, thank you!")
    page = person.open(lambda: person.ui.follow(item.run_id))
    assert page.editor.body.hasFocus()
    person.key(Qt.Key.Key_Return, CTRL)
    assert page.asks.rows[0].hasFocus()


def test_sender_and_subject_of_a_reply_are_folded_but_in_sight(qtbot, person, desk):
    desk.office.draft()
    editor = person.open().editor
    assert f"<{desk.office.address}>  ·  Re: Thursday" in text_on(editor)
    assert not editor.boxes["subject"].isVisible()
    press(qtbot, editor, "Edit")
    assert editor.boxes["subject"].hasFocus() and editor.boxes["subject"].isVisible()


def test_tab_leads_from_address_to_subject_to_text_in_a_new_mail(person, desk):
    editor = person.open(person.dialog.write).editor
    for name in ("subject", "body"):
        person.key(Qt.Key.Key_Tab)
        assert editor.boxes[name].hasFocus()
