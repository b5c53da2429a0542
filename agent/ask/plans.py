"""Reads the model's plan. Each argument is copied from the request, where the model only points at it."""

import re
from dataclasses import replace
from difflib import SequenceMatcher
from string import capwords
from typing import Any

from agent.ask.abilities import ABILITIES, LANGUAGES
from agent.ask.job import AskedJob
from agent.ask.plan_format import EMPTY, SEVERAL, TO_THE_END
from agent.ask.vocabulary import keys, pattern

MOST_JOBS = 3
UNCLEAR, TOO_MANY = "unclear", "too_many"
_WORD = re.compile(r"[^\s,;!?\"“”„()<>]*[^\s,;:.!?\"“”„()<>]")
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
    jobs = []
    for line in lines[:MOST_JOBS]:
        try:
            jobs.append(_job(line, blank, f"{words}\n{earlier}"))
        except _NotSaid:
            jobs.append(blank)
    if len(jobs) == 1 and jobs[0].kind in ("reply", "mail"):
        jobs = [_with_whole_message(jobs[0])]
    return [*jobs, replace(blank, mode=TOO_MANY)] if len(lines) > MOST_JOBS else jobs


def _job(line: str, blank: AskedJob, said: str) -> AskedJob:
    head, _, arguments = line.partition(":")
    verb, _, mode = head.strip().partition(" ")
    if not (ability := ABILITIES.get(verb)):
        raise _NotSaid
    fields: dict[str, Any] = {"mode": mode if mode in ability.modes else ability.modes[0]}
    for slot, text in zip(ability.slots, map(str.strip, arguments.split("|")), strict=False):
        if text in ("", EMPTY):
            continue
        if slot == "question":
            fields[slot] = text
        elif slot == "when":
            # With a capital, "fri" and "sun" are read as days.
            fields[slot] = capwords(" ".join(_quoted(part, said) for part in text.split(SEVERAL)))
        elif slot == "say":
            fields[slot] = _without(fields.get("who", []), _quoted(text, said))
        else:
            parts = [_quoted(part, said) for part in text.split(SEVERAL)]
            fields[slot] = parts if slot == "who" else SEVERAL.join(parts)
    return replace(blank, kind=ability.kind, **fields)


def _quoted(text: str, said: str) -> str:
    """The shortest stretch that has these words in order, so that none between them is lost."""
    wanted = _WORD.findall(text.removesuffix(TO_THE_END))
    for line in said.splitlines():
        words, stretches = list(_WORD.finditer(line)), []
        for first in (n for n, word in enumerate(words) if wanted and _is_same(wanted[0], word[0])):
            last, missed = first, 0
            for one in wanted[1:]:
                later = (n for n in range(last + 1, len(words)) if _is_same(one, words[n][0]))
                found = next(later, None)
                last, missed = found or last, missed + (found is None)
            stretches.append((missed, last - first, words[first].start(), words[last].end()))
        if stretches and min(stretches)[0] <= len(wanted) // 2:
            *_, start, end = min(stretches)
            return line[start:] if text.endswith(TO_THE_END) else line[start:end]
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


def _with_whole_message(job: AskedJob) -> AskedJob:
    """A model that stops quoting early, or begins late, must not drop a condition or a "not"."""
    before, found, after = job.words.partition(job.say) if job.say else ("", "", "")
    if not found or any(part and part in after for part in (*job.who, job.about)):
        return job
    lead = before.rpartition(job.who[-1])[2] if job.who else before
    return replace(job, say=(lead * bool(pattern("negation").search(lead)) + found + after).strip(" ,:"))
