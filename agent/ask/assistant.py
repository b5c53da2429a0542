"""Takes the person's questions and jobs."""

import uuid
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import asdict
from datetime import timedelta
from functools import partial
from typing import Any, TypeVar

from agent.ask.abilities import PLANS
from agent.ask.job import HANDED_OVER, QUEUED, AskedJob
from agent.ask.leftovers import LEFT_OUT
from agent.ask.lists import Lists
from agent.ask.planner import Planner
from agent.ask.plans import TOO_MANY, UNCLEAR
from agent.ask.reading import OnText, Reading
from agent.ask.result import Request, Result
from agent.ask.tidying import TidyingJobs
from agent.ask.vocabulary import told
from agent.base import clock
from agent.base.origin import PERSON
from agent.gate.gate import Gate
from agent.llm.models import ModelMissing, Models
from agent.runs.queue import Item, waiting
from agent.runs.rewind import steps_of
from agent.runs.runner import Runner
from agent.runs.steps import Steps
from agent.store.database import Database
from agent.store.tables import Run, RunState
from agent.text.words import capitalised
from connectors.errors import Cancelled, SaysoError
from connectors.progress import Progress

T = TypeVar("T")
Jobs = Mapping[str, Callable[[Steps, AskedJob], str]]
"""For each kind of job that is a run, what carries it out."""
SKILL = "job"
LONGEST_PASTE = 200_000
MOST_FILES = 20
_LONGEST_TITLE = 90
_PUTTING_AWAY = ("archive", "snooze", "move")
_CONTINUES_FOR = timedelta(minutes=5)


