"""Which of several things the person's words name: by the words themselves, or else by their meaning."""

import re
import threading
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import TypeVar

from agent.ask.vocabulary import keys
from agent.runs.questions import Ask, Choice
from agent.runs.steps import Steps
from agent.text import moments
from connectors.models.embedding import Embedder, similarity

T = TypeVar("T")
MOST_CHOICES = 8
_SHORTEST_STEM, _SHORTEST_BEGINNING = 4, 5
_ALIKE = 0.4
_CLEAR_LEAD = 0.1
_TRADE = re.compile(r"(?<=\w{4})(?:er|ant|ist|or)?s?$")
LATER = (Choice("In an hour", "in an hour"), Choice("Tomorrow", "tomorrow"), Choice("Next week", "next week"))


def named(words: Sequence[str], described: Mapping[T, str]) -> list[T]:
    """Those whose description holds each of the words."""
    wanted = [key for word in words for key in keys(word)]
    return [thing for thing, text in described.items() if _holds_all(set(keys(text)), wanted)]


def called(words: Sequence[str], names: Mapping[T, str]) -> list[T]:
    """Those whose name has each of the words in full. "Owens" is Owen's, but "Sam" is not Samuel."""
    wanted = [key for word in words for key in keys(word)]
    known = {thing: {*keys(name), *(f"{key}s" for key in keys(name))} for thing, name in names.items()}
    return [thing for thing in names if wanted and known[thing].issuperset(wanted)]


def in_address(words: Sequence[str], address: str) -> bool:
    """ "The school" writes from stmarysschool.example, and the "Steuerberater" from steuer-roth.example."""
    parts = keys(address.rpartition("@")[2].rpartition(".")[0])
    stems = [_TRADE.sub("", key) for word in words for key in keys(word)]
    beginnings = tuple(part for part in parts if len(part) >= _SHORTEST_BEGINNING)
    return bool(stems) and all(
        len(stem) >= _SHORTEST_STEM and (stem in "".join(parts) or stem.startswith(beginnings))
        for stem in stems
    )


def meant(
    phrase: str,
    described: Mapping[T, Sequence[str]],
    embedder: Embedder,
    cancel: threading.Event,
    least: float = _ALIKE,
) -> list[T]:
    return leaders(closeness(phrase, described, embedder, cancel), least)


def closeness(
    phrase: str, described: Mapping[T, Sequence[str]], embedder: Embedder, cancel: threading.Event
) -> dict[T, float]:
    """In meaning, to the nearest of each thing's short descriptions. Empty without the model."""
    texts = [(thing, text) for thing, some in described.items() for text in some if text]
    if not texts or not embedder.ready():
        return {}
    asked, *vectors = embedder.embed([phrase, *(text for _, text in texts)], cancel)
    scores: dict[T, float] = {}
    for (thing, _), vector in zip(texts, vectors, strict=True):
        scores[thing] = max(scores.get(thing, 0), similarity(asked, vector))
    return scores


def leaders(scores: Mapping[T, float], least: float) -> list[T]:
    """The best, and those too close to it to tell apart."""
    best = max(scores.values(), default=0)
    ranked = sorted(scores, key=scores.__getitem__, reverse=True)
    return [thing for thing in ranked if scores[thing] > best - _CLEAR_LEAD] if best >= least else []


def moment(steps: Steps, said: str, title: str) -> datetime | None:
    """The time that the words name, or else that the person gives. None if they give no answer."""
    # After "on", a short word such as the German "do" counts as a day.
    readings = [moments.take(words) for words in (said, f"on {said}")]
    due, attempt = min(readings, key=lambda reading: len(reading[1].removeprefix("on").split()))[0], 1
    while due is None:
        if not (typed := steps.ask(f"when {attempt}", asking(steps, title, LATER)).value):
            return None
        due, attempt = moments.take(typed.splitlines()[-1])[0], attempt + 1
        title = "Sayso found no future time in that. Try “Friday at 3pm” or “15 March”."
    return due


def pick(steps: Steps, name: str, title: str, labels: Mapping[str, str], *, sure: bool = True) -> str | None:
    """The only one, or the one that the person chooses. None if they give no answer."""
    if len(labels) == 1 and sure:
        return next(iter(labels))
    choices = tuple(Choice(label, value) for value, label in labels.items())[:MOST_CHOICES]
    return steps.ask(name, asking(steps, title, choices, free=False)).value


def asking(steps: Steps, title: str, choices: tuple[Choice, ...] = (), *, free: bool = True) -> Ask:
    text = f"You said: “{steps.run.input['job']['words']}”"
    context = {"dismiss": "Drop this job"}
    return Ask(title, text, "text" if free else "choice", choices, context=context, same_as=steps.run.key)


def _holds_all(known: set[str], wanted: list[str]) -> bool:
    return all(key in known or (key.isalpha() and any(_akin(key, one) for one in known)) for key in wanted)


def _akin(key: str, known: str) -> bool:
    """ "Sign" finds "signed", and "Vertrag" finds "Mietvertrag"."""
    stem = key.removesuffix("s")
    if known in (stem, _TRADE.sub("", key)):
        return True
    return len(stem) >= _SHORTEST_STEM and (known.startswith(stem) or (len(key) > 4 and known.endswith(key)))
