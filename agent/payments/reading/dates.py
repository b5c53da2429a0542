"""Dates as they are printed in the six languages."""

import re
from datetime import date

from agent.payments.reading.sheet import Found
from agent.text.phrases import resource

_MONTHS = {
    name: number
    for number, names in enumerate(resource("bills", "calendar")["months"], 1)
    for name in names.split()
}
_MONTH = "|".join(sorted(_MONTHS, key=len, reverse=True))
_DATE = re.compile(
    r"(?<![\w/.-])(?:(?P<year>20\d\d)(?P<dash>[-/.])(?P<month>\d\d?)(?P=dash)(?P<day>\d\d?)"
    r"|(?P<first>\d\d?)(?P<mark>[./-]) ?(?P<second>\d\d?)(?P=mark) ?(?P<year2>20\d\d|\d\d)"
    rf"|(?P<day3>\d\d?)(?:st|nd|rd|th|er|°|\.)?[ -]?(?:de |of )?(?P<month3>{_MONTH})"
    r"\.?,?(?: del?)?[ -](?P<year3>20\d\d|(?<=-)\d\d)"
    rf"|(?P<month4>{_MONTH})\.? (?P<day4>\d\d?)(?:st|nd|rd|th)?,? (?P<year4>20\d\d))(?![\d/]|[.,-]\d)"
)


def find_dates(folded: str, month_first: bool | None) -> list[Found[date]]:
    """6/12/2024 follows the text's other dates, then `month_first`; failing both it is left out."""
    matches = list(_DATE.finditer(folded))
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
            month = _MONTHS[match["month3"] or match["month4"]]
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
