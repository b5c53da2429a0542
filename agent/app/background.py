"""The threads of the tray process: watching mail, running skills, fetching the model, and the executor."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

from agent.app.core import Core
from agent.app.passes import PartlyDone
from agent.base.events import Notice
from agent.base.worker import Worker
from agent.gate.executor import Executor
from agent.llm.models import ModelMissing
from agent.mailbox.watch import Watcher
from agent.store.database import CacheRenewed, DamagedData
from connectors import machine
from connectors.disk import CannotSave, takes_writes
from connectors.errors import Blocked, Cancelled, SaysoError, Unavailable
from connectors.progress import Progress

MODEL, STORAGE = "model", "storage"
# Mail wakes the inbox, so a look in between is only a second try at what failed.
_INBOX_SECONDS = 300.0
_MEMORY_SECONDS = 60.0


@dataclass(frozen=True)
class Task:
    label: str
    done: int
    total: int
    stop: Callable[[], None] | None = None


@dataclass(frozen=True)
class Status:
    state: Literal["idle", "working", "offline", "paused", "attention"]
    tasks: dict[str, Task]
    """Long work under way, under MODEL, an account's address or a job's name."""
    problems: dict[str, SaysoError]
    put_off: list[str]
    """Work that waits for a better moment, and why."""


def needs_person(problem: SaysoError) -> bool:
    """As opposed to one that passes by itself, such as a lost network."""
    return isinstance(problem, Blocked) or not isinstance(problem, Unavailable)


class Background:
    """Only the process that holds the data folder's lock may create this."""

    def __init__(self, core: Core) -> None:
        self._core = core
        self.executor = Executor(core.gate, lambda: self._damaged or core.policy.paused())
        self._damaged = False
        self._announced: dict[str, str] = {}
        self._told_of_inbox: set[str] = set()
        self._watchers: dict[int, Watcher] = {}
        self._tasks: dict[str, Task] = {}
        self._problems: dict[str, SaysoError] = {}
        self._fetch_wanted = True
        self._cancel_fetch = threading.Event()
        self._accounts = Worker("accounts", self._watch_accounts)
        self._inbox = Worker("inbox", self._consider_inbox, _INBOX_SECONDS)
        self._model = Worker("model", self._fetch_model)
        self._requests = Worker("requests", partial(self._advance_runs, urgent=True))
        self._unattended = Worker("unattended", partial(self._advance_runs, urgent=False))
        self._deadlines = Worker("deadlines", core.questions.expire_overdue)
        self._jobs = Worker("jobs", core.scheduler.run_due)
        self._reminders = Worker("reminders", core.reminders.raise_due)
        self._snoozes = Worker("snoozes", core.snoozes.end_due)
        self._storage = Worker("storage", self._look_for_room)
        runs = [self._requests, self._unattended]
        self._woken_by = {
            "queue": [self.executor.worker, self._deadlines, *runs],
            "runs": runs,
            "mail": [self._inbox],
            "knowledge": [self._inbox],
            "bills": [self._inbox],  # a mail is sorted again once its bill has been read
            "inbox": [self._snoozes],
            "jobs": [self._jobs],
            "storage": [self._storage],
            "reminders": [self._reminders],
            "accounts": [self._accounts, self._model, self._inbox],
            "settings": [self._accounts, self._inbox, self._jobs, self.executor.worker, *runs],
        }
        self._workers = {worker for workers in self._woken_by.values() for worker in workers}
        self._workers.add(Worker("memory", self._free_memory, _MEMORY_SECONDS))

    def start(self) -> None:
        self._core.database.trouble.listen(self._on_trouble)
        self._core.cache.trouble.listen(self._on_trouble)
        self._core.database.check()
        self.executor.recover()
        self._core.questions.recover()
        self._core.drills.own_up()
        self._core.runner.retry_now()
        self._core.events.changed.listen(self._wake)
        for worker in self._workers:
            worker.start()

    def stop(self) -> None:
        self._cancel_fetch.set()
        for worker in self._workers:
            worker.stop()
        for watcher in list(self._watchers.values()):
            watcher.stop()

    def status(self) -> Status:
        core, tasks, problems = self._core, dict(self._tasks), dict(self._problems)
        for name, job in core.scheduler.running().items():
            if job.label:  # one that has reported no progress is a quick look, not worth showing
                tasks[name] = Task(job.label, job.done, job.total, partial(core.scheduler.cancel, name))
        if STORAGE in problems:  # it is then the cause, and is said once
            problems = {
                name: one
                for name, one in problems.items()
                if name == STORAGE or not isinstance(one, CannotSave)
            }
        if core.policy.paused():
            return Status("paused", tasks, problems, [])
        put_off = [f"{title} waits: {reason}." for title, reason in core.scheduler.waiting().items()]
        if not problems and MODEL not in tasks:
            put_off += core.runner.obstacles()
        if any(map(needs_person, problems.values())):
            return Status("attention", tasks, problems, put_off)
        state: Literal["working", "idle"] = "working" if tasks or core.runner.busy else "idle"
        return Status("offline" if problems else state, tasks, problems, put_off)

    def check_mail_now(self) -> None:
        for watcher in list(self._watchers.values()):
            watcher.wake()

    def fetch_model(self) -> None:
        self._fetch_wanted = True
        self._model.wake()

    def try_again(self, problem: str) -> None:
        """By its name in the status."""
        {MODEL: self.fetch_model, STORAGE: self._storage.wake}.get(problem, self.check_mail_now)()

    def _on_trouble(self, error: SaysoError) -> None:
        if isinstance(error, DamagedData):
            self._damaged = True  # "never twice" rests on that file, so nothing more is carried out
        elif isinstance(error, CacheRenewed):
            self.check_mail_now()
        elif isinstance(error, CannotSave) and STORAGE not in self._problems:
            self._report(STORAGE, error)

    def _look_for_room(self) -> None:
        if any(isinstance(problem, CannotSave) for problem in self._problems.copy().values()):
            if not takes_writes(self._core.home):
                return
            self._report(STORAGE, None)
            self.check_mail_now()
            for worker in self._workers - {self._storage}:
                worker.wake()

    def _free_memory(self) -> None:
        self._core.database.free_memory()
        self._core.cache.free_memory()
        machine.return_freed_memory()

    def _wake(self, topic: str) -> None:
        for worker in self._woken_by.get(topic, ()):
            worker.wake()
        if topic == "accounts":
            self.check_mail_now()

    def _watch_accounts(self) -> None:
        core = self._core
        paused = core.policy.paused()
        if paused:
            core.runner.interrupt_background()
        accounts = {} if paused else {account.id: account.address for account in core.accounts.all()}
        for account_id in self._watchers.keys() - accounts.keys():
            self._watchers.pop(account_id).stop()
        for name in {*self._problems, *self._tasks} - {MODEL, STORAGE, *accounts.values()}:
            self._report(name, None)
        for account_id in accounts.keys() - self._watchers.keys():
            address = accounts[account_id]
            self._watchers[account_id] = watcher = Watcher(
                core.syncer,
                core.accounts,
                account_id,
                on_mail=partial(core.events.changed.emit, "mail"),
                on_status=partial(self._report, address),
                on_progress=partial(self._progress, address),
            )
            watcher.start()

    def _consider_inbox(self) -> None:
        if self._core.policy.paused():
            return
        try:
            self._core.inbox.consider()
        except PartlyDone as error:
            new = [
                text
                for text in map(str, filter(needs_person, error.problems))
                if text not in self._told_of_inbox
            ]
            self._told_of_inbox.update(new)
            if new:
                self._core.events.notice.emit(Notice("Sayso could not deal with all your mail", new[0]))

    def _advance_runs(self, *, urgent: bool) -> None:
        runner, tried = self._core.runner, set[int]()
        # Chosen afresh each time, so that a new mail never waits behind older ones.
        while ready := [run for run in runner.ready(urgent=urgent) if run.id not in tried]:
            if not urgent and self._core.policy.paused():
                return
            run = min(ready, key=lambda run: run.input.get("backlog", False))
            tried.add(run.id)
            runner.advance(run.id)

    def _fetch_model(self) -> None:
        core = self._core
        if core.models.ready():
            self._fetch_wanted = True  # should its file go missing
            if MODEL in self._problems:
                self._report(MODEL, None)
            return
        if not self._fetch_wanted or not core.accounts.all():
            return
        self._cancel_fetch.clear()
        try:
            core.models.ensure(Progress(partial(self._progress, MODEL), self._cancel_fetch))
        except SaysoError as error:
            self._fetch_wanted = isinstance(error, Unavailable) and not isinstance(error, ModelMissing)
            stopped = SaysoError("The model's download was stopped.", "Sayso cannot draft until it is done.")
            self._report(MODEL, stopped if isinstance(error, Cancelled) else error)
        else:
            self._report(MODEL, None)
            core.runner.retry_now()
            core.events.notice.emit(Notice("Sayso is ready to draft", " ".join(core.models.notices)))

    def _progress(self, name: str, label: str, done: int, total: int) -> None:
        if name != MODEL and done >= total:
            self._tasks.pop(name, None)
        else:
            self._tasks[name] = Task(label, done, total, self._cancel_fetch.set if name == MODEL else None)
            self._problems.pop(name, None)
        self._core.events.changed.emit("status")

    def _report(self, name: str, problem: SaysoError | None) -> None:
        self._tasks.pop(name, None)
        if problem:
            self._problems[name] = problem
            is_news = str(problem) not in self._announced.copy().values()
            self._announced[name] = str(problem)
            if is_news and needs_person(problem):
                self._core.events.notice.emit(Notice(problem.headline, problem.advice, urgent=True))
        else:
            self._problems.pop(name, None)
            self._announced.pop(name, None)
        self._core.events.changed.emit("status")
