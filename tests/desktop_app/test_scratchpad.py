from PySide6.QtWidgets import QPushButton

from desktop_app.pages.scratchpad import RewindDialog
from desktop_app.review.mail_page import MailPage
from tests.support.windows import press, text_on


def test_the_timeline_is_readable_and_a_step_can_be_rewound(qtbot, ui, office):
    run_id = office.core.gate.get(office.draft()).run_id
    ui.open_source({"type": "run", "id": run_id})
    page = ui.open_page("Scratchpad")
    qtbot.waitUntil(lambda: "Nothing happens without your yes" in text_on(page))
    for told in ("Read “Thursday” from Maya", "Can we meet on Thursday?", "You answered", "Drafted:"):
        assert told in text_on(page)
    next(b for b in page.findChildren(QPushButton) if b.accessibleName() == "Rewind to step 4").click()
    dialog = page.findChild(RewindDialog)
    dialog.boxes["body"].setPlainText("My own words.")
    press(qtbot, dialog, "Carry on from here")
    qtbot.waitUntil(lambda: "branched off" in text_on(page))
    assert office.core.gate.review(office.work()[0].id).view.details["body"] == "My own words."


def test_an_answer_is_remembered_and_can_be_edited(qtbot, ui, office):
    office.receive("What is your studio's address?")
    office.work()
    ui.review()
    qtbot.waitUntil(lambda: isinstance(ui.dialog.page, MailPage))
    [ask] = ui.dialog.page.asks.rows
    ask.notes.setText("It is 4 Mill Lane.")
    ask.submit()
    press(qtbot, ui.dialog, "Remember this for when they ask again")
    press(qtbot, ui.dialog, "Send")
    qtbot.waitUntil(lambda: len(office.core.knowledge.all()) == 1)
    ui.show_main("Settings")
    section = ui.main_window.pages["Settings"].open_section("Guidelines")
    qtbot.waitUntil(lambda: section.list.select(1))
    section.answer.setPlainText("Never on Thursdays.")
    press(qtbot, section, "Save")
    qtbot.waitUntil(lambda: office.core.knowledge.all()[0].answer == "Never on Thursdays.")
    assert [one.sender for one in office.core.knowledge.all()] == ["maya@harbour.example"]
