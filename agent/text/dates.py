"""Dates as they are printed and exported, and the names of months and weekdays."""

import re
from datetime import date, timedelta
from functools import cache, lru_cache
from typing import Literal

from agent.text.letters import Found, fold
from agent.text.phrases import LANGUAGES

# In use, and not in Babel's lists.
_MORE_NAMES = {
    ("en", "months"): {"sept": 9},
    ("en", "days"): {"tues": 1, "weds": 2, "thur": 3, "thurs": 3},
    ("de", "months"): {"jänner": 1, "maerz": 3, "mrz": 3},
    ("de", "days"): {"sonnabend": 5},
    ("fr", "months"): {"fév": 2},
}
_FURTHER_LANGUAGES = ("sv", "nb", "da", "fi", "pl", "cs")
_TIME = re.compile(r"(?:T|,? +)\d{1,2}:\d\d.*")


@cache
def names_of(kind: Literal["months", "days"], language: str, short: bool = True) -> dict[str, int]:
    """In lower case. Months count from 1, and weekdays from 0 for Monday."""
    from babel import Locale

    forms = getattr(Locale(language), kind)
    names = {
        name.lower().rstrip("."): number
        for width in ("wide", "abbreviated")[: 1 + short]
        for context in ("format", "stand-alone")
        for number, name in forms[context][width].items()
    }
    return names | _MORE_NAMES.get((language, kind), {}) if short else names


@cache
def _months() -> dict[str, int]:
    """Folded, and in all languages at once: bills often mix them."""
    further = [names_of("months", language, short=False) for language in _FURTHER_LANGUAGES]
    known = [names_of("months", language) for language in LANGUAGES]
    return {fold(name): n for names in (*further, *known) for name, n in names.items()}


@cache
def _printed() -> re.Pattern[str]:
    month = "|".join(sorted(_months(), key=len, reverse=True))
    return re.compile(
        r"(?<![\w/.-])(?:(?P<year>20\d\d)(?P<dash>[-/.])(?P<month>\d\d?)(?P=dash)(?P<day>\d\d?)"
        r"|(?P<first>\d\d?)(?P<mark>[./-]) ?(?P<second>\d\d?)(?P=mark) ?(?P<year2>20\d\d|\d\d)"
        rf"|(?P<day3>\d\d?)(?:st|nd|rd|th|er|°|\.)?[ /-]?(?:de |of )?(?P<month3>{month})"
        r"\.?,?(?: del?)?[ /-](?P<year3>20\d\d|(?<=[/-])\d\d)"
        rf"|(?P<month4>{month})\.? (?P<day4>\d\d?)(?:st|nd|rd|th)?,? (?P<year4>20\d\d))(?![\d/]|[.,-]\d)"
    )


def find_dates(folded: str, month_first: bool | None) -> list[Found[date]]:
    """6/12/2024 follows the text's other dates, then `month_first`; failing both it is left out."""
    matches = list(_printed().finditer(folded))
    open_to_doubt = [match for match in matches if match["mark"] in ("/", "-")]
    orders = {
        int(match["second"]) > 12
        for match in open_to_doubt
        if (int(match["first"]) > 12) != (int(match["second"]) > 12)
    }
    if orders:
        month_first = orders.pop() if len(orders) == 1 else None
    found = []
    for match in matches:
        if match["first"]:
            day, month, year = int(match["first"]), int(match["second"]), int(match["year2"])
            if match["mark"] != "." and day <= 12 and day != month:
                if month > 12 or month_first:
                    day, month = month, day
                elif month_first is None:
                    continue
        elif match["year"]:
            day, month, year = int(match["day"]), int(match["month"]), int(match["year"])
        else:
            day, year = int(match["day3"] or match["day4"]), int(match["year3"] or match["year4"])
            month = _months()[match["month3"] or match["month4"]]
        if valid := valid_date(year % 100 + 2000, month, day):
            found.append(Found(valid, *match.span()))
    return found


def valid_date(year: int, month: int, day: int) -> date | None:
    try:
        return date(year, month, day)
    except ValueError:
        return None


def compact_date(text: str | None) -> date | None:
    """2024-06-12 or 20240612, with anything after it."""
    match = re.match(r"([12][0-9]{3})-?([0-9]{2})-?([0-9]{2})", text or "")
    return valid_date(*map(int, match.groups())) if match else None


@lru_cache(maxsize=4096)
def by_order(cell: str) -> dict[str, date]:
    """A cell's date under each order that fits: "dmy", "mdy", "ymd". One beyond doubt has all three."""
    if len(cell) > 50:
        return {}
    text = fold(_TIME.sub("", cell)).strip(" .'")
    if re.fullmatch(r"[34]\d{4}|5[0-4]\d{3}", text):  # a spreadsheet's count of days
        return _certain(date(1899, 12, 30) + timedelta(int(text)))
    if re.fullmatch(r"(19|20)\d{6}", text):
        return _certain(compact_date(text))
    if found := re.fullmatch(r"(\d{1,4})([./-]|(?<=\d{4}):) ?(\d\d?)\2 ?(\d{1,4})", text):
        first, separator, second, third = found.groups()
        if len(first) == 4:
            return _certain(_of_parts(first, second, third))
        if separator == ".":
            return _certain(_of_parts(third, second, first))
        readings = {"dmy": _of_parts(third, second, first), "mdy": _of_parts(third, first, second)}
        if separator == "-" and len(third) == 2:
            readings["ymd"] = _of_parts(first, second, third)
        return {order: one for order, one in readings.items() if one}
    return _certain(_with_month_name(text))


def _with_month_name(text: str) -> date | None:
    text = re.sub(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? |(?<=\d)(st|nd|rd|th|er)\b|\bde\b", " ", text)
    words, numbers = re.findall(r"[^\W\d]+", text), re.findall(r"\d+", text)
    if len(words) != 1 or len(words[0]) < 3 or len(numbers) != 2:
        return None
    names = (each for language in LANGUAGES for each in names_of("months", language).items())
    months = {number for name, number in names if fold(name).startswith(words[0])}
    year, of_month = numbers if len(numbers[0]) == 4 else reversed(numbers)
    return _of_parts(year, str(months.pop()), of_month) if len(months) == 1 else None


def _of_parts(year: str, month: str, of_month: str) -> date | None:
    if len(year) not in (2, 4) or len(of_month) > 2:
        return None
    century = 0 if len(year) == 4 else 2000 if int(year) < 70 else 1900
    return valid_date(century + int(year), int(month), int(of_month))


def _certain(one: date | None) -> dict[str, date]:
    return dict.fromkeys(("dmy", "mdy", "ymd"), one) if one else {}


def day(when: date) -> str:
    """For the log and for messages, which have no locale."""
    return f"{when.day} {when:%b %Y}"