class Assistant:
    def __init__(
        self,
        database: Database,
        gate: Gate,
        runner: Runner,
        models: Models,
        planner: Planner,
        lists: Lists,
        tidying: TidyingJobs,
        reading: Callable[[AskedJob, Request, Progress, OnText], Reading],
        jobs: Jobs,
    ) -> None:
        self._database = database
        self._gate = gate
        self._runner = runner
        self._models = models
        self._planner = planner
        self._lists = lists
        self._tidying = tidying
        self._reading = reading
        self._jobs = jobs
        self._last = clock.now(), list[AskedJob]()

    def get_ready(self) -> None:
        self._planner.get_ready()

    def take(self, request: Request, progress: Progress, on_text: OnText = None) -> Result:
        """Blocks until each job has ended or needs the person. `on_text` gets each new piece of an answer."""
        if len(request.pasted) > LONGEST_PASTE or len(request.files) > MOST_FILES:
            raise SaysoError(
                "That is too much at once.",
                f"Sayso takes {MOST_FILES} files and {LONGEST_PASTE:,} pasted characters.",
            )
        at, earlier = self._last
        if clock.now() - at > _CONTINUES_FOR or request.pasted or request.files:
            earlier = []
        jobs = self._with_model(
            partial(self._planner.plan, request.words, progress.cancel, earlier), progress
        )
        self._last, result = (clock.now(), jobs), Result()
        for job in jobs:
            try:
                if job.kind in _PUTTING_AWAY and result.problems:
                    result.problems.append("So I have put no mail away.")
                elif job.kind in PLANS:
                    progress.update("Preparing it")
                    self._follow(self._start(job, request, result).id, result, progress)
                elif job.kind in ("cannot", "nothing"):
                    result.lines.append(_refusal(job, alone=len(jobs) == 1))
                else:
                    self._with_model(
                        partial(self._look_up, job, request, result, progress, on_text), progress
                    )
            except SaysoError as error:
                if isinstance(error, Cancelled) or len(jobs) == 1:
                    raise
                result.problems.append(str(error))
        return self._without_replaced(result)

    def _without_replaced(self, result: Result) -> Result:
        """A later job's draft may have taken in an earlier one's."""
        if len(result.items) > 1:
            still = {item.name for item in waiting(self._database)}
            for item in [item for item in result.items if item.name not in still]:
                result.items.remove(item)
                result.lines.remove(_announced(item))
        return result

    def forget_last(self) -> None:
        """The next request continues none."""
        self._last = clock.now(), []

    def announce(self, result: Result) -> None:
        """For a person who is not looking. A question has announced itself."""
        for item in result.items:
            if item.table == "action":
                self._gate.announce(self._gate.get(item.id))

    def _with_model(self, work: Callable[[], T], progress: Progress) -> T:
        """It is fetched only when it turns out to be missing."""
        try:
            return work()
        except ModelMissing:
            self._models.ensure(progress)
            return work()

    def _look_up(
        self, job: AskedJob, request: Request, result: Result, progress: Progress, on_text: OnText
    ) -> None:
        if make_list := self._lists.by_kind.get(job.kind):
            answer = make_list(job)
        else:
            answer = (reading := self._reading(job, request, progress, on_text)).run()
            result.problems += reading.problems
        result.lines.append(answer.text)
        result.sources += [passage for passage in answer.sources if passage.source]

    def _start(self, job: AskedJob, request: Request, so_far: Result) -> Run:
        title = capitalised(
            job.words if len(job.words) <= _LONGEST_TITLE else job.words[:_LONGEST_TITLE] + "…"
        )
        pasted = "" if job.kind in ("pay", "tool") else request.pasted
        values: dict[str, Any] = {
            "job": asdict(job),
            "pasted": pasted,
            "files": [str(path) for path in request.files],
        }
        values["earlier_runs"] = [item.run_id for item in so_far.items]
        return self._runner.start(SKILL, f"{SKILL}:{uuid.uuid4().hex}", title, values, urgent=True)

    def carry_out(self, steps: Steps) -> str:
        job = AskedJob(**steps.run.input["job"])
        plan = PLANS[job.kind].format(who=" and ".join(job.who) or "somebody")
        steps.do("plan", lambda: plan, PERSON, lambda plan: f"The plan, from your words alone: {plan}.")
        return self._jobs[job.kind](steps, job)

    def _follow(self, run_id: int, result: Result, progress: Progress) -> None:
        try:
            run = self._advance(run_id, progress)
            if run.state == RunState.READY and not self._models.ready():
                self._models.ensure(progress)
                run = self._advance(run_id, progress)
        except Cancelled:
            self._runner.stop(run_id, "You cancelled it.")
            raise
        steps = steps_of(self._gate, run_id)
        if reply := next((step.value for step in steps if step.name == HANDED_OVER), None):
            self._follow(reply, result, progress)
            return
        queued: list[int] = next((step.value["actions"] for step in steps if step.name == QUEUED), [])
        actions = {*queued, *(step.action_id for step in steps)}
        if step_back := self._tidying.step_back(run_id):
            result.steps_back.append(step_back)
        items = [
            item
            for item in waiting(self._database)
            if item.run_id == run_id or (item.table == "action" and item.id in actions)
        ]
        result.items += items
        result.lines += map(_announced, items)
        if run.state == RunState.FAILED:
            result.problems.append(run.note)
        elif run.state == RunState.READY:
            result.lines.append(f"{run.note} Sayso will carry on as soon as it can.")
        elif run.note and (queued or not items):
            result.lines.append(run.note)

    def _advance(self, run_id: int, progress: Progress) -> Run:
        """The tray's own worker may have taken the run, so cancelling goes through the runner."""
        with ThreadPoolExecutor(1) as pool:
            advancing = pool.submit(self._runner.advance, run_id)
            while wait([advancing], 0.1).not_done:
                if progress.cancel.is_set():
                    self._runner.stop(run_id, "You cancelled it.")
        if progress.cancel.is_set():
            raise Cancelled()
        return advancing.result()


def _announced(item: Item) -> str:
    return item.title if item.table == "question" else f"Waiting for your say-so: {item.title}."


def _refusal(job: AskedJob, *, alone: bool) -> str:
    if job.kind == "nothing" or job.mode in (UNCLEAR, TOO_MANY, LEFT_OUT):
        return told(job.mode or job.kind, job.language, part=job.what)
    name = "cannot" if alone else "cannot_named" if job.what else "cannot_part"
    return f"{told(name, job.language, part=job.what)} {told(f'nearest_{job.mode}', job.language)}"
