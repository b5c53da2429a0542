"""Choosing when something comes back."""

from collections.abc import Callable
from datetime import date, datetime
from functools import partial

from PySide6.QtCore import QDate, Qt
from PySide6.QtGui import QTextCharFormat
from PySide6.QtWidgets import QCalendarWidget, QDialog, QWidget

from agent.base import clock
from agent.inbox.snoozes import morning_of, usual_times
from desktop_app.widgets import theme
from desktop_app.widgets.basic import button, card, column, heading, row
from desktop_app.widgets.buttons import pop_up
from desktop_app.widgets.text import weekday_time


def ask_until(at: QWidget, chosen: Callable[[datetime], object]) -> None:
    choices = {
        f"&{name}\t{weekday_time(until)}": partial(chosen, until) for name, until in usual_times().items()
    }
    choices = {text.replace("&This e", "This &e"): act for text, act in choices.items()}
    pop_up(at, "Snooze until", choices | {"Pick a &date…": partial(_pick_a_day, at, chosen)})


def _pick_a_day(at: QWidget, chosen: Callable[[datetime], object]) -> None:
    dialog, calendar, today = QDialog(at.window()), QCalendarWidget(), clock.now().astimezone().date()
    dialog.setWindowTitle("Sayso: snooze")
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    calendar.setAccessibleName("Day")
    calendar.setVerticalHeaderFormat(QCalendarWidget.VerticalHeaderFormat.NoVerticalHeader)
    calendar.setMinimumSize(300, 260)
    for weekend in (Qt.DayOfWeek.Saturday, Qt.DayOfWeek.Sunday):
        calendar.setWeekdayTextFormat(weekend, QTextCharFormat())
    calendar.setMinimumDate(QDate(today.year, today.month, today.day).addDays(1))
    calendar.activated.connect(dialog.accept)
    buttons = row(None, button("Cancel", dialog.reject), button("Snooze", dialog.accept, primary=True))
    column(
        heading("Snooze until", theme.SUBTITLE),
        card(calendar, margin=theme.GAP),
        buttons,
        on=dialog,
        margin=theme.WIDE,
    )

    def snooze() -> None:
        day = calendar.selectedDate()
        chosen(morning_of(date(day.year(), day.month(), day.day())))

    dialog.accepted.connect(snooze)
    calendar.setFocus()
    dialog.open()
