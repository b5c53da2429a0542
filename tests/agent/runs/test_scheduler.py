import threading
import time as system_time
from datetime import UTC, datetime, time, timedelta

import pytest

from agent.base import clock
from agent.gate import audit
from agent.runs.scheduler import Job, Scheduler
from connectors.errors import SaysoError, Unavailable

HOUR = timedelta(hours=1)


@pytest.fixture
def scheduler(core, monkeypatch):
    monkeypatch.setattr(core.policy, "reason_to_wait", lambda: None)
    return Scheduler(core.database, core.events, core.policy)


@pytest.fixture
def at(monkeypatch):
    """Sets the clock, in UTC, and the time zone."""
    if not hasattr(system_time, "tzset"):
        pytest.skip("the time zone cannot be set here")

    def set_clock(moment, zone="Europe/Berlin"):
        monkeypatch.setenv("TZ", zone)
        monkeypatch.setattr(clock, "now", lambda: datetime.fromisoformat(moment).replace(tzinfo=UTC))

    yield set_clock
    monkeypatch.undo()
    system_time.tzset()


def counted(scheduler, every=HOUR, text="", **options):
    runs = []
    scheduler.add(Job("count", "Counting", lambda _: runs.append(clock.now()) or text, every, **options))
    return runs


def tick(scheduler):
    due = scheduler.run_due()
    scheduler.join()
    return due


def events(core):
    return [entry.event for entry in reversed(audit.latest(core.database))]


def endless(scheduler):
    starts = threading.Semaphore(0)

    def work(progress):
        progress.update("Turning", 1, 4)
        starts.release()
        progress.cancel.wait(20)
        progress.update("Turning", 2, 4)

    scheduler.add(Job("long", "Long", work, HOUR))
    return lambda: starts.acquire(timeout=20)


def test_it_catches_up_once_after_sleep_and_remembers_across_restarts(core, scheduler, pass_time):
    runs = counted(scheduler)
    tick(scheduler)
    assert abs(tick(scheduler) - runs[0] - HOUR) < timedelta(minutes=1)
    restarted = Scheduler(core.database, core.events, core.policy)
    restarted.add(scheduler.jobs["count"])
    tick(restarted)
    assert len(runs) == 1
    pass_time(days=9)
    tick(restarted), tick(restarted)
    assert len(runs) == 2
    assert events(core) == [], "idle runs stay out of the log"


@pytest.mark.parametrize("every", [HOUR, time(8)])
def test_a_clock_that_was_years_ahead_does_not_stop_a_job(scheduler, at, every):
    runs = counted(scheduler, every)
    for moment in ("2037-03-01 12:00", "2027-03-01 12:00", "2027-03-01 12:01"):
        at(moment)
        tick(scheduler)
    assert [run.year for run in runs] == [2037, 2027]


def test_a_daily_job_runs_once_a_day_across_zones_and_summer_time(scheduler, at):
    runs = counted(scheduler, time(8))
    journey = [
        ("2027-03-27 07:00", "Europe/Berlin", True),
        ("2027-03-28 05:59", "Europe/Berlin", False),
        ("2027-03-28 06:00", "Europe/Berlin", True),
        ("2027-03-28 11:00", "America/New_York", False),
        ("2027-03-28 12:30", "America/New_York", False),
        ("2027-03-29 06:00", "America/New_York", False),
        ("2027-03-29 12:00", "America/New_York", True),
        ("2027-03-29 23:00", "Asia/Tokyo", True),
        ("2027-04-03 22:30", "Asia/Tokyo", False),
        ("2027-04-03 23:00", "Asia/Tokyo", True),
    ]
    for moment, zone, expected in journey:
        runs.clear()
        at(moment, zone)
        tick(scheduler)
        assert bool(runs) == expected, moment


def test_a_heavy_job_waits_and_the_skip_is_logged_once(core, scheduler):
    runs = counted(scheduler, text="Counted.", heavy=True)
    core.policy.reason_to_wait = lambda: "the computer is on battery"
    tick(scheduler), tick(scheduler)
    assert (runs, scheduler.waiting()) == ([], {"Counting": "the computer is on battery"})
    core.policy.reason_to_wait = lambda: None
    tick(scheduler)
    assert (len(runs), scheduler.waiting(), events(core)) == (1, {}, ["job_skipped", "job_ran"])


@pytest.mark.parametrize(
    ("error", "at_first"), [(SaysoError("No."), 1), (KeyError(), 1), (Unavailable("Offline."), 0)]
)
def test_a_failure_is_retried_and_notifies_once(core, scheduler, notices, pass_time, error, at_first):
    tries = []

    def work(_):
        tries.append(1)
        if len(tries) <= 3:
            raise error
        return ""

    scheduler.add(Job("bad", "Bad", work, timedelta(days=7)))
    tick(scheduler), tick(scheduler)
    assert (len(tries), len(notices)) == (1, at_first)
    for _ in range(3):
        pass_time(days=1)
        tick(scheduler)
    assert (len(tries), len(notices), events(core)) == (4, 1, ["job_failed", "job_ran"])


def test_pause_stops_a_running_job_and_resume_starts_it_again(core, scheduler):
    started = endless(scheduler)
    scheduler.run_due()
    assert started()
    core.policy.pause(True)
    tick(scheduler), tick(scheduler)
    assert (scheduler.running(), scheduler.waiting()) == ({}, {"Long": "Sayso is paused"})
    core.policy.pause(False)
    scheduler.run_due()
    assert started()


def test_a_long_job_holds_up_no_other_and_can_be_cancelled(core, scheduler):
    started, ran = endless(scheduler), threading.Event()
    scheduler.run_due()
    assert started()
    assert scheduler.running() == {"long": ("Long", "Turning", 1, 4)}
    scheduler.add(Job("short", "Short", lambda _: ran.set(), HOUR))
    scheduler.run_due()
    assert ran.wait(20)
    scheduler.cancel("long")
    scheduler.join()
    scheduler.run_due()
    assert (scheduler.running(), events(core)) == ({}, ["job_cancelled"])


def test_run_soon_runs_it_once_more(scheduler):
    runs = counted(scheduler)
    tick(scheduler)
    scheduler.run_soon("count")
    tick(scheduler), tick(scheduler)
    assert len(runs) == 2
