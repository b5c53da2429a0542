"""When a job is next due, on a computer that sleeps, travels and has its clock corrected."""

import time as system_time
from datetime import date, datetime, time, timedelta

from agent.store.jobs import JobState

_DAY = timedelta(days=1)
_RETRY_AFTER = timedelta(minutes=30)
_CLOCK_JITTER = timedelta(minutes=1)
# A missed daily run is not made up this shortly before the next one.
_NEARLY = timedelta(hours=3)


def follow_time_zone() -> None:
    """A process otherwise keeps the zone that it started in."""
    if hasattr(system_time, "tzset"):
        system_time.tzset()


def next_run(every: timedelta | time, state: JobState, now: datetime) -> datetime:
    if state.failed_at:
        wait = min(every, _RETRY_AFTER) if isinstance(every, timedelta) else _RETRY_AFTER
        return _after(state.failed_at, wait, now)
    if isinstance(every, timedelta):
        return _after(state.ran_at, every, now) if state.ran_at else now
    day = day_served(every, now)
    # Flying west can bring back a day that was served. Anything further ahead was a wrong clock.
    if state.ran_for and day <= state.ran_for <= day + 2 * _DAY:
        return _moment(state.ran_for + _DAY, every)
    following = _moment(day + _DAY, every)
    return following if following - now < _NEARLY else now


def day_served(at: time, now: datetime) -> date:
    """The latest local day whose time has come."""
    today = now.astimezone().date()
    return today if _moment(today, at) <= now else today - _DAY


def _moment(day: date, at: time) -> datetime:
    return datetime.combine(day, at).astimezone()


def _after(last: datetime, wait: timedelta, now: datetime) -> datetime:
    """A last run in the future means that the clock was set back, so how long ago it was is unknown."""
    return now if last > now + _CLOCK_JITTER else last + wait
