"""Which words of a request its plan does not account for, so that no part of it is dropped in silence.

A word is accounted for if a job quotes it, or if the planner's examples give such a job with that word.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from agent.ask.job import AskedJob
from agent.ask.plans import TOO_MANY, UNCLEAR, WORD, WRITING, jobs_of
from agent.ask.vocabulary import key_words, keys, listed, pattern
from agent.base import clock
from agent.text.phrases import resource
from agent.text.spoken_times import spoken_times

LEFT_OUT = "left_out"
_FAMILIES = {"reply": "mail", "forward": "mail", "chase": "mail"}
_QUOTING_NOTHING = ("answer", "inbox", "todo", "due", "waiting", "calendar", "reminders", "nothing", "more")
_MANY_MAILS = ("all", "ads", "read")
_IN_MANY_JOBS = 4
_A_CUES_SHARE, _A_CUES_COUNT = 0.66, 3


class Leftover(NamedTuple):
    text: str
    is_job: bool
    """It has a word by which people order another kind of job."""


def leftovers(jobs: Sequence[AskedJob], words: str) -> list[Leftover]:
    families, found = {_family(job) for job in jobs}, []
    # Where a job quotes nothing, any word may have been its own.
    is_loose = any(job.kind in _QUOTING_NOTHING or (job.kind == "cannot" and not job.what) for job in jobs)
    for clause in _unquoted(jobs, words):
        odd = [key for word in clause if (key := _key(word[0])) and not _explains(families, key)]
        # An order's verb leads its clause, or ends it.
        leading = next((key for word in clause if (key := _key(word[0]))), "")
        is_job = any(key in _cues() and key in odd for key in (leading, _key(clause[-1][0])))
        if odd and (is_job or not is_loose):
            found.append(Leftover(words[clause[0].start() : clause[-1].end()], is_job))
    return found


def accounted_for(jobs: Sequence[AskedJob]) -> list[AskedJob]:
    """What is left over joins the message that it touches, or else is named as not done."""
    first, words = jobs[0], jobs[0].words
    if any(job.mode in (UNCLEAR, TOO_MANY) for job in jobs) or (len(jobs) == 1 and first.kind == "cannot"):
        return [*jobs]
    if len(jobs) == 1 and first.kind in WRITING and not any(one.is_job for one in leftovers(jobs, words)):
        jobs = [_with_whole_message(first)]
    if len(jobs) == 1 and first.kind in ("remind", "snooze") and first.when:
        jobs = [_with_whole_time(first)]
    left = [one.text for one in leftovers(jobs, words) if one.is_job or _says_something(one.text)]
    if left and len(jobs) == 1 and first.mode in _MANY_MAILS:
        # The words that were missed may be the very ones that narrow it down.
        return [AskedJob("cannot", words, language=first.language, mode=UNCLEAR)]
    return [
        *jobs,
        *(AskedJob("cannot", words, what=text, language=first.language, mode=LEFT_OUT) for text in left),
    ]


def _with_whole_message(job: AskedJob) -> AskedJob:
    """A model that stops quoting early, or begins late, must not drop a condition or a "not"."""
    if job.mode in ("yes", "no"):
        ends = [one.text for one in leftovers([job], job.words) if _says_something(one.text)]
        return replace(
            job, say=", ".join(filter(None, [job.say, *(one for one in ends if job.words.endswith(one))]))
        )
    before, found, after = job.words.partition(job.say) if job.say else ("", "", "")
    others = (*job.who, *job.things, *job.copies, job.about, job.manner)
    if not found or any(part and part in after for part in others):
        return job
    lead = before.rpartition(job.who[-1])[2] if job.who else before
    return replace(job, say=(lead * bool(pattern("negation").search(lead)) + found + after).strip(" ,:"))


def _with_whole_time(job: AskedJob) -> AskedJob:
    """A model that quotes "at 7" of "at 7 tonight" would set it for the morning."""
    now = clock.now().astimezone()
    clauses = [job.words[one[0].start() : one[-1].end()] for one in _unquoted([job], job.words)]
    missed = [
        text[one.start : one.end]
        for text in clauses
        for one in spoken_times(text, now, job.language)
        if one.day
    ]
    return replace(job, when=" ".join([job.when, *missed]))


def _says_something(text: str) -> bool:
    """A lone word is mostly a rare verb of the job itself."""
    return len(key_words(text)) > 1 or bool(re.search(r"\d", text))


def _unquoted(jobs: Sequence[AskedJob], words: str) -> list[list[re.Match[str]]]:
    """The stretches between the quotations, cut where a clause ends."""
    spans = [span for job in jobs for span in _spans(job, words)]
    clauses: list[list[re.Match[str]]] = [[]]
    for word in WORD.finditer(words):
        is_quoted = any(start < word.end() and word.start() < end for start, end in spans)
        if is_quoted or word[0].lower() in listed("joining"):
            clauses.append([])
            continue
        clauses[-1].append(word)
        if words[word.end() : word.end() + 1].strip():
            clauses.append([])
    return [clause for clause in clauses if clause]


def _spans(job: AskedJob, words: str) -> Iterable[tuple[int, int]]:
    parts = [*job.who, *job.copies, *job.when.split(), job.manner]
    for part in [*parts, *"; ".join([job.what, job.about, job.say]).split("; ")]:
        # A message may skip its reader's name, or have been joined from two.
        said = r".*?".join(map(re.escape, WORD.findall(part)))
        if said and (found := re.search(rf"(?<!\w){said}", words, re.I)):
            yield found.span()


def order_words(examples: Iterable[str]) -> dict[str, dict[str, str]]:
    """Makes `resources/ask/order_words.toml` from the planner's examples."""
    alone, beside = defaultdict[str, set[str]](set), defaultdict[str, Counter[str]](Counter)
    typed, unquoted = Counter[str](), Counter[str]()
    for example in examples:
        jobs = jobs_of(example)
        free = {_key(word[0]) for clause in _unquoted(jobs, jobs[0].words) for word in clause} - {""}
        families = {_family(job) for job in jobs}
        typed.update({_key(word) for word in WORD.findall(jobs[0].words)})
        unquoted.update(free)
        for key in free:
            beside[key].update(families)
            alone[key] |= families if len(families) == 1 else set()
    used, cues = defaultdict(list), defaultdict(list)
    for key, seen in sorted(beside.items()):
        family, count = max(sorted(seen.items()), key=lambda one: one[1])
        is_cue = count >= max(_A_CUES_COUNT, _A_CUES_SHARE * unquoted[key], typed[key] / 2)
        if is_cue and family not in ("answer", "cannot") and key.isalpha():
            cues[family].append(key)
        for one in {family, *alone[key]} if is_cue or alone[key] else seen:
            used[one].append(key)
    return {
        name: {family: " ".join(some) for family, some in sorted(table.items())}
        for name, table in (("used", used), ("cues", cues))
    }


def _explains(families: set[str], key: str) -> bool:
    used = _used().get(key, set())
    return bool(used & families) or len(used) >= _IN_MANY_JOBS


@cache
def _used() -> Mapping[str, set[str]]:
    used = defaultdict(set)
    for family, words in resource("ask", "order_words")["used"].items():
        for word in words.split():
            used[word].add(family)
    return used


@cache
def _cues() -> frozenset[str]:
    return frozenset(" ".join(resource("ask", "order_words")["cues"].values()).split())


def _family(job: AskedJob) -> str:
    return _FAMILIES.get(job.kind, job.kind)


def _key(word: str) -> str:
    return "" if word.lower() in listed("small") else "".join(keys(word))
