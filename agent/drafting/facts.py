"""Words the answer that a passage of the person's own files gives to an ask."""

import threading
from functools import partial
from typing import Any, NamedTuple

from agent.drafting.asking import ask_model, ending
from agent.drafting.faults import is_unusable
from agent.drafting.tasks import NO_ANSWER, fact_prompt
from agent.text.grounding import ungrounded
from agent.text.language import UNKNOWN
from agent.text.values import values_in
from connectors.models.base import LanguageModel

_LONGEST_ASK = 400
_LONGEST_BEFORE = 200
_LONGEST_PASSAGE = 1200
_A_REAL_DOUBT = 0.2


class Said(NamedTuple):
    text: str
    doubt: float
    """The chance that the model gave to there being no answer."""
    is_sure: bool


def read_for(
    model: LanguageModel,
    ask: str,
    passage: str,
    *,
    language: str,
    before: str = "",
    fit: float = 0.0,
    cancel: threading.Event | None = None,
) -> Said | None:
    """Blocks, for longer the longer the passage is. None when the passage does not answer the ask.

    `fit` is the search's chance that it does. The model is quick to find nothing, and must be surer.
    """
    language = "en" if language == UNKNOWN else language
    if not (passage.strip() and model.speaks(language)):
        return None
    ask, before = ending(ask, _LONGEST_ASK), ending(before, _LONGEST_BEFORE)
    passage, theirs = passage[:_LONGEST_PASSAGE], f"{before} {ask}"
    prompt = fact_prompt(ask, passage, language, before)
    say = partial(ask_model, model, prompt, max_tokens=120, cancel=cancel)
    text, first = (said := say()).text, said.tokens[0] if said.tokens else None
    doubt = first.rival_chance if first and first.rival.strip() == NO_ANSWER else 0.0
    if NO_ANSWER in text and first and first.chance < fit:
        text, doubt = say(begun=first.rival).text, first.chance
    elif first and not doubt and _borrows_a_price(text, passage, theirs, language):
        text = say(begun=first.rival).text  # asked whether it is still 475, it is quick to agree
    if NO_ANSWER in text or is_unusable(text, language, [passage], theirs):
        return None
    return (
        None
        if _borrows_a_price(text, passage, theirs, language)
        else Said(text, doubt, doubt < _A_REAL_DOUBT)
    )


def _borrows_a_price(text: str, passage: str, theirs: str, language: str) -> bool:
    """The ask may lend a count or a day ("six pages"). A price is the person's own."""
    marks = ungrounded(text, [passage], theirs, language)
    borrowed = " ".join(mark.text for mark in marks if mark.kind == "number")
    return any(value.is_money for value in values_in(borrowed, language))


def word_fact(model: LanguageModel, ask: str, passage: str, **how: Any) -> str | None:
    """The words alone of `read_for`."""
    return said.text if (said := read_for(model, ask, passage, **how)) else None
