"""From the person's words to their jobs. No mail, file or clipboard is within its reach."""

import re
import threading
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from string import capwords

from agent.ask import choosing, plan_format
from agent.ask.abilities import ABILITIES, ON_A_MAIL
from agent.ask.job import AskedJob
from agent.ask.leftovers import accounted_for, leftovers
from agent.ask.plan_format import Order
from agent.ask.plans import UNCLEAR, WRITING, jobs_in
from agent.ask.typed_payment import IBAN, not_a_payment
from agent.ask.vocabulary import key_words, keys, means_this, pattern, spaced, vocabulary
from agent.base import clock
from agent.llm.models import Models
from agent.text.spoken_times import spoken_times
from agent.text.words import straight
from agent.tools.tools import Tools
from connectors.errors import SaysoError
from connectors.models.base import Completion, Turn
from connectors.models.embedding import Embedder

LONGEST_REQUEST = 2000
_MOST_READ = 500
_LONGEST_PLAN, _MOST_WORDS = 120, 14
_MORE_TRIES, _A_RIVAL, _NEARLY = 2, 0.02, 0.75
_A_TOOLS_JOB = 0.5
_ON_A_MAIL = {*ON_A_MAIL, "summarise", "translate"} - {"reply"}
_TO_SOMEBODY = ("reply", "mail", "chase")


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
        return _joined(accounted_for(jobs), earlier)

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
        first = complete()
        jobs = jobs_in(first.text, words, earlier)
        if _is_flawed(jobs):
            for begun in _other_beginnings(first, jobs)[:_MORE_TRIES]:
                other = jobs_in(begun + complete(begun=begun).text, words, earlier)
                if not _is_flawed(other):
                    return other
        if _is_a_toss_up(first):
            return [AskedJob("cannot", words, language=jobs[0].language, mode=UNCLEAR)]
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


def _is_flawed(jobs: list[AskedJob]) -> bool:
    if len(jobs) == 1 and jobs[0].kind == "cannot":
        return jobs[0].mode == UNCLEAR
    is_broken = any(job.mode == UNCLEAR or _names_no_time(job) for job in jobs)
    return is_broken or any(one.is_job for one in leftovers(jobs, jobs[0].words))


def _is_a_toss_up(plan: Completion) -> bool:
    """The plan begins with a deed, and the model all but chose one that would end otherwise."""
    verb = next((token for token in plan.tokens if token.start == len("en")), None)
    if not verb or not verb.rival.strip() or verb.rival_chance < _NEARLY * verb.chance:
        return False
    chosen = ABILITIES.get(Order.of(plan.text[verb.start :].partition("\n")[0]).verb)
    rivals = {one.kind for name, one in ABILITIES.items() if name.startswith(verb.rival.strip())}
    if not (chosen and chosen.plan and rivals) or chosen.kind in rivals:
        return False
    return not {chosen.kind, *rivals} <= {*WRITING, "forward", "invitation"}


def _names_no_time(job: AskedJob) -> bool:
    """ "Raj wait for the oak" is no snooze until "the oak"."""
    is_timed = job.kind in ("snooze", "remind") and bool(job.when)
    return is_timed and not spoken_times(f"on {job.when}", clock.now().astimezone(), job.language, ahead=True)


def _other_beginnings(plan: Completion, jobs: list[AskedJob]) -> list[str]:
    """The plan up to each close call, ending in the token that lost. The closest is first."""
    calls = sorted(plan.tokens[1:], key=lambda token: token.rival_chance, reverse=True)
    others = [
        plan.text[: one.start] + one.rival for one in calls if one.rival and one.rival_chance > _A_RIVAL
    ]
    lacks_a_job = any(one.is_job for one in leftovers(jobs, jobs[0].words))
    return [*others[:1], *[f"{plan.text}\n"] * lacks_a_job, *others[1:]]


def _joined(jobs: list[AskedJob], earlier: Sequence[AskedJob]) -> list[AskedJob]:
    """In "reply to Ben and archive it", "it" is what the job before named."""
    joined = list(earlier[-1:])
    for job in jobs:
        before = next((one for one in reversed(joined) if _mail_named_by(one)), None)
        joined.append(_continuing(job, before) if before else job)
    return joined[-len(jobs) :]


def _continuing(job: AskedJob, before: AskedJob) -> AskedJob:
    named, is_same_request = _mail_named_by(before), job.words == before.words
    if job.mode in ("ads", "read", "oldest") or (job.mode == "all" and job.kind != "reply"):
        return job
    if job.kind in _ON_A_MAIL and means_this(job.what):
        # After sending something, "it" may be the thing or the reader's mail.
        is_unclear = job.kind == "forward" and before.kind in WRITING and before.what
        return job if is_unclear else replace(job, what=named)
    if job.kind == "pay" and is_same_request and means_this(job.what) and not job.mode:
        return replace(job, what=named)
    if job.kind in _TO_SOMEBODY and not job.who and (is_same_request or not job.about):
        return replace(job, who=before.who or [named])
    if job.kind == "remind" and is_same_request:
        return replace(job, about=named, when=_on_the_same_day(job, before))
    return job


def _on_the_same_day(reminder: AskedJob, before: AskedJob) -> str:
    """In "Ben 11 tomorrow, and remind me at 10", the reminder is for tomorrow."""
    now = clock.now().astimezone()
    own, theirs = (
        [one.day for one in spoken_times(capwords(text), now, reminder.language, ahead=True) if one.day]
        for text in (f"on {reminder.when}", before.say)
    )
    is_an_hour = bool(re.fullmatch(r"(?:\w{1,3} )?[\d.: ]+(?:[ap]m|uhr|h)?", reminder.when, re.I))
    return f"{theirs[0]} {reminder.when}" if is_an_hour and len(theirs) == 1 and not own else reminder.when


def _mail_named_by(job: AskedJob) -> str:
    if job.kind in _TO_SOMEBODY:
        return " ".join([*job.who[:1], job.about]).strip()
    if job.kind == "answer":
        # The question is the model's. Only its names, or else its words, that the person typed count.
        typed = {key.removesuffix("s") for key in keys(job.words)}
        said = [
            word for word in key_words(job.question)[1:] if "".join(keys(word)).removesuffix("s") in typed
        ]
        return " ".join([word for word in said if word[0].isupper()] or said)
    return job.what if job.kind in (*_ON_A_MAIL, "pay", "invitation", "waiting") else ""


@cache
def _examples() -> tuple[Turn, ...]:
    """What a model without the adapter reads before each request."""
    turns = [Turn("system", vocabulary()["model"]["system"])]
    for description, words in vocabulary()["model"]["senders"].items():
        turns += [Turn("user", plan_format.sender_prompt(description)), Turn("assistant", words)]
    for example in vocabulary()["model"]["examples"]:
        prompt, plan = plan_format.taught(example)
        turns += [Turn("user", prompt), Turn("assistant", plan)]
    return (*turns[:-1], turns[-1]._replace(ends_examples=True))
