import pytest
from PySide6.QtCore import Qt

from desktop_app.settings.rule_editor import RuleEditor
from tests.support.windows import text_on


@pytest.fixture
def page(ui, office, qtbot):
    office.receive("Half price!", subject="<b>Sale</b>", sender="news@shop.example", List_Id="<shop.example>")
    office.receive("Can we meet on Thursday?")
    office.work()
    made = ui.today_page()
    with qtbot.waitActive(made):
        made.show()
    qtbot.waitUntil(lambda: len(made.list.rows) == 2)
    return made


def choose(page, title):
    page.list.select(next(row.key for row in page.list.rows if row.title == title))


def test_it_says_why_and_one_key_corrects(page, office, qtbot):
    choose(page, "Thursday")
    assert "Sorted as Reply" in text_on(page) and "It asks: “Can we meet on Thursday?”" in text_on(page)
    assert "The sorting model is not here yet" in text_on(page)
    qtbot.keyClick(page.list, Qt.Key.Key_3)
    qtbot.waitUntil(lambda: "You put it here." in text_on(page))
    assert "Sorted as Read" in text_on(page) and office.work() == []


def test_a_refused_correction_says_why(page, qtbot):
    choose(page, "<b>Sale</b>")
    qtbot.keyClick(page.list, Qt.Key.Key_1)
    qtbot.waitUntil(lambda: "Sayso does not answer it" in text_on(page))


def test_a_view_shows_one_place_and_keys_do_nothing_in_an_empty_one(page, office, qtbot):
    qtbot.keyClick(page.view, Qt.Key.Key_Down)
    assert (page.view.currentText(), [row.title for row in page.list.rows]) == ("Reply (1)", ["Thursday"])
    qtbot.keyClick(page.view, Qt.Key.Key_Down)
    qtbot.keyClick(page.list, Qt.Key.Key_4)
    assert not page.list.rows and len(office.work()) == 1


def test_always_opens_a_rule_for_the_sender(page, qtbot):
    qtbot.keyClick(page.list, Qt.Key.Key_A)
    qtbot.waitUntil(lambda: bool(page.findChildren(RuleEditor)))
