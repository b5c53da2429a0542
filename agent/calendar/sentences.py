"""What a reply says about times, made by code. It never says what else the person is doing."""

from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo

from agent.calendar.entry import Span
from agent.text.phrases import in_register, resource
from agent.text.time_zones import city_of, is_american


@dataclass(frozen=True)
class Wording:
    language: str
    formal: bool
    zone: tzinfo
    """The one in which times are given."""
    names_zone: bool

    def yes(self, span: Span, *, with_end: bool = False) -> str:
        return self._say("yes", self._when([span], with_end))

    def yes_to_the_day(self, span: Span) -> str:
        return self._say("yes", self._day(span.start))

    def no(self, refused: list[Span], *, loose: bool = False) -> str:
        if len(refused) > 1:
            return self._say("none", "")
        return self._say("not_then", "") if loose else self._say("no", self._when(refused))

    def others(self, spans: list[Span]) -> str:
        return self._say("others", self._when(spans))

    def offer(self, spans: list[Span]) -> str:
        return self._say("offers" if len(spans) > 1 else "offer", self._when(spans))

    def when(self, span: Span, *, whole_day: bool) -> str:
        return self._day(span.start) if whole_day else self._when([span])

    def _phrase(self, name: str) -> str:
        return str(resource("phrases", "meetings")[self.language]["say"][name])

    def _say(self, name: str, when: str) -> str:
        sentence = in_register(self._phrase(name), self.formal).replace("WHEN", when)
        return sentence[0].upper() + sentence[1:]

    def _when(self, spans: list[Span], with_end: bool = False) -> str:
        *first, last = [
            self._phrase("range" if with_end else "at")
            .replace("HOUR", self._hour(span.start))
            .replace("UNTIL", self._hour(span.end))
            .replace("DAY", self._day(span.start))
            for span in spans
        ]
        comma = "; " if "," in last and self.language == "en" else ", "
        listed = f"{comma.join(first)} {self._phrase('or')} {last}" if first else last
        return f"{listed} ({self._zone_name(spans[0].start)})" if self.names_zone else listed

    def _day(self, moment: datetime) -> str:
        from babel.dates import format_date

        local = moment.astimezone(self.zone)
        form = "day_american" if self.language == "en" and is_american(local) else "day"
        return format_date(local.date(), self._phrase(form), locale=self.language)

    def _hour(self, moment: datetime) -> str:
        from babel.dates import format_time

        at = moment.astimezone(self.zone).time()
        if self.language != "en":
            return format_time(at, self._phrase("hour"), locale=self.language).replace("h00", "h")
        minutes = f":{at:%M}" if at.minute else ""
        return f"{at.hour % 12 or 12}{minutes}{'am' if at.hour < 12 else 'pm'}"

    def _zone_name(self, moment: datetime) -> str:
        if city := city_of(self.zone, self.language):
            return self._phrase("zone").replace("CITY", city)
        offset = moment.astimezone(self.zone).utcoffset() or timedelta()
        hours, minutes = divmod(abs(offset) // timedelta(minutes=1), 60)
        ahead = f"{'-' if offset < timedelta() else '+'}{hours}{f':{minutes}' if minutes else ''}"
        return f"UTC{ahead if offset else ''}"
