"""Reads the usual ways of handing over a job, with no model."""

import re
from collections.abc import Iterator
from typing import Any

from agent.ask.job import AskedJob
from agent.ask.people import Mention, People
from agent.ask.vocabulary import compiled, pattern, vocabulary
from agent.text import moments

_PEOPLE = "@@"
_MOST_JOBS = 3
_QUOTES = re.compile(r"""["“„']([^"“”]+)["”“']""")
# A message or a reminder takes in whatever follows, unless that is clearly addressed to Sayso.
_FOR_SAYSO = re.compile(r"(?:remind me|erinnere? mich)\b", re.I)
_TO_DO = re.compile(r"(?:not )?to\b|.*\b(?:should|must|soll|sollen)\b", re.I)


def bare(words: str) -> str:
    """Without "could you please"."""
    text = words.strip()
    while opening := pattern("opening").match(text):
        text = text[opening.end() :]
    return text.removesuffix("?") if re.match(r"(?:\w+,? )?(?:\w+ (?:you|du))\b", words, re.I) else text


def is_question(words: str) -> bool:
    return bool(pattern("question").fullmatch(bare(words)))


def jobs_in(words: str, people: People, *, strangers: bool, most: int = _MOST_JOBS) -> list[AskedJob]:
    """Empty if no rule fits. With `strangers`, any word may be a name."""
    for joint in pattern("joint").finditer(words) if most > 1 else ():
        first = _job(words[: joint.start()], people, strangers)
        rest = words[joint.end() :]
        others = first and jobs_in(rest, people, strangers=False, most=most - 1)
        if first and others and _ends_before(first, others[0], rest):
            return [first, *others]
    return [job] if (job := _job(words, people, strangers)) else []


def _ends_before(first: AskedJob, second: AskedJob, rest: str) -> bool:
    if first.kind == "remind":
        return bool(_FOR_SAYSO.match(rest) and second.what)
    if not first.say:
        return first.kind not in ("mail", "reply") or bool(first.order)
    is_for_sayso = _FOR_SAYSO.match(rest) or (second.who and re.match("tell|let|sag|schreib", rest, re.I))
    return bool(is_for_sayso) and not _TO_DO.match(first.say)


def _job(words: str, people: People, strangers: bool) -> AskedJob | None:
    text = bare(words)
    mentions, asks = list(people.mentions(text, strangers=strangers)), is_question(words)
    for rule in vocabulary()["rules"]:
        if asks and rule["kind"] != "summarise":
            continue
        for parts, names in _fits(rule, text, mentions):
            before = parts.get("before", "")
            # "Tell Ben to remind me" is no reminder: only its time may come first.
            if before and moments.take(before)[1].strip(" ,").lower() not in ("", "please", "bitte"):
                continue
            what, say = f"{before} {parts.get('what', '')}".strip(), parts.get("say", "")
            say = quoted[1] if (quoted := _QUOTES.fullmatch(say)) else say
            return AskedJob(
                rule["kind"], words, names, what, say, rule.get("order", ""), rule.get("language", "en")
            )
    return None


def _fits(
    rule: dict[str, Any], text: str, mentions: list[Mention]
) -> Iterator[tuple[dict[str, str], list[str]]]:
    if _PEOPLE in text:
        return
    places = [(text[: one.start] + _PEOPLE + text[one.end :], one.names) for one in mentions]
    for masked, names in places if _PEOPLE in rule["when"] else [(text, [])]:
        trimmed = pattern("closing").sub("", masked.rstrip(".!? "))
        short, whole = (compiled(rule["when"]).fullmatch(one) for one in (trimmed, masked))
        # A message keeps its last words and its question mark.
        match = whole if whole and _parts(whole).get("say") else short
        if match and not any(_PEOPLE in part for part in _parts(match).values()):
            yield _parts(match), names


def _parts(match: re.Match[str]) -> dict[str, str]:
    return {name.rstrip("23"): part.strip() for name, part in match.groupdict().items() if part}
