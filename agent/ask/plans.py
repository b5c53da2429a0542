"""Reads the model's plan. Each argument is copied from the request, where the model only points at it."""

import re
from dataclasses import replace
from difflib import SequenceMatcher
from string import capwords
from typing import Any

from agent.ask.abilities import ABILITIES, LANGUAGES
from agent.ask.job import AskedJob
from agent.ask.plan_format import CUT, SEVERAL, Order, taught
from agent.ask.vocabulary import keys, vocabulary

MOST_JOBS = 3
UNCLEAR, TOO_MANY = "unclear", "too_many"
WRITING = ("reply", "mail")
WORD = re.compile(r"[^\s,;!?\"“”„()<>]*[^\s,;:.!?\"“”„()<>]")
_MISSPELT = 0.8


class _NotSaid(Exception):
    pass


def jobs_in(plan: str, words: str, earlier: str = "") -> list[AskedJob]:
    """Never empty. A line that breaks the format, or quotes what was not said, becomes a refusal."""
    language, _, rest = plan.strip().partition(" ")
    if language not in LANGUAGES:
        language, rest = "en", plan.strip()
    lines = list(dict.fromkeys(rest.splitlines())) or [""]
    blank = AskedJob("cannot", words, language=language, mode=UNCLEAR)
    jobs: list[AskedJob] = []
    for line in lines[:MOST_JOBS]:
        try:
            job = _job(Order.of(line), blank, f"{words}\n{earlier}")
        except _NotSaid:
            job = blank
        jobs.append(_merged(jobs.pop(), job) if jobs and _is_one_mail(jobs[-1], job) else job)
    return [*jobs, replace(blank, mode=TOO_MANY)] if len(lines) > MOST_JOBS else jobs


def jobs_of(example: str) -> list[AskedJob]:
    earlier, _, words = example[3:].partition(" => ")[0].rpartition(" >> ")
    return jobs_in(taught(example)[1], words, earlier)


def _job(order: Order, blank: AskedJob, said: str) -> AskedJob:
    if not (ability := ABILITIES.get(order.verb)):
        raise _NotSaid
    fields: dict[str, Any] = {"mode": order.mode if order.mode in ability.modes else ability.modes[0]}
    for sign, text in order.arguments.items():
        if (slot := ability.slots.get(sign)) == "question":
            fields[slot] = text
        elif slot:
            parts = [_quoted(part, said) for part in text.split(SEVERAL)]
            fields[slot] = parts if slot in ("who", "copies") else SEVERAL.join(parts)
    job = replace(blank, kind=ability.kind, **fields)
    when = job.when.replace(SEVERAL, " ").lower()
    for hurried, spelt in vocabulary()["times"].get(job.language, {}).items():
        when = re.sub(hurried, spelt, when)
    when = capwords(when)  # with a capital, "fri" and "sun" are read as days
    return replace(job, when=when, say=_without(job.who, job.say).removesuffix(job.manner).strip(" ,;"))


def _is_one_mail(first: AskedJob, second: AskedJob) -> bool:
    """As in "send Ben the plan and tell him it is a draft". A second draft would replace the first."""
    if second.kind not in WRITING or second.mode == "new" or (first.about and second.about):
        return False
    only_adds_words = not (second.what or second.mode)
    can_join = (
        not (first.mode and second.mode)
        if first.kind in WRITING
        else first.kind == "chase" and only_adds_words
    )
    return can_join and (not second.who or keys(" ".join(second.who)) == keys(" ".join(first.who)))


def _merged(first: AskedJob, second: AskedJob) -> AskedJob:
    return replace(
        first,
        mode=first.mode or second.mode,
        say=first.say if second.say in first.say else ", ".join(filter(None, [first.say, second.say])),
        what=SEVERAL.join([*first.things, *second.things]),
        about=first.about or second.about,
        manner=first.manner or second.manner,
        copies=[*first.copies, *second.copies],
    )


def _quoted(text: str, said: str) -> str:
    """The shortest stretch that has these words in order, so that none between them is lost."""
    wanted = WORD.findall(text)
    for line in said.splitlines():
        words, stretches = list(WORD.finditer(line)), []
        for first in (n for n, word in enumerate(words) if wanted and _is_same(wanted[0], word[0])):
            last, missed = first, 0
            for one in wanted[1:]:
                later = (n for n in range(last + 1, len(words)) if _is_same(one, words[n][0]))
                found = next(later, None)
                last, missed = found or last, missed + (found is None)
            stretches.append((missed, last - first, words[first].start(), words[last].end()))
        if stretches and min(stretches)[0] <= len(wanted) // 2:
            *_, start, end = min(stretches)
            return line[start:] if text.endswith(CUT) else line[start:end]
    raise _NotSaid


def _is_same(one: str, other: str) -> bool:
    """The model may mend a spelling. The person's own is what is copied."""
    one, other = "".join(keys(one)) or one, "".join(keys(other)) or other
    if one.removesuffix("s") == other.removesuffix("s"):
        return True
    return one.isalpha() and len(one) > 3 and SequenceMatcher(None, one, other).ratio() >= _MISSPELT


def _without(names: list[str], message: str) -> str:
    """In "ask Ben if he is free", the name is no part of the message."""
    for name in names:
        message = re.sub(rf"^((?:\S+ ){{1,3}}?){re.escape(name)}\b,? ?", r"\1", message)
    return message.strip()
