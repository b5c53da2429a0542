"""One moment to come, as typed for a reminder or a snooze: "on Friday at 3", "in two hours"."""

from datetime import datetime, time, timedelta

from agent.base import clock
from agent.text.letters import fold
from agent.text.spoken_times import Spoken, spoken_times
from agent.text.time_words import compiled, words_of

_MORNING = time(9)


def take(words: str, written: datetime | None = None) -> tuple[datetime | None, str]:
    """The moment named, and the words without it. None if there is none, or it is past or unclear.

    Of two days the first counts: "tomorrow that the rent is due on Friday".
    """
    now = (written or clock.now()).astimezone()
    found = spoken_times(words, now, ahead=True)
    day = next((one for one in found if one.day or one.impossible), None)
    hour = day if day and _hour(day) else next((one for one in found if _hour(one) and not one.day), None)
    rest = words
    for one in sorted({day, hour} - {None}, key=lambda one: -one.start if one else 0):
        rest = _without(rest, one) if one else rest
    # 3/4 is March to some and April to others.
    if not (day or hour) or (
        day and (day.impossible or (day.doubtful and "/" in words[day.start : day.end]))
    ):
        return None, rest
    at, zone = (_hour(hour), hour.zone) if hour else (None, None)
    moment = datetime.combine(day.day if day and day.day else now.date(), at or _MORNING, zone).astimezone()
    if moment <= now and not day:
        moment = datetime.combine(now.date() + timedelta(days=1), at or _MORNING, zone).astimezone()
    return (moment if moment > now else None), rest


def in_words(moment: datetime) -> str:
    local = moment.astimezone()
    return f"{local:%A}, {local.day} {local:%b %Y}, at {local:%H:%M}"


def _hour(spoken: Spoken) -> time | None:
    return (spoken.usual if spoken.loose else None) or spoken.at or spoken.until


def _without(text: str, spoken: Spoken) -> str:
    """Takes the small words that lead up to it too."""
    words = words_of(spoken.language)
    lead = compiled(rf"(?:\b(?:{words['filler']}|{words['at']}) ){{0,4}}$").search(fold(text[: spoken.start]))
    before = text[: lead.start() if lead else spoken.start]
    return f"{before.rstrip()} {text[spoken.end :].lstrip()}".strip()
