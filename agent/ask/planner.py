"""From the person's words to their jobs. No mail, file or clipboard is within its reach."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial

from agent.ask import choosing, plan_format
from agent.ask.job import AskedJob
from agent.ask.plans import UNCLEAR, jobs_in
from agent.ask.typed_payment import IBAN, not_a_payment
from agent.ask.vocabulary import key_words, keys, means_this, pattern, spaced, vocabulary
from agent.base import clock
from agent.llm.models import Models
from agent.text.spoken_times import spoken_times
from agent.text.words import straight
from agent.tools.tools import Tools
from connectors.errors import SaysoError
from connectors.models.base import Turn
from connectors.models.embedding import Embedder

LONGEST_REQUEST = 2000
_MOST_READ = 500
_LONGEST_PLAN, _MOST_WORDS = 120, 14
_A_TOOLS_JOB = 0.5
_ON_A_MAIL = ("archive", "snooze", "unsubscribe", "delete", "forward", "summarise", "translate")
_TO_SOMEBODY = ("reply", "mail", "send", "chase")


class Planner:
    def __init__(self, models: Models, embedder: Embedder, tools: Tools) -> None:
        self._models = models
        self._embedder = embedder
        self._tools = tools

    def get_ready(self) -> None:
        """Loads the model while the person is still typing."""
        if self._models.ready():
            self._models.warm(_examples(), adapter=plan_format.ADAPTER)

    def plan(self, typed: str, cancel: threading.Event, earlier: Sequence[AskedJob] = ()) -> list[AskedJob]:
        """`earlier` are the jobs of the request before, which this one may continue."""
        if len(typed) > LONGEST_REQUEST:
            raise SaysoError(
                f"That is longer than the {LONGEST_REQUEST:,} characters that a request may have.",
                "Say what you want in a sentence, and add long text from the clipboard or as a file.",
            )
        words = " ".join(straight(typed).encode(errors="replace").decode().split())
        if not keys(words):
            raise SaysoError("There is nothing to do yet.", "Type a question or a job.")
        if job := typed_payment_in(words):
            return [job]
        if pattern("forbidding").match(words):
            return [AskedJob("nothing", words)]
        named = self._tools_named(words)
        if tools := [tool for tool, name in named.items() if keys(name[0]) == keys(words)[:1]]:
            return [AskedJob("tool", words, tools=tools)]
        jobs = self._by_model(words, "", cancel)
        if jobs[0].kind == "more" and earlier:
            jobs = self._by_model(words, earlier[-1].words, cancel)
            jobs = [replace(job, words=f"{earlier[-1].words} {words}"[-_MOST_READ:]) for job in jobs]
        jobs = [replace(job, kind="cannot", mode=UNCLEAR) if job.kind == "more" else job for job in jobs]
        if jobs[0].kind in _TO_SOMEBODY and pattern("other_channel").match(words):
            jobs[0] = replace(jobs[0], kind="cannot", mode="mail")
        if IBAN.search(words) and any(job.kind == "pay" for job in jobs):
            raise not_a_payment()  # the model's quotation could leave out a word of it
        if jobs[0].kind in ("cannot", "tool") and (tools := [*named] or self._tools_meant(words, cancel)):
            return [AskedJob("tool", words, tools=tools)]
        return _joined(jobs, earlier)

    def words_from(self, description: str, cancel: threading.Event) -> list[str]:
        """What mail from "the recruiter" tends to say. None for a mere name."""
        turns = [*_examples(), Turn("user", plan_format.sender_prompt(description))]
        model = self._models.get(urgent=True)
        said = model.complete(turns, max_tokens=_MOST_WORDS, adapter=plan_format.ADAPTER, cancel=cancel).text
        return [] if ":" in said else key_words(said)

    def _by_model(self, words: str, earlier: str, cancel: threading.Event) -> list[AskedJob]:
        turns = [*_examples(), Turn("user", plan_format.prompt(words[:_MOST_READ], earlier[:_MOST_READ]))]
        complete = partial(
            self._models.get(urgent=True).complete, turns, max_tokens=_LONGEST_PLAN,
            adapter=plan_format.ADAPTER, cancel=cancel,
        )  # fmt: skip
        jobs = jobs_in(complete().text, words, earlier)
        if _names_no_time(jobs[0]):
            # "Raj wait for the oak" is no snooze until "the oak", but an answer to Raj.
            begun = f"{jobs[0].language} reply:"
            again = jobs_in(begun + complete(begun=begun).text, words, earlier)
            if again[0].who and again[0].say and words.startswith(again[0].who[0]):
                return again
        return jobs

    def _tools_named(self, words: str) -> dict[int, list[str]]:
        """The tools with the longest name that the person said in full."""
        names = {tool.id: key_words(spaced(tool.title or tool.name)) for tool in self._tools.available()}
        said = {tool: name for tool, name in names.items() if name and choosing.named(name, {"": words})}
        return {tool: name for tool, name in said.items() if len(name) == max(map(len, said.values()))}

    def _tools_meant(self, words: str, cancel: threading.Event) -> list[int]:
        tools = self._tools.available()
        described = {tool.id: [spaced(tool.title or tool.name), tool.description] for tool in tools}
        return choosing.meant(words, described, self._embedder, cancel, _A_TOOLS_JOB)


def typed_payment_in(words: str) -> AskedJob | None:
    """Code alone reads an amount and an account."""
    order = pattern("paying").match(words)
    if not order or not IBAN.search(words):
        return None
    return AskedJob("pay", words, what=words[order.end() :], language="de" if order["de"] else "en")


def _names_no_time(job: AskedJob) -> bool:
    is_timed = job.kind in ("snooze", "remind") and bool(job.when)
    return is_timed and not spoken_times(job.when, clock.now().astimezone(), job.language, ahead=True)


def _joined(jobs: list[AskedJob], earlier: Sequence[AskedJob]) -> list[AskedJob]:
    """In "reply to Ben and archive it", "it" is what the job before named."""
    joined = list(earlier[-1:])
    for job in jobs:
        named = _mail_named_by(joined[-1]) if joined else ""
        is_a_set = job.mode in ("all", "ads", "read")
        if named and job.kind in _ON_A_MAIL and means_this(job.what) and not is_a_set:
            joined.append(replace(job, what=named))
        elif named and job.kind in _TO_SOMEBODY and not (job.who or job.about or is_a_set):
            joined.append(replace(job, who=joined[-1].who or [named]))
        else:
            joined.append(job)
    return joined[-len(jobs) :]


def _mail_named_by(job: AskedJob) -> str:
    """Empty after sending something, where "it" may be the thing or the reader's mail."""
    if job.kind in _TO_SOMEBODY and job.kind != "send":
        return " ".join([*job.who[:1], job.about]).strip()
    return job.what if job.kind in (*_ON_A_MAIL, "pay", "invitation", "waiting") else ""


@cache
def _examples() -> tuple[Turn, ...]:
    """What a model without the adapter reads before each request."""
    turns = [Turn("system", vocabulary()["model"]["system"])]
    for description, words in vocabulary()["model"]["senders"].items():
        turns += [Turn("user", plan_format.sender_prompt(description)), Turn("assistant", words)]
    for example in vocabulary()["model"]["examples"]:
        prompt, plan = plan_format.taught(*example)
        turns += [Turn("user", prompt), Turn("assistant", plan)]
    return (*turns[:-1], turns[-1]._replace(ends_examples=True))
