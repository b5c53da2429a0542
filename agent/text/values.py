"""Finds numbers, amounts, dates, times and links, and gives each a form that ignores its spelling."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import cache
from typing import Literal, NamedTuple

from agent.text.dates import names_of
from agent.text.money import IN_PROSE, by_decimal_mark
from agent.text.phrases import LANGUAGES, pattern, phrases_in
from agent.text.words import straight

Kind = Literal["number", "date", "link"]

_CURRENCIES = IN_PROSE | {"percent": r"%|percent|per cent|prozent|procent|pour cent|por ciento|per cento"}
_DIGITS = r"\d{1,3}(?:[.,' ]\d{3}){1,5}(?:[.,]\d{1,2})?(?!\d)|\d+(?:[.,]\d+)?"
_MERIDIEM = r"[ap](?:\.m\.?|m\b)"


class Value(NamedTuple):
    start: int
    end: int
    kind: Kind
    readings: frozenset[str]
    """What it may mean. One of them must be supplied."""
    implies: frozenset[str]
    """Vaguer things that it supplies too: "3 May" supplies "the 3rd"."""

    @property
    def is_moment(self) -> bool:
        return self.kind == "date" or any(reading.startswith("clock") for reading in self.readings)

    @property
    def is_money(self) -> bool:
        return any(reading.split()[-1] in _CURRENCIES for reading in self.readings)


class _Reader:
    def __init__(self, language: str) -> None:
        values = phrases_in(language)["values"]
        # Elsewhere the short names are everyday words: "mar", "ago", "set".
        short = language in ("en", "de")
        self.weekdays, self.months = names_of("days", language, short), names_of("months", language, short)
        self.weekdays = {name.removesuffix("-feira"): n for name, n in self.weekdays.items()}
        self.numbers = {name: n for n, name in enumerate(values["numbers"].split())}
        self.numbers |= {name: n * 10 for n, name in enumerate(values["tens"].split(), 3)}
        self.numbers |= {values["hundred"]: 100, values["thousand"]: 1000}
        self.numbers |= dict.fromkeys(values.get("one", "").split(), 1)
        self.ambiguous = {*values["ambiguous"].split(), *values.get("one", "").split()}
        self.relative: dict[str, str] = values["relative"]
        self.units: dict[str, str] = _CURRENCIES | values["units"]
        self.after_at = re.compile(rf"\b(?:{values['at']}) $", re.I)
        month = "|".join(sorted(self.months, key=len, reverse=True))
        word = "|".join(sorted(self.numbers, key=len, reverse=True))
        self.number_word = re.compile(word)
        forms = {
            "courtesy": rf"\b{pattern(language, 'courtesy').pattern}\b",
            "link": r"(?:https?://|\bwww\.)[^\s<>]*[^\s<>.,;:!?)\"']"
            r"|(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,8}"
            r"|(?<![\w.-])(?:[\w-]{1,63}\.){1,6}(?-i:[a-z]{2,12})\b(?<!\.[gem])(?:/[^\s<>]*[\w/])?",
            "account": r"\b(?-i:[A-Z]{2}\d\d(?: ?[A-Z\d]{4}){2,7}(?: ?\d{1,3})?)\b"
            r"|(?:\+|\b0)\d{1,4}(?:[ /-]?\d){6,14}\b",
            "iso": r"\b(?P<iy>\d{4})-(?P<im>\d\d)-(?P<id>\d\d)\b",
            "time": rf"\b(?P<h>[012]?\d)(?:[:.h](?P<min>[0-5]\d))?"
            rf"(?: ?(?P<half>{_MERIDIEM})"
            rf"|(?= ?(?:-|–|to|and|or) ?\d\d?(?::\d\d)? ?(?P<later>{_MERIDIEM}))"
            rf"| ?(?P<full>uhr|uur{'' if language == 'en' else '|h'})\b| o'clock|(?<=[:h]\d\d)(?!\d))",
            "numeric": r"\b(?P<a>[0-3]?\d)(?:/|\.(?=[01]?\d\.(?:\d{4}\b|\d\d\b|(?!\d))))"
            r"(?P<b>[0-3]?\d)"
            r"(?:[./](?P<y>\d{4}|\d\d))?\b",
            "day_month": rf"\b(?P<d1>[0-3]?\d)(?:st|nd|rd|th|er|\.)? ?(?:of |de )?(?P<m1>{month})\b"
            r"(?:,? (?P<y1>20\d\d)\b)?",
            "month_day": rf"\b(?P<m2>{month})\.? (?:the )?(?P<d2>[0-3]?\d)(?:st|nd|rd|th)?\b(?![:.]\d)"
            r"(?:,? (?P<y2>20\d\d)\b)?",
            "ordinal": r"\b(?P<nth>\d\d?)(?:st|nd|rd|th)\b",
            "relative": rf"\b(?:{'|'.join(self.relative.values())})\b",
            "weekday": rf"\b(?P<day>{'|'.join(self.weekdays)})"
            r"(?:(?<=\w{6})s|vormittag|nachmittag|abend)?\b",
            "month": rf"\b(?:{month})\b",
            "number": rf"(?:(?P<sign>[€$£]|\b(?:eur|usd|gbp|chf)) ?)?"
            rf"(?:(?P<digits>{_DIGITS})(?P<k>k\b)?"
            rf"|\b(?P<word>(?:{word})(?:(?:[- ]|und|en)?(?:{word})){{0,4}})\b)"
            rf"(?:[ -]?(?P<unit>{'|'.join(self.units.values())})(?![^\W\d]))?",
        }
        self.forms = re.compile("|".join(f"(?P<{name}>{form})" for name, form in forms.items()), re.I)

    def read(self, match: re.Match[str], lenient: bool) -> tuple[Kind, list[str], list[str]] | None:
        text = match[0].casefold().replace("ß", "ss")
        after_at = bool(self.after_at.search(match.string[max(0, match.start() - 10) : match.start()]))
        counts = match.lastgroup == "number" and match.string.startswith("-", match.end())  # "one-page"
        if match[0].lower() in self.ambiguous and not (lenient or counts):
            before = match.string[max(0, match.start() - 2) : match.start()]
            named = match[0].istitle() and before[:1].isalpha() and text != "jan"
            if not (named or (after_at and match.lastgroup != "number" and text not in ("sun", "so"))):
                return None
        match match.lastgroup:
            case "link":
                return "link", [re.sub(r"^(?:https?://)?(?:www\.)?", "", text).rstrip("/")], []
            case "account":
                return "number", [re.sub(r"\W", "", text)], []
            case "iso":
                return _date([(match["im"], match["id"])], match["iy"])
            case "numeric":
                orders = [(match["b"], match["a"]), (match["a"], match["b"])]
                return _date(orders if "/" in text else orders[:1], match["y"])
            case "day_month" | "month_day":
                month = self.months.get((match["m1"] or match["m2"]).lower(), 0)
                return _date([(str(month), match["d1"] or match["d2"])], match["y1"] or match["y2"])
            case "time":
                return _time(match)
            case "ordinal":
                return "date", [f"day {int(match['nth'])}"], [str(int(match["nth"]))]
            case "relative":
                name = _named(self.relative, match[0])
                return "date", ["time 12:0" if name == "noon" else name], []
            case "weekday":
                return "date", [f"weekday {self.weekdays.get(match['day'].lower())}"], []
            case "month":
                return "date", [f"month {self.months.get(match[0].lower())}"], []
            case "number":
                return self._number(match, after_at)
        return None

    def _number(self, match: re.Match[str], after_at: bool) -> tuple[Kind, list[str], list[str]]:
        amount = _decimal(match["digits"]) if match["digits"] else self._spelt(match["word"].lower())
        number = (
            amount if isinstance(amount, str) else f"{(amount * (1000 if match['k'] else 1)).normalize():f}"
        )
        if unit := match["sign"] or match["unit"]:
            return "number", [f"{number} {_named(self.units, unit)}"], [number]
        clock = f"clock {number}:0"
        is_hour = after_at and number.isdigit() and len(number) <= 2 and int(number) <= 24
        is_day = match.string[match.end() : match.end() + 1] == "."
        readings = [number, *[clock] * is_hour, *[f"day {number}"] * (is_day and after_at)]
        late = [f"time {number}:0"] if number.isdigit() and len(number) == 2 and number > "12" else []
        return "number", readings, [clock, f"day {number}", *late]

    def _spelt(self, text: str) -> Decimal:
        total = group = 0
        for value in (self.numbers[word] for word in self.number_word.findall(text)):
            if value == 1000:
                total, group = total + max(group, 1) * 1000, 0
            else:
                group = max(group, 1) * 100 if value == 100 else group + value
        return Decimal(total + group)


def _named(patterns: dict[str, str], text: str) -> str:
    return next((name for name, form in patterns.items() if re.fullmatch(form, text, re.I)), text)


def _decimal(digits: str) -> Decimal | str:
    """A separator before exactly three digits groups thousands. What is no number stays text."""
    return max(by_decimal_mark(digits).values(), default=digits)


def _date(orders: list[tuple[str, str]], year: str | None) -> tuple[Kind, list[str], list[str]]:
    days = [f"date {int(month)}-{int(day)}" for month, day in orders]
    parts = [part for month, day in orders for part in (f"month {int(month)}", f"day {int(day)}")]
    if year:
        return "date", [f"{day}-{year[-2:]}" for day in days], [*days, *parts, f"20{year[-2:]}"]
    return "date", days, parts


def _time(match: re.Match[str]) -> tuple[Kind, list[str], list[str]]:
    """A "time" is certain of its half of the day; a "clock" reading is not."""
    hour, minute = int(match["h"]), int(match["min"] or 0)
    clock = f"clock {hour}:{minute}"
    if half := match["half"] or match["later"]:
        hour = hour % 12 + (12 if half[0] in "pP" else 0)
    time = f"time {hour}:{minute}"
    implies = [clock, f"clock {hour}:{minute}", f"clock {hour % 12 or 12}:{minute}"]
    if match["later"]:
        return (
            "date",
            [time, clock],
            [*implies, f"time {(hour + 12) % 24}:{minute}"] if hour > 19 else implies,
        )
    if half or hour > 12:
        return "date", [time], implies
    is_24_hour = match["full"] or match["h"].startswith("0") or (match["min"] and hour >= 9)
    return "date", [clock, time] if is_24_hour else [clock], implies


@cache
def _reader(language: str) -> _Reader:
    return _Reader(language)


def values_in(text: str, language: str, *, lenient: bool = False) -> Iterator[Value]:
    """`lenient` takes "sat", "may" and "one" for values wherever they stand, as in terse notes."""
    reader = _reader(language if language in LANGUAGES else "en")
    for match in reader.forms.finditer(straight(text)):
        if found := reader.read(match, lenient):
            kind, readings, implies = found
            yield Value(match.start(), match.end(), kind, frozenset(readings), frozenset(implies))
