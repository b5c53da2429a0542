"""Time zones by the names that people give them: "ET", "UTC+2", "Sydney time"."""

import re
from datetime import datetime, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from agent.text.letters import fold
from agent.text.phrases import resource

OFFSET = r"(?:utc|gmt) ?([+-])(1[0-4]|0?\d)(?::?([0-5]\d))?"


def own_zone() -> tzinfo:
    """The computer's, with its changes to summer time."""
    import tzlocal

    return tzlocal.get_localzone()


def is_american(moment: datetime) -> bool:
    """Whether its zone lies where English puts the month before the day."""
    return timedelta(hours=-10) <= (moment.utcoffset() or timedelta()) <= timedelta(hours=-4)


def short_names() -> str:
    return "|".join(resource("phrases", "times")["zones"])


def zone_named(name: str, language: str, written: datetime) -> tzinfo | None:
    """`name` is folded. `written` is in the writer's zone, which decides what "IST" means."""
    if offset := re.fullmatch(OFFSET, name):
        ahead = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(ahead if offset[1] == "+" else -ahead)
    for names, keys in resource("phrases", "times")["zones"].items():
        if re.fullmatch(names, name):
            zones = [ZoneInfo(key) for key in keys.split()]
            own = (zone for zone in zones if written.astimezone(zone).utcoffset() == written.utcoffset())
            return next(own, zones[0])
    key = _places(language).get(name)
    return ZoneInfo(key) if key else None


def city_of(zone: tzinfo, language: str) -> str | None:
    from babel.dates import get_timezone_location

    key = getattr(zone, "key", "")
    if "/" not in key or key.startswith("Etc/"):
        return None
    return get_timezone_location(zone, locale=language, return_city=True)


@cache
def _places(language: str) -> dict[str, str]:
    from babel import Locale
    from babel.core import get_global

    locale, known = Locale(language), available_timezones()
    places = {key.rpartition("/")[2].replace("_", " "): key for key in sorted(known) if "/" in key}
    places |= {names["city"]: key for key, names in locale.time_zones.items() if "city" in names}
    for country, keys in get_global("territory_zones").items():
        if len(keys) == 1 and country in locale.territories:
            places[locale.territories[country]] = keys[0]
    for key, names in resource("phrases", "times")["places"].items():
        places |= dict.fromkeys(names.split("|"), key)
    return {fold(name): key for name, key in places.items() if key in known}
