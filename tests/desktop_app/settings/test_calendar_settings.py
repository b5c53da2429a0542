from datetime import time

from PySide6.QtCore import QTime

from agent.calendar.free import WorkingHours
from tests.support.calendar import calendar
from tests.support.windows import press, text_on


def test_a_calendar_is_added_and_removed(qtbot, ui, core, tmp_path, monkeypatch):
    monkeypatch.setattr("desktop_app.settings.calendar.confirm", lambda *_: True)
    page, path = ui.calendar_settings(), tmp_path / "mine.ics"
    page.show()
    page.address.setText(str(path))
    press(qtbot, page, "Add")
    qtbot.waitUntil(lambda: "There is no file" in text_on(page), timeout=30_000)
    path.write_text(calendar("X-WR-CALNAME:<b>Work</b>"))
    press(qtbot, page, "Add")
    qtbot.waitUntil(lambda: "Added “<b>Work</b>”" in text_on(page), timeout=30_000)
    press(qtbot, page, "Remove…")
    qtbot.waitUntil(lambda: core.calendars.all() == [])


def test_working_hours_are_stored_unless_they_are_impossible(qtbot, ui, core):
    page = ui.calendar_settings()
    page.show()
    qtbot.waitUntil(page.hours.days[0].isChecked)
    page.hours.opens.setTime(QTime(8, 30))
    page.hours.days[4].click()
    stored = WorkingHours(time(8, 30), time(17), (0, 1, 2, 3))
    qtbot.waitUntil(lambda: WorkingHours.of(core.settings) == stored)
    page.hours.closes.setTime(QTime(7, 0))
    page.hours.closes.editingFinished.emit()
    qtbot.waitUntil(lambda: "must end after they begin" in text_on(page))
    assert WorkingHours.of(core.settings) == stored
