"""Runs recurring jobs in the tray, each on a thread of its own."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime, time, timedelta
from functools import partial
from time import monotonic
from typing import NamedTuple, Protocol

from sqlmodel import Session, select

from agent.base import clock
from agent.base.events import Events, Notice
from agent.gate import audit
from agent.runs import timing
from agent.store.database import Database
from agent.store.jobs import JobState
from connectors.errors import Cancelled, SaysoError, Unavailable
from connectors.progress import Progress
from connectors.visible import visible

log = logging.getLogger(__name__)
_PAUSED = "Sayso is paused"
# Being offline is ordinary for a laptop, so it takes this long to become news.
_UNAVAILABLE_IS_NEWS_AFTER = timedelta(days=1)
_REPORT_EVERY_SECONDS = 0.2
_CLOSING_SECONDS = 4.0


@dataclass(frozen=True)
class Job:
    name: str
    title: str
    work: Callable[[Progress], str | None]
    """Returns what it did in plain words, or nothing if there was nothing to do."""
    every: timedelta | time
    """An interval, or a local time of day."""
    heavy: bool = False
    """It waits while the computer is on battery or short of memory."""
    woken_by: tuple[str, ...] = ()
    """The topics whose change makes it due at once."""
    without_it: str = ""
    """For a job that `sayso work` can do without: what that says when the job fails."""


class Conditions(Protocol):
    def paused(self) -> bool: ...

    def reason_to_wait(self) -> str | None: ...


class Running(NamedTuple):
    title: str
    label: str = ""
    done: int = 0
    total: int = 0


@dataclass
class _Run:
    shown: Running
    stop: threading.Event = field(default_factory=threading.Event)
    ended: threading.Event = field(default_factory=threading.Event)
    cancelled_by_person: bool = False
    reported_at: float = 0.0


class Scheduler:
    def __init__(self, database: Database, events: Events, conditions: Conditions) -> None:
        self._database = database
        self._events = events
        self._conditions = conditions
        self.jobs: dict[str, Job] = {}
        self._runs: dict[str, _Run] = {}
        self._waiting: dict[str, str] = {}
        self._wanted: set[str] = set()
        self._deciding = threading.RLock()
        self._closed = False

    def add(self, job: Job) -> None:
        self.jobs[job.name] = job

    def on_change(self, topic: str) -> None:
        for job in self.jobs.values():
            if topic in job.woken_by:
                self.run_soon(job.name)

    def run_due(self) -> datetime | None:
        """Called by a worker of the tray, also on the topic "jobs". Returns when the next job is due."""
        timing.follow_time_zone()
        with self._deciding:
            if self._closed:
                return None
            if paused := self._conditions.paused():
                self._stop_all()
            idle = [job for job in self.jobs.values() if job.name not in self._runs]
            states, now = self._states(), clock.now()
            later, waiting = [], {}
            for job in idle:
                due = timing.next_run(job.every, states[job.name], now)
                if due > now and job.name not in self._wanted:
                    later.append(due)
                elif reason := _PAUSED if paused else job.heavy and self._conditions.reason_to_wait():
                    waiting[job.title] = reason
                    if states[job.name].skipped_because != reason:
                        self._skipped(job, reason)
                else:
                    self._start(job)
            before, self._waiting = self._waiting, waiting
        if before != waiting:
            self._events.changed.emit("status")
        return min(later, default=None)

    def run_soon(self, name: str) -> None:
        """Makes a job due now."""
        self._wanted.add(name)
        self._events.changed.emit("jobs")

    def running(self) -> dict[str, Running]:
        return {name: run.shown for name, run in self._runs.copy().items()}

    def waiting(self) -> dict[str, str]:
        """The title of each job that is due and held back, and why: "the computer is on battery"."""
        return dict(self._waiting)

    def cancel(self, name: str) -> None:
        """Stops a running job until its next regular time."""
        if run := self._runs.get(name):
            run.cancelled_by_person = True
            run.stop.set()

    def join(self, seconds: float | None = None) -> None:
        """Waits for the jobs that are running."""
        for run in self._runs.copy().values():
            run.ended.wait(seconds)

    def state(self, name: str) -> JobState:
        return self._states()[name]

    def count_as_run(self, name: str, at: datetime) -> None:
        """The job's work was done by request. Its next run counts from then, and a failure is over."""
        with self._changing(self.jobs[name]) as (_, state):
            _note_run(self.jobs[name], state, at)

    def _states(self) -> dict[str, JobState]:
        with self._database.read() as session:
            stored = {state.name: state for state in session.exec(select(JobState))}
        return {name: stored.get(name) or JobState(name=name) for name in self.jobs}

    def _start(self, job: Job) -> None:
        self._wanted.discard(job.name)
        self._runs[job.name] = run = _Run(Running(job.title))
        threading.Thread(target=self._run, args=(job, run), name=f"job {job.name}", daemon=True).start()

    def _run(self, job: Job, run: _Run) -> None:
        self._events.changed.emit("status")
        recorded = False
        try:
            self._work(job, run)
            recorded = True
        except Exception:
            log.exception("Could not record the job %s", job.name)
        finally:
            with self._deciding:
                del self._runs[job.name]
            self._events.changed.emit("status")
            # A job whose end could not be stored is still due, and must not spin.
            if recorded:
                self._events.changed.emit("jobs")
            run.ended.set()

    def _work(self, job: Job, run: _Run) -> None:
        try:
            text = job.work(Progress(partial(self._report, run), run.stop))
        except Cancelled:
            if run.cancelled_by_person or not run.stop.is_set():
                self._ran(job, "job_cancelled", audit.PERSON, "Cancelled.")
            else:
                self._wanted.add(job.name)
        except SaysoError as error:
            self._failed(job, error)
        except Exception:
            log.exception("The job %s raised", job.name)
            self._failed(job, SaysoError("Something unexpected went wrong.", "Sayso will try again later."))
        else:
            self._ran(job, "job_ran", audit.SAYSO, text or "")

    def _report(self, run: _Run, label: str, done: int, total: int) -> None:
        run.shown = Running(run.shown.title, label, done, total)
        if monotonic() - run.reported_at > _REPORT_EVERY_SECONDS:
            run.reported_at = monotonic()
            self._events.changed.emit("status")

    def _ran(self, job: Job, event: str, actor: str, text: str) -> None:
        with self._changing(job) as (session, state):
            if text := text or ("It works again." if state.failure else ""):
                audit.record(session, event, actor, f"{job.title}: {visible(text)}", job=job.name)
            _note_run(job, state, clock.now())
        if text:
            self._events.changed.emit("activity")

    def _skipped(self, job: Job, reason: str) -> None:
        with self._changing(job) as (session, state):
            state.skipped_because = reason
            audit.record(session, "job_skipped", audit.SAYSO, f"{job.title} waits: {reason}.", job=job.name)
        self._events.changed.emit("activity")

    def _failed(self, job: Job, error: SaysoError) -> None:
        now, failure = clock.now(), visible(str(error))
        with self._changing(job) as (session, state):
            if state.failure != failure:
                audit.record(session, "job_failed", audit.SAYSO, f"{job.title}: {failure}", job=job.name)
            state.failure, state.failed_at, state.skipped_because = failure, now, ""
            state.failing_since = state.failing_since or now
            lasting = now - state.failing_since >= _UNAVAILABLE_IS_NEWS_AFTER
            is_news = not state.notified and (lasting or not isinstance(error, Unavailable))
            state.notified |= is_news
        self._events.changed.emit("activity")
        if is_news:
            self._events.notice.emit(Notice(f"Could not finish: {job.title}", failure, urgent=True))

    @contextmanager
    def _changing(self, job: Job) -> Iterator[tuple[Session, JobState]]:
        with self._database.write() as session:
            session.add(state := session.get(JobState, job.name) or JobState(name=job.name))
            yield session, state

    def _stop_all(self) -> None:
        for run in self._runs.values():
            run.stop.set()

    def close(self) -> None:
        with self._deciding:
            self._closed = True
            self._stop_all()
        self.join(_CLOSING_SECONDS)


def _note_run(job: Job, state: JobState, at: datetime) -> None:
    state.ran_at = at
    state.ran_for = timing.day_served(job.every, state.ran_at) if isinstance(job.every, time) else None
    state.failing_since, state.failed_at, state.notified = None, None, False
    state.failure = state.skipped_because = ""
