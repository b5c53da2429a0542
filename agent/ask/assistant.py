"""Takes the person's questions and jobs."""

import uuid
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import TypeVar

from agent.ask.job import AskedJob
from agent.ask.mailing import REPLY_STEP
from agent.ask.planner import Planner
from agent.ask.vocabulary import means_this
from agent.base.origin import PERSON
from agent.gate.gate import Gate
from agent.llm.models import ModelMissing, Models
from agent.mailbox.originals import Originals
from agent.runs.queue import Item, waiting
from agent.runs.rewind import steps_of
from agent.runs.runner import Runner
from agent.runs.steps import Steps
from agent.search.library import Library
from agent.store.database import Database
from agent.store.passage import Answer, Passage
from agent.store.tables import Run, RunState
from agent.text.words import capitalised
from connectors.errors import Cancelled, SaysoError
from connectors.progress import Progress

T = TypeVar("T")
OnText = Callable[[str], None] | None
Jobs = Mapping[str, Callable[[Steps, AskedJob], str]]
"""For each kind of job, what carries it out."""
SKILL = "job"
LONGEST_PASTE = 200_000
MOST_FILES = 20
_LONGEST_TITLE = 90
_PLANS = {
    "mail": "write to {who}",
    "reply": "reply to {who}",
    "send": "find the file, and send it to {who}",
    "pay": "find the bill, and prepare its payment",
    "remind": "set a reminder",
    "tool": "use one of your tools",
}


@dataclass(frozen=True)
class Request:
    words: str
    """What the person typed. It alone decides what is done."""
    pasted: str = ""
    files: Sequence[Path] = ()


@dataclass
class Result:
    lines: list[str] = field(default_factory=list)
    sources: list[Passage] = field(default_factory=list)
    items: list[Item] = field(default_factory=list)
    """What now waits for the person."""
    problems: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "\n\n".join(self.lines)


class Assistant:
    def __init__(
        self,
        database: Database,
        gate: Gate,
        runner: Runner,
        originals: Originals,
        models: Models,
        library: Library,
        planner: Planner,
        jobs: Jobs,
    ) -> None:
        self._database = database
        self._gate = gate
        self._runner = runner
        self._originals = originals
        self._models = models
        self._library = library
        self._planner = planner
        self._jobs = jobs

    def take(self, request: Request, progress: Progress, on_text: OnText = None) -> Result:
        """Blocks until each job has ended or needs the person. `on_text` gets each new piece of an answer."""
        if len(request.pasted) > LONGEST_PASTE or len(request.files) > MOST_FILES:
            raise SaysoError(
                "That is too much at once.",
                f"Sayso takes {MOST_FILES} files and {LONGEST_PASTE:,} pasted characters.",
            )
        result = Result()
        for job in self._with_model(partial(self._planner.plan, request.words, progress.cancel), progress):
            if job.kind in ("answer", "summarise"):
                answer = self._with_model(
                    partial(self._answer, job, request, result, progress, on_text), progress
                )
                result.lines.append(answer.text)
                result.sources += [passage for passage in answer.sources if passage.source]
            else:
                progress.update("Preparing it")
                self._follow(self._start(job, request).id, result, progress)
        return result

    def announce(self, result: Result) -> None:
        """For a person who is not looking. A question has announced itself."""
        for item in result.items:
            if item.table == "action":
                self._gate.announce(self._gate.get(item.id))

    def _with_model(self, work: Callable[[], T], progress: Progress) -> T:
        """Most jobs need no model, so it is fetched only when one turns out to."""
        try:
            return work()
        except ModelMissing:
            self._models.ensure(progress)
            return work()

    def _answer(
        self, job: AskedJob, request: Request, result: Result, progress: Progress, on_text: OnText
    ) -> Answer:
        library, problems = self._library, []
        given = library.read_text(request.pasted, "The clipboard") if request.pasted.strip() else []
        for path in request.files:
            progress.update(f"Reading {path.name}")
            try:
                given += library.read_file(path)
            except Cancelled:
                raise
            except SaysoError as error:
                problems.append(f"{path.name}: {error}")
        if problems and not given:
            raise SaysoError(" ".join(problems))
        progress.update("Reading")
        if job.kind == "answer":
            answer = library.answer(job.words, extra=given, on_text=on_text, cancel=progress.cancel)
        else:
            answer = library.summarise(given or self._named(job), on_text=on_text, cancel=progress.cancel)
        result.problems += problems
        return answer

    def _named(self, job: AskedJob) -> list[Passage]:
        """The whole of the mail or file that is to be summarised."""
        if means_this(job.what):
            raise SaysoError(
                "There is nothing to summarise yet.", "Name a mail or file, or add one in the Ask window."
            )
        for best in self._library.passages(job.what, 1):
            if best.source["type"] == "file":
                return self._library.read_file(Path(best.source["path"]))
            whole = self._library.read_text(self._originals.read(best.source["key"]).new_text, best.title)
            return [passage._replace(source=best.source) for passage in whole]
        return []

    def _start(self, job: AskedJob, request: Request) -> Run:
        title = capitalised(
            job.words if len(job.words) <= _LONGEST_TITLE else job.words[:_LONGEST_TITLE] + "…"
        )
        pasted = "" if job.kind in ("pay", "tool") else request.pasted
        values = {"job": asdict(job), "pasted": pasted, "files": [str(path) for path in request.files]}
        return self._runner.start(SKILL, f"{SKILL}:{uuid.uuid4().hex}", title, values, urgent=True)

    def carry_out(self, steps: Steps) -> str:
        job = AskedJob(**steps.run.input["job"])
        plan = _PLANS[job.kind].format(who=" and ".join(job.who))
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
        if reply := next((step.value for step in steps if step.name == REPLY_STEP), None):
            self._follow(reply, result, progress)
            return
        actions = {step.action_id for step in steps}
        items = [
            item
            for item in waiting(self._database)
            if item.run_id == run_id or (item.table == "action" and item.id in actions)
        ]
        result.items += items
        for item in items:
            result.lines.append(
                item.title if item.table == "question" else f"Waiting for your say-so: {item.title}."
            )
        if run.state == RunState.FAILED:
            result.problems.append(run.note)
        elif run.state == RunState.READY:
            result.lines.append(f"{run.note} Sayso will carry on as soon as it can.")
        elif not items:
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
