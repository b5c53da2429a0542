"""The pieces that a spoken time is made of: "Thursday", "the 19th", "half past two", "ET"."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import cache
from typing import Any, Literal, NamedTuple

from agent.text import time_zones
from agent.text.dates import names_of
from agent.text.letters import fold
from agent.text.phrases import resource

TIME_LANGUAGES = ("en", "de", "fr", "nl", "es", "it", "pt")
Kind = Literal[
    "weekday", "date", "days", "named", "week", "which", "week_on", "part", "clock", "zone", "in", "ignore"
]
_START, _END = r"(?<![\w/€$£#])(?<!\d[.:,])", r"(?![\w/%€]|[.:,]\d)"
_LOOK_BACK = 24
SURELY_AN_HOUR = "at|um|om|alle|las"


class Clock(NamedTuple):
    hour: int
    minute: int = 0
    """What is added to the hour: below zero for "quarter to"."""
    half: str = ""
    """"a" or "p"; "=" for an hour of the 24, such as 09:30."""


class Hours(NamedTuple):
    first: Clock
    last: Clock | None = None
    bound: str = ""
    """One of "between", "after" and "before"."""


class Date(NamedTuple):
    day: int
    month: int = 0
    year: int = 0
    either_order: bool = False


class Piece(NamedTuple):
    kind: Kind
    value: Any
    start: int
    end: int
    weak: bool = False
    """It names a time only beside another piece: "2", "sat", "1/2"."""


def words_of(language: str) -> dict[str, Any]:
    words: dict[str, Any] = resource("phrases", "times")[language]
    return words


@cache
def compiled(form: str) -> re.Pattern[str]:
    return re.compile(form)


def led_by(folded: str, start: int, form: str) -> bool:
    return bool(compiled(rf"(?<!\w)(?:{form}) ?$").search(folded, max(0, start - _LOOK_BACK), start))


def pieces_in(text: str, language: str, written: datetime) -> list[Piece]:
    """In order. Of two that overlap, the earlier counts, and then the longer."""
    scanner = _Scanner(text, language)
    found = [*scanner.dates(), *scanner.days(), *scanner.spans(), *scanner.hours(), *scanner.zones(written)]
    kept: list[Piece] = []
    for piece in sorted(found, key=lambda piece: (piece.start, -piece.end)):
        end = kept[-1].end if kept else 0
        inside_a_word = piece.kind == "part" and text[piece.start - 1 : piece.start].isalpha()
        if piece.start == end or (piece.start > end and not inside_a_word):
            kept.append(piece)
        elif piece.kind == "part" and kept and kept[-1][:2] == ("part", piece.value):
            kept[-1] = kept[-1]._replace(end=max(end, piece.end))
    return [piece for piece in kept if piece.kind != "ignore"]


def length_in(text: str, language: str) -> int | None:
    """In minutes: "a 45-minute call", "for two hours"."""
    words, folded = words_of(language), fold(text)
    units = words["units"]
    form = (
        rf"(?P<half>{words['half_hour']})|(?P<count>{_count(language)})[ -]?"
        rf"(?:(?P<minutes>{units['minute']})|{units['hour']})"
    )
    for found in compiled(rf"{_START}(?:{form}){_END}").finditer(folded):
        # "à 10 heures" is a time of day, and "in an hour" is no length either.
        is_hour = compiled(rf"[ -]?(?:{words['mark']})").fullmatch(folded, found.end("count"), found.end())
        if (is_hour and found["count"].isdigit()) or led_by(folded, found.start(), words["in"]):
            continue
        return 30 if found["half"] else _number(found["count"], language) * (1 if found["minutes"] else 60)
    return None


def _any(names: Iterable[str]) -> str:
    return "|".join(sorted(names, key=len, reverse=True)) or "(?!)"


def _count(language: str) -> str:
    return rf"\d{{1,4}}|{_any(_numbers(language))}|{words_of(language)['one']}"


@cache
def _numbers(language: str) -> dict[str, int]:
    numbers = {name: n for n, name in enumerate(words_of(language)["hours"].split(), 1)}
    if language != "pt":  # it has no phrase book
        values = resource("phrases", language)["values"]
        numbers |= {fold(name): n for n, name in enumerate(values["numbers"].split())}
        numbers |= {fold(name): n * 10 for n, name in enumerate(values["tens"].split(), 3)}
    return numbers


def _number(word: str, language: str) -> int:
    return int(word) if word.isdecimal() else _numbers(language).get(word, 1)


@cache
def _names(kind: Literal["months", "days"], language: str, short: bool = True) -> dict[str, int]:
    names = {fold(name): n for name, n in names_of(kind, language, short).items()}
    return names | {name.removesuffix("-feira"): n for name, n in names.items()}


class _Scanner:
    def __init__(self, text: str, language: str) -> None:
        self._text, self._folded = text, fold(text).replace("\xa0", " ").replace("\u202f", " ")
        self._language, self._words = language, words_of(language)

    def _find(self, form: str, start: str = _START, end: str = _END) -> Iterator[re.Match[str]]:
        return compiled(f"{start}(?:{form}){end}").finditer(self._folded)

    def _led_by(self, found: re.Match[str], name: str) -> bool:
        return led_by(self._folded, found.start(), self._words[name])

    def _ends_a_phrase(self, found: re.Match[str]) -> bool:
        """A number before a noun counts it, or is a house's: "at 3 sites", "at 14 Mill Lane"."""
        following = compiled(r" (\w+)").match(self._folded, found.end())
        if not following:
            return not (found["ahour"] or "").isalpha() or self._text[found.end() : found.end() + 1] == "?"
        small = f"{self._words['filler']}|{self._words['or']}|{self._words['follows']}"
        return following[1] != "of" and bool(compiled(small).fullmatch(following[1]))

    def days(self) -> Iterator[Piece]:
        words = self._words
        # "Freitagabend" and "morgenochtend" are two pieces in one word.
        end = rf"(?:(?!\w)|(?=morgen|{'|'.join(words['parts'].values())}))"
        weekdays, whole = _names("days", self._language), _names("days", self._language, False)
        for found in self._find(rf"(?P<name>{_any(weekdays)})", r"(?<!\w)", end):
            capital = self._language == "en" and self._text[found.start()].isupper()
            weak = (
                found["name"] not in whole and not capital and not led_by(self._folded, found.start(), "on")
            )
            dot = found["name"] not in whole and self._folded[found.end() : found.end() + 1] == "."
            yield Piece("weekday", weekdays[found["name"]], found.start(), found.end() + dot, weak)
        for part, form in words["parts"].items():
            yield from (Piece("part", part, *found.span()) for found in self._find(form, "", r"(?!\w)"))
        for form, (ahead, part) in words["joined"].items():
            for found in self._find(form):
                yield Piece("days", ahead, found.start(), found.end() - 1)
                yield Piece("part", part, found.end() - 1, found.end())
        for form, ahead in words["days"].items():
            yield from (Piece("days", ahead, *found.span()) for found in self._find(form, end=end))
        for form, ahead in words["weeks"].items():
            yield from (Piece("week", ahead, *found.span()) for found in self._find(form))
        for name in ("weekend", "week_end", "month_end", "next_month"):
            yield from (Piece("named", name, *found.span()) for found in self._find(words[name]))
        months = _names("months", self._language, False)
        for found in self._find(rf"(?:{words['in_month']}) (?P<name>{_any(months)})(?!,? ?\d)"):
            yield Piece("named", months[found["name"]], *found.span())
        for name in ("next", "this", "last"):
            yield from (Piece("which", name, *found.span(), True) for found in self._find(words[name]))
        for found in self._find(words["week_on"]):
            count = found.groupdict().get("count") or "1"
            if count.isdecimal() or count in _numbers(self._language):
                yield Piece("week_on", _number(count, self._language), *found.span(), True)
        yield from (Piece("ignore", None, *found.span()) for found in self._find(words["ignore"]))

    def dates(self) -> Iterator[Piece]:
        months, words = _names("months", self._language), self._words
        month, day, year = rf"(?P<month>{_any(months)})", r"(?P<day>\d\d?)", r"(?P<year>20\d\d)"
        nth, no_hour = "(?:st|nd|rd|th|er|ste|de|e|°)", rf"(?! ?(?:[ap]\.?m|{words['mark']})\b)"
        for form in (
            rf"{year}-(?P<month>\d\d)-{day}",
            rf"{day}\.(?P<month>\d\d?)\.(?:{year}|\d\d)?{no_hour}",
            rf"{day}(?:{nth}|\.)? ?(?:of |de )?{month}(?:\.?,? (?:de )?{year})?",
            rf"{month}\.? (?:the )?{day}{nth}?{no_hour}(?:,? {year})?" if self._language == "en" else "(?!)",
        ):
            for found in self._find(form):
                number = int(found["month"]) if found["month"].isdecimal() else months[found["month"]]
                is_hour = led_by(self._folded, found.start(), SURELY_AN_HOUR)
                if not is_hour and not (found["month"].isdecimal() and number not in range(1, 13)):
                    yield Piece(
                        "date", Date(int(found["day"]), number, int(found["year"] or 0)), *found.span()
                    )
        for found in self._find(rf"{day}/(?P<month>\d\d?)(?:/(?:20)?(?P<year>\d\d))?"):
            date = Date(
                int(found["day"]), int(found["month"]), int(f"20{found['year']}" if found["year"] else 0)
            )
            alone = found["year"] or led_by(self._folded, found.start(), f"on|{words['the']}")
            yield Piece("date", date._replace(either_order=True), *found.span(), not alone)
        dot = r"|\." if self._language == "de" else ""
        for found in self._find(rf"{day}(?P<nth>{nth}{dot})?{no_hour}"):
            led = self._led_by(found, "the")
            if (led and (found["nth"] or self._language not in ("en", "de", "nl"))) or found["nth"] not in (
                None,
                ".",
            ):
                noun = compiled(r" (?!(?:at|um|om|a|alle)\b)[a-z]").match(self._folded, found.end())
                weak = not led or bool(noun and not found["nth"])
                yield Piece("date", Date(int(found["day"])), *found.span(), weak)

    def spans(self) -> Iterator[Piece]:
        words = self._words
        for found in self._find(rf"(?:{words['in']}) (?:{words['half_hour']})"):
            yield Piece("in", (30, "minute"), *found.span())
        for unit, form in words["units"].items():
            count = rf"(?P<count>{_count(self._language)}) ?(?:{form})"
            for found in self._find(rf"(?:{words['in']}) {count}(?:'? time)?"):
                yield Piece("in", (_number(found["count"], self._language), unit), *found.span())
            if unit != "hour" or self._language == "en":
                for found in self._find(count.replace(" ?", "[ -]?", 1)):
                    yield Piece("ignore", None, *found.span())

    def hours(self) -> Iterator[Piece]:
        words, article = self._words, "(?:las? |le |as )?"
        first, last = self._clock_form("a"), self._clock_form("b")
        months = _any(_names("months", self._language))
        # French "le 14 à 16h" is no range, and English "2 to 4" is one.
        plain_to = words["to"] if self._language in ("en", "de", "nl") else "(?!)"
        for bound, form in (
            (
                "between",
                rf"(?:{words['between']}) {article}{first}(?: (?:{words['and']}) | ?- ?){article}{last}",
            ),
            ("from", rf"(?:{words['from']}) {article}{first}(?: (?:{words['to']}) | ?- ?){article}{last}"),
            ("", rf"{first}(?: (?:{plain_to}) | ?- ?){last}"),
        ):
            for found in self._find(rf"{form}(?!\.? (?:{months})\b|-\d)"):
                (opens, marked), (closes, also) = self._clock(found, "a"), self._clock(found, "b")
                if opens.hour < 24 and closes.hour <= 24:
                    hours = Hours(opens, closes, bound if bound == "between" else "")
                    yield Piece(
                        "clock",
                        hours,
                        *found.span(),
                        not (marked or also or (bound and self._ends_a_phrase(found))),
                    )
        for found in self._find(first):
            clock, marked = self._clock(found, "a")
            bound = next((name for name in ("after", "before") if self._led_by(found, name)), "")
            led = self._led_by(found, "at") or bound
            if not found["ahour"] or found["ahour"].isdecimal() or marked or led:
                start = found.start()
                if bound:
                    lead = compiled(rf"(?<!\w)(?:{words[bound]}) ?$")
                    start = next(lead.finditer(self._folded, max(0, start - _LOOK_BACK), start)).start()
                sure = marked or (led and (found["aminute"] or self._ends_a_phrase(found)))
                yield Piece("clock", Hours(clock, None, bound), start, found.end(), not sure)

    def zones(self, written: datetime) -> Iterator[Piece]:
        for whose in ("yours", "mine"):
            yield from (Piece("zone", whose, *found.span()) for found in self._find(self._words[whose]))
        suffix = "(?: (?:standard |daylight )?time)?"
        for found in self._find(f"(?P<name>{time_zones.OFFSET}|{time_zones.short_names()}){suffix}"):
            # "et", "est" and "ist" are words too.
            if self._language == "en" or self._text[found.start("name") : found.end("name")].isupper():
                zone = time_zones.zone_named(found["name"], self._language, written)
                yield Piece("zone", zone, *found.span(), found[0] == found["name"])
        for found in self._find(self._words["place"]):
            yield from self._place(found, written)

    def _place(self, found: re.Match[str], written: datetime) -> Iterator[Piece]:
        """The place is one word or two. One that Sayso does not know is kept, as None, to raise a doubt."""
        place, (start, end) = found["place"], found.span()
        leads = found.start("place") == start
        one = place.split()[-1 if leads else 0]
        spare = len(place) - len(one)
        shorter = (start + spare, end) if leads else (start, end - spare)
        for name, span in ((place, (start, end)), (one, shorter)):
            if zone := time_zones.zone_named(name, self._language, written):
                yield Piece("zone", zone, *span)
                return
        if self._text[shorter[0] if leads else found.start("place")].isupper():
            yield Piece("zone", None, *shorter, True)

    def _clock_form(self, name: str) -> str:
        words = self._words
        hour = rf"\d\d?|{_any(words['hours'].split())}"
        half = r"[ap]\.m\.?|[ap]m|(?<=\d)[ap]" if self._language in ("en", "es") else "(?!)"
        return (
            rf"(?:(?P<{name}noon>{words['noon']})|(?:(?P<{name}before>{_any(words['before_hour'])}) )?"
            rf"(?P<{name}hour>{hour})(?:(?P<{name}colon>[:.hu]| h | uhr | heures )(?P<{name}minute>[0-5]\d))?"
            rf"(?: ?(?P<{name}mark>{words['mark']}))?)(?: (?P<{name}after>{_any(words['after_hour'])}))?"
            rf"(?: ?(?P<{name}half>{half}))?"
        )

    def _clock(self, found: re.Match[str], name: str) -> tuple[Clock, bool]:
        """And whether its form shows it to be a time of day."""
        said = {key[1:]: value for key, value in found.groupdict().items() if value and key[0] == name}
        minute = int(said.get("minute", 0))
        for side in ("before", "after"):
            table = self._words[f"{side}_hour"]
            minute += sum(add for form, add in table.items() if re.fullmatch(form, said.get(side, "")))
        if "noon" in said:
            return Clock(12, minute, "="), True
        half = said.get("half", "=" if said["hour"][0] == "0" else "")[:1]
        marked = bool(said.keys() & {"half", "mark", "before", "after"}) or said.get("colon", ".") != "."
        return Clock(_number(said["hour"], self._language), minute, half), marked
