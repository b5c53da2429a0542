"""Outside text made safe to draw, and dates and sizes in the person's locale."""

import html
import re
from datetime import date, datetime

from PySide6.QtCore import QDate, QLocale, QTime

from agent.base import clock
from agent.text.dates import compact_date
from connectors.visible import visible


def one_line(text: str, limit: int = 200) -> str:
    line = " ".join(visible(text[: limit * 4]).split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def latest(text: str, limit: int = 150) -> str:
    """The end of a text that is still growing, on one line."""
    return one_line(text if len(text) <= limit else text[-limit:].split(" ", 1)[-1])


def sentence(text: str) -> str:
    """For an ask that was quoted from the middle of one."""
    return text[:1].upper() + text[1:] if text.partition(" ")[0].islower() else text


def menu_text(text: str, limit: int = 70) -> str:
    """For buttons and menus, where an ampersand would become a shortcut."""
    return one_line(text, limit).replace("&", "&&")


def tooltip(text: str) -> str:
    """Tooltips have no plain-text mode."""
    return f"<p style='white-space: pre-wrap'>{html.escape(visible(text))}</p>"


def _locale() -> QLocale:
    """The "C" locale is nobody's choice, and spells dates like "3 01 2027"."""
    unset = QLocale().language() == QLocale.Language.C
    return QLocale(QLocale.Language.English, QLocale.Country.UnitedKingdom) if unset else QLocale()


def short_date(day: date) -> str:
    """With the month as a word, in the locale's order, so that it cannot be misread."""
    locale = _locale()
    pattern = re.sub(r"dddd\W*|,?\s*dddd$", "", locale.dateFormat()).replace("MMMM", "MMM")
    return locale.toString(QDate(day.year, day.month, day.day), pattern)


def source_name(title: str) -> str:
    """The search index names a mail with an ISO date, which the model reads."""
    return re.sub(
        r"(?<=” of )\d{4}-\d\d-\d\d",
        lambda found: short_date(day) if (day := compact_date(found[0])) else found[0],
        title,
    )


def _time_of_day(moment: datetime) -> str:
    local = moment.astimezone()
    return _locale().toString(QTime(local.hour, local.minute), QLocale.FormatType.ShortFormat)


def full_time(moment: datetime) -> str:
    return f"{short_date(moment.astimezone().date())}, {_time_of_day(moment)}"


def short_time(moment: datetime) -> str:
    """The time for today, the weekday for the days before, else the date."""
    day = moment.astimezone().date()
    days_ago = (clock.now().astimezone().date() - day).days
    if days_ago == 0:
        return _time_of_day(moment)
    if days_ago == 1:
        return "Yesterday"
    if 0 < days_ago < 7:
        return _locale().dayName(day.isoweekday(), QLocale.FormatType.ShortFormat)
    return short_date(day)


def long_day(day: date) -> str:
    pattern = re.sub(r"[,\s]*(?:'\w+' )?yyyy\S*", "", _locale().dateFormat())
    return _locale().toString(QDate(day.year, day.month, day.day), pattern)


def coming_day(day: date) -> str:
    """ "today", "tomorrow", the weekday for the days after, else the date."""
    ahead = (day - clock.now().astimezone().date()).days
    if ahead in (0, 1):
        return ("today", "tomorrow")[ahead]
    if 0 < ahead < 7:
        return _locale().dayName(day.isoweekday(), QLocale.FormatType.ShortFormat)
    return re.sub(rf"[,\s]*{day.year}\S*", "", short_date(day)) if 0 < ahead < 300 else short_date(day)


def weekday_time(moment: datetime) -> str:
    weekday = _locale().dayName(moment.astimezone().isoweekday(), QLocale.FormatType.ShortFormat)
    return f"{weekday} {_time_of_day(moment)}"


def coming_time(moment: datetime) -> str:
    return f"{coming_day(moment.astimezone().date())}, {_time_of_day(moment)}"


def file_size(size: int) -> str:
    return _locale().formattedDataSize(size, 1, QLocale.DataSizeFormat.DataSizeSIFormat)
